//! Instructions that take vectors and aggregates apart or put them together. Most emit no code.

use shadelift_ir::{Error, Op, Result};

use super::Lifter;
use super::values::{Lanes, Run, mismatch};
use crate::llvm::{Instruction, List, Opcode, Type, TypeId, ValueId, ValueKind};

impl Lifter<'_> {
    pub(super) fn access_member(&mut self, instruction: &Instruction) -> Result<Run> {
        let module = self.module;
        match (instruction.opcode, module.operands(instruction)) {
            (Opcode::ExtractElement, &[vector, index]) => self.extract_element(vector, index),
            (Opcode::InsertElement, &[vector, element, index]) => {
                self.insert_element(vector, element, index)
            }
            (Opcode::Shuffle, &[first, second, mask]) => {
                self.shuffle([first, second], mask, instruction.ty)
            }
            (Opcode::ExtractValue, &[whole]) => {
                let run = self.operand(whole)?;
                let (first, ty) =
                    self.locate_member(module.value(whole).ty, module.numbers(instruction))?;
                let start = run.range().start + first;
                Ok(List::new(start, start + module.types.layout(ty).scalars as usize))
            }
            (Opcode::InsertValue, &[whole, member]) => {
                let run = self.operand(whole)?;
                let (first, ty) =
                    self.locate_member(module.value(whole).ty, module.numbers(instruction))?;
                let member = self.operand_as(member, ty)?;
                self.collect(run.len(), |lifter, position| {
                    Ok(match position.checked_sub(first).filter(|&inner| inner < member.len()) {
                        Some(inner) => lifter.at(member, inner),
                        None => lifter.at(run, position),
                    })
                })
            }
            _ => Err(Error::malformed("the instruction has the wrong number of operands")),
        }
    }

    /// The position of a member's first scalar, and its type.
    fn locate_member(&self, mut ty: TypeId, path: &[u32]) -> Result<(usize, TypeId)> {
        let types = &self.module.types;
        let mut first = 0;
        for &index in path {
            let member = types.member(ty, index.into())?;
            first += match types[ty] {
                Type::Struct { fields, .. } => types.fields(fields)[index as usize].first_scalar,
                Type::Array { count, .. } if index < count => index * types.layout(member).scalars,
                _ => return Err(Error::malformed("the aggregate has no such member")),
            };
            ty = member;
        }
        Ok((first as usize, ty))
    }

    fn extract_element(&mut self, vector: ValueId, index: ValueId) -> Result<Run> {
        let lanes = self.lanes(vector)?;
        let (index, bits) = self.integer(index)?;
        if let Some(lane) = self.builder.as_constant(index) {
            self.check_lane_is_held(vector, lanes, lane)?;
            return Ok(self.single(self.lane(lanes, lane as usize)));
        }
        let mut chosen = self.lane(lanes, 0);
        for lane in 1..addressable(lanes, bits) {
            let is_chosen = self.builder.binary_with(Op::Equal, index, lane as u64);
            chosen = self.select_scalar(is_chosen, self.lane(lanes, lane), chosen)?;
        }
        self.spend(lanes.len())?;
        Ok(self.single(chosen))
    }

    /// Of a matrix, each thread holds only the first lanes.
    fn check_lane_is_held(&self, vector: ValueId, lanes: Lanes, lane: u64) -> Result<()> {
        let count = self.module.types.lanes(self.module.value(vector).ty).1;
        if (lanes.len() as u64..count.into()).contains(&lane) {
            return Err(Error::unsupported(
                "an element of a simdgroup matrix is read that the thread does not own",
            ));
        }
        Ok(())
    }

    fn insert_element(&mut self, vector: ValueId, element: ValueId, index: ValueId) -> Result<Run> {
        let (vector, element) = (self.lanes(vector)?, self.lanes(element)?);
        let (index, bits) = self.integer(index)?;
        if vector.kind != element.kind {
            return mismatch();
        }
        let fixed = self.builder.as_constant(index);
        self.collect(vector.len(), |lifter, lane| {
            let (new, old) = (lifter.lane(element, 0), lifter.lane(vector, lane));
            if fixed.is_some() || lane >= addressable(vector, bits) {
                return Ok(if fixed == Some(lane as u64) { new } else { old });
            }
            let is_chosen = lifter.builder.binary_with(Op::Equal, index, lane as u64);
            lifter.select_scalar(is_chosen, new, old)
        })
    }

    fn shuffle(&mut self, sources: [ValueId; 2], mask: ValueId, ty: TypeId) -> Result<Run> {
        let module = self.module;
        let halves = [self.lanes(sources[0])?, self.lanes(sources[1])?];
        let source_lanes = u64::from(module.types.lanes(module.value(sources[0]).ty).1);
        let count = self.leaves_of(ty)?.len();
        self.collect(count, |lifter, lane| {
            let index = match module.value(mask).kind {
                ValueKind::Zero => Some(0),
                ValueKind::Undefined | ValueKind::Poison => None,
                ValueKind::Data(numbers) => module.data[numbers.range()].get(lane).copied(),
                ValueKind::Aggregate(members) => module.operands[members.range()]
                    .get(lane)
                    .and_then(|&member| module.constant_bits(member)),
                _ => return Err(Error::malformed("the mask of a shuffle is not a constant")),
            };
            let Some(index) = index else {
                return Ok(lifter.zero_scalar(halves[0].kind, Default::default()));
            };
            let half = usize::from(index >= source_lanes);
            lifter.check_lane_is_held(sources[half], halves[half], index % source_lanes)?;
            Ok(lifter.lane(halves[half], (index % source_lanes) as usize))
        })
    }
}

/// How many lanes an index of `bits` bits can name.
fn addressable(lanes: Lanes, bits: u32) -> usize {
    lanes.len().min(1usize.checked_shl(bits).unwrap_or(usize::MAX))
}
