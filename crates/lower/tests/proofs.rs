//! What lowering proves of loops and branches: accesses in range or aligned, barriers with nothing to
//! order, and loops that count through an array.

use fastrand::Rng;
use shadelift_ir::interface::{BuiltIn, Resource, ResourceKind, Space};
use shadelift_ir::interpret::{Bindings, Settings, dispatch};
use shadelift_ir::options::Api;
use shadelift_ir::{
    BarrierScope, Builder, Flags, Host, Interface, Op, Options, Place, ResourceId, Shader, Type,
    Value, text,
};

const ARRAY: ResourceId = ResourceId(0);
const INPUT: ResourceId = ResourceId(1);
const OUTPUT: ResourceId = ResourceId(2);
const WORDS: u32 = 64;
const THREADS: u32 = 32;

fn kernel(body: impl FnOnce(&mut Builder)) -> Shader {
    let builder = &mut Builder::default();
    builder.begin(Interface::default());
    let modes = &mut builder.interface.modes;
    (modes.workgroup_size, modes.wave_size) = (Some([THREADS, 1, 1]), Some(32));
    let array = ResourceKind::Memory { space: Space::Private, size: 4 * WORDS };
    let buffer = |name| Resource::new(name, ResourceKind::StorageBuffer { stride: None });
    builder.add_resource(Resource { writable: true, ..Resource::new("array", array) });
    builder.add_resource(buffer("input"));
    builder.add_resource(Resource { writable: true, ..buffer("output") });
    body(builder);
    builder.finish().unwrap()
}

fn lowered(shader: &Shader) -> Shader {
    let (mut shader, builder) = (shader.clone(), &mut Builder::default());
    shadelift_lower::lower(&mut shader, builder, &Host::vulkan(), &Options::default()).unwrap();
    shader
}

/// The interpreter refuses an element of an array that is out of range.
fn run(shader: &Shader, input: &[u32]) -> shadelift_ir::Result<Vec<u32>> {
    let mut bindings = Bindings::default();
    bindings.bind_words("input", input);
    let output = bindings.bind_words("output", &[0; THREADS as usize]);
    dispatch(shader, &mut bindings, [1; 3], &Settings::default())?;
    Ok(bindings.words(output))
}

fn count(shader: &Shader, op: Op) -> usize {
    shader.entry().instructions.iter().filter(|instruction| instruction.op == op).count()
}

fn word(builder: &mut Builder, resource: ResourceId, index: Value) -> Place {
    Place::new(resource, builder.binary_with(Op::Shl, index, 2))
}

fn own_word(builder: &mut Builder, resource: ResourceId) -> Place {
    let thread = builder.built_in(BuiltIn::LocalIndex, 0);
    word(builder, resource, thread)
}

/// Random loops and branches round accesses whose offsets are mostly near the array's end.
struct Generator<'a> {
    builder: &'a mut Builder,
    random: Rng,
    values: Vec<Value>,
    checksum: shadelift_ir::Variable,
}

impl Generator<'_> {
    fn constant(&mut self) -> Value {
        let choices = [0, 1, 2, 3, 4, 8, 31, 32, 60, 63, 64, 65, u32::MAX, u32::MAX - 3, 1 << 31];
        let bits = self.random.choice(choices).unwrap();
        self.builder.u32(bits)
    }

    fn recent(&mut self) -> Value {
        self.values[self.values.len() - 1 - self.random.usize(..self.values.len().min(3))]
    }

    fn operand(&mut self) -> Value {
        if self.random.u8(..3) == 0 { self.recent() } else { self.constant() }
    }

    fn arithmetic(&mut self, left: Value) -> Value {
        use Op::*;
        let ops = [
            Add, Add, Sub, Mul, And, Or, Xor, Shl, UShr, SShr, UMin, UMax, SMin, SMax, UDiv, URem,
            SDiv, SRem,
        ];
        let (op, right) = (self.random.choice(ops).unwrap(), self.operand());
        let (left, right) = if self.random.u8(..6) == 0 { (right, left) } else { (left, right) };
        self.builder.binary(op, left, right)
    }

    fn condition(&mut self, left: Value) -> Value {
        use Op::*;
        let op =
            self.random.choice([ULess, ULessEqual, SLess, SLessEqual, Equal, NotEqual]).unwrap();
        let right = self.operand();
        let (left, right) = if self.random.bool() { (right, left) } else { (left, right) };
        self.builder.binary(op, left, right)
    }

    fn access(&mut self) {
        let index = self.recent();
        let place = match self.random.u8(..4) {
            0 => Place {
                alignment: 1,
                ..Place::new(ARRAY, self.builder.binary_with(Op::And, index, 127))
            },
            1 => Place { alignment: 1, ..Place::new(INPUT, index) },
            _ => word(self.builder, ARRAY, index),
        };
        // What straddles the end of a buffer may be read in part or not at all.
        let straddling =
            self.builder.binary_with(Op::Sub, place.offset, u64::from(4 * THREADS - 3));
        let is_plain = self.builder.binary_with(Op::ULess, straddling, 3);
        let (old, loaded) = (self.builder.get(self.checksum), self.builder.load(place, Type::B32));
        let loaded = self.builder.replace_if(is_plain, 0, loaded);
        let mixed = self.builder.binary_with(Op::Mul, old, 31);
        let new = self.builder.add(mixed, loaded);
        self.builder.set(self.checksum, new);
        if place.resource == ARRAY {
            let marked = self.builder.binary_with(Op::Add, new, 0x0102_0304);
            self.builder.store(place, &[marked]);
        }
    }

    fn repetition(&mut self, depth: u32) {
        let (first, zero) = (self.operand(), self.builder.u32(0));
        let (counter, rounds) = (self.builder.variable(first), self.builder.variable(zero));
        let (label, tests_first) = (self.builder.begin_loop(), self.random.bool());
        let (value, round) = (self.builder.get(counter), self.builder.get(rounds));
        let is_enough = self.builder.binary_with(Op::Equal, round, if depth == 0 { 70 } else { 3 });
        self.builder.break_if(label, is_enough);
        if tests_first {
            let condition = self.condition(value);
            self.builder.break_if(label, condition);
        }
        self.values.push(value);
        self.block(depth + 1);
        let step = self.random.choice([1, 1, 4, 3]).unwrap();
        let next = if self.random.bool() {
            self.builder.binary_with(Op::Add, value, step)
        } else {
            self.arithmetic(value)
        };
        if !tests_first {
            let condition = self.condition(next);
            self.builder.break_if(label, condition);
        }
        self.values.pop();
        let round = self.builder.binary_with(Op::Add, round, 1);
        self.builder.set(counter, next);
        self.builder.set(rounds, round);
        self.builder.end_loop();
    }

    fn block(&mut self, depth: u32) {
        let outer = self.values.len();
        for _ in 0..self.random.u8(1..4) {
            let value = self.recent();
            match self.random.u8(..if depth < 2 { 6 } else { 3 }) {
                0 => self.access(),
                1 | 2 => {
                    let result = self.arithmetic(value);
                    self.values.push(result);
                }
                3 => self.repetition(depth),
                _ => {
                    let (condition, result) = (self.condition(value), self.builder.variable(value));
                    self.builder.begin_if(condition);
                    for is_last in [false, true] {
                        self.block(depth + 1);
                        let changed = self.arithmetic(value);
                        self.builder.set(result, changed);
                        if is_last { self.builder.end_if() } else { self.builder.begin_else() }
                    }
                    self.values.push(self.builder.get(result));
                }
            }
        }
        self.access();
        self.values.truncate(outer);
    }
}

#[test]
fn no_check_is_dropped_that_could_fail() {
    let (mut checked, mut unchecked) = (0, 0);
    for seed in 0..400 {
        let shader = kernel(|builder| {
            let (place, zero) = (own_word(builder, INPUT), builder.u32(0));
            let values =
                vec![builder.built_in(BuiltIn::LocalIndex, 0), builder.load(place, Type::B32)];
            let (checksum, random) = (builder.variable(zero), Rng::with_seed(seed));
            Generator { builder, random, values, checksum }.block(0);
            let (place, checksum) = (own_word(builder, OUTPUT), builder.get(checksum));
            builder.store(place, &[checksum]);
        });
        let edges = [0, 1, 3, 4, 31, 32, 59, 60, 62, 63, 64, 65, 127, 128, 255, 256];
        let input: Vec<u32> = edges
            .into_iter()
            .flat_map(|it: u32| [it, it.wrapping_neg() ^ (it % 2) << 31])
            .collect();
        let after = lowered(&shader);
        assert!(
            run(&after, &input) == run(&shader, &input),
            "seed {seed}:\n{}",
            text::print(&shader)
        );
        let has_branches = count(&after, Op::If) > count(&shader, Op::If);
        *if has_branches { &mut checked } else { &mut unchecked } += 1;
    }
    assert!(checked > 40 && unchecked > 40, "{checked} and {unchecked}");
}

/// Adds up `resource` at the byte offsets from `first`, in `step`s, until the next one equals `end`.
fn sum_by_bytes(resource: ResourceId, [first, step, end]: [u32; 3]) -> Shader {
    kernel(|builder| {
        let (first, zero) = (builder.u32(first), builder.u32(0));
        let (offset, sum) = (builder.variable(first), builder.variable(zero));
        let label = builder.begin_loop();
        let (at, old) = (builder.get(offset), builder.get(sum));
        let term = builder.load(Place { alignment: 1, ..Place::new(resource, at) }, Type::B32);
        let (new, next) = (builder.add(old, term), builder.binary_with(Op::Add, at, step.into()));
        builder.set(sum, new);
        builder.set(offset, next);
        let is_done = builder.binary_with(Op::Equal, next, end.into());
        builder.break_if(label, is_done);
        builder.end_loop();
        let (place, sum) = (own_word(builder, OUTPUT), builder.get(sum));
        builder.store(place, &[sum]);
    })
}

#[test]
fn a_counter_shows_alignment_and_range() {
    let input: Vec<u32> = (1..=8).collect();
    let (aligned, unaligned) =
        (lowered(&sum_by_bytes(INPUT, [4, 8, 28])), lowered(&sum_by_bytes(INPUT, [4, 2, 8])));
    assert_eq!(
        (run(&aligned, &input).unwrap()[0], count(&aligned, Op::ReadElement)),
        (2 + 4 + 6, 1)
    );
    assert_eq!(
        (run(&unaligned, &input).unwrap()[0], count(&unaligned, Op::ReadElement)),
        (0x3_0002, 2)
    );
    let checks = |end| count(&lowered(&sum_by_bytes(ARRAY, [0, 4, end])), Op::ULess);
    assert_eq!([checks(4 * WORDS), checks(4 * WORDS + 4)], [0, 1]);
}

#[test]
fn taking_away_bits_of_a_number_cannot_wrap_round() {
    let checks = |shift, is_same_number: bool| {
        let shader = kernel(|builder| {
            let (thread, place) =
                (builder.built_in(BuiltIn::LocalIndex, 0), own_word(builder, OUTPUT));
            let mask = builder.load(place, Type::B32);
            let other = builder.binary_with(Op::Xor, thread, u64::from(!is_same_number));
            let (whole, part) =
                (builder.binary_with(Op::Shl, thread, shift), builder.and(other, mask));
            let index = builder.sub(whole, part);
            let element = word(builder, ARRAY, index);
            let value = builder.load(element, Type::B32);
            builder.store(place, &[value]);
        });
        count(&lowered(&shader), Op::ULess)
    };
    assert_eq!([checks(0, true), checks(1, true), checks(2, true), checks(1, false)], [0, 0, 1, 1]);
}

/// `r` and `w` read and write a buffer, `v` polls it, `|` is a barrier, and brackets are a loop or a branch. Gives, for
/// each barrier, whether it still orders the buffer.
fn fences(program: &str) -> Vec<bool> {
    let shader = kernel(|builder| {
        let (place, zero) = (own_word(builder, OUTPUT), builder.u32(0));
        let (flag, mut labels) = (builder.load(Place::new(INPUT, zero), Type::B32), Vec::new());
        for (step, position) in program.chars().zip(0..) {
            let condition = builder.binary_with(Op::Equal, flag, position);
            match step {
                'r' => {
                    let (value, at) = (builder.load(place, Type::B32), word(builder, ARRAY, flag));
                    builder.store(at, &[value]);
                }
                'w' => builder.store(place, &[flag]),
                'v' => {
                    let value = builder.load(Place { flags: Flags::VOLATILE, ..place }, Type::B32);
                    builder.store(place, &[value]);
                }
                '|' => builder.barrier(BarrierScope::WORKGROUP | BarrierScope::RESOURCES),
                '(' => builder.begin_if(condition),
                ')' => builder.end_if(),
                '[' => labels.push(builder.begin_loop()),
                _ => {
                    builder.break_if(labels.pop().unwrap(), condition);
                    builder.end_loop();
                }
            }
        }
    });
    let code = lowered(&shader).functions.remove(0).instructions;
    let barriers = code.iter().filter(|instruction| instruction.op == Op::Barrier);
    barriers.map(|it| BarrierScope(it.immediate).contains(BarrierScope::RESOURCES)).collect()
}

#[test]
fn a_barrier_orders_buffers_only_where_that_can_be_seen() {
    let cases: [(&str, &[bool]); 11] = [
        ("w|r", &[true]),
        ("w|w|", &[true, false]),
        ("|w", &[false]),
        ("r|r", &[false]),
        ("r[|]|w", &[false, true]),
        ("r|(|)w", &[true, true]),
        ("r|(|w)w", &[true, true]),
        ("r|(|w)", &[false, true]),
        ("[r|w]", &[true]),
        ("[|w]", &[true]),
        ("|v", &[true]),
    ];
    for (program, expected) in cases {
        assert_eq!(fences(program), expected, "{program}");
    }
}

#[test]
fn the_elements_of_a_tile_are_shuffled_once_each() {
    fn repeat(builder: &mut Builder, rounds: u64, body: &mut dyn FnMut(&mut Builder, Value)) {
        let zero = builder.u32(0);
        let (counter, label) = (builder.variable(zero), builder.begin_loop());
        let index = builder.get(counter);
        body(builder, index);
        let next = builder.binary_with(Op::Add, index, 1);
        let is_done = builder.binary_with(Op::Equal, next, rounds);
        builder.set(counter, next);
        builder.break_if(label, is_done);
        builder.end_loop();
    }
    let shader = kernel(|builder| {
        let (place, zero) = (own_word(builder, INPUT), builder.u32(0));
        let (own, sum) = (builder.load(place, Type::B32), builder.variable(zero));
        let own_and_more = builder.binary_with(Op::Add, own, 5);
        repeat(builder, 3, &mut |builder, index| {
            let (place, value) = (word(builder, ARRAY, index), builder.add(own, index));
            builder.store(place, &[value]);
        });
        repeat(builder, 3, &mut |builder, row| {
            repeat(builder, 3, &mut |builder, column| {
                let [left, right] = [row, column].map(|index| {
                    let place = word(builder, ARRAY, index);
                    let element = builder.load(place, Type::B32);
                    let lane = builder.binary_with(Op::UMin, own_and_more, 5);
                    builder.binary(Op::Shuffle, element, lane)
                });
                let (old, product) = (builder.get(sum), builder.mul(left, right));
                let new = builder.add(old, product);
                builder.set(sum, new);
            });
        });
        let (place, sum) = (own_word(builder, OUTPUT), builder.get(sum));
        builder.store(place, &[sum]);
    });
    let (mut emulated, host) = (shader.clone(), Host::minimal(Api::Vulkan1_1));
    shadelift_lower::lower(&mut emulated, &mut Builder::default(), &host, &Options::default())
        .unwrap();
    assert!(count(&emulated, Op::Loop) >= 3, "without subgroups, the loops stay");
    let (shader, input) =
        (lowered(&shader), (0..THREADS).map(|lane| 10 * lane).collect::<Vec<_>>());
    assert_eq!(run(&shader, &input).unwrap(), [(50 + 51 + 52_u32).pow(2); THREADS as usize]);
    assert_eq!([count(&shader, Op::Shuffle), count(&shader, Op::Loop)], [3, 0]);
}

#[test]
fn a_conversion_keeps_its_guard_unless_its_operand_is_bounded_and_no_nan() {
    let is_guarded = |op, steps: &[(Op, f32)]| {
        let shader = kernel(|builder| {
            let place = own_word(builder, OUTPUT);
            let number =
                steps.iter().fold(builder.load(place, Type::B32), |number, &(op, with)| {
                    let constant = builder.f32(with);
                    builder.binary(op, number, constant)
                });
            let integer = builder.convert(op, Type::B32, number);
            builder.store(place, &[integer]);
        });
        count(&lowered(&shader), Op::Call) > 0
    };
    let (signed, unsigned) = (Op::FToSigned, Op::FToUnsigned);
    let (at_least, at_most) = ((Op::FMax, -1.0), (Op::FMin, 1.0));
    assert!(!is_guarded(signed, &[at_least, at_most, (Op::FMul, 2e9)]));
    assert!(is_guarded(signed, &[at_least, at_most, (Op::FMul, 2f32.powi(31))]));
    assert!(is_guarded(unsigned, &[at_least, at_most]));
    assert!(!is_guarded(unsigned, &[at_least, (Op::FMax, 0.0), at_most, (Op::FMul, 4e9)]));
    assert!(is_guarded(signed, &[at_most]));
    assert!(is_guarded(signed, &[at_least, (Op::FMul, 0.0)]), "infinity times zero");
}
