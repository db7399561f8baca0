//! Taking a finished function back, to put new code between its instructions.
//!
//! New code goes to the end of the list as always, and the sweep moves it to its place. The constructs that
//! are there stay, so they need no variables: passing a marker only opens or closes a scope.

use super::{Builder, Links};
use crate::{Error, Function, Instruction, Op, Result, Type, Value};

impl Builder {
    /// Takes the code of `function`, until [`Self::close_again`].
    pub(crate) fn reopen(&mut self, function: &mut Function) {
        self.begin_function();
        std::mem::swap(&mut self.function, function);
        self.links.resize(self.function.instructions.len(), Links::new(self.control.scope()));
    }

    #[inline]
    pub(crate) fn operands_mut(&mut self, index: usize) -> &mut [Value] {
        self.function.operands_mut(index)
    }

    /// Goes past the marker at `index`.
    pub(crate) fn pass_marker(&mut self, index: usize) {
        self.sweep.roots.push(Value::result_of(index));
        let marker = &mut self.function.instructions[index];
        match marker.op {
            Op::If => {
                let condition = marker.slots[0];
                self.enter_finished_arm(condition, true);
            }
            Op::Else => {
                let condition = self.leave_finished_arm();
                self.enter_finished_arm(condition, false);
            }
            Op::Loop => self.enter_finished_arm(Value::NONE, true),
            Op::Return => {}
            op => {
                // The number of its edge is no operand.
                marker.slots[0] = Value::NONE;
                if matches!(op, Op::EndIf | Op::EndLoop) {
                    self.leave_finished_arm();
                }
            }
        }
    }

    /// Puts the code from `first_new` on in front of the instruction at `index`. Gives whether there is any.
    #[inline]
    pub(crate) fn insert_before(&mut self, index: usize, first_new: usize) -> bool {
        let new = first_new..self.function.instructions.len();
        let has_code = !new.is_empty();
        if has_code {
            let old = std::mem::replace(&mut self.sweep.next_unplaced, index)..index;
            self.sweep.runs.extend([old, new]);
        }
        has_code
    }

    /// Drops the instruction at `index`, which has no users left.
    #[inline]
    pub(crate) fn remove(&mut self, index: usize) {
        self.function.instructions[index] = Instruction::new(Op::Alias, Type::Void);
    }

    /// Gives `function` its code back. It had `count` instructions.
    pub(crate) fn close_again(
        &mut self,
        function: &mut Function,
        count: usize,
        needs_sweep: bool,
    ) -> Result<()> {
        self.check()?;
        if !self.is_reachable() {
            return Err(Error::internal("a replacement left its construct"));
        }
        if needs_sweep {
            self.sweep.runs.push(self.sweep.next_unplaced..count);
            self.sweep_into(function);
            function.take_heading(&mut self.function);
        } else {
            std::mem::swap(&mut self.function, function);
            function.link();
        }
        Ok(())
    }
}
