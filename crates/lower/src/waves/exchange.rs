//! Waves with no subgroups: lanes meet in workgroup memory, with the whole workgroup in lockstep.
//!
//! Adjacent operations that do not feed one another share one round: all publish, a barrier, all read,
//! and a barrier before the memory is used again.

use std::ops::Range;

use shadelift_ir::interface::{Resource, ResourceKind, Space};
use shadelift_ir::rewrite::Copier;
use shadelift_ir::{
    AtomicOp, BarrierScope, Builder, Flags, Instruction, Op, Place, Reduction, ResourceId, Result,
    Shader, Type, Value,
};

use super::identity;
use crate::Context;
use crate::barriers::{self, Meeting};

/// What a round's values may take of workgroup memory, if more than one value fits in it.
const ROUND_BYTES: u32 = 4 << 10;
const MOST_VALUES: u32 = 4;
const MOST_VOTES: usize = 4;

pub(super) fn run(shader: &mut Shader, context: &mut Context<'_>, wave: u32) -> Result<()> {
    let threads =
        shader.interface.modes.workgroup_threads().unwrap_or(context.host.limits.workgroup_threads);
    let lanes = threads.next_multiple_of(wave.max(32));
    let most_values = (ROUND_BYTES / (lanes * 4)).clamp(1, MOST_VALUES) as usize;
    let mut exchange = Exchange {
        wave,
        lanes,
        most_values,
        memories: [None; 2],
        values: Vec::new(),
        votes: Vec::new(),
        waiting: Vec::new(),
    };
    barriers::converge(shader, context.builder, &mut exchange)
}

#[derive(Clone, Copy)]
enum Board {
    /// A word for each lane and value.
    Values,
    /// A bit for each lane and vote.
    Votes,
}

/// An operation of this round, with where its operands will be.
struct Waiting {
    index: usize,
    value: usize,
    vote: usize,
    lane: Value,
}

struct Exchange {
    wave: u32,
    /// The threads, rounded up to whole waves and words.
    lanes: u32,
    most_values: usize,
    memories: [Option<ResourceId>; 2],
    values: Vec<Value>,
    votes: Vec<Value>,
    waiting: Vec<Waiting>,
}

fn synchronize(builder: &mut Builder) {
    builder.barrier(BarrierScope::WORKGROUP | BarrierScope::SHARED_MEMORY);
}

fn position_in(list: &mut Vec<Value>, value: Value) -> usize {
    list.iter().position(|&known| known == value).unwrap_or_else(|| {
        list.push(value);
        list.len() - 1
    })
}

fn reduction(instruction: &Instruction) -> Option<Reduction> {
    let reduces = matches!(instruction.op, Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan);
    Reduction::from_immediate(instruction.immediate).filter(|_| reduces)
}

impl Meeting for Exchange {
    fn includes(&self, instruction: &Instruction) -> bool {
        instruction.op.is_cross_lane() || instruction.op == Op::Barrier
    }

    fn emit(
        &mut self,
        copier: &mut Copier<'_>,
        builder: &mut Builder,
        run: Range<usize>,
        is_active: Value,
    ) -> Result<()> {
        for index in run {
            let instruction = copier.source.instructions[index];
            let first_waiting = self.waiting.first().map_or(index, |waiting| waiting.index);
            let is_fed = copier
                .source
                .operands_at(index)
                .iter()
                .any(|it| it.instruction() >= Some(first_waiting));
            if is_fed || instruction.op == Op::Barrier {
                self.finish_round(copier, builder);
            }
            let operands = copier.prepare(builder, index).to_vec();
            if instruction.op == Op::Barrier {
                let scope = BarrierScope(instruction.immediate);
                let waits = if scope.contains(BarrierScope::WAVE) {
                    BarrierScope::WORKGROUP
                } else {
                    scope
                };
                builder.barrier(BarrierScope(scope.0 & !BarrierScope::WAVE.0) | waits);
            } else {
                self.enlist(copier, builder, index, &operands, is_active);
            }
        }
        self.finish_round(copier, builder);
        Ok(())
    }
}

impl Exchange {
    fn enlist(
        &mut self,
        copier: &mut Copier<'_>,
        builder: &mut Builder,
        index: usize,
        operands: &[Value],
        is_active: Value,
    ) {
        let instruction = copier.source.instructions[index];
        let (value, vote) = match (instruction.op, reduction(&instruction)) {
            (Op::Ballot | Op::Any, _) => (None, Some(builder.and(operands[0], is_active))),
            (Op::ReadFirstLane, _) => (Some(operands[0]), Some(is_active)),
            (_, Some(reduction)) => {
                let identity =
                    builder.constant(Type::B32, reduction.identity(Type::B32).unwrap_or(0));
                (Some(builder.select(is_active, operands[0], identity)), None)
            }
            _ => (Some(operands[0]), None),
        };
        let overflows = |list: &[Value], item: Option<Value>, most| {
            item.is_some_and(|it| list.len() == most && !list.contains(&it))
        };
        if overflows(&self.values, value, self.most_values)
            || overflows(&self.votes, vote, MOST_VOTES)
        {
            self.finish_round(copier, builder);
        }
        self.waiting.push(Waiting {
            index,
            value: value.map_or(0, |value| position_in(&mut self.values, value)),
            vote: vote.map_or(0, |vote| position_in(&mut self.votes, vote)),
            lane: operands.get(1).copied().unwrap_or_default(),
        });
    }

    /// The word of `thread` in one row of a board, which grows to hold that row.
    fn place(&mut self, builder: &mut Builder, board: Board, row: usize, thread: Value) -> Place {
        let (name, threads_in_word) = [("wave_values", 1), ("wave_votes", 32)][board as usize];
        let memory = |size| ResourceKind::Memory { space: Space::Workgroup, size };
        let resource = *self.memories[board as usize]
            .get_or_insert_with(|| builder.add_resource(Resource::new(name, memory(0))));
        let row_bytes = self.lanes / threads_in_word * 4;
        if let ResourceKind::Memory { size, .. } = &mut builder.interface[resource].kind {
            *size = (*size).max((row as u32 + 1) * row_bytes);
        }
        let word = builder.binary_with(Op::UDiv, thread, threads_in_word.into());
        let column = builder.binary_with(Op::Mul, word, 4);
        Place {
            flags: Flags::IN_BOUNDS,
            ..Place::new(
                resource,
                builder.binary_with(Op::Add, column, row as u64 * u64::from(row_bytes)),
            )
        }
    }

    fn finish_round(&mut self, copier: &mut Copier<'_>, builder: &mut Builder) {
        if self.waiting.is_empty() {
            return;
        }
        self.publish(builder);
        synchronize(builder);
        for waiting in std::mem::take(&mut self.waiting) {
            let result =
                self.collect(builder, &copier.source.instructions[waiting.index], &waiting);
            copier.define(waiting.index, result);
        }
        synchronize(builder);
    }

    fn publish(&mut self, builder: &mut Builder) {
        let (thread, zero, one) = (identity::plain_index(builder), builder.u32(0), builder.u32(1));
        for (row, value) in std::mem::take(&mut self.values).into_iter().enumerate() {
            let place = self.place(builder, Board::Values, row, thread);
            builder.store(place, &[value]);
        }
        let votes = std::mem::take(&mut self.votes);
        let places: Vec<Place> =
            (0..votes.len()).map(|row| self.place(builder, Board::Votes, row, thread)).collect();
        for &place in &places {
            builder.atomic(AtomicOp::Store, place, Type::B32, zero, Value::NONE);
        }
        if !votes.is_empty() {
            synchronize(builder);
        }
        for (place, vote) in places.into_iter().zip(votes) {
            let bit = builder.binary(Op::Shl, one, thread);
            builder.when(vote, |builder| {
                builder.atomic(AtomicOp::Or, place, Type::B32, bit, Value::NONE)
            });
        }
    }

    fn collect(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        waiting: &Waiting,
    ) -> Value {
        let thread = identity::plain_index(builder);
        let first = builder.binary_with(Op::And, thread, !u64::from(self.wave - 1));
        if let Some(reduction) = reduction(instruction) {
            return self.combine(builder, instruction.op, reduction, waiting.value, first);
        }
        let mut lane = waiting.lane;
        if instruction.op != Op::Shuffle {
            let words: Vec<Value> = (0..self.wave.div_ceil(32))
                .map(|word| self.vote_word(builder, waiting.vote, first, word))
                .collect();
            match instruction.op {
                Op::Ballot => {
                    return words
                        .get(instruction.immediate as usize)
                        .copied()
                        .unwrap_or_else(|| builder.u32(0));
                }
                Op::Any => return identity::any_set(builder, &words),
                _ => lane = identity::first_lane(builder, &words),
            }
        }
        let lane = builder.binary_with(Op::URem, lane, self.wave.into());
        let source = builder.or(first, lane);
        let place = self.place(builder, Board::Values, waiting.value, source);
        builder.load(place, Type::B32)
    }

    fn vote_word(&mut self, builder: &mut Builder, row: usize, first: Value, word: u32) -> Value {
        let thread = builder.binary_with(Op::Add, first, (word * 32).into());
        let place = self.place(builder, Board::Votes, row, thread);
        let loaded = builder.load(place, Type::B32);
        let shifted = builder.binary(Op::UShr, loaded, first);
        let bits = builder.bits(shifted, 0, self.wave.min(32));
        // Nobody clears a word that has no lanes.
        let threads = identity::thread_count(builder);
        let exists =
            if word == 0 { builder.bool(true) } else { builder.binary(Op::ULess, thread, threads) };
        builder.keep_if(exists, bits)
    }

    /// Every lane goes through the row in the same order, so that a float sum is the same in all.
    fn combine(
        &mut self,
        builder: &mut Builder,
        op: Op,
        reduction: Reduction,
        row: usize,
        first: Value,
    ) -> Value {
        let thread = identity::plain_index(builder);
        let end = match op {
            Op::ExclusiveScan => thread,
            Op::InclusiveScan => builder.binary_with(Op::Add, thread, 1),
            _ => {
                let (past_wave, threads) = (
                    builder.binary_with(Op::Add, first, self.wave.into()),
                    identity::thread_count(builder),
                );
                builder.binary(Op::UMin, past_wave, threads)
            }
        };
        let identity = builder.constant(Type::B32, reduction.identity(Type::B32).unwrap_or(0));
        let (total, next) = (builder.variable(identity), builder.variable(first));
        let lanes = builder.begin_loop();
        let source = builder.get(next);
        let is_done = builder.equal(source, end);
        builder.break_if(lanes, is_done);
        let place = self.place(builder, Board::Values, row, source);
        let (so_far, value) = (builder.get(total), builder.load(place, Type::B32));
        builder.float_flags = Flags::KEEP_NAN;
        let (combined, following) =
            (builder.binary(reduction.0, so_far, value), builder.binary_with(Op::Add, source, 1));
        builder.set(total, combined);
        builder.set(next, following);
        builder.end_loop();
        builder.get(total)
    }
}
