//! The ids of values. A value has one as an integer and one as a float; the one that its instruction
//! did not give is made where it is first wanted, and serves to the end of that arm.

use shadelift_ir::{Class, Function, Op, Value};

use super::Body;
use crate::module::{Id, Kind};

/// How a tuple is held.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Shape {
    #[default]
    Scalar,
    Vector(u8),
    /// An array or a structure.
    Aggregate,
}

/// An id, and the index of the first instruction that it does not dominate.
#[derive(Clone, Copy, Default)]
struct Scoped {
    id: Id,
    end: u32,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// As an integer and as a float.
    ids: [Scoped; 2],
    shape: Shape,
    /// The kind of a tuple's components.
    kind: Kind,
    /// The fifth component of a texture's tuple.
    residency: Id,
}

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    constants: Vec<[Id; 2]>,
}

impl Table {
    pub fn begin(&mut self, function: &Function) {
        self.entries.clear();
        self.entries.resize(function.instructions.len(), Entry::default());
        self.constants.clear();
        self.constants.resize(function.constants.len(), [0; 2]);
    }
}

impl Body<'_, '_> {
    /// The kind that the instruction at `index` gives.
    #[inline]
    pub(super) fn kind_at(&self, index: usize) -> Kind {
        Kind::of(
            self.function.instructions[index].ty,
            self.locals.classes.of(Value::result_of(index)),
        )
    }

    /// Records the result of the current instruction. True, for the caller to pass on as "written".
    #[inline]
    pub(super) fn define(&mut self, id: Id) -> bool {
        self.define_as(self.index, id, self.kind_at(self.index))
    }

    #[inline]
    pub(super) fn define_as(&mut self, index: usize, id: Id, kind: Kind) -> bool {
        self.locals.values.entries[index].ids[usize::from(kind.is_float())] =
            Scoped { id, end: u32::MAX };
        true
    }

    /// Records a tuple. Signed components become unsigned, as all integers are inside a function.
    pub(super) fn define_tuple(&mut self, mut id: Id, shape: Shape, mut kind: Kind) -> bool {
        if kind == Kind::I32 && shape != Shape::Aggregate {
            kind = Kind::U32;
            id = self.cast_tuple(id, shape, kind);
        }
        let entry = &mut self.locals.values.entries[self.index];
        (entry.shape, entry.kind) = (shape, kind);
        self.define_as(self.index, id, kind)
    }

    pub(super) fn define_residency(&mut self, id: Id) {
        self.locals.values.entries[self.index].residency = id;
    }

    fn cast_tuple(&mut self, id: Id, shape: Shape, kind: Kind) -> Id {
        let ty = self
            .module()
            .numeric(kind, if let Shape::Vector(count) = shape { count.into() } else { 1 });
        self.module().result(spirv::Op::Bitcast, ty, &[id])
    }

    #[inline]
    pub(super) fn integer(&mut self, value: Value) -> Id {
        self.value(value, Kind::of(self.function.type_of(value), Class::Integer))
    }

    /// The id of `value` as `kind`, which has its width. An absent value is zero.
    #[inline(always)]
    pub(super) fn value(&mut self, value: Value, kind: Kind) -> Id {
        let Some(index) = value.instruction() else { return self.constant(value, kind) };
        if kind == Kind::I32 {
            return self.signed(value);
        }
        match self.cached(index, kind) {
            Some(id) => id,
            None => self.materialize(index, kind),
        }
    }

    #[cold]
    fn signed(&mut self, value: Value) -> Id {
        let unsigned = self.value(value, Kind::U32);
        self.module().scalar(spirv::Op::Bitcast, Kind::I32, &[unsigned])
    }

    #[inline]
    fn cached(&self, index: usize, kind: Kind) -> Option<Id> {
        let scoped = self.locals.values.entries[index].ids[usize::from(kind.is_float())];
        (self.index < scoped.end as usize).then_some(scoped.id)
    }

    fn cache(&mut self, index: usize, kind: Kind, id: Id) -> Id {
        let end = self.locals.control.arm_end() as u32;
        self.locals.values.entries[index].ids[usize::from(kind.is_float())] = Scoped { id, end };
        id
    }

    fn constant(&mut self, value: Value, kind: Kind) -> Id {
        let bits = self.function.constant(value).unwrap_or(0);
        let Some(index) = value.constant_index().filter(|_| kind != Kind::I32) else {
            return self.module().constant(kind, bits);
        };
        let known = &mut self.locals.values.constants[index][usize::from(kind.is_float())];
        if *known == 0 {
            *known = self.emitter.module.constant(kind, bits);
        }
        *known
    }

    fn materialize(&mut self, index: usize, kind: Kind) -> Id {
        let instruction = &self.function.instructions[index];
        let (id, found) = match (instruction.op, self.function.operands(instruction)) {
            (Op::Extract, &[tuple]) => {
                self.component(index, tuple.instruction().unwrap_or_default(), kind)
            }
            _ => {
                let other = if kind.is_float() { Class::Integer } else { Class::Float };
                (
                    self.locals.values.entries[index].ids[usize::from(!kind.is_float())].id,
                    Kind::of(instruction.ty, other),
                )
            }
        };
        let id =
            if found == kind { id } else { self.module().scalar(spirv::Op::Bitcast, kind, &[id]) };
        self.cache(index, kind, id)
    }

    /// Takes the component that the `extract` at `index` names, as `wanted` if that costs no more.
    fn component(&mut self, index: usize, tuple: usize, wanted: Kind) -> (Id, Kind) {
        const RESIDENCY: u32 = 4;
        let (entry, component) =
            (self.locals.values.entries[tuple], self.function.instructions[index].immediate);
        let whole = entry.ids[usize::from(entry.kind.is_float())].id;
        let (whole, kind) = match entry.shape {
            _ if entry.residency != 0 && component == RESIDENCY => {
                return (entry.residency, Kind::U32);
            }
            Shape::Scalar => return (whole, self.kind_at(index)),
            Shape::Aggregate if entry.kind == Kind::I32 => (whole, Kind::I32),
            Shape::Aggregate => (whole, self.kind_at(index)),
            Shape::Vector(_) => match self.cached(tuple, wanted) {
                Some(id) => (id, wanted),
                None => {
                    let cast = self.cast_tuple(whole, entry.shape, wanted);
                    (self.cache(tuple, wanted, cast), wanted)
                }
            },
        };
        (self.module().scalar(spirv::Op::CompositeExtract, kind, &[whole, component]), kind)
    }

    /// One to four values as a scalar or a vector.
    pub(super) fn vector(&mut self, values: &[Value], kind: Kind) -> Id {
        if let [only] = *values {
            return self.value(only, kind);
        }
        if let Some(whole) = self.whole_tuple(values, kind) {
            return whole;
        }
        let is_constant = values.iter().all(|value| value.instruction().is_none());
        let built_as = if kind == Kind::I32 && !is_constant { Kind::U32 } else { kind };
        let mut ids = [0; 4];
        ids.iter_mut().zip(values).for_each(|(id, &value)| *id = self.value(value, built_as));
        if is_constant {
            return self.module().constant_vector(kind, &ids[..values.len()]);
        }
        let ty = self.module().numeric(built_as, values.len());
        let vector = self.module().result(spirv::Op::CompositeConstruct, ty, &ids[..values.len()]);
        if built_as == kind {
            vector
        } else {
            self.cast_tuple(vector, Shape::Vector(values.len() as u8), kind)
        }
    }

    /// The vector whose components, in order, `values` are.
    fn whole_tuple(&self, values: &[Value], kind: Kind) -> Option<Id> {
        let tuple = self.function.operands_of(values[0], Op::Extract)?[0];
        let is_component = |(&value, component): (&Value, u32)| {
            let extract =
                self.function.definition(value).filter(|extract| extract.immediate == component);
            extract.is_some_and(|extract| {
                extract.op == Op::Extract && self.function.operands(extract) == [tuple]
            })
        };
        let index = tuple.instruction()?;
        let is_whole = self.locals.values.entries[index].shape == Shape::Vector(values.len() as u8);
        self.cached(index, kind)
            .filter(|_| is_whole && kind != Kind::I32 && values.iter().zip(0..).all(is_component))
    }
}
