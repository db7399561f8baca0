//! Structured control flow. The outline has checked that it nests.
//!
//! A switch of a few separate cases is a chain of `if` and `else`, which drivers compile best. Any other is
//! a block with one `if` for each run of labels, which keeps it flat however many cases it has. A case
//! that falls through passes its condition on to the next.

use shadelift_ir::{Error, Label, Op, Result, Value};

use super::Lifting;
use super::outline::{Routine, too_deep};
use crate::decode::Instruction;
use crate::isa::{File, Kind, Opcode, fields};

/// How deep control flow may nest inside a chain of cases.
const DEEPEST_CHAIN: u32 = 24;

#[derive(Default)]
pub(super) struct State {
    /// What `break` and `continue` go to, for each open loop or switch.
    targets: Vec<Targets>,
    switches: Vec<Switch>,
    depth: u32,
    /// The `if`s of chains, which add to the depth.
    links: u32,
    /// How `ret` leaves the routine being lifted.
    exit: Exit,
    /// The routine has reached a `ret` outside all control flow, so the rest of it is dead.
    has_ended: bool,
    pub call_depth: u32,
    /// The place among the hull phases of the one being lifted.
    pub phase: usize,
}

#[derive(Clone, Copy)]
struct Targets {
    /// A chain needs none: each case breaks only at its end.
    leave: Option<Label>,
    repeat: Option<Label>,
}

struct Switch {
    /// Its place in the program.
    index: usize,
    selector: Value,
    /// Whether the body after the latest label runs.
    is_entered: Value,
    in_body: bool,
    /// If it is a chain, how many `if`s are open.
    links: Option<u32>,
}

#[derive(Clone, Copy, Default)]
enum Exit {
    /// Nothing follows the routine, so the shader returns.
    #[default]
    Return,
    /// The routine returns only at its end.
    FallOut,
    Block(Label),
}

impl Lifting<'_> {
    /// Lifts a routine in place, so that its returns go on with whatever is built next.
    pub(super) fn lift_routine(&mut self, routine: &Routine) -> Result<()> {
        let exit = if routine.returns_early {
            Exit::Block(self.builder.begin_block())
        } else {
            Exit::FallOut
        };
        let outer_exit = std::mem::replace(&mut self.control.exit, exit);
        self.lift_instructions(routine)?;
        (self.control.exit, self.control.has_ended) = (outer_exit, false);
        if routine.returns_early {
            self.builder.end_block();
        }
        Ok(())
    }

    /// Lifts the instruction at `index`, and hands it on if it is not control flow.
    #[inline]
    pub(super) fn lift_control(
        &mut self,
        instruction: &Instruction<'_>,
        index: usize,
    ) -> Result<()> {
        use Opcode::*;
        match instruction.opcode {
            _ if self.control.has_ended => Ok(()),
            If | Loop | Switch => self.begin_construct(instruction, index),
            Else | EndIf | EndLoop | EndSwitch => {
                self.end_arm(instruction.opcode);
                Ok(())
            }
            Case | Default => self.lift_label(instruction, index),
            _ if !self.builder.is_reachable() => self.builder.check(),
            Break | Continue | Ret | Call => self.jump(instruction),
            BreakIf | ContinueIf | RetIf | CallIf => {
                let condition = self.test(instruction)?;
                self.builder.begin_if(condition);
                self.jump(instruction)?;
                self.builder.end_if();
                Ok(())
            }
            InterfaceCall => self.lift_interface_call(instruction),
            HsDecls => Ok(()),
            _ => self.lift_operation(instruction),
        }
    }

    /// Whether the first operand passes the instruction's test for zero or not zero.
    pub(super) fn test(&mut self, instruction: &Instruction<'_>) -> Result<Value> {
        let bits = self.selector(instruction)?;
        let op = if instruction.has(fields::TEST_NONZERO) { Op::NotEqual } else { Op::Equal };
        Ok(self.builder.binary_with(op, bits, 0))
    }

    /// The first operand. Constructs are opened in dead code too, where nothing is read.
    fn selector(&mut self, instruction: &Instruction<'_>) -> Result<Value> {
        match self.builder.is_reachable() {
            true => self.read_scalar(&instruction.operands[0], Kind::Int),
            false => Ok(self.builder.u32(0)),
        }
    }

    fn begin_construct(&mut self, instruction: &Instruction<'_>, index: usize) -> Result<()> {
        self.control.depth += 1;
        if self.control.depth > self.options.limits.nesting {
            return Err(too_deep(self.options.limits));
        }
        match instruction.opcode {
            Opcode::If => {
                let condition = self.test(instruction)?;
                self.builder.begin_if(condition);
            }
            Opcode::Loop => {
                let label = self.builder.begin_loop();
                self.control.targets.push(Targets { leave: Some(label), repeat: Some(label) });
            }
            _ => {
                let selector = self.selector(instruction)?;
                let is_entered = self.builder.bool(false);
                let room = DEEPEST_CHAIN.saturating_sub(self.control.depth + self.control.links);
                let is_chain = self.outline.labels_of(index).nth(room as usize).is_none()
                    && self.outline.has_separate_cases(self.program, index);
                let links = is_chain.then_some(0);
                self.control.switches.push(Switch {
                    index,
                    selector,
                    is_entered,
                    in_body: false,
                    links,
                });
                let repeat = self.control.targets.last().and_then(|outer| outer.repeat);
                let leave = (!is_chain).then(|| self.builder.begin_block());
                self.control.targets.push(Targets { leave, repeat });
            }
        }
        Ok(())
    }

    fn end_arm(&mut self, opcode: Opcode) {
        match opcode {
            Opcode::Else => return self.builder.begin_else(),
            Opcode::EndIf => self.builder.end_if(),
            Opcode::EndLoop => {
                self.control.targets.pop();
                self.builder.end_loop();
            }
            _ => {
                self.control.targets.pop();
                let switch = self.control.switches.pop().expect("the outline matched the end");
                (0..switch.links.unwrap_or(switch.in_body.into()))
                    .for_each(|_| self.builder.end_if());
                match switch.links {
                    Some(links) => self.control.links -= links,
                    None => self.builder.end_block(),
                }
            }
        }
        self.control.depth -= 1;
    }

    fn lift_label(&mut self, label: &Instruction<'_>, index: usize) -> Result<()> {
        let mut switch = self.control.switches.pop().expect("the outline matched the label");
        if switch.in_body && switch.links.is_some() {
            switch.is_entered = self.builder.bool(false);
            self.builder.begin_else();
        } else if switch.in_body {
            if !self.builder.is_reachable() {
                switch.is_entered = self.builder.bool(false);
            }
            self.builder.end_if();
        }
        let is_chosen = match label.opcode {
            Opcode::Case => self.matches_case(switch.selector, label)?,
            _ if switch.links.is_some() && self.outline.labels_of(index).next().is_none() => {
                self.builder.bool(true)
            }
            _ => self.matches_no_case(&switch)?,
        };
        switch.is_entered = self.builder.or(switch.is_entered, is_chosen);
        let next = self.program.instruction(index + 1).opcode;
        switch.in_body = !matches!(next, Opcode::Case | Opcode::Default);
        if switch.in_body {
            self.builder.begin_if(switch.is_entered);
            switch.links = switch.links.map(|links| links + 1);
            self.control.links += u32::from(switch.links.is_some());
        }
        self.control.switches.push(switch);
        Ok(())
    }

    fn matches_case(&mut self, selector: Value, case: &Instruction<'_>) -> Result<Value> {
        if case.operands[0].file != File::Immediate32 {
            return Err(super::locate(Error::malformed("a case must be a constant"), case));
        }
        let value = self.read_scalar(&case.operands[0], Kind::Int)?;
        Ok(self.builder.equal(selector, value))
    }

    fn matches_no_case(&mut self, switch: &Switch) -> Result<Value> {
        let mut matches_any = self.builder.bool(false);
        for index in self.outline.labels_of(switch.index) {
            let label = self.program.instruction(index);
            if label.opcode == Opcode::Case {
                let matches = self.matches_case(switch.selector, &label)?;
                matches_any = self.builder.or(matches_any, matches);
            }
        }
        Ok(self.builder.not(matches_any))
    }

    fn jump(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let targets = self.control.targets.last().copied();
        match instruction.opcode {
            Opcode::Break | Opcode::BreakIf => {
                let leave = targets.expect("the outline found a construct").leave;
                leave.into_iter().for_each(|label| self.builder.break_from(label));
            }
            Opcode::Continue | Opcode::ContinueIf => {
                let repeat = targets.and_then(|targets| targets.repeat);
                self.builder.continue_at(repeat.expect("the outline found a loop"));
            }
            Opcode::Ret | Opcode::RetIf => match self.control.exit {
                Exit::Return => self.builder.return_values(&[]),
                Exit::FallOut => self.control.has_ended = true,
                Exit::Block(label) => self.builder.break_from(label),
            },
            _ => {
                let label = &instruction.operands[instruction.operands.len() - 1];
                self.call(label.file, label.values[0])?;
            }
        }
        Ok(())
    }
}
