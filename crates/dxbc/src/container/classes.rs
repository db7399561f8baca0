//! The IFCE chunk: the classes of a shader, and the function table of each at each interface slot.

use std::borrow::Cow;

use shadelift_ir::{Error, Result};

use super::Bytes;

#[derive(Clone, Debug)]
pub(crate) struct Classes<'a> {
    /// The class names, by type id.
    pub types: Vec<Cow<'a, str>>,
    pub instances: Vec<Instance<'a>>,
    pub slots: Vec<Slots>,
}

/// An object that the source declares.
#[derive(Clone, Debug)]
pub(crate) struct Instance<'a> {
    pub name: Cow<'a, str>,
    pub type_id: u16,
    /// What `this` reads: constant buffer, row in it, first texture, first sampler.
    pub this: [u16; 4],
}

/// A run of interface slots that take the same classes.
#[derive(Clone, Debug)]
pub(crate) struct Slots {
    pub count: u32,
    /// A type id and its function table, for each class.
    pub tables: Vec<(u16, u32)>,
}

impl Classes<'_> {
    /// The function table that a class has at a slot, if it may be bound there.
    pub fn function_table(&self, mut slot: u32, class: usize) -> Option<u32> {
        for slots in &self.slots {
            if slot < slots.count {
                let entry = slots.tables.iter().find(|&&(id, _)| usize::from(id) == class);
                return entry.map(|&(_, table)| table);
            }
            slot -= slots.count;
        }
        None
    }
}

const TYPE_BYTES: usize = 12;
const INSTANCE_BYTES: usize = 16;
const SLOTS_BYTES: usize = 16;

pub(super) fn parse(chunk: Bytes<'_>) -> Result<Classes<'_>> {
    let instances = chunk.records(chunk.size(16)?, chunk.size(0)?, INSTANCE_BYTES)?;
    let types = chunk.records(chunk.size(20)?, chunk.size(4)?, TYPE_BYTES)?;
    let slots = chunk.records(chunk.size(24)?, chunk.size(8)?, SLOTS_BYTES)?;
    // Records may share their lists, which would otherwise let a small chunk take a lot of memory.
    let mut entries_left = chunk.data.len();
    Ok(Classes {
        types: types.map(|record| chunk.name(record.size(0)?)).collect::<Result<_>>()?,
        instances: instances.map(|record| parse_instance(chunk, record)).collect::<Result<_>>()?,
        slots: slots
            .map(|record| parse_slots(chunk, record, &mut entries_left))
            .collect::<Result<_>>()?,
    })
}

fn parse_instance<'a>(chunk: Bytes<'a>, record: Bytes<'a>) -> Result<Instance<'a>> {
    Ok(Instance {
        name: chunk.name(record.size(0)?)?,
        type_id: record.u16(4)?,
        this: [record.u16(8)?, record.u16(10)?, record.u16(12)?, record.u16(14)?],
    })
}

fn parse_slots(chunk: Bytes<'_>, record: Bytes<'_>, entries_left: &mut usize) -> Result<Slots> {
    let classes = record.size(4)?;
    *entries_left = entries_left.checked_sub(classes).ok_or_else(|| {
        Error::malformed("the IFCE chunk lists more classes than it has room for").at(record.start)
    })?;
    let type_ids = chunk.records(record.size(8)?, classes, 2)?;
    let table_ids = chunk.records(record.size(12)?, classes, 4)?;
    let tables = type_ids.zip(table_ids).map(|(class, table)| Ok((class.u16(0)?, table.u32(0)?)));
    Ok(Slots { count: record.u32(0)?, tables: tables.collect::<Result<_>>()? })
}
