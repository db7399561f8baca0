//! Random kernels whose lanes pass values to one another with no barrier, at addresses of every form that
//! the proofs take apart. Lowered, with each invocation running alone, they must give what lockstep gives.

use fastrand::Rng;
use shadelift_ir::interface::{BuiltIn, Resource, ResourceKind, Space, Stage};
use shadelift_ir::interpret::{Bindings, Settings, dispatch};
use shadelift_ir::options::Api;
use shadelift_ir::{
    AtomicOp, Builder, Host, Interface, Op, Options, Place, ResourceId, Shader, Type, Value,
    Variable,
};

const WAVE: u32 = 32;
/// Each wave keeps to so many words of each memory.
const REGION: u32 = 1024;
const MOST_THREADS: u32 = 64;
const WORDS: usize = (REGION * MOST_THREADS / WAVE) as usize;

struct Kernel<'a> {
    builder: &'a mut Builder,
    random: Rng,
    memory: ResourceId,
    /// Whether addresses may depend on data. Between two stores to a buffer that counts in one wave only.
    may_scatter: bool,
    value: Variable,
    counters: Vec<Value>,
    /// The last few, since lanes that keep to their own words are the hard case.
    addresses: Vec<(u32, u64)>,
}

impl Kernel<'_> {
    fn place(&mut self) -> Place {
        let (random, builder) = (&mut self.random, &mut *self.builder);
        if self.addresses.is_empty() || random.u8(..3) == 0 {
            self.addresses.push((random.u32(..8), random.choice([1, 1, 2, 4, 8]).unwrap()));
        }
        let (form, stride) = random.choice(&self.addresses).copied().unwrap();
        let thread = builder.built_in(BuiltIn::LocalIndex, 0);
        let lane = builder.binary_with(Op::And, thread, (WAVE - 1).into());
        let own = match form {
            0 => builder.binary_with(Op::Xor, lane, random.u64(..32)),
            1 => builder.binary_with(Op::UShr, lane, 1),
            2 if self.may_scatter => {
                let value = builder.get(self.value);
                builder.bits(value, 3, 5)
            }
            _ => lane,
        };
        let mut word = builder.binary_with(Op::Mul, own, stride);
        if let Some(&counter) = random.choice(&self.counters).filter(|_| random.bool()) {
            let step =
                builder.binary_with(Op::Mul, counter, random.choice([1, 8, 32, 64]).unwrap());
            word = builder.add(word, step);
        }
        if self.may_scatter && random.u8(..6) == 0 {
            let value = builder.get(self.value);
            let near = builder.bits(value, 7, 1);
            word = builder.add(word, near);
        }
        let word = builder.binary_with(Op::Add, word, random.choice([0, 0, 1, 3, 256]).unwrap());
        let wave = builder.binary_with(Op::UShr, thread, WAVE.ilog2().into());
        let start = builder.binary_with(Op::Mul, wave, REGION.into());
        let word = builder.add(start, word);
        Place::new(self.memory, builder.binary_with(Op::Shl, word, 2))
    }

    fn mix(&mut self, other: Value) {
        let old = self.builder.get(self.value);
        let scaled = self.builder.binary_with(Op::Mul, old, 0x9e37_79b1);
        let folded = self.builder.binary_with(Op::UShr, scaled, 9);
        let new = self.builder.add(folded, other);
        self.builder.set(self.value, new);
    }

    fn coin(&mut self, ones: u64) -> Value {
        let value = self.builder.get(self.value);
        let bits = self.builder.binary_with(Op::And, value, ones << self.random.u32(..8));
        self.builder.is_zero(bits)
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u8(1..4) {
            let (place, value) = (self.place(), self.builder.get(self.value));
            match self.random.u8(..if depth == 0 { 6 } else { 10 }) {
                0 | 1 => self.builder.store(place, &[value]),
                2 | 3 => {
                    let read = self.builder.load(place, Type::B32);
                    self.mix(read);
                }
                4 => drop(self.builder.atomic(AtomicOp::Add, place, Type::B32, value, Value::NONE)),
                5 => {
                    let (leaves, label) = (self.coin(7), self.builder.innermost_loop());
                    self.builder.when(leaves, |builder| match label {
                        Some(label) => builder.break_from(label),
                        None => builder.return_values(&[]),
                    });
                }
                6 | 7 => {
                    let thread = self.builder.built_in(BuiltIn::LocalIndex, 0);
                    let is_chosen =
                        self.builder.binary_with(Op::Equal, thread, self.random.u64(..2));
                    let condition = if self.random.u8(..3) == 0 { is_chosen } else { self.coin(1) };
                    self.builder.begin_if(condition);
                    self.statements(depth - 1);
                    if self.random.bool() {
                        self.builder.begin_else();
                        self.statements(depth - 1);
                    }
                    self.builder.end_if();
                }
                _ => self.repetition(depth - 1),
            }
        }
    }

    fn repetition(&mut self, depth: u32) {
        let zero = self.builder.u32(0);
        let rounds = self.builder.variable(zero);
        let label = self.builder.begin_loop();
        let counter = self.builder.get(rounds);
        self.counters.push(counter);
        self.statements(depth);
        self.counters.pop();
        let next = self.builder.binary_with(Op::Add, counter, 1);
        self.builder.set(rounds, next);
        let is_done = self.builder.binary_with(Op::Equal, next, self.random.u64(2..6));
        self.builder.break_if(label, is_done);
        self.builder.end_loop();
    }
}

fn generate(seed: u64, builder: &mut Builder) -> Shader {
    let mut random = Rng::with_seed(seed);
    let mut interface = Interface::new(Stage::Compute);
    let size = random.choice([[32, 1, 1], [8, 4, 1], [64, 1, 1]]);
    (interface.modes.workgroup_size, interface.modes.lockstep) = (size, Some(WAVE));
    let (is_one_wave, is_buffer) =
        (interface.modes.workgroup_threads() == Some(WAVE), random.bool());
    builder.begin(interface);
    let [results, buffer] = ["results", "buffer"].map(|name| {
        let buffer = Resource::new(name, ResourceKind::StorageBuffer { stride: None });
        builder.add_resource(Resource { writable: true, ..buffer })
    });
    let shared = ResourceKind::Memory { space: Space::Workgroup, size: 4 * WORDS as u32 };
    let memory =
        if is_buffer { buffer } else { builder.add_resource(Resource::new("shared", shared)) };
    let thread = builder.built_in(BuiltIn::LocalIndex, 0);
    let (value, may_scatter) = (builder.variable(thread), is_one_wave || !is_buffer);
    let mut kernel = Kernel {
        builder,
        random,
        memory,
        may_scatter,
        value,
        counters: Vec::new(),
        addresses: Vec::new(),
    };
    kernel.mix(thread);
    kernel.statements(2);
    let (offset, value) = (builder.binary_with(Op::Shl, thread, 2), builder.get(value));
    builder.store(Place::new(results, offset), &[value]);
    builder.finish().unwrap()
}

fn run(shader: &Shader, is_lowered: bool) -> [Vec<u32>; 2] {
    let mut bindings = Bindings::default();
    let words: Vec<u32> = (0..WORDS as u32).collect();
    let buffers = ["results", "buffer"].map(|name| bindings.bind_words(name, &words));
    let settings = Settings { checks_barriers: is_lowered, ..Settings::default() };
    dispatch(shader, &mut bindings, [1, 1, 1], &settings).unwrap();
    buffers.map(|buffer| bindings.words(buffer))
}

#[test]
fn lanes_see_one_another_as_in_lockstep() {
    let seeds = std::env::var("WAVE_SEEDS").map_or(400, |count| count.parse().unwrap());
    let (mut builder, host, mut without_barriers) =
        (Builder::default(), Host::minimal(Api::WebGpu), 0);
    for seed in 0..seeds {
        let mut shader = generate(seed, &mut builder);
        let expected = run(&shader, false);
        shadelift_lower::lower(&mut shader, &mut builder, &host, &Options::default()).unwrap();
        assert!(run(&shader, true) == expected, "seed {seed} differs");
        without_barriers += u64::from(!shader.census().has(Op::Barrier));
    }
    assert!(
        (seeds / 4..seeds * 3 / 4).contains(&without_barriers),
        "{without_barriers} have no barrier"
    );
}
