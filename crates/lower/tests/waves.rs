//! Random lockstep programs, written as a lifter writes them, must give the same words on every rung as
//! they do unlowered. Half keep to what a compiler emits. The rest leak scalars out of masked regions,
//! restore the wrong mask and look at other lanes, which no vote may be folded across. They also exchange
//! through workgroup memory and a buffer; and as pixel programs they switch on helpers and idle lanes.

use std::collections::BTreeSet;

use fastrand::Rng;
use shadelift_ir::interface::{BuiltIn, Resource, ResourceKind, Space, Stage};
use shadelift_ir::interpret::{Bindings, Components, Invocations, Settings, dispatch, invoke};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{
    AtomicOp, Builder, Host, Interface, Op, Options, Place, ResourceId, Result, Shader, Type,
    Value, Variable, VaryingId,
};

const REGISTERS: usize = 3;
const ROWS: u32 = 4;
const MOST_THREADS: u32 = 128;

type Mask = [Value; 2];

struct Program<'a> {
    builder: &'a mut Builder,
    random: Rng,
    is_wild: bool,
    words: usize,
    thread: Value,
    vectors: [Variable; REGISTERS],
    scalar: Variable,
    exec: [Variable; 2],
    spare: [Variable; 2],
    output: ResourceId,
    shared: ResourceId,
    /// A buffer that serves as `shared` does.
    board: ResourceId,
}

impl Program<'_> {
    fn mask(&mut self, mut word: impl FnMut(&mut Builder, usize) -> Value) -> Mask {
        [0, 1].map(|half| if half < self.words { word(self.builder, half) } else { Value::NONE })
    }

    fn get(&mut self, variables: [Variable; 2]) -> Mask {
        self.mask(|builder, half| builder.get(variables[half]))
    }

    fn set(&mut self, variables: [Variable; 2], mask: Mask) {
        (0..self.words).for_each(|half| self.builder.set(variables[half], mask[half]));
    }

    fn combine(&mut self, op: Op, left: Mask, right: Mask) -> Mask {
        self.mask(|builder, half| builder.binary(op, left[half], right[half]))
    }

    fn any(&mut self, mask: Mask) -> Value {
        let all = if self.words == 2 { self.builder.or(mask[0], mask[1]) } else { mask[0] };
        self.builder.is_not_zero(all)
    }

    fn is_running(&mut self) -> Value {
        let [low, high] = self.get(self.exec);
        self.builder.lane_bit(low, high)
    }

    fn vector(&mut self) -> Value {
        self.builder.get(self.vectors[self.random.usize(..REGISTERS)])
    }

    fn write(&mut self, value: Value) {
        let (register, is_running) =
            (self.vectors[self.random.usize(..REGISTERS)], self.is_running());
        let old = self.builder.get(register);
        let merged = self.builder.select(is_running, value, old);
        self.builder.set(register, merged);
    }

    /// The running lanes where a test holds: for all of them, for none, or for some.
    fn compare(&mut self) -> Mask {
        let tested = match self.random.u8(..4) {
            0 => self.builder.get(self.scalar),
            1 => self.builder.binary_with(Op::UShr, self.thread, 5),
            _ => self.vector(),
        };
        let bits = self.builder.binary_with(Op::And, tested, self.random.u64(1..16));
        let (is_zero, is_running) = (self.builder.is_zero(bits), self.is_running());
        let holds = self.builder.and(is_zero, is_running);
        self.mask(|builder, half| builder.ballot(holds, half as u32))
    }

    fn place(&mut self, resource: ResourceId, row: u32, lane_flip: u32) -> Place {
        let is_pixel = self.builder.interface.stage == Stage::Pixel;
        let own = if is_pixel { self.builder.built_in(BuiltIn::LaneIndex, 0) } else { self.thread };
        let thread = self.builder.binary_with(Op::Xor, own, lane_flip.into());
        let word = self.builder.binary_with(Op::Add, thread, (row * MOST_THREADS).into());
        Place::new(resource, self.builder.binary_with(Op::Shl, word, 2))
    }

    fn store(&mut self, place: Place) {
        let (value, is_running) = (self.vector(), self.is_running());
        self.builder.when(is_running, |builder| builder.store(place, &[value]));
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u8(1..4) {
            match self.random.u8(..if self.is_wild { 10 } else { 7 }) {
                0 | 1 if depth > 0 => self.masked_region(depth - 1),
                2 if depth > 0 => self.masked_loop(depth - 1),
                3 => {
                    let row = self.random.u32(..ROWS);
                    let place = self.place(self.output, row, 0);
                    self.store(place);
                }
                7.. => self.wild_statement(depth),
                _ => {
                    let (left, right, scalar) =
                        (self.vector(), self.vector(), self.builder.get(self.scalar));
                    let scaled = self.builder.binary_with(Op::Mul, left, self.random.u64(1..99));
                    let (sum, other) = (
                        self.builder.add(scaled, scalar),
                        self.builder.binary_with(Op::UShr, right, 1),
                    );
                    let value = self.builder.xor(sum, other);
                    self.write(value);
                }
            }
        }
    }

    /// What only a wave with all its lanes can do.
    fn whole_wave_statement(&mut self, depth: u32) {
        let (lane, value) = (self.builder.built_in(BuiltIn::LaneIndex, 0), self.vector());
        match self.random.u8(..5) {
            0 | 1 => {
                let (saved, all) =
                    (self.get(self.exec), self.mask(|builder, _| builder.u32(u32::MAX)));
                self.set(self.exec, all);
                self.statements(depth.saturating_sub(1));
                self.set(self.exec, saved);
            }
            2 => {
                let source = self.builder.binary_with(Op::Add, lane, self.random.u64(..64));
                let other = self.builder.binary(Op::Shuffle, value, source);
                self.write(other);
            }
            3 => {
                let (source, any) =
                    (self.builder.get(self.scalar), self.builder.u32(self.random.u32(..64)));
                let source = self.builder.add(source, any);
                let read = self.builder.binary(Op::Shuffle, value, source);
                self.builder.set(self.scalar, read);
            }
            _ => {
                let (place, is_running) =
                    (Place::new(self.board, self.builder.u32(0)), self.is_running());
                let old = self.builder.guarded(is_running, lane, |builder| {
                    builder.atomic(AtomicOp::Add, place, Type::B32, value, Value::NONE)
                });
                self.write(old);
            }
        }
    }

    fn wild_statement(&mut self, depth: u32) {
        let is_pixel = self.builder.interface.stage == Stage::Pixel;
        if is_pixel && self.random.bool() {
            return self.whole_wave_statement(depth);
        }
        match self.random.u8(..8) {
            0 => {
                let scalar = self.builder.get(self.scalar);
                let next = self.builder.binary_with(Op::Add, scalar, 1);
                self.builder.set(self.scalar, next);
            }
            1 => {
                let mask = self.compare();
                self.set(self.spare, mask);
            }
            2 => {
                let mask = self.get(self.spare);
                self.set(self.exec, mask);
            }
            3 if depth > 0 => {
                let mask = self.compare();
                let holds_somewhere = self.any(mask);
                self.builder.begin_if(holds_somewhere);
                self.statements(depth - 1);
                self.builder.end_if();
            }
            4 => {
                let (value, lane) = (
                    self.vector(),
                    self.builder.binary_with(Op::Xor, self.thread, self.random.u64(1..8)),
                );
                let other = self.builder.binary(Op::Shuffle, value, lane);
                self.write(other);
            }
            5 => {
                let mask = self.compare();
                self.write(mask[self.words - 1]);
            }
            _ => {
                let flips = [(); 2].map(|()| self.random.u32(..12).saturating_sub(4));
                let memory = if is_pixel || self.random.bool() { self.shared } else { self.board };
                let [written, read] = flips.map(|flip| self.place(memory, 0, flip));
                self.store(written);
                let value = self.builder.load(read, Type::B32);
                self.write(value);
            }
        }
    }

    fn skip_if_idle(&mut self, depth: u32) {
        let exec = self.get(self.exec);
        let is_needed =
            if self.random.u8(..4) == 0 { self.builder.bool(true) } else { self.any(exec) };
        self.builder.begin_if(is_needed);
        self.statements(depth);
        self.builder.end_if();
    }

    fn masked_region(&mut self, depth: u32) {
        let (saved, taken) = (self.get(self.exec), self.compare());
        self.set(self.exec, taken);
        self.skip_if_idle(depth);
        let others = self.combine(Op::Xor, saved, taken);
        if self.random.bool() {
            self.set(self.exec, others);
            self.skip_if_idle(depth);
        }
        self.set(self.exec, saved);
    }

    fn masked_loop(&mut self, depth: u32) {
        let (saved, zero) = (self.get(self.exec), self.builder.u32(0));
        let rounds = self.builder.variable(zero);
        let label = self.builder.begin_loop();
        self.statements(depth);
        let so_far = self.builder.get(rounds);
        let count = self.builder.binary_with(Op::Add, so_far, 1);
        self.builder.set(rounds, count);
        let is_last = self.builder.binary_with(Op::Equal, count, 3);
        let (exec, leaving) = (self.get(self.exec), self.compare());
        let staying = self.mask(|builder, half| {
            let staying = builder.xor(exec[half], leaving[half]);
            builder.replace_if(is_last, 0, staying)
        });
        self.set(self.exec, staying);
        let goes_on = self.any(staying);
        let is_done = self.builder.not(goes_on);
        self.builder.break_if(label, is_done);
        self.builder.end_loop();
        self.set(self.exec, saved);
    }
}

fn generate(seed: u64, stage: Stage, is_wild: bool, builder: &mut Builder) -> Shader {
    let mut random = Rng::with_seed(seed);
    let (wave, is_pixel) = (if random.bool() { 32 } else { 64 }, stage == Stage::Pixel);
    let mut interface = Interface::new(stage);
    interface.modes.workgroup_size =
        random.choice([[64, 1, 1], [16, 4, 2], [8, 9, 1]]).filter(|_| !is_pixel);
    [interface.modes.wave_size, interface.modes.lockstep] = [Some(wave); 2];
    (interface.modes.lane_masks, interface.modes.idle_lanes) = (true, is_pixel);
    builder.begin(interface);
    let [output, board] = ["output", "board"].map(|name| {
        let buffer = Resource::new(name, ResourceKind::StorageBuffer { stride: None });
        builder.add_resource(Resource { writable: true, ..buffer })
    });
    let shared = builder.add_resource(Resource::new(
        "shared",
        ResourceKind::Memory { space: Space::Workgroup, size: MOST_THREADS * 4 },
    ));
    let (always, one) = (builder.bool(true), builder.u32(1));
    let (initial, is_live) = if is_pixel {
        let is_helper = builder.operation(Op::IsHelper, Type::B1, &[]);
        let [x, y] = [0, 1].map(|axis| {
            let position = builder.built_in(BuiltIn::PixelPosition, axis);
            builder.convert(Op::FToUnsigned, Type::B32, position)
        });
        ([builder.built_in(BuiltIn::LaneIndex, 0), x, y], builder.not(is_helper))
    } else {
        let ids = [(BuiltIn::LocalIndex, 0), (BuiltIn::LocalId, 0), (BuiltIn::GlobalId, 1)];
        (ids.map(|(id, axis)| builder.built_in(id, axis)), always)
    };
    let (thread, lanes) = (initial[0], [0, 1].map(|word| builder.ballot(is_live, word)));
    let [exec, spare] = [lanes; 2].map(|mask| mask.map(|word| builder.variable(word)));
    let (vectors, scalar) = (initial.map(|value| builder.variable(value)), builder.variable(one));
    let words = wave as usize / 32;
    let mut program = Program {
        builder,
        random,
        is_wild,
        words,
        thread,
        vectors,
        scalar,
        exec,
        spare,
        output,
        shared,
        board,
    };
    if is_wild {
        let own = program.place(shared, 0, 0);
        program.builder.store(own, &[thread]);
    }
    program.statements(3);
    for (row, register) in (ROWS..).zip(vectors) {
        let (place, value) = (program.place(output, row, 0), program.builder.get(register));
        program.builder.when(is_live, |builder| builder.store(place, &[value]));
    }
    builder.finish().unwrap()
}

/// One quad, with a bit for each pixel that is covered.
struct Pixels(u32);

impl Invocations for Pixels {
    fn input(&self, pixel: usize, _: VaryingId, _: u32, _: [f32; 2]) -> Result<Components> {
        let [x, y] = [6.5 + (pixel % 2) as f32, 2.5 + (pixel / 2) as f32].map(f32::to_bits);
        Ok([x, y, 0, 0, 0, 0, 0, 0])
    }

    fn output(&mut self, _: usize, _: VaryingId, _: usize, _: u32) {}

    fn is_helper(&self, pixel: usize) -> bool {
        self.0 >> pixel & 1 == 0
    }
}

fn run(shader: &Shader, seed: u64, is_lowered: bool) -> [Vec<u32>; 2] {
    let mut bindings = Bindings::default();
    let words = [0; (ROWS as usize + REGISTERS) * MOST_THREADS as usize];
    let buffers = ["output", "board"].map(|name| bindings.bind_words(name, &words));
    let settings =
        Settings { checks_barriers: is_lowered, checks_lanes: is_lowered, ..Settings::default() };
    match shader.interface.stage {
        Stage::Pixel => {
            invoke(shader, &mut bindings, 4, &mut Pixels(1 + seed as u32 % 15), &settings)
        }
        _ => dispatch(shader, &mut bindings, [1, 1, 1], &settings),
    }
    .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    buffers.map(|buffer| bindings.words(buffer))
}

fn hosts() -> Vec<Host> {
    let with_subgroups = |size: u32| {
        let mut host = Host::vulkan();
        host.limits.subgroup_sizes = [size; 2];
        host.features.set(Feature::SubgroupSizeControl, false);
        host
    };
    vec![with_subgroups(32), with_subgroups(128), Host::minimal(Api::WebGpu)]
}

/// The rungs that the programs ended on.
fn check(seeds: std::ops::Range<u64>, stage: Stage, is_wild: bool) -> BTreeSet<u32> {
    let (mut builder, mut rungs) = (Builder::default(), BTreeSet::new());
    for seed in seeds {
        let source = generate(seed, stage, is_wild, &mut builder);
        let expected = run(&source, seed, false);
        // Pixels take one way on every host.
        for host in hosts().into_iter().take(if stage == Stage::Pixel { 1 } else { 3 }) {
            let mut lowered = source.clone();
            let reflection =
                shadelift_lower::lower(&mut lowered, &mut builder, &host, &Options::default())
                    .unwrap();
            let rung = reflection.waves.unwrap().rung;
            assert!(
                run(&lowered, seed, true) == expected,
                "seed {seed} differs on rung {rung}, with subgroups of {:?}",
                host.limits.subgroup_sizes
            );
            assert!(is_wild || rung == 1, "seed {seed} keeps a vote");
            rungs.insert(rung);
        }
    }
    rungs
}

#[test]
fn what_a_compiler_emits_needs_no_subgroups() {
    assert_eq!(check(0..60, Stage::Compute, false), BTreeSet::from([1]));
}

#[test]
fn any_use_of_masks_is_exact_on_every_rung() {
    assert_eq!(check(0..seeds(), Stage::Compute, true), BTreeSet::from([1, 2, 3, 4]));
}

#[test]
fn a_partly_filled_wave_of_pixels_has_all_its_lanes() {
    assert_eq!(check(0..30, Stage::Pixel, false), BTreeSet::from([1]));
    assert!(check(0..seeds() / 2, Stage::Pixel, true).contains(&5));
}

/// The rung and the workgroup of a sum over waves of 32, in a branch that only some threads take or in none.
fn sum_on(host: &Host, size: [u32; 3], is_in_branch: bool) -> (u32, [u32; 3]) {
    let (mut builder, mut interface) = (Builder::default(), Interface::new(Stage::Compute));
    (interface.modes.workgroup_size, interface.modes.wave_size) = (Some(size), Some(32));
    builder.begin(interface);
    let buffer = Resource::new("output", ResourceKind::StorageBuffer { stride: None });
    let output = builder.add_resource(Resource { writable: true, ..buffer });
    let thread = builder.built_in(BuiltIn::LocalIndex, 0);
    let is_taken =
        if is_in_branch { builder.binary_with(Op::ULess, thread, 7) } else { builder.bool(true) };
    builder.when(is_taken, |builder| {
        let sum = builder.reduce(Op::Reduce, Op::Add, thread);
        builder.store(Place::new(output, thread), &[sum]);
    });
    let mut shader = builder.finish().unwrap();
    let reflection =
        shadelift_lower::lower(&mut shader, &mut builder, host, &Options::default()).unwrap();
    (reflection.waves.unwrap().rung, reflection.workgroup_size.unwrap())
}

#[test]
fn subgroups_serve_only_as_far_as_the_host_promises() {
    let mut host = hosts().remove(0);
    assert_eq!(sum_on(&host, [16, 16, 1], true), (2, [256, 1, 1]));
    host.limits.workgroup_size[0] = 128;
    assert_eq!(sum_on(&host, [16, 16, 1], true), (2, [128, 2, 1]));
    assert_eq!(sum_on(&host, [10, 15, 1], true), (2, [32, 5, 1]));
    host.features.set(Feature::MaximalReconvergence, false);
    assert_eq!([false, true].map(|is_in_branch| sum_on(&host, [64, 1, 1], is_in_branch).0), [2, 4]);
    for api in [Api::Vulkan1_2, Api::WebGpu] {
        host.api = api;
        assert_eq!(sum_on(&host, [64, 1, 1], false).0, 4);
    }
}

/// `WAVE_SEEDS=20000` makes a long run.
fn seeds() -> u64 {
    std::env::var("WAVE_SEEDS").map_or(200, |count| count.parse().unwrap())
}
