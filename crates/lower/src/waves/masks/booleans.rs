//! Gives each mask that is used lane by lane a boolean beside it: this lane's bit.
//!
//! The bit of a ballot is its condition, and the bit of any logic, select or phi on masks is the same on
//! their bits. The mask itself dies, unless something uses it as a number.

use rustc_hash::FxHashMap;
use shadelift_ir::rewrite::{self, Copier};
use shadelift_ir::{
    Builder, Function, Instruction, Interface, Op, Result, Shader, Type, Value, ValueMap, Variable,
};

use crate::waves::identity;

/// The low and the high word. One is absent in waves of 32, and where the other is followed by itself.
type Mask = [Value; 2];

/// How a mask is made, as far as its bits go.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Ballot(Value),
    /// Both words come from this operation, and their operands pair up into masks.
    Logic(Op),
    /// The words have nothing to do with each other, as when one is what a register held before.
    Halves,
    Opaque,
}

struct Masks<'a> {
    source: &'a Function,
    is_wide: bool,
    words: ValueMap<Word>,
    is_full: bool,
}

/// What is known of a value as a word of a mask.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Word {
    /// A bit for each half whose ballots may flow into it.
    ballots: u8,
    /// It has no bits for lanes that do not exist.
    is_clean: bool,
    /// It may differ between lanes, so it is no mask even if made from one.
    varies: bool,
}

impl Default for Word {
    /// What holds until something shows otherwise.
    fn default() -> Self {
        Self { ballots: 0, is_clean: true, varies: false }
    }
}

impl Word {
    #[inline]
    fn either(self, other: Self) -> Self {
        Self {
            ballots: self.ballots | other.ballots,
            is_clean: self.is_clean & other.is_clean,
            varies: self.varies | other.varies,
        }
    }
}

impl<'a> Masks<'a> {
    fn new(interface: &Interface, source: &'a Function, wave_size: u32, is_full: bool) -> Self {
        let mut masks =
            Self { source, is_wide: wave_size > 32, words: ValueMap::default(), is_full };
        masks.words.reset(source, Word::default());
        for (value, bits) in source.constant_values() {
            masks.words[value].is_clean = is_full || bits == 0;
        }
        // All properties move one way, and each round carries them across one more back edge.
        const MOST_ROUNDS: usize = 32;
        let is_settled = (0..MOST_ROUNDS).any(|_| {
            masks.propagate(interface);
            let is_current = |(value, phi)| masks.of_phi(phi) == masks.words[value];
            source.landmark_values().filter(|(_, it)| it.op == Op::Phi).all(is_current)
        });
        if !is_settled {
            (0..source.instructions.len())
                .for_each(|index| masks.words[Value::result_of(index)].is_clean = false);
        }
        masks
    }

    fn propagate(&mut self, interface: &Interface) {
        let number = |varies| Word { ballots: 0, is_clean: self.is_full, varies };
        for (index, instruction) in self.source.instructions.iter().enumerate() {
            let operands = self.source.operands(instruction);
            let word = |position: usize| self.words[operands[position]];
            self.words[Value::result_of(index)] = match instruction.op {
                Op::Ballot => Word { ballots: 1 << instruction.immediate, ..Word::default() },
                Op::And => Word {
                    is_clean: word(0).is_clean | word(1).is_clean,
                    ..word(0).either(word(1))
                },
                Op::Or | Op::Xor => word(0).either(word(1)),
                Op::Select => {
                    let arms = word(1).either(word(2));
                    Word { varies: arms.varies | word(0).varies, ..arms }
                }
                Op::Phi => self.of_phi(instruction),
                Op::Not => Word { is_clean: self.is_full, ..word(0) },
                Op::ReadFirstLane => number(false),
                Op::Shuffle => number(word(1).varies),
                _ => number(
                    operands.iter().any(|&operand| self.varies(operand))
                        || identity::varies_by_itself(interface, instruction),
                ),
            };
        }
    }

    #[inline]
    fn of_phi(&self, phi: &Instruction) -> Word {
        let operands = self.source.operands(phi).iter();
        let mut word =
            operands.fold(Word::default(), |all, &operand| all.either(self.words[operand]));
        let marker = &self.source.instructions[phi.partner()];
        word.varies |=
            marker.op == Op::EndIf && self.varies(self.source.operands_at(marker.partner())[0]);
        word
    }

    #[inline]
    fn varies(&self, value: Value) -> bool {
        self.words[value].varies
    }

    #[inline]
    fn ballots(&self, word: Value) -> u8 {
        self.words[word].ballots
    }

    fn shape(&self, mask: Mask) -> Shape {
        let [low, high] = [0, 1].map(|half| self.word_shape(mask[half], half as u32));
        match mask {
            [_, Value::NONE] => low.0,
            [Value::NONE, _] => high.0,
            _ if low == high => low.0,
            _ => Shape::Halves,
        }
    }

    /// With the shape goes what else two words must share to be one mask.
    fn word_shape(&self, word: Value, half: u32) -> (Shape, Value) {
        let Some(instruction) = self.source.definition(word) else {
            return (Shape::Opaque, Value::NONE);
        };
        let first = self.source.operands(instruction).first().copied().unwrap_or_default();
        match instruction.op {
            Op::Ballot if instruction.immediate == half => (Shape::Ballot(first), Value::NONE),
            Op::And | Op::Or | Op::Xor | Op::Not => (Shape::Logic(instruction.op), Value::NONE),
            Op::Select => (Shape::Logic(Op::Select), first),
            Op::Phi => (Shape::Logic(Op::Phi), Value::result_of(instruction.partner())),
            _ => (Shape::Opaque, Value::NONE),
        }
    }

    /// The mask made of one operand of each word's instruction.
    fn operand(&self, mask: Mask, position: usize) -> Mask {
        mask.map(|word| {
            word.instruction().map_or(Value::NONE, |index| self.source.operands_at(index)[position])
        })
    }

    fn operands(&self, mask: Mask) -> Vec<Mask> {
        let [low, high] = mask;
        match (self.shape(mask), low.instruction().or(high.instruction())) {
            (Shape::Halves, _) => vec![[low, Value::NONE], [Value::NONE, high]],
            (Shape::Logic(Op::And | Op::Or | Op::Xor), _) => {
                let straight = [self.operand(mask, 0), self.operand(mask, 1)];
                let crossed = [[straight[0][0], straight[1][1]], [straight[1][0], straight[0][1]]];
                let halves = |masks: &[Mask; 2]| {
                    masks.iter().filter(|&&it| self.shape(it) == Shape::Halves).count()
                };
                (if halves(&crossed) < halves(&straight) { crossed } else { straight }).to_vec()
            }
            (Shape::Logic(op), Some(index)) => {
                let positions = usize::from(op == Op::Select)..self.source.operands_at(index).len();
                positions.map(|position| self.operand(mask, position)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The mask that the instruction at `index` takes this lane's bit of, or tests for being empty.
    #[inline]
    fn used_at(&self, index: usize) -> Option<Mask> {
        let instruction = &self.source.instructions[index];
        if matches!(instruction.op, Op::LaneBit | Op::Equal | Op::NotEqual) {
            self.used_by(instruction)
        } else {
            None
        }
    }

    fn used_by(&self, instruction: &Instruction) -> Option<Mask> {
        let word = match (instruction.op, self.source.operands(instruction)) {
            (Op::LaneBit, &[low, high]) => return Some([low, high]),
            (Op::Equal | Op::NotEqual, &[word, zero]) if self.source.constant(zero) == Some(0) => {
                word
            }
            _ => return None,
        };
        if self.ballots(word) == 0 || !self.words[word].is_clean || self.varies(word) {
            return None;
        }
        if !self.is_wide {
            return Some([word, Value::NONE]);
        }
        let [first, second, _] = self.source.operands_of(word, Op::Or)?;
        [[first, second], [second, first]]
            .into_iter()
            .find(|mask| mask.map(|word| self.ballots(word)) == [0b01, 0b10])
    }

    /// Every mask whose bit is needed, after the index of its later word, in that order, and halves first.
    fn needed(&self) -> Vec<(usize, Mask)> {
        let mut pending: Vec<Mask> =
            (0..self.source.instructions.len()).filter_map(|index| self.used_at(index)).collect();
        let mut needed = FxHashMap::default();
        while let Some(mask) = pending.pop() {
            let Some(index) = mask[0].instruction().max(mask[1].instruction()) else { continue };
            if needed.insert(mask, index).is_none() {
                pending.extend(self.operands(mask));
            }
        }
        let mut needed: Vec<(usize, Mask)> =
            needed.into_iter().map(|(mask, index)| (index, mask)).collect();
        needed.sort_unstable_by_key(|&(index, mask)| (index, !mask.contains(&Value::NONE), mask));
        needed
    }
}

struct Projection<'a> {
    masks: Masks<'a>,
    needed: Vec<(usize, Mask)>,
    bits: FxHashMap<Mask, Value>,
    variables: FxHashMap<Mask, Variable>,
}

pub(in crate::waves) fn run(shader: &mut Shader, builder: &mut Builder) -> Result<()> {
    let (stage, modes) = (shader.interface.stage, &shader.interface.modes);
    let wave_size = modes.wave_size.unwrap_or(32);
    let is_full = modes.idle_lanes
        || modes.workgroup_threads().is_some_and(|threads| threads.is_multiple_of(wave_size));
    rewrite::rebuild_entry(shader, builder, |copier, builder| {
        let masks = Masks::new(&builder.interface, copier.source, wave_size, is_full);
        let mut projection = Projection {
            needed: masks.needed(),
            masks,
            bits: FxHashMap::default(),
            variables: FxHashMap::default(),
        };
        let mut next = 0;
        for (index, instruction) in copier.source.instructions.iter().enumerate() {
            if instruction.op.is_control() && instruction.op != Op::Phi {
                projection.lead_into_phis(copier, builder, index);
            }
            let condition =
                (instruction.op == Op::Ballot).then(|| copier.prepare(builder, index)[0]);
            if let Some(mask) = projection.masks.used_at(index) {
                projection.replace_use(copier, builder, index, mask);
            } else if stage.has_workgroups()
                && condition.is_some_and(|it| builder.as_constant(it) == Some(1))
            {
                copier.define(
                    index,
                    identity::existing_lanes(builder, wave_size, instruction.immediate),
                );
            } else {
                copier.copy(builder, index);
            }
            while let Some(&(_, mask)) =
                projection.needed.get(next).filter(|(after, _)| *after == index)
            {
                let bit = projection.compute(copier, builder, mask);
                projection.bits.insert(mask, bit);
                next += 1;
            }
        }
        Ok(())
    })
}

impl Projection<'_> {
    fn phi_masks(&self, phis: std::ops::Range<usize>) -> Vec<Mask> {
        if phis.is_empty() {
            return Vec::new();
        }
        let first = self.needed.partition_point(|(index, _)| *index < phis.start);
        let among = self.needed[first..].iter().take_while(|(index, _)| *index < phis.end);
        among
            .map(|&(_, mask)| mask)
            .filter(|&mask| self.masks.shape(mask) == Shape::Logic(Op::Phi))
            .collect()
    }

    /// Does for the bits of phis what the copier does for the phis themselves.
    fn lead_into_phis(&mut self, copier: &mut Copier<'_>, builder: &mut Builder, index: usize) {
        let source = copier.source;
        if matches!(source.instructions[index].op, Op::If | Op::Loop) {
            for marker in [index, source.end_of(index)] {
                for mask in self.phi_masks(source.phis_after(marker)) {
                    self.variables.insert(mask, builder.unset_variable(Type::B1));
                }
            }
        }
        let Some(edge) = source.edge(index) else { return };
        for mask in self.phi_masks(edge.phis) {
            let incoming = self.masks.operand(mask, edge.position);
            let bit = if incoming == [Value::NONE; 2] {
                Value::NONE
            } else {
                self.bit(copier, builder, incoming)
            };
            builder.set(self.variables[&mask], bit);
        }
    }

    fn replace_use(
        &mut self,
        copier: &mut Copier<'_>,
        builder: &mut Builder,
        index: usize,
        mask: Mask,
    ) {
        copier.prepare(builder, index);
        let (op, mut value) =
            (copier.source.instructions[index].op, self.bit(copier, builder, mask));
        if op != Op::LaneBit && builder.as_constant(value).is_none() {
            value = builder.unary(Op::Any, value);
        }
        copier.define(index, if op == Op::Equal { builder.not(value) } else { value });
    }

    fn bit(&self, copier: &mut Copier<'_>, builder: &mut Builder, mask: Mask) -> Value {
        self.bits.get(&mask).copied().unwrap_or_else(|| self.opaque_bit(copier, builder, mask))
    }

    fn opaque_bit(&self, copier: &mut Copier<'_>, builder: &mut Builder, mask: Mask) -> Value {
        let words = mask.map(|word| copier.value(word));
        let [low, high] = [0, 1].map(|half| words[half].present().unwrap_or(words[1 - half]));
        builder.lane_bit(low, if self.masks.is_wide { high } else { Value::NONE })
    }

    fn compute(&self, copier: &mut Copier<'_>, builder: &mut Builder, mask: Mask) -> Value {
        let op = match self.masks.shape(mask) {
            Shape::Ballot(condition) => return copier.value(condition),
            Shape::Opaque => return self.opaque_bit(copier, builder, mask),
            Shape::Halves => {
                let [low, high] = [[mask[0], Value::NONE], [Value::NONE, mask[1]]]
                    .map(|half| self.bit(copier, builder, half));
                let (ones, zeros) = (builder.u32(u32::MAX), builder.u32(0));
                let is_low = builder.lane_bit(ones, zeros);
                return builder.select(is_low, low, high);
            }
            Shape::Logic(Op::Phi) => return builder.get(self.variables[&mask]),
            Shape::Logic(op) => op,
        };
        let [low, high] = self.masks.operand(mask, 0);
        let condition = (op == Op::Select).then(|| copier.value(low.present().unwrap_or(high)));
        let bits =
            self.masks.operands(mask).into_iter().map(|operand| self.bit(copier, builder, operand));
        let operands: Vec<Value> = condition.into_iter().chain(bits).collect();
        builder.operation(op, Type::B1, &operands)
    }
}
