//! The first of the three steps: everything about a program that no dispatch changes.
//!
//! The scalar unit is run on expressions over the user SGPRs, the code's address and guest memory.
//! That gives the targets of indirect jumps, and so the graph of blocks; the source of each
//! descriptor; the float mode at each instruction; and the lane reads that only reload a spill.

mod code;
mod descriptors;
mod fetches;
mod flow;
mod graph;
mod identity;
mod jumps;
mod wave;
mod wave_size;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use shadelift_ir::interface::Note;
use shadelift_ir::{Builder, Error, Result, Value};

use crate::container::KernelInputs;
use crate::resources::{GuestMemory, Sources};
use crate::semantics::scalar::{MODE, REGISTER_COUNT, ScalarUnit};
use crate::state::{Mode, State};
use crate::{Options, Program, WaveSize};
use code::Origin;
pub(crate) use code::{Code, Line};
pub(crate) use descriptors::{DescriptorTable, Indirect, Words, greatest_common_divisor};
pub(crate) use fetches::{Fetch, FetchSize};
use flow::Explorer;
use graph::Graph;
pub(crate) use identity::Digest;
pub(crate) use wave::Spill;
use wave::Wave;
use wave_size::Signs;

/// A program that has been decoded and traced. It borrows nothing, and may be shared between threads.
#[derive(Debug)]
pub struct Analysis {
    pub(crate) name: String,
    pub(crate) state: State,
    pub(crate) kernel: Option<KernelInputs>,
    pub(crate) code: Code,
    /// The first is the entry.
    pub(crate) blocks: Vec<Block>,
    pub(crate) findings: Findings,
    pub(crate) sources: Sources,
    pub(crate) options: Options,
    /// Nothing gave the workgroup's size.
    pub(crate) assumes_workgroup_size: bool,
    /// Nothing gave the number of user SGPRs.
    pub(crate) assumes_user_sgprs: bool,
    /// Present if nothing gave the wave's size, and the code does not tell it. The state then has 64.
    pub(crate) unknown_wave_size: Option<Signs>,
    /// The code told the wave's size.
    pub(crate) infers_wave_size: bool,
    digest: OnceLock<Digest>,
}

#[derive(Debug, Default)]
pub(crate) struct Block {
    pub(crate) lines: Range<usize>,
    /// After a conditional branch: taken, then not taken.
    pub(crate) successors: Vec<u32>,
    /// After an indirect jump, the position of each successor.
    pub(crate) targets: Vec<u64>,
    /// At its start, unless it is not a constant.
    pub(crate) mode: Option<Mode>,
    /// By the index of their line, in order.
    pub(crate) facts: Vec<(usize, Fact)>,
}

impl Block {
    pub(crate) fn lines_and_facts<'a>(
        &'a self,
        code: &'a Code,
    ) -> impl Iterator<Item = (&'a Line, Option<Fact>)> {
        let mut facts = self.facts.iter().peekable();
        self.lines.clone().map(move |index| {
            (&code.lines[index], facts.next_if(|fact| fact.0 == index).map(|fact| fact.1))
        })
    }
}

/// What tracing found out about one instruction. Values are expressions, and serve later only as names.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fact {
    /// The words of its descriptor, all traced.
    Buffer([Value; 4]),
    /// The same for a scalar load whose offset is not traced, and that load.
    IndexedBuffer([Value; 4], Value),
    /// The words of its image descriptor and of its sampler, traced or not. Those that it lacks are zero.
    Image(Words, Words),
    /// Its descriptor is the one that a kernel is given for scratch memory.
    Scratch,
    /// It is this scalar load.
    Read(Value),
    /// It loads the program's own words, which start here in [`Findings::constants`].
    Constants(u32),
    /// The mode after it.
    Mode(Option<Mode>),
    /// It reads back a scalar.
    Spill(Spill),
}

/// What [`Fact`]s refer to.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub(crate) constants: Vec<u32>,
    /// For the scalar loads that read a jump table.
    pub(crate) tables: FxHashMap<Value, Table>,
    pub(crate) pins: Vec<Pin>,
    /// By its words, each image or sampler that is not traced but whose candidates can be listed.
    pub(crate) descriptors: FxHashMap<Words, Indirect>,
    /// For the scalar loads from a buffer at an offset that is not traced, where that buffer ends.
    buffer_ends: FxHashMap<Value, Value>,
    /// By where it ends, each buffer access of a program with attributes.
    pub(crate) fetches: BTreeMap<u64, Option<Fetch>>,
    pub(crate) notes: Vec<Note>,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub(crate) position: u64,
    pub(crate) words: std::sync::Arc<[u32]>,
}

/// The address of code outside the program, which was read when the program was analysed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pin {
    pub(crate) target: Value,
    pub(crate) address: u64,
}

impl Analysis {
    /// Decodes and traces `program`. `builder` only lends its buffers.
    ///
    /// `memory` is read only for code outside the program, such as a callee whose address is in the
    /// options' user SGPRs.
    #[doc(hidden)]
    pub fn new(
        program: &Program,
        common: &shadelift_ir::Options,
        memory: Option<&dyn GuestMemory>,
        builder: &mut Builder,
    ) -> Result<Self> {
        program.check()?;
        let options = &*crate::own_options(common);
        let mut state = program.state_with(options);
        let workgroup_size = common.workgroup_size.or(state.stated_workgroup_size());
        state.workgroup_size = workgroup_size.unwrap_or([program.default_threads, 1, 1]);
        state.check()?;
        let stated = std::mem::take(&mut state.stated);
        let limits = common.limits;
        let origin = Origin {
            program,
            state: &state,
            code_address: options.code_address(),
            memory,
            instruction_limit: limits.instructions,
        };
        builder.instruction_limit = limits.ir_instructions as usize;
        let mut explorer = Explorer::new(first_wave(&origin, builder), &options.user_sgprs);
        let explored = explorer.explore(
            program.code_offset.wrapping_add(program.entry as u64),
            limits.ir_instructions as usize,
        );
        let signs = (!stated.wave_size && program.kernel.is_none())
            .then(|| Signs::of(&explorer.code.lines));
        if signs.and_then(Signs::size) == Some(WaveSize::Wave32) {
            let mut narrow = program.clone();
            narrow.state.set_wave_size(Some(WaveSize::Wave32));
            let analysis = Self::new(&narrow, common, memory, builder)?;
            return Ok(Self { infers_wave_size: true, ..analysis });
        }
        explored?;
        let Explorer { wave: Wave { mut graph, findings, .. }, mut code, blocks, .. } = explorer;
        if blocks.iter().map(|block| block.lines.len()).sum::<usize>()
            > limits.instructions as usize
        {
            return Err(Error::limit(format!(
                "more than {} instructions, with the calls inlined",
                limits.instructions
            )));
        }
        let table_words = findings
            .tables
            .values()
            .map(|table| table.words.iter().fold(0, |sum: u32, word| sum.rotate_left(5) ^ word));
        code.add_to_hash(table_words.fold(0, u32::wrapping_add));
        if let Some(back) = program.back {
            [0, 32].into_iter().for_each(|shift| code.add_to_hash((back.offset >> shift) as u32));
        }
        findings.constants.iter().for_each(|&word| code.add_to_hash(word));
        let mut sources =
            Sources::collect(&code, &blocks, &findings, (options, common.strict), |tuple| {
                graph.is_traced(tuple)
            });
        sources.compile(graph.builder.function(), options);
        Ok(Self {
            name: program.name().unwrap_or_default().to_owned(),
            kernel: program.kernel,
            code,
            blocks,
            findings,
            sources,
            state,
            options: options.clone(),
            assumes_workgroup_size: workgroup_size.is_none(),
            assumes_user_sgprs: !stated.user_sgprs,
            unknown_wave_size: signs.filter(|signs| signs.size().is_none()),
            infers_wave_size: false,
            digest: OnceLock::new(),
        })
    }

    /// The text of the instruction at an offset that an error or a note gives.
    pub fn instruction_at(&self, offset: usize) -> Option<String> {
        let line =
            self.code.lines.iter().find(|line| line.instruction.offset as usize == offset)?;
        Some(line.instruction.text(self.state.wave_size).to_string())
    }

    /// A short hash of the code, the same in every release. The option `probed_code` takes it.
    ///
    /// A guest can make two programs share it, which it cannot do with a [`Key`](crate::Key).
    pub fn code_hash(&self) -> u64 {
        self.code.hash
    }

    /// The instructions that can be reached, each counted once.
    pub fn instruction_count(&self) -> usize {
        self.code.lines.len()
    }
}

fn first_wave<'a>(origin: &'a Origin, builder: &'a mut Builder) -> Wave<'a> {
    let graph = Graph::new(builder);
    let mut wave = Wave {
        origin,
        graph,
        registers: Default::default(),
        findings: Findings::default(),
        block: 0,
        is_written: [false; REGISTER_COUNT],
        next_position: 0,
        work: 0,
    };
    for (input, number) in origin.state.given_sgprs() {
        let value = wave.graph.input(input);
        wave.set(number, value);
    }
    let fixed =
        origin.program.kernel.iter().flat_map(|kernel| kernel.fixed_registers(origin.state));
    for (number, bits) in fixed.chain([(MODE, origin.state.mode.0)]) {
        let value = wave.builder().u32(bits);
        wave.set(number, value);
    }
    if origin.state.has_attributes() {
        wave.enter_vertex();
    }
    wave
}
