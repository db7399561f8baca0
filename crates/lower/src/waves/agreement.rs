//! Which values are in fact the same throughout a wave, or a workgroup, whatever a host can prove.

use shadelift_ir::analysis::{Spread, Uniformity, is_uniform_load};
use shadelift_ir::interface::BuiltIn;
use shadelift_ir::{Function, Instruction, Interface, Op, Shader};

use super::identity;

pub(crate) fn spread_in_wave(interface: &Interface, instruction: &Instruction) -> Spread {
    match instruction.op {
        Op::Ballot | Op::Any | Op::Reduce | Op::ReadFirstLane => Spread::Same,
        Op::Shuffle => Spread::AsOperand(1),
        _ if identity::varies_by_itself(interface, instruction) => Spread::Varies,
        _ => Spread::AsOperands,
    }
}

/// Among the lanes of a wave that run an instruction together.
pub(crate) fn in_wave(interface: &Interface, function: &Function) -> Uniformity {
    Uniformity::by_rule(function, |_, instruction| spread_in_wave(interface, instruction))
}

/// Whether all invocations of the workgroup run each instruction that passes `test` together.
pub(crate) fn is_reached_together(shader: &Shader, test: impl Fn(&Instruction) -> bool) -> bool {
    let (function, mut depth, mut has_returned) = (shader.entry(), 0, false);
    let is_in_doubt = function.landmarks().any(|instruction| {
        match instruction.op {
            Op::If | Op::Loop => depth += 1,
            Op::EndIf | Op::EndLoop => depth -= 1,
            Op::Return => has_returned = true,
            _ => {}
        }
        test(instruction) && (depth > 0 || has_returned)
    });
    !is_in_doubt || {
        let uniformity = in_workgroup(&shader.interface, function);
        let mut code = function.instructions.iter().enumerate();
        code.all(|(index, instruction)| !test(instruction) || uniformity.is_together(index))
    }
}

/// Among all invocations of a workgroup. Those that load from one place get one value, unless they race.
fn in_workgroup(interface: &Interface, function: &Function) -> Uniformity {
    let modes = &interface.modes;
    let is_one_wave =
        modes.workgroup_threads().zip(modes.wave_size).is_some_and(|(all, wave)| all <= wave);
    Uniformity::by_rule(function, |index, instruction| match instruction.op {
        Op::Atomic if is_uniform_load(interface, function, index) => Spread::Same,
        _ if is_one_wave => spread_in_wave(interface, instruction),
        Op::Any | Op::ReadFirstLane | Op::Shuffle => Spread::AsOperand(0),
        _ if identity::reads(interface, instruction) == Some(BuiltIn::WaveIndex) => Spread::Varies,
        _ if identity::varies_by_itself(interface, instruction) => Spread::Varies,
        _ => Spread::AsOperands,
    })
}
