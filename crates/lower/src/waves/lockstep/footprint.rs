//! The bytes that each lane of a wave touches in one access.
//!
//! The low word of an address is written as a number for each lane, plus multiples of values that all
//! lanes have in common. Take `out[base + t + i]`, in a loop that adds 8 to `i`:
//!
//! ```text
//! lanes 0, 4, 8 ... 124      common 4 * base + 32 * round
//! ```

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use shadelift_ir::analysis::Uniformity;
use shadelift_ir::interface::{BuiltIn, ResourceKind};
use shadelift_ir::{Function, Interface, Op, ResourceId, TextureOperands, Type, Value, evaluate};

use crate::memory::proofs::Ranges;
use crate::waves::identity;

/// For one address. It bounds both time and recursion.
const MOST_STEPS: u32 = 160;
/// No buffer reaches this offset, so front ends steer an access there in place of a branch.
const BEYOND_BUFFERS: u64 = 0xffff_0000;
/// What the coordinates of a texel are multiplied by, to stand as an address.
const TEXEL_STRIDES: [u32; 4] = [1, 1 << 8, 1 << 16, 1 << 24];

/// Something that the lanes of a wave have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leaf {
    Value(Value),
    /// How often the loop that starts here has gone round.
    Round(usize),
    /// Along an axis, or in the flat index: the local id of the wave's first lane.
    WaveStart(usize),
    WorkgroupId(usize),
}

const FLAT: usize = 3;

/// The resource, offset and component from which a word was read.
type Origin = (ResourceId, Value, u32);

#[derive(Clone, Default)]
pub(super) struct Footprint {
    /// The access.
    pub index: usize,
    pub bytes: u32,
    pub alignment: u32,
    /// Those of the first wave.
    pub lanes: Vec<u32>,
    pub common: BTreeMap<Leaf, u32>,
    /// The words that the shader has read and added as they are, one of which is the pointer.
    bases: Vec<(Value, Origin)>,
    /// It is made only where this id equals this constant, which is in one lane at most.
    pub only_lane: Option<((BuiltIn, usize), u64)>,
    /// Other waves have other numbers.
    pub is_irregular: bool,
    /// The most that the terms come to which differ between lanes by more than their ids.
    pub spread: u32,
    /// Those terms.
    scattered: BTreeMap<Value, u32>,
}

impl Footprint {
    /// Whether the two start from pointers that have nothing to do with each other.
    pub fn has_other_base(&self, other: &Self) -> bool {
        let is_shared = |base: &(Value, Origin)| other.bases.iter().any(|it| it.1 == base.1);
        !self.bases.is_empty() && !other.bases.is_empty() && !self.bases.iter().any(is_shared)
    }

    /// Whether every lane's second address is the same way from its first.
    pub fn is_parallel(&self, other: &Self) -> bool {
        let mut distances =
            self.lanes.iter().zip(&other.lanes).map(|(first, second)| second.wrapping_sub(*first));
        self.scattered == other.scattered
            && distances.next().is_none_or(|first| distances.all(|it| it == first))
    }

    /// Itself, if its pointer were that of any other.
    pub fn without_base(&self) -> Self {
        let mut bare = self.clone();
        bare.common.retain(|leaf, _| self.bases.iter().all(|base| Leaf::Value(base.0) != *leaf));
        bare
    }
}

/// A value in each lane of the first wave, and whether it is so in every wave.
type Table = (Rc<[u64]>, bool);

pub(super) struct Footprints<'a> {
    pub interface: &'a Interface,
    pub function: &'a Function,
    uniformity: &'a Uniformity,
    lanes: u32,
    /// The workgroup's, or a long row if the shader tells its threads apart by x alone.
    size: Option<[u32; 3]>,
    /// For each instruction, the start of the loop that it is in.
    loops: Vec<Option<usize>>,
    pub parents: Vec<Option<usize>>,
    tables: FxHashMap<Value, Option<Table>>,
    /// By the start of a loop, a phi that counts its rounds from zero, and its step.
    counters: FxHashMap<usize, (Value, u64)>,
    bounds: FxHashMap<Value, u64>,
    ranges: Ranges<'a>,
    steps_left: u32,
}

impl<'a> Footprints<'a> {
    pub fn new(
        interface: &'a Interface,
        function: &'a Function,
        uniformity: &'a Uniformity,
        wave: u32,
    ) -> Self {
        let (mut open, mut is_row) = (Vec::new(), true);
        let mut loops = Vec::with_capacity(function.instructions.len());
        for instruction in &function.instructions {
            loops.push(open.last().copied());
            match instruction.op {
                Op::Loop => open.push(loops.len() - 1),
                Op::EndLoop => drop(open.pop()),
                Op::Extract => {
                    let tuple = function.definition(function.operands(instruction)[0]);
                    is_row &= match tuple.and_then(|tuple| identity::reads(interface, tuple)) {
                        Some(BuiltIn::LocalId | BuiltIn::GlobalId) => instruction.immediate == 0,
                        Some(BuiltIn::LocalIndex | BuiltIn::LaneIndex | BuiltIn::WaveIndex) => {
                            false
                        }
                        _ => true,
                    }
                }
                _ => {}
            }
        }
        let size = interface.modes.workgroup_size.or(is_row.then_some([wave << 10, 1, 1]));
        let lanes = interface.modes.workgroup_threads().map_or(wave, |threads| threads.min(wave));
        let tables = FxHashMap::default();
        Self {
            interface,
            function,
            uniformity,
            lanes,
            size,
            loops,
            parents: function.parents(),
            tables,
            ranges: Ranges::new(interface, function),
            steps_left: 0,
            counters: FxHashMap::default(),
            bounds: FxHashMap::default(),
        }
    }

    pub fn loop_around(&self, index: usize) -> Option<usize> {
        self.loops[index]
    }

    pub fn is_one_wave(&self) -> bool {
        self.interface.modes.workgroup_threads() == Some(self.lanes)
    }

    /// Of the access at `index`.
    pub fn of(&mut self, index: usize) -> Footprint {
        let instruction = &self.function.instructions[index];
        let operands = self.function.operands(instruction);
        let (bytes, alignment) = match instruction.op {
            Op::Atomic => (instruction.ty.bytes(), instruction.ty.bytes()),
            Op::Load | Op::Store => {
                let ty = operands.get(2).map_or(instruction.ty, |&it| self.function.type_of(it));
                let access = instruction.access();
                (ty.bytes() * u32::from(access.count), access.alignment.into())
            }
            _ => (1, 1),
        };
        let lanes = vec![0; self.lanes as usize];
        let mut sum = Footprint { index, bytes, alignment, lanes, ..Footprint::default() };
        (sum.only_lane, self.steps_left) = (self.only_lane(index), MOST_STEPS);
        if instruction.op.is_texture() {
            let TextureOperands { coordinates: [x, y, z], layer, .. } =
                TextureOperands::from_operands(operands);
            sum.spread = if instruction.op.has_sampler() { u32::MAX } else { 0 };
            for (coordinate, stride) in [x, y, z, layer].into_iter().zip(TEXEL_STRIDES) {
                self.add(&mut sum, coordinate, stride);
            }
        } else {
            self.add(&mut sum, operands[1], 1);
        }
        sum.common.retain(|_, factor| *factor != 0);
        if matches!(self.interface[instruction.resource()].kind, ResourceKind::AddressSpace { .. })
        {
            sum.bases = self.bases(operands[1]).unwrap_or_default();
        }
        sum
    }

    fn only_lane(&self, index: usize) -> Option<((BuiltIn, usize), u64)> {
        let around = std::iter::successors(self.parents[index], |&start| self.parents[start]);
        let mut branches = around
            .take(MOST_STEPS as usize)
            .filter(|&it| self.function.instructions[it].op == Op::If);
        branches.find_map(|start| {
            let holds = index < self.function.instructions[start].partner();
            self.singles_out(self.function.operands_at(start)[0], holds, 3)
        })
    }

    fn singles_out(
        &self,
        condition: Value,
        holds: bool,
        depth: u32,
    ) -> Option<((BuiltIn, usize), u64)> {
        let (instruction, depth) = (self.function.definition(condition)?, depth.checked_sub(1)?);
        let operands = self.function.operands(instruction);
        match (instruction.op, holds) {
            (Op::Not, _) => self.singles_out(operands[0], !holds, depth),
            (Op::And, true) | (Op::Or, false) => {
                operands.iter().find_map(|&it| self.singles_out(it, holds, depth))
            }
            (Op::Equal, true) | (Op::NotEqual, false) => {
                self.function.operands_of(operands[0], Op::Extract)?;
                let id = self.id_at(operands[0].instruction()?)?;
                let (ids, step) = self.local_ids(id.0, id.1)?;
                let is_distinct =
                    step.is_some() && ids.is_sorted_by(|first, second| first < second);
                self.function.constant(operands[1]).filter(|_| is_distinct).map(|bits| (id, bits))
            }
            _ => None,
        }
    }

    /// Adds `factor` times the low word of `value`.
    fn add(&mut self, sum: &mut Footprint, value: Value, factor: u32) {
        let Some(index) = value.instruction() else {
            let bits = self.function.constant(value).unwrap_or(0) as u32;
            return add_lanes(sum, std::iter::repeat(bits.into()), factor);
        };
        self.steps_left = self.steps_left.saturating_sub(1);
        if self.steps_left > 0 && self.add_terms(sum, index, factor).is_some() {
            return;
        }
        if !self.uniformity.diverges(index) {
            return add_leaf(sum, Leaf::Value(value), factor);
        }
        match self.table(value) {
            Some((table, is_regular)) => {
                add_lanes(sum, table.iter().copied(), factor);
                sum.is_irregular |= !is_regular;
            }
            None => {
                let most = *self.bounds.entry(value).or_insert_with(|| self.ranges.highest(value));
                let most = u32::try_from(most).unwrap_or(u32::MAX).saturating_mul(factor);
                sum.spread = sum.spread.saturating_add(most);
                let known = sum.scattered.entry(value).or_default();
                *known = known.wrapping_add(factor);
            }
        }
    }

    /// The same, by taking the instruction at `index` apart. `None` if it is no sum.
    fn add_terms(&mut self, sum: &mut Footprint, index: usize, factor: u32) -> Option<()> {
        let (function, interface) = (self.function, self.interface);
        let instruction = Some(&function.instructions[index]).filter(|it| it.ty >= Type::B32)?;
        let operands = function.operands(instruction);
        let constant = |position: usize| function.constant(operands[position]);
        let is_beyond = |position: usize| {
            let kind = &interface[function.instructions[sum.index].resource()].kind;
            matches!(kind, ResourceKind::StorageBuffer { .. })
                && factor == 1
                && constant(position) >= Some(BEYOND_BUFFERS)
        };
        let factors: [(usize, u32); 2] = match instruction.op {
            Op::Add => [(0, 1), (1, 1)],
            Op::Or if self.ranges.are_disjoint(operands[0], operands[1]) => [(0, 1), (1, 1)],
            Op::Sub => [(0, 1), (1, u32::MAX)],
            Op::Mul => [(0, constant(1)? as u32), (0, 0)],
            Op::Shl => {
                [(0, (1u64 << (constant(1)? % u64::from(instruction.ty.bits()))) as u32), (0, 0)]
            }
            Op::Pack | Op::Truncate => [(0, 1), (0, 0)],
            Op::ZeroExtend | Op::SignExtend if function.type_of(operands[0]) == Type::B32 => {
                [(0, 1), (0, 0)]
            }
            Op::Select if is_beyond(2) => [(1, 1), (0, 0)],
            Op::Select if is_beyond(1) => [(2, 1), (0, 0)],
            Op::Phi => return self.add_counter(sum, index, factor),
            Op::Extract => return self.add_id(sum, index, factor),
            _ => return None,
        };
        for (position, own) in factors.into_iter().filter(|&(_, own)| own != 0) {
            self.add(sum, operands[position], factor.wrapping_mul(own));
        }
        Some(())
    }

    /// A phi to which each round adds the same in every lane.
    fn add_counter(&mut self, sum: &mut Footprint, phi: usize, factor: u32) -> Option<()> {
        let (function, start) = (self.function, self.function.instructions[phi].partner());
        let &[first, next] = function.operands_at(phi) else { return None };
        let [left, right, _] = function
            .operands_of(next, Op::Add)
            .filter(|_| function.instructions[start].op == Op::Loop)?;
        let own = Value::result_of(phi);
        let step = if left == own { right } else { (right == own).then_some(left)? };
        match (function.constant(step), step.instruction()) {
            (Some(step), _) => {
                if function.constant(first) == Some(0) {
                    self.counters.insert(start, (own, step));
                }
                add_leaf(sum, Leaf::Round(start), factor.wrapping_mul(step as u32));
            }
            (_, Some(step)) if !self.uniformity.diverges(step) => {
                add_leaf(sum, Leaf::Value(own), factor);
            }
            _ => return None,
        }
        self.add(sum, first, factor);
        Some(())
    }

    /// The most that `leaf` can be.
    pub fn bound(&mut self, leaf: Leaf) -> u32 {
        let counted = match leaf {
            Leaf::Value(value)
                if self.uniformity.diverges(value.instruction().unwrap_or_default()) =>
            {
                None
            }
            Leaf::Value(value) => Some((value, 1)),
            Leaf::Round(start) => self.counters.get(&start).copied(),
            _ => None,
        };
        let most = counted.and_then(|(value, step)| {
            self.bounds.entry(value).or_insert_with(|| self.ranges.highest(value)).checked_div(step)
        });
        most.and_then(|most| most.try_into().ok()).unwrap_or(u32::MAX)
    }

    /// A thread's id: its place in its wave, and where that wave starts.
    fn add_id(&mut self, sum: &mut Footprint, extract: usize, factor: u32) -> Option<()> {
        let (built_in, axis) = self.id_at(extract)?;
        if built_in == BuiltIn::WorkgroupId {
            add_leaf(sum, Leaf::WorkgroupId(axis), factor);
            return Some(());
        }
        let (ids, step) = self.local_ids(built_in, axis)?;
        add_lanes(sum, ids.iter().copied(), factor);
        match step {
            Some(step) => add_leaf(sum, Leaf::WaveStart(axis), factor.wrapping_mul(step)),
            None => sum.is_irregular = true,
        }
        if built_in == BuiltIn::GlobalId {
            let length = self.interface.modes.workgroup_size.map_or(1, |size| size[axis]);
            add_leaf(sum, Leaf::WorkgroupId(axis), factor.wrapping_mul(length));
        }
        Some(())
    }

    fn id_at(&self, extract: usize) -> Option<(BuiltIn, usize)> {
        let tuple = self.function.definition(self.function.operands_at(extract)[0])?;
        let built_in = identity::reads(self.interface, tuple)?;
        let axis = self.function.instructions[extract].immediate as usize;
        Some((built_in, if built_in == BuiltIn::LocalIndex { FLAT } else { axis }))
    }

    /// The ids in the first wave. If all other waves have the same, moved by multiples of a step, that too.
    fn local_ids(&self, built_in: BuiltIn, axis: usize) -> Option<(Rc<[u64]>, Option<u32>)> {
        let (lanes, step) = (self.lanes, |step| Some(if self.is_one_wave() { 0 } else { step }));
        let (divisor, length) = match built_in {
            BuiltIn::LaneIndex => return Some(((0..lanes.into()).collect(), Some(0))),
            BuiltIn::LocalIndex => return Some(((0..lanes.into()).collect(), step(lanes))),
            BuiltIn::LocalId | BuiltIn::GlobalId => {
                self.size.map(|size| (size[..axis].iter().product::<u32>(), size[axis]))?
            }
            _ => return None,
        };
        let fits = |span: u32| span.is_multiple_of(lanes) || lanes.is_multiple_of(span);
        let is_last = self.size.is_some_and(|size| size[axis + 1..].iter().all(|&it| it == 1));
        let is_regular =
            self.is_one_wave() || (fits(divisor) && (is_last || fits(divisor * length)));
        let ids = (0..lanes).map(|lane| (lane / divisor % length).into()).collect();
        let is_whole = divisor * length <= lanes;
        Some((
            ids,
            step(if is_whole { 0 } else { (lanes / divisor).max(1) }).filter(|_| is_regular),
        ))
    }

    /// `None` if there are too many ways to `address`.
    fn bases(&self, address: Value) -> Option<Vec<(Value, Origin)>> {
        let (mut bases, mut pending, mut seen) = (Vec::new(), vec![address], FxHashSet::default());
        while let Some(value) = pending.pop() {
            let Some(instruction) = self.function.definition(value).filter(|_| seen.insert(value))
            else {
                continue;
            };
            let operands = self.function.operands(instruction);
            match instruction.op {
                _ if seen.len() + operands.len() > MOST_STEPS as usize => return None,
                Op::Add | Op::Or | Op::Phi => pending.extend(operands),
                Op::Select => pending.extend(&operands[1..]),
                Op::Sub | Op::And | Op::Pack | Op::Truncate | Op::Shuffle | Op::ReadFirstLane => {
                    pending.push(operands[0])
                }
                Op::Extract => {
                    let Some(load) =
                        self.function.definition(operands[0]).filter(|it| it.op == Op::Load)
                    else {
                        continue;
                    };
                    // The shader may have put any pointer there itself.
                    if matches!(self.interface[load.resource()].kind, ResourceKind::Memory { .. }) {
                        return None;
                    }
                    bases.push((
                        value,
                        (load.resource(), self.function.operands(load)[1], instruction.immediate),
                    ));
                }
                _ => {}
            }
        }
        Some(bases)
    }

    /// `None` unless `value` is made of local ids and constants.
    fn table(&mut self, value: Value) -> Option<Table> {
        let Some(index) = value.instruction() else {
            return Some((vec![self.function.constant(value)?; self.lanes as usize].into(), true));
        };
        if let Some(known) = self.tables.get(&value) {
            return known.clone();
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        let table = self.compute_table(index);
        self.tables.insert(value, table.clone());
        table
    }

    fn compute_table(&mut self, index: usize) -> Option<Table> {
        let instruction = &self.function.instructions[index];
        if instruction.op == Op::Extract {
            let (built_in, axis) = self.id_at(index)?;
            let (ids, step) = self.local_ids(built_in, axis)?;
            return Some((ids, step == Some(0) && built_in != BuiltIn::GlobalId));
        }
        let operands = self.function.operands(instruction);
        let source =
            self.function.type_of(*operands.first().filter(|_| instruction.op.is_arithmetic())?);
        let tables: Vec<Table> =
            operands.iter().map(|&it| self.table(it)).collect::<Option<_>>()?;
        let in_lane = |lane: usize| {
            let bits =
                std::array::from_fn(|position| tables.get(position).map_or(0, |it| it.0[lane]));
            evaluate(instruction.op, source, instruction.ty, instruction.flags, bits)
        };
        let table = (0..self.lanes as usize).map(in_lane).collect::<Option<_>>()?;
        Some((table, tables.iter().all(|&(_, is_regular)| is_regular)))
    }
}

fn add_lanes(sum: &mut Footprint, values: impl Iterator<Item = u64>, factor: u32) {
    for (lane, value) in sum.lanes.iter_mut().zip(values) {
        *lane = lane.wrapping_add((value as u32).wrapping_mul(factor));
    }
}

fn add_leaf(sum: &mut Footprint, leaf: Leaf, factor: u32) {
    let known = sum.common.entry(leaf).or_default();
    *known = known.wrapping_add(factor);
}
