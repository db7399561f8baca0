//! The module's metadata. Debug nodes are not decoded, but each still takes its number.

use shadelift_ir::{Error, Result};

use super::stream::Bits;
use super::{Reader, Record, block};
use crate::llvm::{List, Metadata, MetadataId, NamedMetadata, Type};

mod code {
    pub const OLD_STRING: u32 = 1;
    pub const VALUE: u32 = 2;
    pub const NODE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const DISTINCT_NODE: u32 = 5;
    pub const KIND: u32 = 6;
    pub const OLD_NODE: u32 = 8;
    pub const NAMED_NODE: u32 = 10;
    pub const STRINGS: u32 = 35;
    pub const GLOBAL_ATTACHMENT: u32 = 36;
    pub const INDEX_OFFSET: u32 = 38;
    pub const INDEX: u32 = 39;
}

impl Reader<'_> {
    pub(super) fn read_metadata(&mut self) -> Result<()> {
        let mut name = List::default();
        // Old nodes hold values in place. Those get their numbers after the block's own.
        let mut inline_values = Vec::new();
        self.for_each_record(block::METADATA, |reader, code, mut record| {
            let metadata = match code {
                code::KIND | code::GLOBAL_ATTACHMENT | code::INDEX_OFFSET | code::INDEX => {
                    return Ok(());
                }
                code::STRINGS => return reader.read_strings(record),
                code::NAME => {
                    name = reader.string(&record);
                    return Ok(());
                }
                code::NAMED_NODE => {
                    let nodes = record.0.iter().map(|&number| Some(metadata_id(number)));
                    let nodes = List::append(&mut reader.module.metadata_operands, nodes);
                    reader
                        .module
                        .named_metadata
                        .push(NamedMetadata { name: std::mem::take(&mut name), nodes });
                    return Ok(());
                }
                code::OLD_STRING => Metadata::String(reader.string(&record)),
                code::VALUE => {
                    let _type = record.next()?;
                    Metadata::Value(reader.value_id(record.next_u32()?))
                }
                code::NODE | code::DISTINCT_NODE => {
                    let members =
                        record.0.iter().map(|number| number.checked_sub(1).map(metadata_id));
                    Metadata::Node(List::append(&mut reader.module.metadata_operands, members))
                }
                code::OLD_NODE => reader.read_old_node(record, &mut inline_values)?,
                _ => Metadata::Skipped,
            };
            reader.module.add_metadata(metadata);
            Ok(())
        })?;
        for (slot, value) in inline_values {
            self.module.metadata_operands[slot] = Some(self.module.add_metadata(value));
        }
        Ok(())
    }

    fn read_old_node(
        &mut self,
        mut record: Record<'_>,
        inline_values: &mut Vec<(usize, Metadata)>,
    ) -> Result<Metadata> {
        let start = self.module.metadata_operands.len();
        while let Some(ty) = record.optional() {
            let number = record.next_u32()?;
            let member = match self.module.types[self.type_id(ty)?] {
                Type::Metadata => Some(MetadataId(number)),
                Type::Void => None,
                _ => {
                    inline_values.push((
                        self.module.metadata_operands.len(),
                        Metadata::Value(self.value_id(number)),
                    ));
                    None
                }
            };
            self.module.metadata_operands.push(member);
        }
        Ok(Metadata::Node(List::new(start, self.module.metadata_operands.len())))
    }

    /// The blob holds all the lengths as a bitstream, and then all the characters.
    fn read_strings(&mut self, mut record: Record<'_>) -> Result<()> {
        let damaged = || Error::malformed("the metadata strings do not fit their record");
        let count = record.next()?;
        let blob = std::mem::take(&mut self.stream.blob);
        let (lengths, mut characters) =
            blob.split_at_checked(record.next_u32()? as usize).ok_or_else(damaged)?;
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            if lengths.remaining() == 0 {
                return Err(damaged());
            }
            let length = usize::try_from(lengths.variable(6)).map_err(|_| damaged())?;
            let string =
                self.module.add_string(characters.split_off(..length).ok_or_else(damaged)?);
            self.module.add_metadata(Metadata::String(string));
        }
        Ok(())
    }
}

fn metadata_id(number: u64) -> MetadataId {
    MetadataId(u32::try_from(number).unwrap_or(u32::MAX))
}
