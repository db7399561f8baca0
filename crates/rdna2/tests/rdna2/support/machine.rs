//! Plays the emulator: takes a program through the three steps, and runs it in the interpreter.

use shadelift_ir::{Builder, Error, Host, Options, Result, verify};
use shadelift_rdna2::{
    Analysis, GuestMemory, Rdna2Options, Resolution, Target, WaveSize, find_program,
};

use super::interpret::{hosts, interpret};
use super::tools::assemble;

/// Where [`Machine::with_buffer`] puts its buffer.
pub const BUFFER: u64 = 0x3_2000_0000;
/// Word 3 of a descriptor for raw bytes.
pub const RAW: u32 = 0x3101_6fac;

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn descriptor(address: u64, stride: u32, records: u32, last_word: u32) -> [u32; 4] {
    [address as u32, (address >> 32) as u32 | stride << 16, records, last_word]
}

/// Ranges of guest memory, by address.
#[derive(Clone, Default)]
pub struct Memory(pub Vec<(u64, Vec<u8>)>);

impl Memory {
    pub fn difference(&self, expected: &Self) -> Option<String> {
        self.0.iter().zip(&expected.0).find_map(|((address, found), (_, expected))| {
            let mut words = (0..).zip(words_of(found).into_iter().zip(words_of(expected)));
            let (index, (found, expected)) =
                words.find(|(_, (found, expected))| found != expected)?;
            Some(format!("word {index} from {address:#x} is {found:#x}, not {expected:#x}"))
        })
    }

    pub fn find(&self, address: u64) -> Option<(usize, usize)> {
        self.0.iter().enumerate().find_map(|(index, (start, bytes))| {
            let offset =
                address.checked_sub(*start).filter(|&offset| offset < bytes.len() as u64)?;
            Some((index, offset as usize))
        })
    }

    /// The words from `address` to the end of its range.
    pub fn words(&self, address: u64) -> Vec<u32> {
        let (index, offset) = self.find(address).unwrap();
        words_of(&self.0[index].1[offset..])
    }
}

impl GuestMemory for Memory {
    fn read(&self, address: u64, words: &mut [u32]) -> bool {
        let bytes = self
            .find(address)
            .and_then(|(index, offset)| self.0[index].1[offset..].get(..4 * words.len()));
        bytes.map(|bytes| words.copy_from_slice(&words_of(bytes))).is_some()
    }
}

#[derive(Clone)]
pub struct Machine {
    pub options: Options,
    pub memory: Memory,
    pub workgroups: [u32; 3],
    /// The host cannot read the page at this address.
    pub stale: Option<u64>,
    /// Whether the lowered shader is run too.
    pub lowers: bool,
}

pub fn wave32() -> Machine {
    Machine::new(Target::Gfx1013, WaveSize::Wave32)
}

pub fn wave64() -> Machine {
    Machine::new(Target::Gfx1013, WaveSize::Wave64)
}

impl Machine {
    /// One workgroup of one wave, whose id follows the user SGPRs.
    pub fn new(target: Target, wave_size: WaveSize) -> Self {
        let mut machine = Self {
            options: Options::default(),
            memory: Memory::default(),
            workgroups: [1; 3],
            stale: None,
            lowers: true,
        };
        machine.options.workgroup_size = Some([wave_size.lanes(), 1, 1]);
        (machine.state().target, machine.state().wave_size) = (Some(target), Some(wave_size));
        machine
    }

    pub fn state(&mut self) -> &mut Rdna2Options {
        self.options.rdna2.get_or_insert_default()
    }

    pub fn map(&mut self, address: u64, words: &[u32]) {
        self.memory.0.push((address, bytes_of(words)));
    }

    /// Maps `words` at [`BUFFER`], with a raw descriptor of them in s0 to s3.
    pub fn with_buffer(mut self, words: &[u32]) -> Self {
        self.map(BUFFER, words);
        self.state().user_sgprs = descriptor(BUFFER, 0, 4 * words.len() as u32, RAW).to_vec();
        self
    }

    pub fn analyse(&self, file: &[u8]) -> Result<Analysis> {
        let program = find_program(file, &self.options)?;
        Analysis::new(&program, &self.options, Some(&self.memory), &mut Builder::default())
    }

    /// Gives the memory after the dispatch. The shader must leave the same once it is lowered for one
    /// of the hosts, which take turns; with `EVERY_HOST=1`, for all of them.
    pub fn run(&self, file: &[u8]) -> Result<Memory> {
        let (analysis, state) =
            (self.analyse(file)?, self.options.rdna2.clone().unwrap_or_default());
        let mut memory = self.memory.clone();
        for segment in find_program(file, &self.options)?.segments() {
            memory.0.push((state.code_address() + segment.offset, segment.bytes.to_vec()));
        }
        if let Some(packet) = analysis.dispatch_packet(self.workgroups) {
            memory.0.push((state.dispatch_packet_address(), bytes_of(&packet)));
        }
        let mut resolution = Resolution::default();
        let readable = |address: u64, words: &mut [u32]| {
            Some(address & !0xfff) != self.stale && memory.read(address, words)
        };
        analysis.resolve(
            &analysis.user_sgprs(),
            state.code_address(),
            &readable,
            &mut resolution,
        )?;
        let lift = |host: &Host| {
            analysis.emit(resolution.key(), &self.options, host, &mut Builder::default())
        };
        let lifted = lift(&Host::vulkan())?;
        verify(&lifted)?;
        let after = interpret(&lifted, None, &resolution, memory.clone(), self.workgroups)?;
        let hosts = hosts();
        let turn = analysis.instruction_count()
            + file.iter().map(|&byte| usize::from(byte)).sum::<usize>();
        let count = if std::env::var_os("EVERY_HOST").is_some() { hosts.len() } else { 1 };
        for (name, host) in
            hosts.iter().cycle().skip(turn % hosts.len()).take(if self.lowers { count } else { 0 })
        {
            let run_lowered = || {
                let mut shader = lift(host)?;
                shadelift_lower::lower(&mut shader, &mut Builder::default(), host, &self.options)?;
                interpret(&shader, Some(host), &resolution, memory.clone(), self.workgroups)
            };
            let difference = run_lowered()
                .map_or_else(|error| Some(error.to_string()), |lowered| lowered.difference(&after));
            if let Some(difference) = difference {
                return Err(Error::internal(format!("lowered for {name}: {difference}")));
            }
        }
        Ok(after)
    }

    pub fn assemble(&self, text: &str) -> Vec<u8> {
        let state = self.options.rdna2.as_ref().unwrap();
        assemble(state.target.unwrap(), state.wave_size.unwrap(), text)
    }

    /// Runs `text`, and gives v1 of each thread. The text must keep v0 and s0 to s3.
    pub fn results(&self, text: &str) -> Vec<u32> {
        const STORE: &str = "s_mov_b64 exec, -1; v_lshlrev_b32 v0, 2, v0; buffer_store_dword v1, v0, s[0:3], 0 offen; s_endpgm";
        let threads = self.options.workgroup_size.unwrap()[0];
        let mut machine = self.clone().with_buffer(&vec![0xdead_beef; threads as usize]);
        machine.state().user_sgprs.extend(self.options.rdna2.as_ref().unwrap().user_sgprs.iter());
        let memory = machine.run(&self.assemble(&format!("{text}; {STORE}")));
        memory.unwrap_or_else(|error| panic!("{text}\n{error}")).words(BUFFER)
    }

    /// Checks v1 of each thread after `text`. The machine's own user SGPRs start at s4.
    #[track_caller]
    pub fn expect(&self, text: &str, expected: impl Fn(u32) -> u32) {
        let found = self.results(text);
        let expected: Vec<_> = (0..found.len() as u32).map(expected).collect();
        assert!(found == expected, "{text}\nexpected {expected:x?}\n   found {found:x?}");
    }
}
