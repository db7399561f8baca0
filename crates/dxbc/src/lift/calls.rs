//! Subroutines and class linkage. Every call is inlined, since routines share all their registers.
//!
//! An interface call runs the body in whichever function table is bound to its slot. The options may
//! say what is bound, and the choice then folds away; otherwise the shader reads it from a buffer.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{Resource, ResourceKind};
use shadelift_ir::options::ClassInstance;
use shadelift_ir::{Error, Op, Place, ResourceId, Result, Type, Value};

use super::{Lanes, Lifting, WORD_BYTES};
use crate::container::{self, Container};
use crate::decode::{Instruction, Operand};
use crate::isa::{File, Kind, Opcode, fields};

/// Direct3D's limit. It also bounds the lifter's own recursion.
const MAX_CALL_DEPTH: u32 = 32;
const MAX_INTERFACE_SLOTS: u32 = 253;

/// The record of a slot: the four words of `this`, the function table, and three unused words.
const SLOT_WORDS: usize = 8;
const TABLE_WORD: usize = 4;
const SLOT_BYTES: u32 = SLOT_WORDS as u32 * WORD_BYTES;

#[derive(Default)]
pub(super) struct Classes {
    /// The body for each call site, by function table.
    tables: FxHashMap<u32, Vec<u32>>,
    /// The function tables that an array of slots may take, by its first slot.
    interfaces: BTreeMap<u32, Vec<u32>>,
    slot_count: u32,
    /// The records of the slots, if the options give them.
    records: Vec<[u32; SLOT_WORDS]>,
    memory: Option<ResourceId>,
}

impl Classes {
    pub fn has_interfaces(&self) -> bool {
        self.slot_count > 0
    }

    /// The first slot in a register file of each instance that the options bind.
    pub fn first_slots(&self, file: File) -> impl Iterator<Item = u32> {
        let word = match file {
            File::ConstantBuffer => 0,
            File::Sampler => 3,
            _ => 2,
        };
        self.records.iter().map(move |record| record[word])
    }
}

impl Lifting<'_> {
    pub(super) fn call(&mut self, file: File, number: u32) -> Result<()> {
        let Some(routine) = self.outline.subroutine(self.control.phase, file, number) else {
            return Err(Error::malformed(format!("there is no label {}{number}", file.name())));
        };
        if self.control.call_depth == MAX_CALL_DEPTH {
            let message = format!("calls recurse, or nest more than {MAX_CALL_DEPTH} deep");
            return Err(Error::malformed(message));
        }
        if self.builder.is_reachable() {
            self.control.call_depth += 1;
            self.lift_routine(routine)?;
            self.control.call_depth -= 1;
        }
        Ok(())
    }

    pub(super) fn declare_class_linkage(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let list = |words: &[u32], count: u32| {
            let list = words.get(..count as usize).map(<[u32]>::to_vec);
            list.ok_or_else(|| Error::malformed("the list is shorter than its count"))
        };
        match (instruction.opcode, instruction.words) {
            (Opcode::DclFunctionTable, &[table, count, ref bodies @ ..]) => {
                self.classes.tables.insert(table, list(bodies, count)?);
            }
            (Opcode::DclInterface, &[first, _, sizes, ref tables @ ..]) => {
                let end = first.saturating_add(fields::INTERFACE_LENGTH.get(sizes));
                if end > MAX_INTERFACE_SLOTS {
                    let message = format!("there are only {MAX_INTERFACE_SLOTS} interface slots");
                    return Err(Error::malformed(message));
                }
                self.classes.slot_count = self.classes.slot_count.max(end);
                let tables = list(tables, fields::INTERFACE_TABLES.get(sizes))?;
                self.classes.interfaces.insert(first, tables);
            }
            _ => {}
        }
        Ok(())
    }

    /// Makes the memory that holds the record of each slot.
    pub(super) fn bind_class_instances(&mut self, container: &Container<'_>) -> Result<()> {
        let (instances, slots) = (&self.options.dxbc.class_instances, self.classes.slot_count);
        if slots == 0 {
            return Ok(());
        }
        let kind = if instances.is_empty() {
            ResourceKind::UniformBuffer { size: slots * SLOT_BYTES, is_indexed: false }
        } else if instances.len() == slots as usize {
            let classes = container.classes()?;
            let records = (0..).zip(instances).map(|(slot, it)| record(it, slot, classes.as_ref()));
            self.classes.records = records.collect::<Result<_>>()?;
            ResourceKind::Table { words: self.classes.records.concat() }
        } else {
            let message =
                format!("{} class instances are given for {slots} slots", instances.len());
            return Err(Error::malformed(message));
        };
        self.classes.memory =
            Some(self.builder.add_resource(Resource::new("class_instances", kind)));
        Ok(())
    }

    /// One word of a slot's record.
    fn slot_word(&mut self, slot: Value, word: usize) -> Result<Value> {
        let memory =
            self.classes.memory.ok_or_else(|| Error::malformed("there is no interface"))?;
        let slot = self.builder.binary_with(Op::UMin, slot, (self.classes.slot_count - 1).into());
        let known = self.builder.as_constant(slot);
        if let Some(record) = known.and_then(|slot| self.classes.records.get(slot as usize)) {
            return Ok(self.builder.u32(record[word]));
        }
        let start = self.builder.binary_with(Op::Mul, slot, SLOT_BYTES.into());
        let offset = self.builder.binary_with(Op::Add, start, word as u64 * u64::from(WORD_BYTES));
        Ok(self.builder.load(Place::new(memory, offset), Type::B32))
    }

    pub(super) fn read_this(&mut self, operand: &Operand) -> Result<Lanes> {
        let slot = self.index(operand, 0)?;
        let mut lanes = Lanes::default();
        for (word, lane) in lanes.iter_mut().enumerate() {
            *lane = self.slot_word(slot, word)?;
        }
        Ok(lanes)
    }

    pub(super) fn lift_interface_call(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let (interface, site) = (&instruction.operands[0], instruction.words[0]);
        let first_slot = interface.values[0].saturating_add(interface.values[1]);
        let mut slot = self.builder.u32(first_slot);
        if let Some(register) = self.program.relative_index(interface, 1) {
            let index = self.read_scalar(register, Kind::Int)?;
            slot = self.builder.add(slot, index);
        }
        let bound_table = self.slot_word(slot, TABLE_WORD)?;
        let tables = self.classes.interfaces.range(..=first_slot).next_back();
        let (_, tables) =
            tables.ok_or_else(|| Error::malformed("the interface is not declared"))?;
        let known = self.builder.as_constant(bound_table);
        if let Some(table) = known.filter(|&table| !tables.contains(&(table as u32))) {
            return Err(Error::malformed(format!(
                "the options bind ft{table}, which is not allowed"
            )));
        }

        // Tables may share a body, which is then inlined once.
        let mut conditions = BTreeMap::new();
        for &table in tables {
            let body = self.classes.tables.get(&table).and_then(|bodies| bodies.get(site as usize));
            let message = || Error::malformed(format!("ft{table} has no body for this call site"));
            let is_bound = self.builder.binary_with(Op::Equal, bound_table, table.into());
            let condition = conditions.entry(*body.ok_or_else(message)?).or_insert(is_bound);
            *condition = self.builder.or(*condition, is_bound);
        }
        self.spend(tables.len())?;
        for (body, condition) in conditions {
            self.builder.begin_if(condition);
            self.call(File::FunctionBody, body)?;
            self.builder.end_if();
        }
        Ok(())
    }
}

fn record(
    instance: &ClassInstance,
    slot: u32,
    classes: Option<&container::Classes<'_>>,
) -> Result<[u32; SLOT_WORDS]> {
    let mut this = [instance.constant_buffer, instance.row, instance.texture, instance.sampler];
    let mut table = instance.function_table;
    if let Some(name) = &instance.name {
        let unfit = || Error::malformed(format!("no class or instance `{name}` fits slot {slot}"));
        let classes = classes.ok_or_else(unfit)?;
        let class = match classes.instances.iter().find(|declared| declared.name == *name) {
            Some(declared) => {
                this = declared.this.map(u32::from);
                declared.type_id.into()
            }
            None => classes.types.iter().position(|class| class == name).ok_or_else(unfit)?,
        };
        table = classes.function_table(slot, class).ok_or_else(unfit)?;
    }
    let mut record = [0; SLOT_WORDS];
    record[..TABLE_WORD].copy_from_slice(&this);
    record[TABLE_WORD] = table;
    Ok(record)
}
