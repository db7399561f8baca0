//! The unsigned range of a value where some instruction uses it.

use shadelift_ir::{Function, Instruction, Interface, Op, Type, Value};

use super::conditions::{Conditions, Relation};

/// The most that `value` can be at the instruction `index`.
pub(super) fn highest(
    interface: &Interface,
    function: &Function,
    conditions: &Conditions,
    value: Value,
    index: usize,
) -> u64 {
    let (assumed, steps_left) = (Vec::new(), super::MOST_STEPS);
    let mut proof = Proof { interface, function, conditions, assumed, steps_left, comparing: 0 };
    proof.range(value, index).high
}

#[derive(Clone, Copy)]
struct Range {
    low: u64,
    high: u64,
}

impl Range {
    fn up_to(high: u64) -> Self {
        Self { low: 0, high }
    }

    /// Of exact results, unless only some of them wrap round.
    fn wrapped(ty: Type, low: i128, high: i128) -> Option<Self> {
        let is_whole = low >> ty.bits() == high >> ty.bits();
        is_whole.then(|| Self { low: low as u64 & ty.mask(), high: high as u64 & ty.mask() })
    }

    fn either(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Itself, if a signed operation reads it the same way.
    fn natural(self, ty: Type) -> Option<Self> {
        (self.high < ty.sign_bit()).then_some(self)
    }

    fn narrowed(self, ty: Type, relation: Relation, other: Self) -> Self {
        let (Self { mut low, mut high }, largest) = (self, ty.sign_bit() - 1);
        match relation {
            Relation::Below { is_signed, gap } if !is_signed || high <= largest => {
                high = high.min(other.high.saturating_sub(gap.into()));
            }
            Relation::Above { is_signed, gap } if !is_signed || other.high <= largest => {
                low = low.max(other.low.saturating_add(gap.into()));
                high = if is_signed { high.min(largest) } else { high };
            }
            Relation::Unequal if other.low == other.high && low < high => {
                (low, high) =
                    (low + u64::from(low == other.low), high - u64::from(high == other.low));
            }
            _ => {}
        }
        // Where conditions contradict one another nothing runs, and any range will do.
        Self { low: low.min(high), high }
    }
}

struct Proof<'a> {
    interface: &'a Interface,
    function: &'a Function,
    conditions: &'a Conditions,
    /// The phis of loops whose next round is being worked out.
    assumed: Vec<(Value, Range)>,
    steps_left: u32,
    /// How many conditions have led here. Each would lead back, so they are followed only so far.
    comparing: u32,
}

impl Proof<'_> {
    fn range(&mut self, value: Value, at: usize) -> Range {
        const LONGEST_COMPARISON: u32 = 2;
        let Some(instruction) = self.function.definition(value) else {
            let constant = self.function.constant(value);
            return constant.map_or(Range::up_to(u64::MAX), |bits| Range { low: bits, high: bits });
        };
        let whole = Range::up_to(instruction.ty.mask());
        if self.steps_left == 0 {
            return whole;
        }
        self.steps_left -= 1;
        let mut range = match instruction.op {
            Op::Phi => self.of_phi(value, instruction),
            _ => self.of_result(instruction, at),
        }
        .filter(|range| range.high <= whole.high)
        .unwrap_or(whole);
        // A signed upper bound counts only once the value is known not to be negative.
        let conditions = self.conditions.on(value, at);
        let is_lower = |relation| matches!(relation, Relation::Above { .. });
        let lower = conditions.clone().filter(|condition| is_lower(condition.relation));
        for condition in lower.chain(conditions.filter(|condition| !is_lower(condition.relation))) {
            if self.comparing < LONGEST_COMPARISON || condition.other.instruction().is_none() {
                self.comparing += 1;
                let other = self.range(condition.other, at);
                self.comparing -= 1;
                range = range.narrowed(instruction.ty, condition.relation, other);
            }
        }
        range
    }

    fn of_result(&mut self, instruction: &Instruction, at: usize) -> Option<Range> {
        let (op, ty, operands) =
            (instruction.op, instruction.ty, self.function.operands(instruction));
        Some(match op {
            Op::Sub if self.is_part_of(operands[1], operands[0], at) => {
                Range::up_to(self.range(operands[0], at).high)
            }
            Op::Add
            | Op::Sub
            | Op::Mul
            | Op::UDiv
            | Op::URem
            | Op::SDiv
            | Op::SRem
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::Shl
            | Op::UShr
            | Op::SShr
            | Op::UMin
            | Op::UMax
            | Op::SMin
            | Op::SMax => {
                let [left, right] = [0, 1].map(|side| self.range(operands[side], at));
                return of_binary(op, ty, left, right);
            }
            Op::Select => self.range(operands[1], at).either(self.range(operands[2], at)),
            Op::ZeroExtend | Op::Truncate => self.range(operands[0], at),
            Op::SignExtend => {
                self.range(operands[0], at).natural(self.function.type_of(operands[0]))?
            }
            Op::UField => Range::up_to((1 << (self.function.constant(operands[2])? % 32)) - 1),
            Op::PopCount => Range::up_to(self.function.type_of(operands[0]).bits().into()),
            Op::Extract => {
                let input =
                    self.function.definition(operands[0]).filter(|it| it.op == Op::Input)?;
                let count =
                    self.interface.bound_of_input(input.varying(), instruction.immediate)?;
                Range::up_to(count.checked_sub(1)?.into())
            }
            _ => return None,
        })
    }

    /// Whether `part` is some bits of a number, and `whole` is that number or a multiple that does not wrap.
    fn is_part_of(&mut self, part: Value, whole: Value, at: usize) -> bool {
        let Some([left, right, _]) = self.function.operands_of(part, Op::And) else { return false };
        let (number, shift) = match self.function.operands_of(whole, Op::Shl) {
            Some([number, shift, _]) => (number, self.range(shift, at)),
            None => (whole, Range::up_to(0)),
        };
        let ty = self.function.type_of(whole);
        [left, right].contains(&number)
            && of_binary(Op::Shl, ty, self.range(number, at), shift)
                .is_some_and(|range| range.high <= ty.mask())
    }

    fn of_phi(&mut self, phi: Value, instruction: &Instruction) -> Option<Range> {
        let (function, marker) = (self.function, instruction.partner());
        let (operands, start) =
            (function.operands(instruction), function.instructions[marker].partner());
        match function.instructions[marker].op {
            Op::Loop => self.of_round(phi, instruction),
            Op::EndIf => {
                let middle = function.instructions[start].partner();
                Some(self.range(operands[0], middle).either(self.range(operands[1], marker)))
            }
            _ => self.of_any(operands, start),
        }
    }

    fn of_any(&mut self, values: &[Value], at: usize) -> Option<Range> {
        let ranges =
            values.iter().map(|&value| (self.steps_left > 0).then(|| self.range(value, at)));
        let is_few = values.len() <= super::MOST_STEPS as usize;
        is_few.then(|| ranges.reduce(|all, next| Some(all?.either(next?))))??
    }

    /// By induction: if a range holds at first, and in the next round whenever it does in one, it always holds.
    fn of_round(&mut self, phi: Value, instruction: &Instruction) -> Option<Range> {
        if let Some(&(_, range)) = self.assumed.iter().find(|(assumed, _)| *assumed == phi) {
            return Some(range);
        }
        let (start, operands) = (instruction.partner(), self.function.operands(instruction));
        let (first, later) = (self.range(operands[0], start), &operands[1..]);
        let end = if later.len() == 1 { self.function.end_of(start) } else { start };
        if let Some(range) = self.of_counter(phi, first, later, [start, end]) {
            return Some(range);
        }
        // It never rises, or else the loop's conditions stop it long before it could wrap round.
        [first.high, instruction.ty.sign_bit() / 2].into_iter().find_map(|high| {
            self.assumed.push((phi, Range::up_to(high)));
            let next = self.of_any(later, end);
            self.assumed.pop();
            next.map(|next| next.either(first)).filter(|range| range.high <= high)
        })
    }

    /// A counter that rises until its next value equals a limit.
    fn of_counter(
        &mut self,
        phi: Value,
        first: Range,
        later: &[Value],
        [start, end]: [usize; 2],
    ) -> Option<Range> {
        let &[next] = later else { return None };
        let [_, step, _] = self.function.operands_of(next, Op::Add).filter(|it| it[0] == phi)?;
        let step = self.function.constant(step).filter(|&step| step > 0)?;
        let is_fixed = |limit: Value| limit.instruction().is_none_or(|index| index < start);
        let mut conditions = self.conditions.on(next, end);
        let limit = conditions.find(|it| it.relation == Relation::Unequal && is_fixed(it.other))?;
        let limit = self.range(limit.other, start);
        let distance = limit.low.checked_sub(first.high).filter(|&distance| distance > 0)?;
        let is_exact = first.low == first.high && limit.low == limit.high && distance % step == 0;
        (step == 1 || is_exact).then(|| Range { low: first.low, high: limit.high - step })
    }
}

fn of_binary(op: Op, ty: Type, left: Range, right: Range) -> Option<Range> {
    let ends = |low, high| Some(Range { low, high });
    let is_signed = matches!(op, Op::SDiv | Op::SRem | Op::SShr | Op::SMin);
    if is_signed && left.either(right).natural(ty).is_none() {
        return None;
    }
    let [left_low, left_high, right_low, right_high] =
        [left.low, left.high, right.low, right.high].map(i128::from);
    let is_short = right.high < ty.bits().into();
    match op {
        Op::Add => Range::wrapped(ty, left_low + right_low, left_high + right_high),
        Op::Sub => Range::wrapped(ty, left_low - right_high, left_high - right_low),
        Op::Mul => ends(left.low.checked_mul(right.low)?, left.high.checked_mul(right.high)?),
        Op::UDiv | Op::SDiv => {
            ends(left.low.checked_div(right.high)?, left.high.checked_div(right.low)?)
        }
        Op::URem | Op::SRem if right.low > 0 => ends(0, left.high.min(right.high - 1)),
        Op::And => ends(0, left.high.min(right.high)),
        Op::Or | Op::Xor => {
            let ones = u64::MAX.checked_shr((left.high | right.high).leading_zeros()).unwrap_or(0);
            ends(0, ones.min(left.high.saturating_add(right.high)))
        }
        Op::Shl if is_short => ends(left.low << right.low, left.high.checked_mul(1 << right.high)?),
        Op::UShr | Op::SShr if is_short => ends(left.low >> right.high, left.high >> right.low),
        Op::UShr | Op::SShr => ends(0, left.high),
        Op::UMin | Op::SMin => ends(left.low.min(right.low), left.high.min(right.high)),
        Op::UMax => ends(left.low.max(right.low), left.high.max(right.high)),
        Op::SMax => {
            let low = right.natural(ty).or(left.natural(ty))?.low;
            ends(low, left.high.max(right.high).min(ty.sign_bit() - 1))
        }
        _ => None,
    }
}
