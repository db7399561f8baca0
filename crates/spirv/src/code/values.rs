//! The ids of values. A value has one as an integer and one as a float; the one that its instruction
//! did not give is made where it is first wanted, and serves to the end of that arm.

use shadelift_ir::{Class, Function, Instruction, Op, Value, ValueMap};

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

#[derive(Clone, Copy, Default)]
struct Tuple {
    shape: Shape,
    /// The kind of its components.
    kind: Kind,
    /// The fifth component of a texture's tuple.
    residency: Id,
}

#[derive(Default)]
pub(super) struct Table {
    /// As an integer and as a float, or 0.
    ids: ValueMap<[Id; 2]>,
    tuples: ValueMap<Tuple>,
    /// The ids that were made on demand in the open arms, by value and by whether it is the float.
    on_demand: Vec<(Value, bool)>,
}

impl Table {
    pub fn begin(&mut self, function: &Function) {
        self.ids.reset(function, [0; 2]);
        self.tuples.reserve(function, Tuple::default());
        self.on_demand.clear();
    }

    /// To be given to [`Self::end_arm`].
    pub fn begin_arm(&self) -> usize {
        self.on_demand.len()
    }

    /// Forgets the ids that do not dominate what follows.
    pub fn end_arm(&mut self, start: usize) {
        for (value, is_float) in self.on_demand.drain(start..) {
            self.ids[value][usize::from(is_float)] = 0;
        }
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
        self.locals.values.ids[Value::result_of(index)][usize::from(kind.is_float())] = id;
        true
    }

    /// Records a tuple. Signed components become unsigned, as all integers are inside a function.
    pub(super) fn define_tuple(&mut self, mut id: Id, shape: Shape, mut kind: Kind) -> bool {
        if kind == Kind::I32 && shape != Shape::Aggregate {
            kind = Kind::U32;
            id = self.cast_tuple(id, shape, kind);
        }
        self.locals.values.tuples[Value::result_of(self.index)] =
            Tuple { shape, kind, residency: 0 };
        self.define_as(self.index, id, kind)
    }

    /// Follows [`Self::define_tuple`].
    pub(super) fn define_residency(&mut self, id: Id) {
        self.locals.values.tuples[Value::result_of(self.index)].residency = id;
    }

    fn cast_tuple(&mut self, id: Id, shape: Shape, kind: Kind) -> Id {
        let ty = self
            .module()
            .numeric(kind, if let Shape::Vector(count) = shape { count.into() } else { 1 });
        self.module().result(spirv::Op::Bitcast, ty, &[id])
    }

    #[inline]
    pub(super) fn integer(&mut self, value: Value) -> Id {
        self.value_in(value, Class::Integer)
    }

    /// The id of `value` in a class, at its own width.
    #[inline(always)]
    pub(super) fn value_in(&mut self, value: Value, class: Class) -> Id {
        match self.locals.values.ids[value][usize::from(class == Class::Float)] {
            0 => self.value_at_own_width(value, class),
            id => id,
        }
    }

    #[inline(never)]
    fn value_at_own_width(&mut self, value: Value, class: Class) -> Id {
        self.value(value, Kind::of(self.function.type_of(value), class))
    }

    /// The id of `value` as `kind`, which has its width. An absent value is zero.
    #[inline(always)]
    pub(super) fn value(&mut self, value: Value, kind: Kind) -> Id {
        match self.known(value, kind) {
            Some(id) if kind != Kind::I32 => id,
            _ => self.materialize(value, kind),
        }
    }

    #[inline]
    fn known(&self, value: Value, kind: Kind) -> Option<Id> {
        Some(self.locals.values.ids[value][usize::from(kind.is_float())]).filter(|&id| id != 0)
    }

    #[inline]
    fn keep_for_arm(&mut self, value: Value, kind: Kind, id: Id) -> Id {
        self.locals.values.ids[value][usize::from(kind.is_float())] = id;
        self.locals.values.on_demand.push((value, kind.is_float()));
        id
    }

    fn constant(&mut self, value: Value, kind: Kind) -> Id {
        let bits = self.function.constant(value).unwrap_or(0);
        let id = self.module().constant(kind, bits);
        if value.is_some() && kind != Kind::I32 {
            self.locals.values.ids[value][usize::from(kind.is_float())] = id;
        }
        id
    }

    fn materialize(&mut self, value: Value, kind: Kind) -> Id {
        let Some(instruction) = self.function.definition(value) else {
            return self.constant(value, kind);
        };
        let (id, found) = match instruction.op {
            _ if kind == Kind::I32 => (self.integer(value), Kind::U32),
            Op::Extract => self.component(value, instruction, kind),
            _ => {
                let other = if kind.is_float() { Class::Integer } else { Class::Float };
                let id = self.locals.values.ids[value][usize::from(!kind.is_float())];
                (id, Kind::of(instruction.ty, other))
            }
        };
        let id =
            if found == kind { id } else { self.module().scalar(spirv::Op::Bitcast, kind, &[id]) };
        if kind == Kind::I32 { id } else { self.keep_for_arm(value, kind, id) }
    }

    /// Takes the component that `extract` names, as `wanted` if that costs no more.
    #[inline]
    fn component(&mut self, value: Value, extract: &Instruction, wanted: Kind) -> (Id, Kind) {
        const RESIDENCY: u32 = 4;
        let ([source, ..], component) = (extract.few_operands(), extract.immediate);
        let tuple = self.locals.values.tuples[source];
        let whole = self.locals.values.ids[source][usize::from(tuple.kind.is_float())];
        let own_kind = Kind::of(extract.ty, self.locals.classes.of(value));
        let (whole, kind) = match tuple.shape {
            _ if tuple.residency != 0 && component == RESIDENCY => {
                return (tuple.residency, Kind::U32);
            }
            Shape::Scalar => return (whole, own_kind),
            Shape::Aggregate if tuple.kind == Kind::I32 => (whole, Kind::I32),
            Shape::Aggregate => (whole, own_kind),
            Shape::Vector(_) => match self.known(source, wanted) {
                Some(id) => (id, wanted),
                None => {
                    let cast = self.cast_tuple(whole, tuple.shape, wanted);
                    (self.keep_for_arm(source, wanted, cast), wanted)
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
        let is_whole = self.locals.values.tuples[tuple].shape == Shape::Vector(values.len() as u8);
        self.known(tuple, kind)
            .filter(|_| is_whole && kind != Kind::I32 && values.iter().zip(0..).all(is_component))
    }
}
