//! The sections of a module, and its types and constants, each of which is declared once.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{Rate, Scalar, Stage};
use shadelift_ir::options::Api;
use shadelift_ir::{Class, Interface, Type};
use spirv::{AddressingModel, Capability, Decoration, GlslStd450Op, MemoryModel, Op, StorageClass};

use crate::capabilities::Capabilities;
use crate::limits::Sizes;

pub(crate) type Id = u32;

/// A SPIR-V version, as in the header.
pub(crate) const fn version(minor: u32) -> u32 {
    0x1_0000 | minor << 8
}

/// A scalar type of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    #[default]
    U32,
    /// Only at the interface. Signed instructions take unsigned types as they are.
    I32,
    U64,
    F16,
    F32,
    F64,
}

impl Kind {
    /// Lowering leaves 16-bit values only as floats.
    #[inline]
    pub fn of(ty: Type, class: Class) -> Self {
        use Kind::*;
        const INTEGERS: [Kind; 6] = [U32, Bool, U32, F16, U32, U64];
        const FLOATS: [Kind; 6] = [F32, Bool, F32, F16, F32, F64];
        static KINDS: [[Kind; 6]; 3] = [INTEGERS, FLOATS, INTEGERS];
        KINDS[class as usize][ty as usize]
    }

    pub fn of_scalar(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Float => Self::F32,
            Scalar::Sint => Self::I32,
            Scalar::Bool => Self::Bool,
            _ => Self::U32,
        }
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

#[inline]
fn first_word(op: Op, operand_words: usize) -> u32 {
    ((1 + operand_words) as u32) << 16 | op as u32
}

/// The operands of one instruction, as they are gathered.
#[derive(Default)]
pub(crate) struct Words {
    words: [u32; 12],
    count: usize,
}

impl Words {
    #[inline]
    pub fn of(first: &[u32]) -> Self {
        let mut words = Self::default();
        first.iter().for_each(|&word| words.push(word));
        words
    }

    #[inline]
    pub fn push(&mut self, word: u32) {
        self.words[self.count] = word;
        self.count += 1;
    }
}

impl std::ops::Deref for Words {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.words[..self.count]
    }
}

/// A run of instructions.
#[derive(Default)]
pub(crate) struct Section(pub Vec<u32>);

impl Section {
    #[inline]
    pub fn push(&mut self, op: Op, operands: &[u32]) {
        self.push_parts(op, operands, &[]);
    }

    /// Word by word into room that is reserved, as a call to copy so few would cost more.
    #[inline]
    pub fn push_parts(&mut self, op: Op, head: &[u32], tail: &[u32]) {
        let count = head.len() + tail.len();
        let words = [first_word(op, count)].into_iter().chain(head.iter().chain(tail).copied());
        self.0.extend(words);
    }

    /// An instruction with a string between its other operands. Text is cut at a NUL, and kept short.
    pub fn push_text(&mut self, op: Op, head: &[u32], text: &str, tail: &[u32]) {
        const LONGEST: usize = 1024;
        let text = text[..text.floor_char_boundary(LONGEST)].split('\0').next().unwrap_or_default();
        let (whole, rest) = text.as_bytes().as_chunks();
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        self.0.push(first_word(op, head.len() + whole.len() + 1 + tail.len()));
        self.0.extend_from_slice(head);
        self.0.extend(whole.iter().chain([&last]).copied().map(u32::from_le_bytes));
        self.0.extend_from_slice(tail);
    }
}

#[derive(Default)]
pub(crate) struct Module {
    pub version: u32,
    pub capabilities: Capabilities,
    pub entry_point: Section,
    pub strings: Section,
    pub names: Section,
    pub decorations: Section,
    pub globals: Section,
    pub code: Section,
    pub sizes: Sizes,
    bound: Id,
    extended_instructions: Id,
    /// By kind and by number of components less one; 0 until declared.
    numeric_types: [[Id; 4]; 7],
    /// By operation and tag, then by operands, which are all small but the first two.
    types: FxHashMap<[u64; 3], Id>,
    constants: FxHashMap<(Id, u64), Id>,
    composites: FxHashMap<[Id; 5], Id>,
}

impl Module {
    pub fn begin(&mut self, api: Api, interface: &Interface) {
        // `SPV_EXT_mesh_shader` needs 1.4, and so does the extension of Vulkan that brings it.
        let has_meshes = || {
            matches!(interface.stage, Stage::Task | Stage::Mesh)
                || interface.varyings.iter().any(|varying| varying.rate == Rate::Primitive)
        };
        self.sizes = Sizes::default();
        self.version = version(match api {
            Api::Vulkan1_1 if has_meshes() => 4,
            Api::Vulkan1_1 => 3,
            Api::Vulkan1_2 => 5,
            _ => 6,
        });
        self.capabilities.clear();
        self.capabilities.need(Capability::Shader);
        let Self { entry_point, strings, names, decorations, globals, code, .. } = self;
        [entry_point, strings, names, decorations, globals, code]
            .into_iter()
            .for_each(|section| section.0.clear());
        (self.bound, self.extended_instructions, self.numeric_types) = (1, 0, Default::default());
        self.types.clear();
        self.constants.clear();
        self.composites.clear();
    }

    pub fn sizes(&self) -> Sizes {
        Sizes { id_bound: self.bound as usize, ..self.sizes }
    }

    pub fn finish(&self) -> Vec<u32> {
        const GENERATOR: u32 = 0;
        let sections = [
            &self.entry_point,
            &self.strings,
            &self.names,
            &self.decorations,
            &self.globals,
            &self.code,
        ];
        let mut output = Section(Vec::with_capacity(
            64 + sections.iter().map(|section| section.0.len()).sum::<usize>(),
        ));
        output.0.extend([spirv::MAGIC_NUMBER, self.version, GENERATOR, self.bound, 0]);
        self.capabilities.write(self.version, &mut output);
        if self.extended_instructions != 0 {
            output.push_text(Op::ExtInstImport, &[self.extended_instructions], "GLSL.std.450", &[]);
        }
        let has_addresses = self.capabilities.has(Capability::PhysicalStorageBufferAddresses);
        let addressing = if has_addresses {
            AddressingModel::PhysicalStorageBuffer64
        } else {
            AddressingModel::Logical
        };
        output.push(Op::MemoryModel, &[addressing as u32, MemoryModel::GLSL450 as u32]);
        sections.iter().for_each(|section| output.0.extend_from_slice(&section.0));
        output.0
    }

    #[inline]
    pub fn id(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    /// An instruction of the current function that has a result.
    #[inline(always)]
    pub fn result(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        let head = first_word(op, 2 + operands.len());
        // A copy of a fixed length is much quicker.
        match *operands {
            [first] => self.code.0.extend_from_slice(&[head, ty, id, first]),
            [first, second] => self.code.0.extend_from_slice(&[head, ty, id, first, second]),
            [first, second, third] => {
                self.code.0.extend_from_slice(&[head, ty, id, first, second, third])
            }
            _ => self.code.push_parts(op, &[ty, id], operands),
        }
        id
    }

    /// As [`Self::result`], for a scalar.
    #[inline(always)]
    pub fn scalar(&mut self, op: Op, kind: Kind, operands: &[u32]) -> Id {
        let ty = self.numeric(kind, 1);
        self.result(op, ty, operands)
    }

    /// A phi, from a value and a block for each edge.
    pub fn phi(&mut self, kind: Kind, edges: impl ExactSizeIterator<Item = [Id; 2]>) -> Id {
        let (ty, id) = (self.numeric(kind, 1), self.id());
        self.sizes.note_instruction(3 + 2 * edges.len());
        self.code.0.extend_from_slice(&[first_word(Op::Phi, 2 + 2 * edges.len()), ty, id]);
        edges.for_each(|edge| self.code.0.extend_from_slice(&edge));
        id
    }

    #[inline]
    pub fn extended(&mut self, op: GlslStd450Op, ty: Id, operands: &[u32]) -> Id {
        if self.extended_instructions == 0 {
            self.extended_instructions = self.id();
        }
        let id = self.id();
        self.code.push_parts(
            Op::ExtInst,
            &[ty, id, self.extended_instructions, op as u32],
            operands,
        );
        id
    }

    #[inline]
    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.push_parts(Op::Decorate, &[id, decoration as u32], operands);
    }

    /// A constant or a variable, declared outside all functions.
    pub fn global(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.sizes.note_instruction(3 + operands.len());
        self.globals.push_parts(op, &[ty, id], operands);
        id
    }

    /// A scalar, or a vector of `count`.
    #[inline]
    pub fn numeric(&mut self, kind: Kind, count: usize) -> Id {
        match self.numeric_types[kind as usize][count - 1] {
            0 => self.declare_numeric(kind, count),
            id => id,
        }
    }

    #[cold]
    fn declare_numeric(&mut self, kind: Kind, count: usize) -> Id {
        let (op, operands, capability): (Op, &[u32], Capability) = match kind {
            _ if count > 1 => {
                (Op::TypeVector, &[self.numeric(kind, 1), count as u32], Capability::Shader)
            }
            Kind::Bool => (Op::TypeBool, &[], Capability::Shader),
            Kind::U32 => (Op::TypeInt, &[32, 0], Capability::Shader),
            Kind::I32 => (Op::TypeInt, &[32, 1], Capability::Shader),
            Kind::U64 => (Op::TypeInt, &[64, 0], Capability::Int64),
            Kind::F16 => (Op::TypeFloat, &[16], Capability::Float16),
            Kind::F32 => (Op::TypeFloat, &[32], Capability::Shader),
            Kind::F64 => (Op::TypeFloat, &[64], Capability::Float64),
        };
        self.capabilities.need(capability);
        let id = self.new_type(op, operands);
        self.numeric_types[kind as usize][count - 1] = id;
        id
    }

    pub fn new_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.id();
        self.globals.push_parts(op, &[id], operands);
        id
    }

    /// A type with up to seven operands, and whether it is new. Types with another `tag` stay apart,
    /// so that they can be decorated differently.
    #[inline]
    pub fn tagged_type(&mut self, op: Op, operands: &[u32], tag: u32) -> (Id, bool) {
        let (large, small) = operands.split_at(operands.len().min(2));
        let packed =
            |words: &[u32], bits| words.iter().fold(0, |all, &it| all << bits | u64::from(it));
        debug_assert!(small.iter().all(|&operand| operand < 1 << 12));
        let key = [packed(&[op as u32, tag], 32), packed(large, 32), packed(small, 12)];
        if let Some(&id) = self.types.get(&key) {
            return (id, false);
        }
        let id = self.new_type(op, operands);
        self.types.insert(key, id);
        (id, true)
    }

    #[inline]
    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.tagged_type(op, operands, 0).0
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.ty(Op::TypePointer, &[class as u32, pointee])
    }

    /// An array, with no bound if `length` is 0. In a buffer it needs a `stride`; elsewhere that is 0.
    pub fn array(&mut self, element: Id, length: u32, stride: u32) -> Id {
        let (id, is_new) = if length == 0 {
            self.tagged_type(Op::TypeRuntimeArray, &[element], stride)
        } else {
            let length = self.u32(length);
            self.tagged_type(Op::TypeArray, &[element, length], stride)
        };
        if is_new && stride != 0 {
            self.decorate(id, Decoration::ArrayStride, &[stride]);
        }
        id
    }

    pub fn u32(&mut self, bits: u32) -> Id {
        self.constant(Kind::U32, bits.into())
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Id {
        let ty = self.numeric(kind, 1);
        if let Some(&id) = self.constants.get(&(ty, bits)) {
            return id;
        }
        let id = match kind {
            Kind::Bool => {
                self.global(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, ty, &[])
            }
            Kind::U64 | Kind::F64 => {
                self.global(Op::Constant, ty, &[bits as u32, (bits >> 32) as u32])
            }
            _ => self.global(Op::Constant, ty, &[bits as u32]),
        };
        self.constants.insert((ty, bits), id);
        id
    }

    /// A vector of two to four constants.
    pub fn constant_vector(&mut self, kind: Kind, components: &[Id]) -> Id {
        let mut key = [self.numeric(kind, components.len()), 0, 0, 0, 0];
        key[1..][..components.len()].copy_from_slice(components);
        if let Some(&id) = self.composites.get(&key) {
            return id;
        }
        let id = self.global(Op::ConstantComposite, key[0], components);
        self.composites.insert(key, id);
        id
    }
}
