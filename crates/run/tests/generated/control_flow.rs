//! Random programs with barriers under nested branches, loops and early exits.
//!
//! The reference is the interpreter on the program as it is, with the workgroup as one wave in lockstep.
//! That gives a meaning even to a barrier that only some invocations reach, and repair must keep it.

use fastrand::Rng;
use shadelift::{Code, Host, Options};
use shadelift_ir::interface::{BuiltIn, Resource, ResourceKind, Space};
use shadelift_ir::interpret::{Bindings, Settings, dispatch};
use shadelift_ir::{
    BarrierScope, Builder, Label, Op, Place, ResourceId, Shader, Type, Value, Variable, text,
};

use crate::runner::{INPUT, RESULTS, Runner, begin_kernel, job, pick};

const THREADS: u32 = 8;
const WORKGROUPS: u32 = 3;
/// `results` has a word for each invocation, and then these words, which are only read.
const FIXED_WORDS: u32 = 8;
/// Then come the words through which invocations exchange.
const BOARD: u32 = THREADS * WORKGROUPS + FIXED_WORDS;

struct Generator {
    builder: Builder,
    random: Rng,
    shared: ResourceId,
    /// One value that differs between invocations, and one that need not.
    own: Variable,
    common: Variable,
    loops: Vec<Label>,
    /// Whether conditions use only what WGSL can prove uniform.
    is_provable: bool,
    /// Whether it exchanges through the buffer too.
    has_board: bool,
}

impl Generator {
    fn new(seed: u64, is_provable: bool) -> Self {
        let mut builder = begin_kernel(THREADS);
        let kind = ResourceKind::Memory { space: Space::Workgroup, size: 4 * THREADS };
        let shared = builder.add_resource(Resource::new("exchange", kind));
        let ids = [BuiltIn::GlobalId, BuiltIn::WorkgroupId].map(|id| builder.built_in(id, 0));
        let [own, common] = ids.map(|id| builder.variable(id));
        let mut generator = Self {
            builder,
            random: Rng::with_seed(seed),
            shared,
            own,
            common,
            loops: Vec::new(),
            is_provable,
            has_board: false,
        };
        generator.exchange();
        generator.has_board = seed % 2 == 1 && !is_provable;
        generator.builder.interface.modes.lockstep = generator.has_board.then_some(32);
        generator
    }

    fn finish(mut self) -> Shader {
        self.publish();
        self.builder.finish().unwrap()
    }

    fn word(&mut self, memory: ResourceId, index: Value) -> Place {
        Place::new(memory, self.builder.binary_with(Op::Mul, index, 4))
    }

    fn mix(&mut self, variable: Variable, value: Value) {
        let old = self.builder.get(variable);
        let scaled = self.builder.binary_with(Op::Mul, old, self.random.u64(..) | 1);
        let folded = self.builder.binary_with(Op::UShr, scaled, 11);
        let (sum, scrambled) = (self.builder.add(scaled, value), folded);
        let new = self.builder.xor(sum, scrambled);
        self.builder.set(variable, new);
    }

    fn publish(&mut self) {
        let (id, common) =
            (self.builder.built_in(BuiltIn::GlobalId, 0), self.builder.get(self.common));
        self.mix(self.own, common);
        let (place, own) = (self.word(RESULTS, id), self.builder.get(self.own));
        self.builder.store(place, &[own]);
    }

    /// Passes a value to a neighbour, which only two barriers make safe, or lockstep.
    fn exchange(&mut self) {
        let (lane, own) =
            (self.builder.built_in(BuiltIn::LocalIndex, 0), self.builder.get(self.own));
        let neighbour =
            self.builder.binary_with(Op::Xor, lane, 1 + self.random.u64(..u64::from(THREADS) - 1));
        let (mut memory, mut first, mut scope) =
            (self.shared, self.builder.u32(0), Some(BarrierScope::SHARED_MEMORY));
        if self.random.bool() && self.has_board {
            let workgroup = self.builder.built_in(BuiltIn::WorkgroupId, 0);
            let start = self.builder.binary_with(Op::Mul, workgroup, THREADS.into());
            (memory, first) = (RESULTS, self.builder.binary_with(Op::Add, start, BOARD.into()));
            scope = self.random.bool().then_some(BarrierScope::RESOURCES);
        }
        let [mine, theirs] = [lane, neighbour].map(|lane| {
            let index = self.builder.add(first, lane);
            self.word(memory, index)
        });
        let wait = |builder: &mut Builder| {
            scope.map(|scope| builder.barrier(BarrierScope::WORKGROUP | scope))
        };
        self.builder.store(mine, &[own]);
        wait(&mut self.builder);
        let received = self.builder.load_tuple(theirs, Type::B32, 1);
        wait(&mut self.builder);
        let received = self.builder.extract(received, 0);
        self.mix(self.own, received);
    }

    /// A number below 4: provably uniform, uniform beyond proof, or divergent.
    fn small_number(&mut self) -> Value {
        let common = self.builder.get(self.common);
        let slot = self.builder.binary_with(Op::URem, common, FIXED_WORDS.into());
        let bits = match self.random.u64(..if self.is_provable { 2 } else { 5 }) {
            0 => common,
            1 => {
                let place = self.word(INPUT, slot);
                self.builder.load(place, Type::B32)
            }
            2 => {
                let index = self.builder.binary_with(Op::Add, slot, (THREADS * WORKGROUPS).into());
                let place = self.word(RESULTS, index);
                self.builder.load(place, Type::B32)
            }
            _ => self.builder.get(self.own),
        };
        self.builder.bits(bits, self.random.u64(..24) as u32, 2)
    }

    fn begin_if(&mut self, chances_in_four: u64) {
        let number = self.small_number();
        let condition = self.builder.binary_with(Op::ULess, number, chances_in_four);
        self.builder.begin_if(condition);
    }

    fn block(&mut self, depth: u32) {
        for _ in 0..=self.random.u64(..3) {
            match self.random.u64(..if depth == 0 { 5 } else { 10 }) {
                0 | 1 => self.exchange(),
                2 => self.publish(),
                3 => {
                    let step = self.builder.u32(self.random.u64(..) as u32);
                    self.mix(self.common, step);
                }
                4 => self.early_exit(),
                5..=7 => self.branch(depth - 1),
                _ => self.repetition(depth - 1),
            }
        }
    }

    fn branch(&mut self, depth: u32) {
        self.begin_if(2);
        self.block(depth);
        if self.random.u64(..2) == 0 {
            self.builder.begin_else();
            self.block(depth);
        }
        self.builder.end_if();
    }

    fn repetition(&mut self, depth: u32) {
        let rounds = self.small_number();
        self.begin_loop(rounds);
        self.block(depth);
        self.end_loop();
    }

    fn begin_loop(&mut self, rounds: Value) {
        let remaining = self.builder.variable(rounds);
        let label = self.builder.begin_loop();
        let count = self.builder.get(remaining);
        let is_done = self.builder.is_zero(count);
        self.builder.break_if(label, is_done);
        let next = self.builder.binary_with(Op::Sub, count, 1);
        self.builder.set(remaining, next);
        self.mix(self.own, count);
        self.loops.push(label);
    }

    fn end_loop(&mut self) {
        self.loops.pop();
        self.builder.end_loop();
    }

    fn early_exit(&mut self) {
        self.begin_if(1);
        if self.random.u64(..3) == 0 {
            self.exchange();
        }
        self.publish();
        match self.random.u64(..if self.loops.is_empty() { 1 } else { 5 }) {
            0 => self.builder.return_values(&[]),
            1 | 2 => self.builder.break_from(pick(&mut self.random, &self.loops)),
            _ => self.builder.continue_at(pick(&mut self.random, &self.loops)),
        }
        self.builder.end_if();
    }
}

fn random_program(seed: u64, is_provable: bool) -> Shader {
    let mut generator = Generator::new(seed, is_provable);
    (0..2).for_each(|_| generator.block(3));
    generator.finish()
}

/// Far deeper than WGSL allows, with a loop every so often.
fn deep_program(seed: u64) -> Shader {
    const LEVELS: usize = 100;
    let mut generator = Generator::new(seed, false);
    let is_loop = |level: usize| level % 20 == 10;
    for level in 0..LEVELS {
        let own = generator.builder.get(generator.own);
        let bits = generator.builder.bits(own, 8, 7);
        let goes_deeper = generator.builder.is_not_zero(bits);
        if is_loop(level) {
            let once = generator.builder.u32(1);
            generator.begin_loop(once);
        }
        generator.builder.begin_if(goes_deeper);
        generator.publish();
        if level % 50 == 45 {
            generator.block(0);
        }
    }
    for level in (0..LEVELS).rev() {
        generator.builder.end_if();
        generator.publish();
        if is_loop(level) {
            generator.end_loop();
        }
    }
    generator.finish()
}

fn check(runner: &mut Runner, program: &Shader, seed: u64) {
    let mut random = Rng::with_seed(seed);
    let mut words = |count: u32| (0..count).map(|_| random.u64(..) as u32).collect::<Vec<_>>();
    let (input, initial) = (words(FIXED_WORDS), words(BOARD + THREADS * WORKGROUPS));

    let (mut in_lockstep, mut bindings) = (program.clone(), Bindings::default());
    in_lockstep.interface.modes.wave_size = Some(THREADS);
    bindings.bind_words("input", &input);
    let results = bindings.bind_words("results", &initial);
    dispatch(&in_lockstep, &mut bindings, [WORKGROUPS, 1, 1], &Settings::default()).unwrap();

    let found = runner.results(&job(program, WORKGROUPS, &input, &initial, false));
    assert_eq!(found, Ok(bindings.words(results)), "seed {seed}");
}

fn check_programs(mut runner: Runner, count: u64) {
    for seed in 0..count {
        check(&mut runner, &random_program(seed, seed % 8 == 0), seed);
    }
    for seed in 0..count / 100 {
        check(&mut runner, &deep_program(seed), seed);
    }
}

#[test]
fn repair_keeps_the_results_and_makes_every_barrier_uniform() {
    check_programs(Runner::interpreter("webgpu"), 400);
}

#[test]
fn no_barrier_on_vulkan_is_left_to_part_of_a_workgroup() {
    check_programs(Runner::interpreter("vulkan"), 200);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn vulkan_gives_the_same_results() {
    check_programs(Runner::device(shadelift_run::Via::Vulkan, "vulkan"), 50);
}

#[test]
#[ignore = "needs Dawn"]
fn tint_accepts_the_repair_and_dawn_gives_the_same_results() {
    check_programs(Runner::dawn("webgpu"), 100);
}

#[test]
#[cfg(feature = "webgpu")]
#[ignore = "needs a Vulkan driver"]
fn wgpu_gives_the_same_results() {
    check_programs(Runner::device(shadelift_run::Via::WebGpu, "wgpu"), 50);
}

#[test]
fn the_vote_finds_room_in_a_full_workgroup() {
    let mut host = Host::chrome();
    host.limits.workgroup_bytes = 4 * THREADS;
    let has_vote = |seed: u64| {
        let program = text::print(&random_program(seed, false));
        let translation =
            shadelift::translate(program.as_bytes(), &host, &Options::default()).unwrap();
        translation.reflection.workgroup_variables.iter().any(|variable| variable.name == "vote")
    };
    assert!((0..20).filter(|&seed| has_vote(seed)).count() > 5);
}

#[test]
fn provably_uniform_programs_pay_nothing() {
    let unproven = {
        let mut host = Host::chrome();
        host.features.set(shadelift::options::Feature::UnprovenBarriers, true);
        host
    };
    let wgsl = |program: &Shader, host: &Host| -> Code {
        shadelift::translate(text::print(program).as_bytes(), host, &Options::default())
            .unwrap()
            .code
    };
    let is_repaired =
        |program: Shader| wgsl(&program, &Host::chrome()) != wgsl(&program, &unproven);
    assert!((0..50).all(|seed| !is_repaired(random_program(seed, true))));
    assert!((0..50).filter(|&seed| is_repaired(random_program(2 * seed, false))).count() > 25);
}
