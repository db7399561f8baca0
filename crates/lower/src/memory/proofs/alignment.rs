//! The low zeros of a value. A phi is assumed to have them while its own operands are asked, which is induction.

use shadelift_ir::{Function, Op, Value};

pub(super) fn has_low_zeros(function: &Function, value: Value, count: u32) -> bool {
    let mut proof = Proof { function, assumed: Vec::new(), steps_left: super::MOST_STEPS };
    proof.has_zeros(value, count)
}

struct Proof<'a> {
    function: &'a Function,
    assumed: Vec<(Value, u32)>,
    steps_left: u32,
}

impl Proof<'_> {
    fn has_zeros(&mut self, value: Value, count: u32) -> bool {
        let function = self.function;
        let Some(instruction) = function.definition(value).filter(|_| count > 0) else {
            // A register that was never set may as well be aligned.
            return function.constant(value).is_none_or(|bits| bits.trailing_zeros() >= count);
        };
        if self.steps_left == 0 || count >= instruction.ty.bits() {
            return false;
        }
        self.steps_left -= 1;
        let operands = function.operands(instruction);
        let constant = operands.get(1).and_then(|&right| function.constant(right));
        let amount = constant.map(|bits| bits as u32 % instruction.ty.bits());
        match instruction.op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
                self.all_have_zeros(operands, count)
            }
            Op::Select => self.all_have_zeros(&operands[1..], count),
            Op::Mul if constant.is_some() => {
                let own = constant.map_or(0, u64::trailing_zeros);
                self.has_zeros(operands[0], count.saturating_sub(own))
            }
            Op::And | Op::Mul => operands.iter().rev().any(|&it| self.has_zeros(it, count)),
            Op::Shl => self.has_zeros(operands[0], count.saturating_sub(amount.unwrap_or(0))),
            Op::UShr | Op::SShr => amount.is_some_and(|it| self.has_zeros(operands[0], count + it)),
            Op::ZeroExtend | Op::SignExtend | Op::Truncate => self.has_zeros(operands[0], count),
            Op::Pack => count <= 32 && self.has_zeros(operands[0], count),
            Op::Phi => {
                if let Some(&(_, known)) = self.assumed.iter().find(|(phi, _)| *phi == value) {
                    return known >= count;
                }
                self.assumed.push((value, count));
                let holds = self.all_have_zeros(operands, count);
                self.assumed.pop();
                holds
            }
            _ => false,
        }
    }

    fn all_have_zeros(&mut self, values: &[Value], count: u32) -> bool {
        values.iter().all(|&value| self.has_zeros(value, count))
    }
}
