//! The three steps, and the caches between them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use shadelift::rdna2::{Analysis, Key, Program, Resolution};
use shadelift::{Host, Options, Stage, Translation, Translator};

use crate::Result;
use crate::guest::{Memory, ProgramState};

struct Analysed {
    options: Options,
    analysis: Analysis,
    translations: HashMap<Key, Rc<Translation>>,
}

pub struct Shaders {
    host: Host,
    translator: Translator,
    programs: HashMap<ProgramState, Analysed>,
}

impl Shaders {
    pub fn new(host: Host) -> Self {
        Self { host, translator: Translator::new(), programs: HashMap::new() }
    }

    /// How many programs have been analysed, and how many translations emitted.
    pub fn counts(&self) -> [usize; 2] {
        [self.programs.len(), self.programs.values().map(|it| it.translations.len()).sum()]
    }

    /// The translation for one stage of a draw. `resolution` then says what to bind.
    pub fn for_draw(
        &mut self,
        state: &ProgramState,
        user_sgprs: &[u32],
        memory: &Memory,
        resolution: &mut Resolution,
    ) -> Result<Rc<Translation>> {
        self.analyse(state, memory)?.analysis.resolve(
            user_sgprs,
            state.code_address,
            memory,
            resolution,
        )?;
        self.emit(state, resolution.key())
    }

    fn analyse(&mut self, state: &ProgramState, memory: &Memory) -> Result<&Analysed> {
        if let Entry::Vacant(entry) = self.programs.entry(state.clone()) {
            let mut options = Options::default();
            options.group = u32::from(state.stage == Stage::Pixel);
            let rdna2 = options.rdna2.get_or_insert_default();
            rdna2.stage = Some(state.stage);
            rdna2.shader_registers.clone_from(&state.shader_registers);
            rdna2.context_registers.clone_from(&state.context_registers);
            let program = Program::raw(memory.bytes(state.code_address));
            let analysis = self.translator.analyse_rdna2(&program, &options, Some(memory))?;
            entry.insert(Analysed { options, analysis, translations: HashMap::new() });
        }
        Ok(&self.programs[state])
    }

    fn emit(&mut self, state: &ProgramState, key: &Key) -> Result<Rc<Translation>> {
        let Analysed { options, analysis, translations } =
            self.programs.get_mut(state).ok_or("the program has not been analysed")?;
        if !translations.contains_key(key) {
            let translation = self.translator.emit_rdna2(analysis, key, &self.host, options)?;
            translations.insert(key.clone(), Rc::new(translation));
        }
        Ok(Rc::clone(&translations[key]))
    }

    /// What an emulator would keep on disk: each program, and each of its keys as JSON.
    pub fn save(&self) -> Result<Vec<(ProgramState, String)>> {
        let keys = self.programs.iter().flat_map(|(state, program)| {
            program.translations.keys().map(|key| Ok((state.clone(), serde_json::to_string(key)?)))
        });
        keys.collect()
    }

    /// Fills the caches at start-up. Of `memory`, only the code is read.
    pub fn restore(&mut self, saved: &[(ProgramState, String)], memory: &Memory) -> Result<()> {
        for (state, key) in saved {
            self.analyse(state, memory)?;
            self.emit(state, &serde_json::from_str(key)?)?;
        }
        Ok(())
    }
}
