//! Waves on the host's own subgroups, each of which holds one wave or several.

use shadelift_ir::interface::{BuiltIn, Note, NoteKind};
use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{Builder, Instruction, Op, OpSet, Reduction, Result, Shader, Type, Value};

use super::identity;
use crate::Context;
use crate::stage::built_ins::workgroup_size;

/// Nothing ties subgroups to local ids, so the ids are derived from the subgroups instead. A workgroup of a
/// known size takes `shape`, which may pad it with invocations that return.
pub(super) fn in_workgroup(
    shader: &mut Shader,
    context: &mut Context<'_>,
    wave: u32,
    subgroup: u32,
    shape: Option<[u32; 3]>,
) -> Result<()> {
    let modes = &mut shader.interface.modes;
    let (size, threads) = (modes.workgroup_size, modes.workgroup_threads());
    modes.wave_size = Some(subgroup);
    modes.workgroup_size = shape;
    if size.is_none() {
        let message = format!(
            "the workgroup's x must be set to a multiple of {subgroup}, or its size given in the options"
        );
        shader.interface.notes.push(Note::new(NoteKind::AssumedDefault, message, None));
    }
    let mut pass = Native { wave, subgroup, size };
    let Some(threads) = threads.filter(|threads| !threads.is_multiple_of(subgroup)) else {
        return rewrite::apply(shader, context.builder, &mut pass);
    };
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        let (index, threads) = (pass.index(builder), builder.u32(threads));
        let is_padding = builder.binary(Op::ULessEqual, threads, index);
        builder.when(is_padding, |builder| builder.return_values(&[]));
        copier.copy_all(builder, &mut pass)
    })
}

/// Subgroups of any size up to `largest`.
pub(super) fn in_graphics_stage(
    shader: &mut Shader,
    context: &mut Context<'_>,
    wave: u32,
    largest: u32,
) -> Result<()> {
    shader.interface.modes.wave_size = Some(largest);
    // Which lanes share a wave is the hardware's choice, so plain votes may as well span the subgroup.
    let census = shader.entry().census;
    let knows_lanes =
        Op::ALL.iter().any(|&op| op.is_cross_lane() && op != Op::Any && census.has(op))
            || census.has(Op::LaneBit)
            || shader.has_instruction(OpSet::of(&[Op::Input]), |_, it| {
                identity::reads(&shader.interface, it) == Some(BuiltIn::LaneIndex)
            });
    let wave = if knows_lanes { wave } else { largest };
    rewrite::apply(shader, context.builder, &mut Native { wave, subgroup: largest, size: None })
}

struct Native {
    wave: u32,
    subgroup: u32,
    /// The source's workgroup size, where the output's is another.
    size: Option<[u32; 3]>,
}

impl Pass for Native {
    fn operations(&self) -> OpSet {
        const {
            OpSet::between(Op::Ballot, Op::ExclusiveScan)
                .union(OpSet::of(&[Op::Input, Op::Barrier]))
        }
    }

    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        let is_shared = self.subgroup > self.wave;
        Ok(match instruction.op {
            Op::Ballot => Some(self.ballot(builder, operands[0], instruction.immediate)),
            Op::Any => {
                let words = self.ballots(builder, operands[0]);
                Some(identity::any_set(builder, &words))
            }
            Op::Shuffle => Some(self.shuffle(builder, operands[0], operands[1])),
            Op::ReadFirstLane if is_shared => {
                let always = builder.bool(true);
                let active = self.ballots(builder, always);
                let first = identity::first_lane(builder, &active);
                Some(self.shuffle(builder, operands[0], first))
            }
            op if op.is_cross_lane() => {
                is_shared.then(|| self.reduce(builder, instruction, operands[0]))
            }
            _ if identity::reads(&builder.interface, instruction) == Some(BuiltIn::WaveIndex) => {
                let wave = self.wave_in_workgroup(builder);
                Some(builder.bundle(&[wave]))
            }
            _ => identity::replace_lane_use(builder, instruction, operands, self.wave, |builder| {
                builder.built_in(BuiltIn::LaneIndex, 0)
            })
            .or_else(|| replace_id(builder, instruction, self.size, |builder| self.index(builder))),
        })
    }
}

impl Native {
    fn index(&self, builder: &mut Builder) -> Value {
        let lane = builder.built_in(BuiltIn::LaneIndex, 0);
        if !builder.interface.stage.has_workgroups() {
            return lane;
        }
        let subgroup = builder.built_in(BuiltIn::WaveIndex, 0);
        let first = builder.binary_with(Op::Mul, subgroup, self.subgroup.into());
        builder.add(first, lane)
    }

    fn lane(&self, builder: &mut Builder) -> Value {
        let in_subgroup = builder.built_in(BuiltIn::LaneIndex, 0);
        builder.binary_with(Op::URem, in_subgroup, self.wave.into())
    }

    /// Made from the subgroup's number, so that drivers see it to be uniform.
    fn wave_in_workgroup(&self, builder: &mut Builder) -> Value {
        let mine = self.wave_in_subgroup(builder);
        if !builder.interface.stage.has_workgroups() {
            return mine;
        }
        let subgroup = builder.built_in(BuiltIn::WaveIndex, 0);
        let first = builder.binary_with(Op::Mul, subgroup, (self.subgroup / self.wave).into());
        builder.add(first, mine)
    }

    /// Which wave of its subgroup this invocation is in.
    fn wave_in_subgroup(&self, builder: &mut Builder) -> Value {
        let lane = builder.built_in(BuiltIn::LaneIndex, 0);
        builder.binary_with(Op::UDiv, lane, self.wave.into())
    }

    /// The one of the values that `of_wave` gives, for each wave of the subgroup, that belongs to this lane's.
    fn pick(
        &self,
        builder: &mut Builder,
        mut of_wave: impl FnMut(&mut Builder, u32, Value) -> Value,
    ) -> Value {
        let mine = self.wave_in_subgroup(builder);
        (0..self.subgroup.div_ceil(self.wave)).fold(Value::NONE, |picked, wave| {
            let is_mine = builder.binary_with(Op::Equal, mine, wave.into());
            let value = of_wave(builder, wave, is_mine);
            if picked.is_none() { value } else { builder.select(is_mine, value, picked) }
        })
    }

    fn ballot(&self, builder: &mut Builder, condition: Value, word: u32) -> Value {
        if word * 32 >= self.wave.min(self.subgroup) {
            return builder.u32(0);
        }
        self.pick(builder, |builder, wave, _| {
            let first_lane = wave * self.wave + word * 32;
            let bits = builder.ballot(condition, first_lane / 32);
            builder.bits(bits, first_lane % 32, self.wave.min(32))
        })
    }

    fn ballots(&self, builder: &mut Builder, condition: Value) -> Vec<Value> {
        (0..self.wave.div_ceil(32)).map(|word| self.ballot(builder, condition, word)).collect()
    }

    fn shuffle(&self, builder: &mut Builder, value: Value, lane: Value) -> Value {
        let own = self.lane(builder);
        if lane == own {
            return value;
        }
        // Hosts have cheaper wires between lanes whose numbers differ by fixed bits, if they see that.
        if let Some([from, flipped, _]) = builder.function().operands_of(lane, Op::Xor)
            && let Some(flipped) = builder.as_constant(flipped)
            && from == own
        {
            let in_subgroup = builder.built_in(BuiltIn::LaneIndex, 0);
            let flipped = flipped % u64::from(self.wave);
            let partner = builder.binary_with(Op::Xor, in_subgroup, flipped);
            return self.read_present(builder, value, partner);
        }
        let (lane, mine) =
            (builder.binary_with(Op::URem, lane, self.wave.into()), self.wave_in_subgroup(builder));
        let first = builder.binary_with(Op::Mul, mine, self.wave.into());
        let source = builder.or(first, lane);
        self.read_present(builder, value, source)
    }

    /// `value` in the subgroup's lane `source`. Outside workgroups that lane may be absent, and gives zero.
    fn read_present(&self, builder: &mut Builder, value: Value, source: Value) -> Value {
        if builder.interface.stage.has_workgroups() {
            return builder.binary(Op::Shuffle, value, source);
        }
        let (always, none) = (builder.bool(true), builder.u32(0));
        let present = (0..self.subgroup.div_ceil(32)).fold(none, |others, word| {
            let (lanes, place) =
                (builder.ballot(always, word), builder.binary_with(Op::UShr, source, 5));
            let is_there = builder.binary_with(Op::Equal, place, word.into());
            builder.select(is_there, lanes, others)
        });
        let (shifted, own) =
            (builder.binary(Op::UShr, present, source), builder.built_in(BuiltIn::LaneIndex, 0));
        let bit = builder.binary_with(Op::And, shifted, 1);
        let is_present = builder.is_not_zero(bit);
        let source = builder.select(is_present, source, own);
        let read = builder.binary(Op::Shuffle, value, source);
        builder.keep_if(is_present, read)
    }

    /// Each wave in turn, with the others giving the identity.
    fn reduce(&self, builder: &mut Builder, instruction: &Instruction, value: Value) -> Value {
        let identity =
            Reduction::from_immediate(instruction.immediate).and_then(|it| it.identity(Type::B32));
        let identity = builder.constant(Type::B32, identity.unwrap_or(0));
        self.pick(builder, |builder, _, is_mine| {
            let given = builder.select(is_mine, value, identity);
            builder.emit(*instruction, &[given])
        })
    }
}

/// Replaces the ids of the invocation at `index` in the source's workgroup, which has `size` if that is known.
pub(super) fn replace_id(
    builder: &mut Builder,
    instruction: &Instruction,
    size: Option<[u32; 3]>,
    index: impl FnOnce(&mut Builder) -> Value,
) -> Option<Value> {
    let built_in = identity::reads(&builder.interface, instruction)?;
    if !matches!(
        built_in,
        BuiltIn::LocalIndex | BuiltIn::LocalId | BuiltIn::GlobalId | BuiltIn::WorkgroupSize
    ) {
        return None;
    }
    let size = match size {
        Some(size) => size.map(|axis| builder.u32(axis)),
        None => workgroup_size(builder),
    };
    let index = index(builder);
    let components = match built_in {
        BuiltIn::LocalIndex => [index; 3],
        BuiltIn::WorkgroupSize => size,
        _ => ids_of(builder, index, size, built_in == BuiltIn::GlobalId),
    };
    Some(builder.bundle(&components))
}

/// The local id, or the global one, of the invocation at `index` in a workgroup of `size`.
fn ids_of(builder: &mut Builder, index: Value, size: [Value; 3], is_global: bool) -> [Value; 3] {
    let mut rest = index;
    [0, 1, 2].map(|axis| {
        let length = size[axis as usize];
        let local = builder.binary(Op::URem, rest, length);
        rest = builder.binary(Op::UDiv, rest, length);
        if !is_global {
            return local;
        }
        let workgroup = builder.built_in(BuiltIn::WorkgroupId, axis);
        let first = builder.mul(workgroup, length);
        builder.add(first, local)
    })
}
