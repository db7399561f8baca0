//! Operations across the lanes of a wave, and of a quad: four lanes, in rows of two.

use super::Variation;
use super::wave::{Wave, lanes};
use crate::term::quad;
use crate::{Error, Instruction, Op, Reduction, Result, Value, evaluate};

pub(super) const QUAD: usize = 4;

/// A subgroup has only some of its lanes, and a shuffle from another is undefined.
pub(super) fn check_sources(wave: &Wave, sources: Value) -> Result<()> {
    let mut sources = lanes(wave.active).map(|lane| wave.read(sources, lane) as usize % wave.width);
    match sources.find(|source| wave.present >> source & 1 == 0) {
        Some(source) => Err(Error::malformed(format!(
            "a shuffle reads lane {source}, which the subgroup lacks"
        ))),
        None => Ok(()),
    }
}

pub(super) fn across_wave(
    wave: &mut Wave,
    instruction: &Instruction,
    operands: &[Value],
    variation: Variation,
) {
    let value = operands[0];
    match instruction.op {
        Op::Ballot => {
            let word = (wave.ballot(value) >> (32 * instruction.immediate)) as u32;
            wave.write_each(|_, _| word.into());
        }
        Op::Any => {
            let holds = wave.ballot(value) != 0;
            wave.write_each(|_, _| holds.into());
        }
        Op::LaneBit => {
            wave.write_each(|wave, lane| {
                wave.read(operands[lane / 32 % 2], lane) >> (lane % 32) & 1
            });
        }
        Op::Shuffle => wave.write_each(|wave, lane| {
            wave.read_other(value, wave.read(operands[1], lane) as usize % wave.width)
        }),
        Op::ReadFirstLane => {
            let bits = wave.read(value, wave.active.trailing_zeros() as usize);
            wave.write_each(|_, _| bits);
        }
        _ => scan(wave, &variation.alternative(instruction), value, variation),
    }
}

fn scan(wave: &mut Wave, instruction: &Instruction, value: Value, variation: Variation) {
    let Some(reduction) = Reduction::from_immediate(instruction.immediate) else { return };
    let (ty, flags) = (instruction.ty, instruction.flags);
    let mut total = None;
    for lane in lanes(wave.active) {
        let (before, own) = (total, wave.read(value, lane));
        let combined = |before| {
            let result = evaluate(reduction.0, ty, ty, flags, [before, own, 0, 0])?;
            Some(variation.disturb_step(reduction.0, ty, [before, own], result))
        };
        total = before.map_or(Some(own), combined);
        let result = if instruction.op == Op::ExclusiveScan { before } else { total };
        wave.write(0, lane, result.or(reduction.identity(ty)).unwrap_or_default());
    }
    if instruction.op == Op::Reduce {
        wave.write_each(|_, _| total.unwrap_or_default());
    }
}

pub(super) fn require_quads(wave: &Wave) -> Result<()> {
    if wave.width < QUAD {
        return Err(Error::malformed("a derivative is taken outside a pixel shader"));
    }
    Ok(())
}

pub(super) fn derivative(wave: &mut Wave, instruction: &Instruction, value: Value) -> Result<()> {
    require_quads(wave)?;
    let ty = instruction.ty;
    wave.write_each(|wave, lane| {
        let [far, near] =
            quad::derivative_lanes(instruction.op, lane).map(|lane| wave.read_other(value, lane));
        evaluate(Op::FSub, ty, ty, instruction.flags, [far, near, 0, 0]).unwrap_or_default()
    });
    Ok(())
}
