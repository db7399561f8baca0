//! `simd_*` and `quad_*`, on the IR's waves of 32. Narrow numbers cross lanes as 32 bits.

use shadelift_ir::interface::BuiltIn;
use shadelift_ir::{Op, Reduction, Result, Type, Value};

use super::Call;
use crate::lift::Lifter;
use crate::lift::numbers::Sign;
use crate::lift::values::{Run, mismatch};

pub(in crate::lift) const SIMDGROUP_SIZE: u32 = 32;
pub(in crate::lift) const QUAD_SIZE: u32 = 4;

impl Lifter<'_> {
    pub(in crate::lift) fn use_waves(&mut self) {
        self.builder.interface.modes.wave_size = Some(SIMDGROUP_SIZE);
    }

    pub(in crate::lift) fn lane_index(&mut self) -> Value {
        self.use_waves();
        self.builder.built_in(BuiltIn::LaneIndex, 0)
    }

    /// This thread's place in its group of `size` lanes, a power of two, and the group's first lane.
    fn place_in_group(&mut self, size: Value) -> (Value, Value) {
        let (lane, last) = (self.lane_index(), self.builder.binary_with(Op::Sub, size, 1));
        let place = self.builder.and(lane, last);
        (place, self.builder.sub(lane, place))
    }

    pub(super) fn simdgroup_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        let (name, size) = match call.operation.split_once('_') {
            Some(("simd", name)) => (name, SIMDGROUP_SIZE),
            Some(("quad", name)) => (name, QUAD_SIZE),
            Some(("get", "simdgroup_size")) => {
                let size =
                    self.builder.constant(self.lane_kind(call.ty)?.width(), SIMDGROUP_SIZE.into());
                return Ok(Some(self.single(size)));
            }
            // The compiler asks this only in order to assume it.
            Some(("is", "uniform")) => {
                let assumed = self.builder.bool(true);
                return Ok(Some(self.single(assumed)));
            }
            _ => return Ok(None),
        };
        if name == "is_helper_thread" {
            let is_helper = self.is_helper();
            return Ok(Some(self.single(is_helper)));
        }
        self.use_waves();
        if name.starts_with("shuffle") || name.starts_with("broadcast") {
            return self.shuffle_call(call, name, size);
        }
        match self.vote(call, name, size)? {
            Some(result) => {
                let result = self.builder.resize(self.lane_kind(call.ty)?.width(), result);
                Ok(Some(self.single(result)))
            }
            None => self.reduction(call, name, size),
        }
    }

    /// One bit for each active lane of this thread's group where `condition` holds.
    pub(super) fn group_ballot(&mut self, condition: Value, size: u32) -> Value {
        let ballot = self.builder.ballot(condition, 0);
        if size == SIMDGROUP_SIZE {
            return ballot;
        }
        let group_size = self.builder.u32(size);
        let (_, first) = self.place_in_group(group_size);
        let shifted = self.builder.binary(Op::UShr, ballot, first);
        self.builder.bits(shifted, 0, size)
    }

    pub(super) fn active_lanes(&mut self, size: u32) -> Value {
        let always = self.builder.bool(true);
        self.group_ballot(always, size)
    }

    fn first_active(&mut self, size: u32) -> Value {
        let active = self.active_lanes(size);
        self.builder.unary(Op::LowestBit, active)
    }

    fn vote(&mut self, call: &Call<'_>, name: &str, size: u32) -> Result<Option<Value>> {
        let everyone = u64::MAX >> (u64::BITS - size);
        Ok(Some(match name {
            "active_threads_mask" => self.active_lanes(size),
            "is_first" => {
                let group_size = self.builder.u32(size);
                let (first, (place, _)) =
                    (self.first_active(size), self.place_in_group(group_size));
                self.builder.equal(first, place)
            }
            "vote_all" | "vote_any" => {
                let votes = self.word_argument(call, 0)?;
                let votes = self.builder.binary_with(Op::And, votes, everyone);
                if name == "vote_all" {
                    self.builder.binary_with(Op::Equal, votes, everyone)
                } else {
                    self.builder.is_not_zero(votes)
                }
            }
            "ballot" | "any" | "all" => {
                let (condition, 1) = self.integer(call.argument(0)?)? else { return mismatch() };
                let condition = if name == "all" { self.builder.not(condition) } else { condition };
                let ballot = self.group_ballot(condition, size);
                match name {
                    "any" => self.builder.is_not_zero(ballot),
                    "all" => self.builder.is_zero(ballot),
                    _ => ballot,
                }
            }
            _ => return Ok(None),
        }))
    }

    /// Applies a wave operation to the bits of a value of any width.
    fn across_lanes(
        &mut self,
        value: Value,
        operation: impl Fn(&mut Self, Value) -> Value,
    ) -> Value {
        let ty = self.builder.type_of(value);
        if ty == Type::B64 {
            let [low, high] = self.builder.unpack(value).map(|half| operation(self, half));
            return self.builder.pack(low, high);
        }
        let word = self.builder.resize(Type::B32, value);
        let word = operation(self, word);
        self.builder.resize(ty, word)
    }

    fn read_lane(&mut self, value: Value, lane: Value) -> Value {
        self.across_lanes(value, |lifter, word| lifter.builder.binary(Op::Shuffle, word, lane))
    }

    fn shuffle_call(&mut self, call: &Call<'_>, name: &str, size: u32) -> Result<Option<Run>> {
        let data = self.lanes(call.argument(0)?)?;
        if data.kind.is_pointer() {
            return mismatch();
        }
        if name == "broadcast_first" && size == SIMDGROUP_SIZE {
            let read_first =
                |lifter: &mut Self, word| lifter.builder.unary(Op::ReadFirstLane, word);
            return self
                .collect(data.len(), |lifter, lane| {
                    Ok(lifter.across_lanes(lifter.lane(data, lane).value, read_first))
                })
                .map(Some);
        }
        let fills = name.contains("fill");
        let filling = if fills {
            self.operand_as(call.argument(1)?, self.type_of(call.argument(0)?))?
        } else {
            data.run
        };
        let size_value = if fills && call.arguments.len() > 3 {
            self.word_argument(call, 3)?
        } else {
            self.builder.u32(size)
        };
        let amount = if name == "broadcast_first" {
            self.first_active(size)
        } else {
            self.word_argument(call, 1 + usize::from(fills))?
        };
        let (place, first) = self.place_in_group(size_value);
        let wanted = match name {
            "shuffle" | "broadcast" | "broadcast_first" => amount,
            "shuffle_xor" => self.builder.xor(place, amount),
            "shuffle_down" | "shuffle_rotate_down" | "shuffle_and_fill_down" => {
                self.builder.add(place, amount)
            }
            "shuffle_up" | "shuffle_rotate_up" | "shuffle_and_fill_up" => {
                self.builder.sub(place, amount)
            }
            _ => return Ok(None),
        };
        let is_inside = self.builder.binary(Op::ULess, wanted, size_value);
        // Past the end of the group, the plain shifts keep the thread's own value, and the others wrap.
        let source = if matches!(name, "shuffle_down" | "shuffle_up") {
            self.builder.select(is_inside, wanted, place)
        } else {
            let last = self.builder.binary_with(Op::Sub, size_value, 1);
            self.builder.and(wanted, last)
        };
        let source = self.builder.add(first, source);
        let run = self.collect(data.len(), |lifter, lane| {
            let [data, filling] = [data.run, filling].map(|run| lifter.at(run, lane).value);
            let shifted = lifter.read_lane(data, source);
            let wrapped = if fills { lifter.read_lane(filling, source) } else { shifted };
            Ok(lifter.builder.select(is_inside, shifted, wrapped))
        });
        run.map(Some)
    }

    fn reduction(&mut self, call: &Call<'_>, name: &str, size: u32) -> Result<Option<Run>> {
        let (op, combination) = match name.rsplit_once('_') {
            Some(("prefix_inclusive", combination)) => (Op::InclusiveScan, combination),
            Some(("prefix_exclusive", combination)) => (Op::ExclusiveScan, combination),
            _ => (Op::Reduce, name),
        };
        let (data, sign) = (self.lanes(call.argument(0)?)?, call.sign());
        let combine = match (combination, data.kind.is_float()) {
            ("sum", false) => Op::Add,
            ("sum", true) => Op::FAdd,
            ("product", false) => Op::Mul,
            ("product", true) => Op::FMul,
            ("min", false) => sign.pick(Op::UMin, Op::SMin),
            ("min", true) => Op::FMin,
            ("max", false) => sign.pick(Op::UMax, Op::SMax),
            ("max", true) => Op::FMax,
            ("and", false) => Op::And,
            ("or", false) => Op::Or,
            ("xor", false) => Op::Xor,
            _ => return Ok(None),
        };
        if data.kind.bits() > 32 {
            return Err(shadelift_ir::Error::unsupported(
                "a simdgroup combines 64-bit numbers, which Metal cannot",
            ));
        }
        let run = self.collect(data.len(), |lifter, lane| {
            let word = lifter.widen_to_word(data, lane, sign)?;
            // A host combines floats in its own order, and with its own rounding.
            let is_strict = lifter.options.strict && data.kind.is_float();
            let result = match size {
                SIMDGROUP_SIZE if !is_strict => lifter.builder.reduce(op, combine, word),
                _ => lifter.reduce_in_order(op, combine, word, size),
            };
            lifter.narrow_from_word(data.kind, result)
        });
        run.map(Some)
    }

    fn reduce_in_order(&mut self, op: Op, combine: Op, word: Value, lanes: u32) -> Value {
        let (size, active) = (self.builder.u32(lanes), self.active_lanes(lanes));
        let (place, first) = self.place_in_group(size);
        let identity =
            self.builder.constant(Type::B32, Reduction(combine).identity(Type::B32).unwrap_or(0));
        let builder = &mut *self.builder;
        let words = (0..lanes).map(|member| {
            let lane = builder.binary_with(Op::Add, first, member.into());
            builder.binary(Op::Shuffle, word, lane)
        });
        let words: Vec<Value> = words.collect();
        let terms = words.into_iter().zip(0..).map(|(word, member)| {
            let (bit, member) = (builder.bits(active, member, 1), builder.u32(member));
            let counts = match op {
                Op::InclusiveScan => builder.binary(Op::ULessEqual, member, place),
                Op::ExclusiveScan => builder.binary(Op::ULess, member, place),
                _ => builder.bool(true),
            };
            let is_active = builder.is_not_zero(bit);
            let counts = builder.and(counts, is_active);
            builder.select(counts, word, identity)
        });
        let terms: Vec<Value> = terms.collect();
        terms[1..].iter().fold(terms[0], |combined, &term| builder.binary(combine, combined, term))
    }

    /// This thread's rank among the active lanes of its simdgroup, and how many they are.
    pub(super) fn rank_and_count(&mut self) -> (Value, Value) {
        let (active, lane, one) =
            (self.active_lanes(SIMDGROUP_SIZE), self.lane_index(), self.builder.u32(1));
        let own = self.builder.binary(Op::Shl, one, lane);
        let below = self.builder.sub(own, one);
        let earlier = self.builder.and(active, below);
        (self.builder.unary(Op::PopCount, earlier), self.builder.unary(Op::PopCount, active))
    }

    /// The first two lanes of an integer argument, as 32 bits.
    pub(super) fn word_pair(&mut self, call: &Call<'_>, position: usize) -> Result<[Value; 2]> {
        let lanes = self.lanes(call.argument(position)?)?;
        Ok([self.word(lanes, 0, Sign::Signed)?, self.word(lanes, 1, Sign::Signed)?])
    }
}
