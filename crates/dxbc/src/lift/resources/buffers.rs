//! Untyped memory: constant buffers, raw and structured buffers, and shared memory.
//!
//! The IR bounds each word by what is bound. All that is left to do here is to keep an index that is
//! out of range from wrapping back into range when it is scaled.

use shadelift_ir::interface::{ResourceKind, Stage};
use shadelift_ir::{BarrierScope, Error, Op, Place, ResourceId, Result, Type, Value};

use super::bindings::{Handle, IMPLIED_CONSTANT_BUFFER};
use super::{sources, unfit_resource};
use crate::decode::{Instruction, Operand};
use crate::isa::{File, Kind, components, fields};
use crate::lift::{Lanes, Lifting, WORD_BYTES};

pub(super) const ROW_BYTES: u32 = 16;
pub(super) const MAX_CONSTANT_ROWS: u32 = 4096;
/// The IR's buffers are smaller than this.
const BUFFER_BYTES_BOUND: u32 = 0xffff_0000;

impl Lifting<'_> {
    pub(in crate::lift) fn read_constant_buffer(
        &mut self,
        operand: &Operand,
        mask: u8,
    ) -> Result<Lanes> {
        let row = self.index(operand, if self.program.version.has_ranges() { 2 } else { 1 })?;
        if !operand.is_relative(0) {
            let Handle { resource, index, flags, .. } = self.handle(operand)?;
            let place = Place { index, flags, ..self.constant_place(resource, row) };
            return Ok(self.load_row(place, mask));
        }
        let mut lanes = [self.builder.u32(0); 4];
        for (slot, is_named) in self.possible_slots(operand, &IMPLIED_CONSTANT_BUFFER)? {
            let place = self.constant_place(self.bindings.get(operand.file, slot)?.resource, row);
            let loaded = self.load_row(place, mask);
            for lane in components(mask) {
                lanes[lane] = self.builder.select(is_named, loaded[lane], lanes[lane]);
            }
        }
        Ok(lanes)
    }

    /// The place of a row. If it may be past the declared size, the bound is what the host binds.
    #[inline]
    fn constant_place(&mut self, resource: ResourceId, row: Value) -> Place {
        let constant = self.builder.as_constant(row);
        if let ResourceKind::UniformBuffer { size, is_indexed } =
            &mut self.builder.interface[resource].kind
        {
            *is_indexed |= constant.is_none_or(|row| row >= (*size / ROW_BYTES).into());
        }
        match constant.filter(|&row| row < MAX_CONSTANT_ROWS.into()) {
            Some(row) => {
                let offset = self.builder.u32(row as u32 * ROW_BYTES);
                Place { alignment: ROW_BYTES as u8, ..Place::new(resource, offset) }
            }
            None => self.row_place(resource, row, MAX_CONSTANT_ROWS, ROW_BYTES),
        }
    }

    /// Loads a whole row, so that reads of its different components share one load.
    #[inline]
    fn load_row(&mut self, place: Place, mask: u8) -> Lanes {
        let row = self.builder.load_tuple(place, Type::B32, 4);
        self.extract_components(row, mask)
    }

    pub(in crate::lift) fn read_immediate_constants(
        &mut self,
        operand: &Operand,
        mask: u8,
    ) -> Result<Lanes> {
        let binding = self.bindings.get(operand.file, 0);
        let table = binding.map_err(|_| Error::malformed("icb is not declared"))?.resource;
        let row = self.index(operand, 0)?;
        let ResourceKind::Table { words } = &self.builder.interface[table].kind else {
            return Err(unfit_resource());
        };
        let rows = words.as_chunks::<4>().0;
        if let Some(row) = self.builder.as_constant(row) {
            let words = rows.get(row as usize).copied().unwrap_or_default();
            return Ok(words.map(|word| self.builder.u32(word)));
        }
        let place = self.row_place(table, row, rows.len() as u32, ROW_BYTES);
        Ok(self.load_components(place, mask))
    }

    #[inline]
    pub(in crate::lift) fn extract_components(&mut self, tuple: Value, mask: u8) -> Lanes {
        let mut lanes = Lanes::default();
        for lane in components(mask) {
            lanes[lane] = self.builder.extract(tuple, lane as u32);
        }
        lanes
    }

    /// Loads the words of a mask. It starts at x whatever the mask, since adding to the offset could wrap.
    pub(in crate::lift) fn load_components(&mut self, place: Place, mask: u8) -> Lanes {
        let Some(last) = components(mask).last() else { return Lanes::default() };
        let words = self.builder.load_tuple(place, Type::B32, last + 1);
        self.extract_components(words, mask)
    }

    /// Stores the words of a mask, each run of neighbours at once.
    pub(in crate::lift) fn store_components(&mut self, place: Place, mut mask: u8, lanes: Lanes) {
        while mask != 0 {
            let first = mask.trailing_zeros();
            let end = first + (mask >> first).trailing_ones();
            let mut run = place;
            if first > 0 {
                run.offset =
                    self.builder.binary_with(Op::Add, place.offset, (first * WORD_BYTES).into());
                run.alignment = WORD_BYTES as u8;
            }
            self.builder.store(run, &lanes[first as usize..end as usize]);
            mask &= u8::MAX << end;
        }
    }

    /// The place at an address: a byte offset, or a structure's index and a byte offset in it.
    pub(super) fn buffer_place(&mut self, handle: Handle, address: &[Value]) -> Result<Place> {
        let Handle { resource, index, flags, stride } = handle;
        let bound = match self.builder.interface[resource].kind {
            ResourceKind::StorageBuffer { .. } => BUFFER_BYTES_BOUND,
            ResourceKind::Memory { size, .. } => size,
            _ => return Err(unfit_resource()),
        };
        let offset = match (stride, address) {
            (None, &[offset]) => offset,
            (Some(stride), &[structure, offset]) => {
                let start =
                    self.row_place(resource, structure, bound.div_ceil(stride), stride).offset;
                self.builder.add(start, offset)
            }
            _ => return Err(unfit_resource()),
        };
        let alignment = 1 << self.builder.possible_ones(offset).trailing_zeros().clamp(2, 4);
        Ok(Place { resource, index, offset, alignment, flags })
    }

    fn addressed_place(&mut self, buffer: &Operand, address: &[Operand]) -> Result<Place> {
        let mut values = [Value::NONE; 2];
        for (value, operand) in values.iter_mut().zip(address) {
            *value = self.read_scalar(operand, Kind::Uint)?;
        }
        let handle = self.handle(buffer)?;
        self.buffer_place(handle, &values[..address.len()])
    }

    pub(super) fn lift_buffer_load(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let (buffer, address) = sources(instruction).split_last().ok_or_else(unfit_resource)?;
        let place = self.addressed_place(buffer, address)?;
        let words =
            self.load_components(place, buffer.components_read(instruction.operands[0].written()));
        self.write_fetched(instruction, buffer, words, Value::NONE)
    }

    pub(super) fn lift_buffer_store(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let buffer = writable(&instruction.operands[0])?;
        let (data, address) = sources(instruction).split_last().ok_or_else(unfit_resource)?;
        let place = self.addressed_place(buffer, address)?;
        let lanes = self.read(data, Kind::Bits, buffer.mask)?;
        self.store_components(place, buffer.mask, lanes);
        Ok(())
    }

    pub(in crate::lift) fn lift_sync(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let is_global = instruction.has(fields::SYNC_UAV_GLOBAL);
        let is_compute = self.stage == Stage::Compute;
        // In a compute shader, only a view that is declared coherent is ordered beyond the group.
        let reaches_device = !is_compute || is_global && self.bindings.has_coherent_view;
        let orders_views = is_global || instruction.has(fields::SYNC_UAV_GROUP);
        let parts = [
            (is_compute && instruction.has(fields::SYNC_THREADS), BarrierScope::WORKGROUP),
            (is_compute && instruction.has(fields::SYNC_SHARED), BarrierScope::SHARED_MEMORY),
            (orders_views, BarrierScope::RESOURCES),
            (orders_views && reaches_device, BarrierScope::DEVICE),
        ];
        let scopes = parts.into_iter().filter_map(|(applies, scope)| applies.then_some(scope));
        let scope = scopes.reduce(|all, scope| all | scope);
        self.builder
            .barrier(scope.ok_or_else(|| Error::malformed("this orders nothing in this stage"))?);
        Ok(())
    }
}

pub(super) fn writable(operand: &Operand) -> Result<&Operand> {
    match operand.file {
        File::Uav | File::Shared => Ok(operand),
        _ => Err(Error::malformed("only u# and g# can be written")),
    }
}
