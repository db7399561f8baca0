//! The type table. A file's type numbers are the module's.

use shadelift_ir::{Error, Result};

use super::{Reader, Record, block};
use crate::llvm::{FloatKind, List, Type, TypeId};

mod code {
    pub const COUNT: u32 = 1;
    pub const VOID: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const LABEL: u32 = 5;
    pub const OPAQUE: u32 = 6;
    pub const INTEGER: u32 = 7;
    pub const POINTER: u32 = 8;
    pub const HALF: u32 = 10;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const METADATA: u32 = 16;
    pub const LITERAL_STRUCT: u32 = 18;
    pub const STRUCT_NAME: u32 = 19;
    pub const NAMED_STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
    pub const BFLOAT: u32 = 23;
    pub const OPAQUE_POINTER: u32 = 25;
}

impl Reader<'_> {
    pub(super) fn read_types(&mut self) -> Result<()> {
        if self.module.types.len() != 0 {
            return Err(Error::malformed("the module has two type tables"));
        }
        let mut name = List::default();
        self.for_each_record(block::TYPES, |reader, code, mut record| {
            match code {
                code::COUNT => reader.type_count = record.next_u32()? as usize,
                code::STRUCT_NAME => name = reader.string(&record),
                _ => {
                    let ty = reader.read_type(code, record, &mut name)?;
                    reader.module.types.push(ty);
                }
            }
            // A count after the first type could take back numbers that are already in use.
            match code == code::COUNT && reader.module.types.len() != 0 {
                true => Err(Error::malformed("the type table states its length too late")),
                false => Ok(()),
            }
        })?;
        if self.module.types.len() != self.type_count {
            return Err(Error::malformed("the type table is not as long as it says"));
        }
        Ok(())
    }

    fn read_type(&mut self, code: u32, mut record: Record<'_>, name: &mut List) -> Result<Type> {
        Ok(match code {
            code::VOID => Type::Void,
            code::LABEL => Type::Label,
            code::METADATA => Type::Metadata,
            code::HALF => Type::Float(FloatKind::Half),
            code::BFLOAT => Type::Float(FloatKind::Brain),
            code::FLOAT => Type::Float(FloatKind::Single),
            code::DOUBLE => Type::Float(FloatKind::Double),
            code::INTEGER => match record.next_u32()? {
                0 => return Err(Error::malformed("an integer type has no bits")),
                bits => Type::Integer(bits),
            },
            code::OPAQUE => Type::Opaque { name: std::mem::take(name) },
            code::OPAQUE_POINTER => Type::Pointer { space: record.next_u32()?, pointee: None },
            code::POINTER => {
                let pointee = Some(self.type_id(record.next()?)?);
                Type::Pointer { pointee, space: record.optional().unwrap_or(0) as u32 }
            }
            code::ARRAY => {
                Type::Array { count: record.next_u32()?, element: self.type_id(record.next()?)? }
            }
            code::VECTOR => {
                Type::Vector { count: record.next_u32()?, element: self.type_id(record.next()?)? }
            }
            code::LITERAL_STRUCT | code::NAMED_STRUCT => Type::Struct {
                is_packed: record.next()? != 0,
                fields: self.read_fields(&record)?,
                name: (code == code::NAMED_STRUCT).then(|| std::mem::take(name)),
            },
            code::FUNCTION => {
                let _is_variadic = record.next()?;
                Type::Function {
                    result: self.type_id(record.next()?)?,
                    parameters: self.read_fields(&record)?,
                }
            }
            _ => {
                return Err(Error::unsupported(format!(
                    "type record {code} is not one that Metal produces"
                )));
            }
        })
    }

    fn read_fields(&mut self, record: &Record<'_>) -> Result<List> {
        record.0.iter().try_for_each(|&number| self.type_id(number).map(drop))?;
        Ok(self.module.types.add_fields(record.0.iter().map(|&number| TypeId(number as u32))))
    }
}
