//! Reads LLVM bitcode, from the 3.x encoding of the first Metal compilers to today's.
//!
//! Blocks that translation does not need (debug information inside functions, use lists, symbol
//! tables) are passed over by their length, without decoding.

mod attributes;
mod constants;
mod function;
mod metadata;
mod stream;
mod types;

use shadelift_ir::{Error, Result};

use crate::llvm::{Function, Global, List, Module, Type, TypeId, ValueId, ValueKind};
use attributes::AttributeTable;
use stream::{Entry, Stream};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

mod block {
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTE_LISTS: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const SYMBOLS: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const TYPES: u32 = 17;
    pub const STRINGS: u32 = 23;
}

mod code {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const GLOBAL: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const OLD_ALIAS: u32 = 9;
    pub const ALIAS: u32 = 14;
    pub const INDIRECT_FUNCTION: u32 = 15;
    /// In the symbol block.
    pub const SYMBOL: u32 = 1;
    pub const FUNCTION_SYMBOL: u32 = 3;
}

/// The first module version whose operands count back from the current instruction.
const RELATIVE_OPERANDS: u64 = 1;
/// The first module version whose names are in a string table.
const STRING_TABLE: u64 = 2;

pub(crate) fn recognizes(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// Where the bitcode lies inside its wrapper. Bare bitcode is the whole input.
pub(crate) fn unwrapped_range(bytes: &[u8]) -> Result<std::ops::Range<usize>> {
    if !bytes.starts_with(WRAPPER_MAGIC) {
        return Ok(0..bytes.len());
    }
    let word =
        |offset: usize| Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize);
    (word(8).zip(word(12)))
        .and_then(|(start, length)| Some(start..start.checked_add(length)?))
        .filter(|range| range.end <= bytes.len())
        .ok_or_else(|| Error::malformed("the bitcode is shorter than its wrapper says"))
}

/// Reads the module in `bytes`, which start at `file_offset` in their file.
pub(crate) fn read(bytes: &[u8], file_offset: usize) -> Result<Module> {
    let range = unwrapped_range(bytes).map_err(|error| error.at(file_offset))?;
    let file_offset = file_offset + range.start;
    let bytes = &bytes[range];
    if !bytes.starts_with(MAGIC) {
        return Err(Error::malformed("the module is not LLVM bitcode").at(file_offset));
    }
    let mut reader = Reader::new(bytes, file_offset);
    reader.read_file().map_err(|error| error.at(file_offset + reader.stream.offset))?;
    reader.module.finish().map_err(|error| error.at(file_offset))?;
    Ok(reader.module)
}

/// The operands of a record that are still to be read.
struct Record<'a>(&'a [u64]);

impl Record<'_> {
    #[inline]
    fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(|| Error::malformed("a record has too few operands"))
    }

    #[inline]
    fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    fn next_u32(&mut self) -> Result<u32> {
        u32::try_from(self.next()?)
            .map_err(|_| Error::limit("a count or index does not fit 32 bits"))
    }

    /// An alignment, which is stored as its logarithm plus one.
    fn next_alignment(&mut self) -> Result<u32> {
        decode_alignment(self.next()?)
    }
}

fn decode_alignment(field: u64) -> Result<u32> {
    match field {
        0 => Ok(0),
        1..=32 => Ok(1 << (field - 1)),
        _ => Err(Error::malformed("an alignment is over 2^31")),
    }
}

/// Undoes the encoding that puts the sign in the lowest bit.
fn decode_signed(field: u64) -> u64 {
    match field {
        1 => 1 << 63,
        _ if field & 1 == 1 => (field >> 1).wrapping_neg(),
        _ => field >> 1,
    }
}

struct Reader<'a> {
    stream: Stream<'a>,
    file_offset: usize,
    module: Module,
    version: u64,
    /// How many types the file's own table has; derived ones follow them.
    type_count: usize,
    attributes: AttributeTable,
    /// The functions whose bodies are still to come, in order.
    bodies: std::collections::VecDeque<usize>,
    /// Where the names of globals and functions lie in the string table.
    table_names: Vec<(ValueId, u64, u64)>,
    /// Inside a function: how many values the module has, and how far to move the numbers above.
    module_values: u32,
    local_shift: u32,
    name_bytes: Vec<u8>,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8], file_offset: usize) -> Self {
        // Typical densities, which spare most modules from growing their arrays.
        let mut module = Module::default();
        module.values.reserve(bytes.len() / 16);
        module.instructions.reserve(bytes.len() / 16);
        module.operands.reserve(bytes.len() / 8);
        Self {
            stream: Stream::new(bytes),
            file_offset,
            module,
            version: 0,
            type_count: 0,
            attributes: AttributeTable::default(),
            bodies: Default::default(),
            table_names: Vec::new(),
            module_values: u32::MAX,
            local_shift: 0,
            name_bytes: Vec::new(),
        }
    }

    fn read_file(&mut self) -> Result<()> {
        let mut has_module = false;
        let mut string_table: &[u8] = &[];
        while let Some(number) = self.stream.next_outermost() {
            match number {
                block::MODULE if has_module => {
                    return Err(Error::unsupported("the file has two modules"));
                }
                block::MODULE => {
                    self.read_module()?;
                    has_module = true;
                }
                block::STRINGS => {
                    self.for_each_record(block::STRINGS, |_, _, _| Ok(()))?;
                    string_table = self.stream.blob;
                }
                _ => self.stream.skip()?,
            }
        }
        if !has_module {
            return Err(Error::malformed("the bitcode has no module"));
        }
        self.name_from_table(string_table)
    }

    fn name_from_table(&mut self, table: &[u8]) -> Result<()> {
        /// Names may overlap, but not so much that copying them is no longer linear.
        const MAX_OVERLAP: usize = 4;
        let mut budget = table.len().saturating_mul(MAX_OVERLAP);
        for (value, start, length) in std::mem::take(&mut self.table_names) {
            let name = (usize::try_from(start).ok().zip(usize::try_from(length).ok()))
                .and_then(|(start, length)| table.get(start..)?.get(..length))
                .filter(|name| name.len() <= budget)
                .ok_or_else(|| Error::malformed("a name lies outside the string table"))?;
            budget -= name.len();
            let name = self.module.add_string(name);
            self.set_name(value.index(), name);
        }
        Ok(())
    }

    fn set_name(&mut self, value: usize, name: List) {
        match self.module.values.get(value).map(|value| value.kind) {
            Some(ValueKind::Global(index)) => self.module.globals[index as usize].name = name,
            Some(ValueKind::Function(index)) => self.module.functions[index as usize].name = name,
            _ => {}
        }
    }

    /// Lends the last record's operands to `read`, along with the whole reader.
    #[inline]
    fn with_record<T>(&mut self, read: impl FnOnce(&mut Self, Record<'_>) -> T) -> T {
        let operands = std::mem::take(&mut self.stream.record);
        let result = read(self, Record(&operands));
        self.stream.record = operands;
        result
    }

    /// Enters a block and reads its records to the end.
    fn for_each_record(
        &mut self,
        block: u32,
        mut read: impl FnMut(&mut Self, u32, Record<'_>) -> Result<()>,
    ) -> Result<()> {
        self.stream.enter(block)?;
        while let Some(code) = self.stream.next_record()? {
            self.with_record(|reader, record| read(reader, code, record))?;
        }
        Ok(())
    }

    /// Stores the rest of a record as a string.
    fn string(&mut self, record: &Record<'_>) -> List {
        self.name_bytes.clear();
        self.name_bytes.extend(record.0.iter().map(|&character| character as u8));
        self.module.add_string(&self.name_bytes)
    }

    fn type_id(&self, number: u64) -> Result<TypeId> {
        if number >= self.type_count as u64 {
            return Err(Error::malformed(format!("type {number} does not exist")));
        }
        Ok(TypeId(number as u32))
    }

    /// The module-wide handle for a value number. [`Module::finish`] checks that it exists.
    #[inline]
    fn value_id(&self, number: u32) -> ValueId {
        ValueId(if number < self.module_values {
            number
        } else {
            number.saturating_add(self.local_shift)
        })
    }

    fn pointee(&self, pointer: TypeId) -> Result<TypeId> {
        match self.module.types[pointer] {
            Type::Pointer { pointee: Some(pointee), .. } => Ok(pointee),
            _ => Err(Error::malformed("a record needs a typed pointer")),
        }
    }

    fn pointer_to(&mut self, pointee: TypeId, space: u32) -> TypeId {
        self.module.types.intern(Type::Pointer { space, pointee: Some(pointee) })
    }

    fn read_module(&mut self) -> Result<()> {
        self.stream.enter(block::MODULE)?;
        loop {
            match self.stream.next()? {
                Entry::Block(block::ATTRIBUTE_LISTS) => self.read_attribute_lists()?,
                Entry::Block(block::ATTRIBUTE_GROUPS) => self.read_attribute_groups()?,
                Entry::Block(block::TYPES) => self.read_types()?,
                Entry::Block(block::CONSTANTS) => self.read_constants()?,
                Entry::Block(block::METADATA) => self.read_metadata()?,
                Entry::Block(block::FUNCTION) => self.read_body()?,
                Entry::Block(block::SYMBOLS) if self.version < STRING_TABLE => {
                    self.read_symbols()?
                }
                Entry::Block(_) => self.stream.skip()?,
                Entry::Record(code) => {
                    self.with_record(|reader, record| reader.module_record(code, record))?
                }
                Entry::End if self.bodies.is_empty() => return Ok(()),
                Entry::End => return Err(Error::malformed("a defined function has no body")),
            }
        }
    }

    fn module_record(&mut self, code: u32, mut record: Record<'_>) -> Result<()> {
        match code {
            code::VERSION => self.version = record.next()?,
            code::TRIPLE => self.module.triple = self.string(&record),
            code::DATA_LAYOUT => self.module.data_layout = self.string(&record),
            code::GLOBAL => self.read_global(record)?,
            code::FUNCTION => self.read_function_header(record)?,
            code::OLD_ALIAS | code::ALIAS | code::INDIRECT_FUNCTION => {
                return Err(Error::unsupported(
                    "the module has an alias, which Metal does not produce",
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads where the next value's name is, in the versions that say so here.
    fn read_table_name(&mut self, record: &mut Record<'_>) -> Result<()> {
        if self.version >= STRING_TABLE {
            let value = ValueId(self.module.values.len() as u32);
            self.table_names.push((value, record.next()?, record.next()?));
        }
        Ok(())
    }

    fn read_global(&mut self, mut record: Record<'_>) -> Result<()> {
        const IS_CONSTANT: u64 = 1;
        const HAS_EXPLICIT_TYPE: u64 = 2;
        /// After the alignment come section, visibility, thread mode and `unnamed_addr`.
        const EXTERNALLY_INITIALIZED: usize = 4;
        self.read_table_name(&mut record)?;
        let stated_type = self.type_id(record.next()?)?;
        let flags = record.next()?;
        let (ty, space) = match self.module.types[stated_type] {
            Type::Pointer { space, .. } if flags & HAS_EXPLICIT_TYPE == 0 => {
                (self.pointee(stated_type)?, space)
            }
            _ => (stated_type, (flags >> 2) as u32),
        };
        let initializer = record.next_u32()?.checked_sub(1).map(ValueId);
        let _linkage = record.next()?;
        let align = record.next_alignment()?;
        let pointer = self.pointer_to(ty, space);
        self.module.add_value(pointer, ValueKind::Global(self.module.globals.len() as u32));
        self.module.globals.push(Global {
            name: List::default(),
            ty,
            space,
            initializer,
            is_constant: flags & IS_CONSTANT != 0,
            is_externally_initialized: record
                .0
                .get(EXTERNALLY_INITIALIZED)
                .is_some_and(|&flag| flag != 0),
            align,
        });
        Ok(())
    }

    fn read_function_header(&mut self, mut record: Record<'_>) -> Result<()> {
        self.read_table_name(&mut record)?;
        let stated_type = self.type_id(record.next()?)?;
        let ty = self.pointee(stated_type).unwrap_or(stated_type);
        let _calling_convention = record.next()?;
        let index = self.module.functions.len();
        let is_declaration = record.next()? != 0;
        if !is_declaration {
            self.bodies.push_back(index);
        }
        let pointer = self.pointer_to(ty, 0);
        self.module.add_value(pointer, ValueKind::Function(index as u32));
        let (name, blocks, values) = Default::default();
        self.module.functions.push(Function { name, ty, blocks, values });
        Ok(())
    }

    fn read_symbols(&mut self) -> Result<()> {
        self.for_each_record(block::SYMBOLS, |reader, code, mut record| {
            if code == code::SYMBOL || code == code::FUNCTION_SYMBOL {
                let value = record.next_u32()?;
                if code == code::FUNCTION_SYMBOL {
                    let _body_offset = record.next()?;
                }
                let name = reader.string(&record);
                reader.set_name(value as usize, name);
            }
            Ok(())
        })
    }
}
