//! The two argument attributes that change what a call does: `align` and `byval`.

use rustc_hash::FxHashMap;
use shadelift_ir::{Error, Result};

use super::{Reader, Record, block};
use crate::llvm::{ArgumentAttributes, List};

const LIST_RECORD: u32 = 2;

const ALIGN: u64 = 1;
const BY_VALUE: u64 = 3;

/// Each call copies its list, so its length must be bounded.
const MAX_LIST_LENGTH: usize = 256;

/// How an attribute is stored.
mod form {
    pub const FLAG: u64 = 0;
    pub const NUMBER: u64 = 1;
    pub const KEY: u64 = 3;
    pub const KEY_AND_VALUE: u64 = 4;
    pub const ABSENT_TYPE: u64 = 5;
    pub const TYPE: u64 = 6;
}

#[derive(Clone, Copy, Default)]
struct Group {
    argument: u32,
    align: u32,
    is_by_value: bool,
    /// Before LLVM 9 the pointer's type gave this.
    value_type: Option<u64>,
}

#[derive(Default)]
pub(super) struct AttributeTable {
    /// Only the groups that say something of interest.
    groups: FxHashMap<u64, Group>,
    /// Runs of `members`, which are group numbers.
    lists: Vec<List>,
    members: Vec<u64>,
}

impl Reader<'_> {
    pub(super) fn read_attribute_groups(&mut self) -> Result<()> {
        self.for_each_record(block::ATTRIBUTE_GROUPS, |reader, _, mut record| {
            let number = record.next()?;
            // Slot 0 is the result, and the highest is the function itself.
            let slot = record.next()? as u32;
            if slot != 0 && slot != u32::MAX {
                let group = read_group(slot - 1, record)?;
                if group.align != 0 || group.is_by_value {
                    reader.attributes.groups.insert(number, group);
                }
            }
            Ok(())
        })
    }

    pub(super) fn read_attribute_lists(&mut self) -> Result<()> {
        self.for_each_record(block::ATTRIBUTE_LISTS, |reader, code, record| {
            let groups = if code == LIST_RECORD { record.0 } else { &[] };
            if groups.len() > MAX_LIST_LENGTH {
                return Err(Error::limit(format!(
                    "a call has over {MAX_LIST_LENGTH} attribute groups"
                )));
            }
            let table = &mut reader.attributes;
            table.lists.push(List::append(&mut table.members, groups.iter().copied()));
            Ok(())
        })
    }

    /// Copies what the list `number` says about a call's arguments into the module.
    pub(super) fn call_attributes(&mut self, number: u64, arguments: List) -> Result<List> {
        let start = self.module.attributes.len();
        let list =
            number.checked_sub(1).and_then(|index| self.attributes.lists.get(index as usize));
        for member in list.copied().unwrap_or_default().range() {
            let Some(&group) = self.attributes.groups.get(&self.attributes.members[member]) else {
                continue;
            };
            let argument = self.module.operands[arguments.range()].get(group.argument as usize);
            let by_value = match (group.value_type, argument) {
                (Some(ty), _) => Some(self.type_id(ty)?),
                (None, Some(&pointer)) if group.is_by_value => {
                    Some(self.pointee(self.type_of(pointer)?)?)
                }
                (None, _) => None,
            };
            self.module.attributes.push(ArgumentAttributes {
                argument: group.argument,
                align: group.align,
                by_value,
            });
        }
        Ok(List::new(start, self.module.attributes.len()))
    }
}

fn read_group(argument: u32, mut record: Record<'_>) -> Result<Group> {
    let mut group = Group { argument, ..Group::default() };
    while let Some(form) = record.optional() {
        match form {
            form::FLAG | form::ABSENT_TYPE => group.is_by_value |= record.next()? == BY_VALUE,
            form::NUMBER | form::TYPE => match (record.next()?, record.next()?) {
                (ALIGN, align) if align.is_power_of_two() => group.align = align as u32,
                (BY_VALUE, ty) => (group.is_by_value, group.value_type) = (true, Some(ty)),
                _ => {}
            },
            form::KEY | form::KEY_AND_VALUE => {
                for _ in form::KEY..=form {
                    while record.next()? != 0 {}
                }
            }
            // Later forms describe integers, which have neither attribute.
            _ => break,
        }
    }
    Ok(group)
}
