//! The outline of a program: its routines, its declarations and the labels of each switch.
//!
//! Tracing also checks that control flow nests, which the rest of the lifter then relies on.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadelift_ir::options::Limits;
use shadelift_ir::{Error, Result};

use super::locate;
use crate::decode::{Instruction, Program};
use crate::isa::{File, Opcode};

/// The main program, a subroutine or a hull phase.
#[derive(Clone, Debug, Default)]
pub(super) struct Routine {
    pub instructions: Range<usize>,
    /// It returns from inside control flow.
    pub returns_early: bool,
}

#[derive(Debug, Default)]
pub(super) struct Outline {
    pub main: Routine,
    /// The hull phases, each with the opcode that begins it.
    pub phases: Vec<(Opcode, Routine)>,
    subroutines: FxHashMap<LabelKey, Routine>,
    /// The declarations, and the instructions that begin hull phases.
    pub declarations: Vec<usize>,
    /// From each `switch`, `case` and `default` to the next label of the same switch.
    next_label: FxHashMap<usize, usize>,
    /// For each `switch`, its end and how many breaks leave it.
    switches: FxHashMap<usize, (usize, usize)>,
    open: Vec<Open>,
}

/// The hull phase, file and number of a label.
type LabelKey = (usize, File, u32);

/// Each hull phase numbers its own labels, but function bodies are numbered through the shader.
fn label_key(phase: usize, file: File, number: u32) -> LabelKey {
    (if file == File::Label { phase } else { 0 }, file, number)
}

/// A construct that has not ended.
#[derive(Clone, Copy, Debug)]
struct Open {
    /// The `if`, `else`, `loop` or `switch`, or the latest label of the switch.
    opcode: Opcode,
    index: usize,
    has_default: bool,
    in_loop: bool,
    /// The start of the innermost loop or switch, which a `break` leaves.
    breakable: Option<usize>,
}

impl Outline {
    pub fn trace(&mut self, program: &Program, limits: Limits) -> Result<()> {
        self.phases.clear();
        self.subroutines.clear();
        self.declarations.clear();
        self.next_label.clear();
        self.switches.clear();
        self.open.clear();
        let (mut heading, mut routine) = (None, Routine::default());
        for (index, opcode) in program.opcodes().enumerate() {
            use Opcode::{HsControlPointPhase, HsForkPhase, HsJoinPhase, Label};
            let is_before_first_case =
                self.open.last().is_some_and(|it| it.opcode == Opcode::Switch);
            if !opcode.form().destinations.is_empty() && !is_before_first_case {
                continue;
            }
            if matches!(opcode, Label | HsControlPointPhase | HsForkPhase | HsJoinPhase) {
                self.end_routine(program, heading, routine, index)?;
                heading = Some(program.instruction(index));
                routine = Routine { instructions: index + 1..index + 1, returns_early: false };
                self.declarations.extend((opcode != Label).then_some(index));
            } else if opcode.form().is_declaration && self.open.is_empty() {
                self.declarations.push(index);
            } else {
                routine.returns_early |=
                    opcode == Opcode::RetIf || opcode == Opcode::Ret && !self.open.is_empty();
                self.nest(opcode, index, limits)
                    .map_err(|error| locate(error, &program.instruction(index)))?;
            }
        }
        self.end_routine(program, heading, routine, program.len())
    }

    /// The routine that a label names in a hull phase. Any other stage has only phase 0.
    pub fn subroutine(&self, phase: usize, file: File, number: u32) -> Option<&Routine> {
        self.subroutines.get(&label_key(phase, file, number))
    }

    /// The `case` and `default` instructions of a switch.
    pub fn labels_of(&self, switch: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(switch), |label| self.next_label.get(label).copied()).skip(1)
    }

    /// Whether no case of a switch falls through, and each is left only at its end.
    pub fn has_separate_cases(&self, program: &Program, switch: usize) -> bool {
        use Opcode::{Break, Case, Continue, Default, Ret, Switch};
        let (end, breaks) = self.switches[&switch];
        let before = |index: usize| program.instruction(index - 1).opcode;
        let is_closed =
            |label| matches!(before(label), Switch | Case | Default | Break | Continue | Ret);
        self.labels_of(switch).all(is_closed)
            && self.labels_of(switch).chain([end]).filter(|&it| before(it) == Break).count()
                == breaks
    }

    fn end_routine(
        &mut self,
        program: &Program,
        heading: Option<Instruction<'_>>,
        mut routine: Routine,
        end: usize,
    ) -> Result<()> {
        if let Some(open) = self.open.last() {
            let error = Error::malformed("this construct has no end");
            return Err(locate(error, &program.instruction(open.index)));
        }
        routine.instructions.end = end;
        match heading {
            None => self.main = routine,
            Some(label @ Instruction { operands: [name], .. }) => {
                let key = label_key(self.phases.len().saturating_sub(1), name.file, name.values[0]);
                if self.subroutines.insert(key, routine).is_some() {
                    return Err(locate(Error::malformed("the label is defined twice"), &label));
                }
            }
            Some(phase) => self.phases.push((phase.opcode, routine)),
        }
        Ok(())
    }

    #[inline]
    fn nest(&mut self, opcode: Opcode, index: usize, limits: Limits) -> Result<()> {
        use Opcode::*;
        let inner = self.open.last().copied();
        let (in_loop, breakable) =
            inner.map_or((false, None), |open| (open.in_loop, open.breakable));
        match (opcode, inner) {
            (Case | Default, Some(open @ Open { opcode: Switch | Case | Default, .. })) => {
                if opcode == Default && open.has_default {
                    return Err(Error::malformed("the switch has a default already"));
                }
                self.next_label.insert(open.index, index);
                let has_default = open.has_default || opcode == Default;
                self.open.pop();
                self.open.push(Open { opcode, index, has_default, ..open });
            }
            (Else, Some(open @ Open { opcode: If, .. })) => {
                self.open.pop();
                self.open.push(Open { opcode, index, ..open });
            }
            (EndIf, Some(Open { opcode: If | Else, .. }))
            | (EndLoop, Some(Open { opcode: Loop, .. }))
            | (EndSwitch, Some(Open { opcode: Switch | Case | Default, .. })) => {
                if let Some(switch) = breakable.filter(|_| opcode == EndSwitch) {
                    self.switches.entry(switch).or_default().0 = index;
                }
                self.open.pop();
            }
            (Case | Default | Else | EndIf | EndLoop | EndSwitch, _) => {
                return Err(Error::malformed("this does not match the construct that is open"));
            }
            (_, Some(Open { opcode: Switch, .. })) if opcode != CustomData => {
                return Err(Error::malformed("a switch must begin with a label"));
            }
            (If | Loop | Switch, _) if self.open.len() >= limits.nesting as usize => {
                return Err(too_deep(limits));
            }
            (If | Loop | Switch, _) => {
                let (in_loop, breakable) =
                    (in_loop || opcode == Loop, if opcode == If { breakable } else { Some(index) });
                self.switches.extend((opcode == Switch).then_some((index, (index, 0))));
                self.open.push(Open { opcode, index, has_default: false, in_loop, breakable });
            }
            (Break | BreakIf, _) => {
                let left = breakable
                    .ok_or_else(|| Error::malformed("there is no loop or switch to leave"))?;
                self.switches.entry(left).and_modify(|(_, breaks)| *breaks += 1);
            }
            (Continue | ContinueIf, _) if !in_loop => {
                return Err(Error::malformed("there is no loop to continue"));
            }
            (_, Some(_)) if opcode != CustomData && opcode.form().is_declaration => {
                return Err(Error::malformed("a declaration is inside control flow"));
            }
            _ => {}
        }
        Ok(())
    }
}

pub(super) fn too_deep(limits: Limits) -> Error {
    Error::limit(format!("control flow nests more than {} deep", limits.nesting))
}
