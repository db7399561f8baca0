//! LLVM types, and where their bytes lie under AIR's data layout.

use std::ops::Index;

use rustc_hash::FxHashMap;
use shadelift_ir::{Error, Result};

use super::List;
use super::check::children_first;

const POINTER_BYTES: u64 = 8;
/// A simdgroup matrix is a vector of this many lanes, of which each thread uses only the first few.
const MATRIX_LANES: u32 = 64;
pub(crate) const MATRIX_ELEMENTS_PER_THREAD: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatKind {
    Half,
    Brain,
    Single,
    Double,
}

impl FloatKind {
    pub const ALL: [Self; 4] = [Self::Half, Self::Brain, Self::Single, Self::Double];

    pub fn name(self) -> &'static str {
        match self {
            Self::Half => "half",
            Self::Brain => "bfloat",
            Self::Single => "float",
            Self::Double => "double",
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::Brain => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    /// The stored bits of the significand.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::Brain => 7,
            Self::Single => 23,
            Self::Double => 52,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Label,
    Metadata,
    Opaque {
        name: List,
    },
    Integer(u32),
    Float(FloatKind),
    Pointer {
        space: u32,
        pointee: Option<TypeId>,
    },
    Vector {
        element: TypeId,
        count: u32,
    },
    Array {
        element: TypeId,
        count: u32,
    },
    /// `name` is `None` for a literal struct.
    Struct {
        fields: List,
        is_packed: bool,
        name: Option<List>,
    },
    Function {
        result: TypeId,
        parameters: List,
    },
}

/// A member of a struct, or a parameter of a function type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub ty: TypeId,
    pub offset: u64,
    /// How many scalars the fields before it hold.
    pub first_scalar: u32,
}

/// Sums saturate, so an absurd type fails the size limit of whatever uses it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Layout {
    /// The distance between neighbours in an array.
    pub size: u64,
    pub align: u64,
    /// How many integers, floats and pointers a value holds.
    pub scalars: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Types {
    types: Vec<Type>,
    fields: Vec<Field>,
    layouts: Vec<Layout>,
    interned: FxHashMap<Type, TypeId>,
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        &self.types[ty.0 as usize]
    }
}

impl Types {
    pub fn len(&self) -> usize {
        self.types.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.types.len() as u32).map(TypeId)
    }

    /// Adds a type under the next number, even if an equal one exists.
    pub fn push(&mut self, ty: Type) -> TypeId {
        self.types.push(ty);
        TypeId(self.types.len() as u32 - 1)
    }

    pub fn intern(&mut self, ty: Type) -> TypeId {
        *self.interned.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            TypeId(self.types.len() as u32 - 1)
        })
    }

    /// Gives a body to a struct that was named before its definition.
    pub fn define(&mut self, id: TypeId, ty: Type) {
        self.types[id.0 as usize] = ty;
    }

    pub fn add_fields(&mut self, types: impl IntoIterator<Item = TypeId>) -> List {
        let fields = types.into_iter().map(|ty| Field { ty, offset: 0, first_scalar: 0 });
        List::append(&mut self.fields, fields)
    }

    pub fn fields(&self, list: List) -> &[Field] {
        &self.fields[list.range()]
    }

    /// The type of no value, which a finished module always has.
    pub fn void(&self) -> TypeId {
        self.interned[&Type::Void]
    }

    pub fn layout(&self, ty: TypeId) -> Layout {
        self.layouts[ty.0 as usize]
    }

    /// The result and parameters of a function type.
    pub fn signature(&self, ty: TypeId) -> Result<(TypeId, List)> {
        match self[ty] {
            Type::Function { result, parameters } => Ok((result, parameters)),
            _ => Err(Error::malformed("a function's type is not a function type")),
        }
    }

    /// The type of a struct's field, or of any element of an array or vector.
    pub fn member(&self, ty: TypeId, index: u64) -> Result<TypeId> {
        match self[ty] {
            Type::Vector { element, .. } | Type::Array { element, .. } => Ok(element),
            Type::Struct { fields, .. } => usize::try_from(index)
                .ok()
                .and_then(|index| Some(self.fields(fields).get(index)?.ty))
                .ok_or_else(|| Error::malformed(format!("the struct has no field {index}"))),
            _ => Err(Error::malformed("an index goes into a type that has no members")),
        }
    }

    /// The element type and count of a vector; any other type is its own one lane.
    pub fn lanes(&self, ty: TypeId) -> (TypeId, u32) {
        match self[ty] {
            Type::Vector { element, count } => (element, count),
            _ => (ty, 1),
        }
    }

    /// The width of an integer, float or pointer.
    pub fn scalar_bits(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Integer(bits) => Some(bits),
            Type::Float(kind) => Some(kind.bits()),
            Type::Pointer { .. } => Some(POINTER_BYTES as u32 * 8),
            _ => None,
        }
    }

    /// The types that this one is made of. Only a pointer may lead back to it.
    fn contained(&self, ty: usize, position: usize) -> Option<usize> {
        let member = match self.types[ty] {
            Type::Vector { element, .. } | Type::Array { element, .. } => {
                (position == 0).then_some(element)
            }
            Type::Struct { fields, .. } => self.fields(fields).get(position).map(|field| field.ty),
            Type::Function { result, parameters } => match position.checked_sub(1) {
                None => Some(result),
                Some(position) => self.fields(parameters).get(position).map(|field| field.ty),
            },
            _ => None,
        };
        member.map(|member| member.0 as usize)
    }

    pub(super) fn compute_layouts(&mut self, has_matrices: bool) -> Result<()> {
        self.intern(Type::Void);
        let order = children_first(self.len(), |ty, position| self.contained(ty, position))
            .ok_or_else(|| Error::malformed("a type contains itself"))?;
        self.layouts = vec![Layout::default(); self.len()];
        for index in order {
            self.layouts[index] = self.compute_layout(self.types[index])?;
            if let Type::Vector { element, count: MATRIX_LANES } = self.types[index]
                && has_matrices
                && matches!(self[element], Type::Float(_))
            {
                self.layouts[index].scalars = MATRIX_ELEMENTS_PER_THREAD as u32;
            }
        }
        Ok(())
    }

    fn compute_layout(&mut self, ty: Type) -> Result<Layout> {
        // Scalars and vectors are aligned to their size rounded up to a power of two.
        let natural = |bits: u64, scalars| {
            let size = bits.div_ceil(8).checked_next_power_of_two().unwrap_or(u64::MAX);
            Layout { size, align: size, scalars }
        };
        Ok(match ty {
            Type::Integer(bits) => natural(bits.into(), 1),
            Type::Float(kind) => natural(kind.bits().into(), 1),
            Type::Pointer { .. } => natural(POINTER_BYTES * 8, 1),
            Type::Vector { element, count } => match self.scalar_bits(element) {
                Some(bits) if count > 0 => natural(u64::from(bits) * u64::from(count), count),
                _ => return Err(Error::malformed("a vector type is empty or not of scalars")),
            },
            Type::Array { element, count } => {
                let element = self.layout(element);
                Layout {
                    size: element.size.saturating_mul(count.into()),
                    align: element.align,
                    scalars: element.scalars.saturating_mul(count),
                }
            }
            Type::Struct { fields, is_packed, .. } => self.place_fields(fields, is_packed),
            _ => Layout { size: 0, align: 1, scalars: 0 },
        })
    }

    fn place_fields(&mut self, fields: List, is_packed: bool) -> Layout {
        let round_up = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let mut whole = Layout { size: 0, align: 1, scalars: 0 };
        for field in &mut self.fields[fields.range()] {
            let layout = self.layouts[field.ty.0 as usize];
            let align = if is_packed { 1 } else { layout.align };
            field.offset = round_up(whole.size, align);
            field.first_scalar = whole.scalars;
            whole.size = field.offset.saturating_add(layout.size);
            whole.align = whole.align.max(align);
            whole.scalars = whole.scalars.saturating_add(layout.scalars);
        }
        Layout { size: round_up(whole.size, whole.align), ..whole }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_type_cannot_contain_itself() {
        let (void, itself) = (TypeId(0), TypeId(1));
        for (result, parameter) in [(itself, void), (void, itself)] {
            let mut types = Types::default();
            types.push(Type::Void);
            let parameters = types.add_fields([parameter]);
            types.push(Type::Function { result, parameters });
            let error = types.compute_layouts(false).unwrap_err();
            assert_eq!(error.message(), "a type contains itself");
        }
    }
}
