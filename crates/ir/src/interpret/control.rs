//! Control flow under a mask. Lanes that part meet again at the end of the construct, or of the round.

use super::machine::Machine;
use super::wave::{Code, Frame, Mask, Wave, lanes};
use crate::{Instruction, Op, Value};

impl<'a> Machine<'a> {
    /// Runs an instruction of control flow, or a call, and leaves the wave at the next one to run.
    pub(super) fn control(&mut self, wave: &mut Wave<'a>, instruction: &Instruction) {
        let operands = wave.code.function.operands_at(wave.position);
        self.take_edge(wave);
        let (active, partner) = (wave.active, instruction.partner());
        match (instruction.op, wave.frames.last_mut()) {
            (Op::If, _) => {
                wave.active = wave.ballot(operands[0]);
                wave.frames.push(Frame::Arm { waiting: active & !wave.active, end: partner });
            }
            (Op::Else, Some(Frame::Arm { waiting, end })) => {
                (wave.active, *waiting, *end) = (*waiting, active, partner);
            }
            (Op::EndIf, Some(Frame::Arm { waiting, .. })) => {
                wave.active |= *waiting;
                wave.frames.pop();
            }
            (Op::Loop, _) => {
                wave.frames.push(Frame::Loop { broken: 0, continued: 0, end: partner })
            }
            (Op::EndLoop, Some(Frame::Loop { broken, continued, .. })) => {
                wave.active |= std::mem::take(continued);
                if wave.active == 0 {
                    wave.active = *broken;
                    wave.frames.pop();
                } else {
                    wave.position = partner;
                }
            }
            (Op::Break | Op::Continue, _) => leave_round(wave, instruction.op),
            (Op::Return, _) => give_results(wave, operands),
            (Op::Call, _) => {
                wave.frames.push(Frame::Call {
                    caller: wave.code,
                    position: wave.position,
                    active,
                });
                (wave.code, wave.position) = (self.program.code(partner), 0);
                return;
            }
            _ => {}
        }
        wave.position += 1;
        if wave.active == 0 {
            skip_to_waiting_lanes(wave);
        }
    }

    /// Sets the phis that the active lanes are on their way to, all at once.
    fn take_edge(&mut self, wave: &mut Wave) {
        let function = wave.code.function;
        let Some(edge) = function.edge(wave.position) else { return };
        for lane in lanes(wave.active) {
            self.moved.clear();
            self.moved.extend(edge.phis.clone().map(|phi| {
                let bits = wave.read(function.operands_at(phi)[edge.position], lane);
                bits & function.instructions[phi].ty.mask()
            }));
            for (phi, &bits) in edge.phis.clone().zip(&self.moved) {
                *wave.component(phi, 0, lane) = bits;
            }
        }
    }
}

fn leave_round(wave: &mut Wave, op: Op) {
    let gathered: Option<&mut Mask> = wave.frames.iter_mut().rev().find_map(|frame| match frame {
        Frame::Loop { broken, .. } if op == Op::Break => Some(broken),
        Frame::Loop { continued, .. } => Some(continued),
        _ => None,
    });
    if let Some(gathered) = gathered {
        *gathered |= std::mem::take(&mut wave.active);
    }
}

/// The caller, and the index of its call.
fn innermost_call<'a>(wave: &Wave<'a>) -> Option<(Code<'a>, usize)> {
    wave.frames.iter().rev().find_map(|frame| match *frame {
        Frame::Call { caller, position, .. } => Some((caller, position)),
        _ => None,
    })
}

fn give_results(wave: &mut Wave, results: &[Value]) {
    if let Some((caller, position)) = innermost_call(wave) {
        for (register, &result) in (caller.registers[position]..).zip(results) {
            for lane in lanes(wave.active) {
                wave.registers[register * wave.width + lane] = wave.read(result, lane);
            }
        }
    }
    wave.active = 0;
}

pub(super) fn read_parameter(wave: &mut Wave, number: usize) {
    let Some((caller, position)) = innermost_call(wave) else { return };
    let (callee, argument) = (wave.code, caller.function.operands_at(position)[number]);
    for lane in lanes(wave.active) {
        wave.code = caller;
        let bits = wave.read(argument, lane);
        wave.code = callee;
        wave.write(0, lane, bits);
    }
}

fn skip_to_waiting_lanes(wave: &mut Wave) {
    match wave.frames.last() {
        Some(&(Frame::Arm { end, .. } | Frame::Loop { end, .. })) => wave.position = end,
        Some(&Frame::Call { caller, position, active }) => {
            (wave.code, wave.position, wave.active) = (caller, position + 1, active);
            wave.frames.pop();
        }
        None => wave.position = wave.code.function.instructions.len(),
    }
}
