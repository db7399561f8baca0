//! One input with its host and options, and what must hold for any of them.

use shadelift::options::{Target, WaveSize};
use shadelift::{ErrorKind, Host, Options, Result, SourceFormat, Stage, Translation, Translator};
use shadelift_ir::{Shader, text};

/// All that decides one translation.
#[derive(Clone)]
pub struct Case {
    pub bytes: Vec<u8>,
    /// The name of a preset.
    pub host: &'static str,
    pub options: Options,
}

/// The bits that choose a host and options. Zero gives the defaults.
#[derive(Clone, Copy)]
pub struct Settings(pub u16);

impl Settings {
    /// The first two bytes of a fuzzer's input, and the rest.
    pub(crate) fn split(input: &[u8]) -> Option<(Self, &[u8])> {
        input.split_first_chunk().map(|(bits, rest)| (Self(u16::from_le_bytes(*bits)), rest))
    }

    fn field(self, lowest: u32, count: u32) -> usize {
        usize::from(self.0 >> lowest) & ((1 << count) - 1)
    }

    /// Half of the choices are WebGPU.
    pub fn host(self) -> &'static str {
        const HOSTS: [&str; 8] =
            ["vulkan", "chrome", "vulkan1.1", "webgpu", "vulkan1.3", "chrome", "vulkan", "webgpu"];
        HOSTS[self.field(0, 3)]
    }

    /// Most choices leave the options as they are.
    pub fn adjust(self, options: &mut Options) {
        options.allow_unknown_names = true;
        match self.field(3, 5) {
            1 => options.strict = true,
            2 => options.debug = true,
            3 => options.flip_y = true,
            4 => options.draws_points = true,
            5 => options.loop_budget = Some(100),
            6 => options.dual_source_blending = true,
            7 => options.workgroup_size = Some([5, 3, 2]),
            8 => options.workgroup_size = Some([64, 1, 1]),
            9 => options.air.dispatch_threads = true,
            10 => options.air.other_constants_undefined = true,
            11 => options.limits.ir_instructions = 100,
            _ => {}
        }
    }

    /// Gives raw RDNA2 code the state that it starts in.
    pub fn describe_raw_code(self, options: &mut Options) {
        use Stage::{Compute, Domain, Geometry, Hull, Pixel, Vertex};
        let stages = [Compute, Compute, Compute, Pixel, Vertex, Geometry, Hull, Domain];
        options.workgroup_size.get_or_insert([64, 1, 1]);
        let state = options.rdna2.get_or_insert_default();
        state.stage = Some(stages[self.field(8, 3)]);
        state.wave_size = Some([WaveSize::Wave64, WaveSize::Wave32][self.field(11, 1)]);
        state.target = Some([Target::Gfx1013, Target::Gfx1030][self.field(12, 1)]);
        state.run_time_descriptors = self.field(13, 1) == 1;
        state.user_sgpr_count = Some([2, 16][self.field(14, 1)]);
        state.lds_bytes = Some(4096);
        state.scratch_bytes = Some(64);
    }
}

impl Case {
    pub fn new(bytes: Vec<u8>, mut options: Options, settings: Settings) -> Self {
        settings.adjust(&mut options);
        Self { bytes, host: settings.host(), options }
    }

    /// A fuzzer's input: two bytes of [`Settings`], then the file.
    pub fn from_fuzzer(input: &[u8], format: SourceFormat) -> Option<Self> {
        let (settings, bytes) = Settings::split(input)?;
        let mut options = Options::default();
        if format == SourceFormat::Rdna2 && SourceFormat::detect(bytes, &options).is_err() {
            settings.describe_raw_code(&mut options);
        }
        let is_of_format = SourceFormat::detect(bytes, &options) == Ok(format);
        is_of_format.then(|| Self::new(bytes.to_vec(), options, settings))
    }

    pub fn profile(&self) -> Host {
        Host::preset(self.host).expect("the settings name only presets")
    }

    /// Lists, disassembles and translates the file. Gives `None` if it is refused.
    ///
    /// # Panics
    ///
    /// On an internal error.
    pub fn check(&self, translator: &mut Translator) -> Option<Translation> {
        let options = self.options_for_an_entry();
        refusable(shadelift::disassemble(&self.bytes, &options));
        refusable(translator.translate(&self.bytes, &self.profile(), &options))
    }

    /// # Panics
    ///
    /// If the file is lifted to IR that breaks a rule. Only the reader of IR text checks all of them.
    pub fn check_ir_text(&self, translator: &mut Translator) {
        let listing = refusable(self.lift(translator)).map(|shader| text::print(&shader));
        if let Some(Err(error)) = listing.map(|listing| text::parse(listing.as_bytes())) {
            panic!("the lifted IR is unsound: {error}");
        }
    }

    pub fn lift(&self, translator: &mut Translator) -> Result<Shader> {
        translator.lift(&self.bytes, &self.profile(), &self.options_for_an_entry())
    }

    fn options_for_an_entry(&self) -> Options {
        let mut options = self.options.clone();
        if options.entry.is_none() {
            let entries = refusable(shadelift::entry_points(&self.bytes, &options));
            let first = entries.into_iter().flatten().next();
            options.entry = first.map(|entry| entry.name).filter(|name| !name.is_empty());
        }
        options
    }
}

/// Any error but an internal one is a right answer to bad input.
pub(crate) fn refusable<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| assert!(error.kind() != ErrorKind::Internal, "{error}")).ok()
}

/// The body of the fuzz target for a reader.
pub fn fuzz(input: &[u8], format: SourceFormat) {
    if let Some(case) = Case::from_fuzzer(input, format) {
        crate::on_small_stack(|| case.check(&mut Translator::new()));
    }
}
