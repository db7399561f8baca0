//! Which lane of which wave an invocation is.

use shadelift_ir::interface::{BuiltIn, ResourceKind, Slot, Space};
use shadelift_ir::{Builder, Effect, Instruction, Interface, Op, Value};

use crate::stage::built_ins::workgroup_size;

/// The built-in value that `instruction` reads, if any.
pub(super) fn reads(interface: &Interface, instruction: &Instruction) -> Option<BuiltIn> {
    match (instruction.op == Op::Input).then(|| interface[instruction.varying()].slot)? {
        Slot::BuiltIn(built_in) => Some(built_in),
        _ => None,
    }
}

/// Whether lanes that run `instruction` together, with equal operands, may get different results.
#[inline]
pub(super) fn varies_by_itself(interface: &Interface, instruction: &Instruction) -> bool {
    use BuiltIn::{WaveIndex, WorkgroupCount, WorkgroupId, WorkgroupSize};
    match instruction.op {
        op if !op.is_landmark() => false,
        Op::Input => !matches!(
            interface[instruction.varying()].slot,
            Slot::BuiltIn(WorkgroupId | WorkgroupCount | WorkgroupSize | WaveIndex)
        ),
        Op::Load => matches!(
            interface[instruction.resource()].kind,
            ResourceKind::Memory { space: Space::Private, .. }
        ),
        Op::BufferSize => false,
        op => {
            op == Op::LaneBit
                || op.has_varying()
                || !matches!(op.effect(), Effect::Pure | Effect::Control)
        }
    }
}

/// The invocation's place in its workgroup. Outside workgroups, each is the first lane of its own wave.
pub(super) fn plain_index(builder: &mut Builder) -> Value {
    if builder.interface.stage.has_workgroups() {
        builder.built_in(BuiltIn::LocalIndex, 0)
    } else {
        builder.u32(0)
    }
}

pub(super) fn thread_count(builder: &mut Builder) -> Value {
    let [x, y, z] = workgroup_size(builder);
    let plane = builder.mul(x, y);
    builder.mul(plane, z)
}

/// Replaces what depends only on the number of the lane or wave, given the invocation's `index`.
pub(super) fn replace_lane_use(
    builder: &mut Builder,
    instruction: &Instruction,
    operands: &[Value],
    wave_size: u32,
    index: impl FnOnce(&mut Builder) -> Value,
) -> Option<Value> {
    let op = match reads(&builder.interface, instruction) {
        Some(BuiltIn::WaveIndex) => Op::UDiv,
        Some(BuiltIn::LaneIndex) => Op::URem,
        _ if instruction.op == Op::LaneBit => Op::URem,
        _ => return None,
    };
    let index = index(builder);
    let number = builder.binary_with(op, index, wave_size.into());
    Some(if instruction.op == Op::LaneBit {
        lane_bit(builder, operands, number)
    } else {
        builder.bundle(&[number])
    })
}

fn lane_bit(builder: &mut Builder, words: &[Value], lane: Value) -> Value {
    let is_low = builder.binary_with(Op::ULess, lane, 32);
    // Whole halves of a wave, as compilers enable to cross between them.
    let is_whole = |word: Value| matches!(builder.as_constant(word), Some(0 | 0xffff_ffff));
    if is_whole(words[0]) && is_whole(words[1]) {
        let [low, high] = [words[0], words[1]].map(|word| builder.is_not_zero(word));
        return builder.select(is_low, low, high);
    }
    let word = builder.select(is_low, words[0], words[1].present().unwrap_or(words[0]));
    let shifted = builder.binary(Op::UShr, word, lane);
    let bit = builder.binary_with(Op::And, shifted, 1);
    builder.is_not_zero(bit)
}

/// The lowest lane in a wave's ballot words.
pub(super) fn first_lane(builder: &mut Builder, words: &[Value]) -> Value {
    let none = builder.u32(u32::MAX);
    words.iter().zip(0..).fold(none, |first, (&word, position)| {
        // An empty word gives all ones, which the `or` leaves alone.
        let bit = builder.unary(Op::LowestBit, word);
        let lane = builder.binary_with(Op::Or, bit, position * 32);
        builder.binary(Op::UMin, first, lane)
    })
}

/// Whether any bit of the words is set.
pub(super) fn any_set(builder: &mut Builder, words: &[Value]) -> Value {
    let zero = builder.u32(0);
    let all = words.iter().fold(zero, |all, &word| builder.or(all, word));
    builder.is_not_zero(all)
}

/// One word of the mask of the lanes that exist: the last wave of a workgroup may not be full.
pub(super) fn existing_lanes(builder: &mut Builder, wave_size: u32, word: u32) -> Value {
    if builder
        .interface
        .modes
        .workgroup_threads()
        .is_some_and(|threads| threads.is_multiple_of(wave_size))
    {
        return builder.u32(u32::MAX >> 32u32.saturating_sub(wave_size));
    }
    let (threads, wave) = (thread_count(builder), builder.built_in(BuiltIn::WaveIndex, 0));
    let wave_start = builder.binary_with(Op::Mul, wave, wave_size.into());
    let word_start = builder.binary_with(Op::Add, wave_start, (word * 32).into());
    let end = builder.binary(Op::UMax, threads, word_start);
    let (count, one) = (builder.sub(end, word_start), builder.u32(1));
    let past_last = builder.binary(Op::Shl, one, count);
    let (partial, is_partial) =
        (builder.sub(past_last, one), builder.binary_with(Op::ULess, count, 32));
    let full = builder.u32(u32::MAX);
    builder.select(is_partial, partial, full)
}
