//! What an LLVM value is while lifting: a run of scalars, one for each lane or field.
//!
//! An integer of an odd width lives zero-extended in the next IR type, and a `bfloat` is 16 plain bits.

use shadelift_ir::{Error, Result, Type, Value, Variable};

use super::Lifter;
use super::memory::RootSet;
use crate::llvm::{self, FloatKind, List, Module, TypeId, ValueId, ValueKind};

/// The most scalars that one value may hold.
const MAX_SCALARS: u32 = 1 << 16;

/// A run of [`Lifter::scalars`].
pub(super) type Run = List;

/// The type of one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Integer(u32),
    Float(FloatKind),
    /// Holds the address space.
    Pointer(u32),
}

impl Kind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Integer(bits) => bits,
            Self::Float(kind) => kind.bits(),
            Self::Pointer(_) => 64,
        }
    }

    /// The type of [`Scalar::value`].
    pub fn width(self) -> Type {
        match (self, self.bits()) {
            (Self::Pointer(_), _) => Type::B32,
            (_, 1) => Type::B1,
            (_, ..=8) => Type::B8,
            (_, ..=16) => Type::B16,
            (_, ..=32) => Type::B32,
            _ => Type::B64,
        }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// The bytes that a store writes.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }
}

/// One scalar of a type, and where it lies in memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub kind: Kind,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Scalar {
    /// A number, or the low half of a pointer: its offset in its root.
    pub value: Value,
    /// The high half of a pointer, which names its root. A number has none.
    pub tag: Value,
    /// What a pointer may point into. LLVM also copies pointers as integers, which then keep this.
    pub roots: RootSet,
}

impl From<Value> for Scalar {
    fn from(value: Value) -> Self {
        Self { value, tag: Value::NONE, roots: RootSet::EMPTY }
    }
}

/// A scalar or a vector, which is never empty.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lanes {
    pub run: Run,
    pub kind: Kind,
}

impl Lanes {
    pub fn len(self) -> usize {
        self.run.len()
    }
}

/// The variables that take one scalar out of a construct.
#[derive(Clone, Copy)]
pub(super) struct Carrier {
    value: Variable,
    tag: Option<Variable>,
}

/// What is known of an LLVM value in the current call of its function.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub run: Option<Run>,
    /// In [`Lifter::carriers`], for a value that is used outside its construct.
    pub carriers: Option<List>,
    /// The variables that the edges into a phi assign.
    pub incoming: Option<List>,
}

fn scalar_kind(module: &Module, ty: TypeId) -> Result<Kind> {
    match module.types[ty] {
        llvm::Type::Integer(bits @ ..=64) => Ok(Kind::Integer(bits)),
        llvm::Type::Integer(bits) => Err(Error::unsupported(format!("an integer has {bits} bits"))),
        llvm::Type::Float(kind) => Ok(Kind::Float(kind)),
        llvm::Type::Pointer { space, .. } => Ok(Kind::Pointer(space)),
        _ => Err(Error::malformed("a scalar or a vector is needed here")),
    }
}

pub(super) fn mismatch<T>() -> Result<T> {
    Err(Error::malformed("the types of the operands and the result do not fit together"))
}

impl Lifter<'_> {
    /// The scalar type of a scalar or vector type.
    pub(super) fn lane_kind(&self, ty: TypeId) -> Result<Kind> {
        scalar_kind(self.module, self.module.types.lanes(ty).0)
    }

    /// The scalars of a type, as a run of [`Lifter::leaves`].
    #[inline]
    pub(super) fn leaves_of(&mut self, ty: TypeId) -> Result<List> {
        match self.type_leaves[ty.0 as usize] {
            Some(leaves) => Ok(leaves),
            None => self.flatten_type(ty),
        }
    }

    fn flatten_type(&mut self, whole: TypeId) -> Result<List> {
        let types = &self.module.types;
        let layout = types.layout(whole);
        if layout.scalars > MAX_SCALARS || layout.size > u32::MAX.into() {
            return Err(Error::limit(format!("a value has over {MAX_SCALARS} scalars")));
        }
        let start = self.leaves.len();
        let mut pending = vec![(whole, 0)];
        while let Some((ty, offset)) = pending.pop() {
            self.spend(1)?;
            match types[ty] {
                _ if types.layout(ty).scalars == 0 => {}
                llvm::Type::Struct { fields, .. } => {
                    self.spend(fields.len())?;
                    pending.extend(
                        types
                            .fields(fields)
                            .iter()
                            .rev()
                            .map(|field| (field.ty, offset + field.offset)),
                    );
                }
                llvm::Type::Array { element, .. } | llvm::Type::Vector { element, .. } => {
                    let (count, step) = (types.layout(ty).scalars, types.layout(element));
                    let positions = (0..u64::from(count / step.scalars)).rev();
                    pending
                        .extend(positions.map(|position| (element, offset + position * step.size)));
                }
                _ => self
                    .leaves
                    .push(Leaf { kind: scalar_kind(self.module, ty)?, offset: offset as u32 }),
            }
        }
        let leaves = List::new(start, self.leaves.len());
        self.type_leaves[whole.0 as usize] = Some(leaves);
        Ok(leaves)
    }

    /// Whether the scalars of `run` have the widths of `leaves`.
    pub(super) fn check_fit(&self, run: Run, leaves: List) -> Result<()> {
        let fits = |(scalar, leaf): (&Scalar, &Leaf)| {
            self.builder.type_of(scalar.value) == leaf.kind.width()
                && scalar.tag.is_some() == leaf.kind.is_pointer()
        };
        let mut pairs = self.scalars[run.range()].iter().zip(&self.leaves[leaves.range()]);
        if run.len() == leaves.len() && pairs.all(fits) { Ok(()) } else { mismatch() }
    }

    /// A new run of `count` scalars. `make` must not read an operand, which may add to the pool.
    #[inline]
    pub(super) fn collect<S: Into<Scalar>>(
        &mut self,
        count: usize,
        mut make: impl FnMut(&mut Self, usize) -> Result<S>,
    ) -> Result<Run> {
        self.spend(count.saturating_sub(1))?;
        let start = self.scalars.len();
        for position in 0..count {
            let scalar = make(self, position)?.into();
            self.scalars.push(scalar);
        }
        debug_assert_eq!(self.scalars.len(), start + count);
        Ok(List::new(start, start + count))
    }

    pub(super) fn single(&mut self, scalar: impl Into<Scalar>) -> Run {
        List::append(&mut self.scalars, [scalar.into()])
    }

    #[inline]
    pub(super) fn at(&self, run: Run, position: usize) -> Scalar {
        self.scalars[run.range()][position]
    }

    /// One lane. A scalar stands for itself in every lane.
    #[inline]
    pub(super) fn lane(&self, lanes: Lanes, lane: usize) -> Scalar {
        self.at(lanes.run, lane.min(lanes.len() - 1))
    }

    /// A zero, or a pointer into `roots`.
    pub(super) fn zero_scalar(&mut self, kind: Kind, roots: RootSet) -> Scalar {
        let value = self.builder.constant(kind.width(), 0);
        if kind.is_pointer() { Scalar { value, tag: value, roots } } else { value.into() }
    }

    /// Any value of a type: what `undef` stands for.
    pub(super) fn undefined(&mut self, ty: TypeId) -> Result<Run> {
        self.zeros(ty, RootSet::EMPTY)
    }

    pub(super) fn zeros(&mut self, ty: TypeId, roots: RootSet) -> Result<Run> {
        let leaves = self.leaves_of(ty)?;
        self.collect(leaves.len(), |lifter, position| {
            Ok(lifter.zero_scalar(lifter.leaf(leaves, position).kind, roots))
        })
    }

    #[inline]
    pub(super) fn leaf(&self, leaves: List, position: usize) -> Leaf {
        self.leaves[leaves.range()][position]
    }

    /// Gives a parameter or a result its scalars.
    #[inline]
    pub(super) fn define(&mut self, value: ValueId, run: Run) -> Result<()> {
        let leaves = self.leaves_of(self.type_of(value))?;
        self.check_fit(run, leaves)?;
        let slot = &mut self.slots[value.index()];
        slot.run = Some(run);
        if let Some(carriers) = slot.carriers {
            self.set_carriers(carriers, run);
        }
        Ok(())
    }

    /// The scalars of a value, as they can be used here.
    #[inline]
    pub(super) fn operand(&mut self, value: ValueId) -> Result<Run> {
        match self.slots[value.index()] {
            Slot { run: Some(run), carriers: None, .. } => Ok(run),
            Slot { run: Some(run), carriers: Some(carriers), .. } => {
                self.collect(run.len(), |lifter, position| {
                    let scalar = lifter.at(run, position);
                    let is_in_scope = |value| lifter.builder.is_in_scope(value);
                    Ok(match is_in_scope(scalar.value) && is_in_scope(scalar.tag) {
                        true => scalar,
                        false => lifter.get_carrier(carriers, position, scalar.roots),
                    })
                })
            }
            // Folding showed that the definition never runs, so neither does this use.
            _ if matches!(
                self.module.value(value).kind,
                ValueKind::Result(_) | ValueKind::Parameter(_)
            ) =>
            {
                self.undefined(self.type_of(value))
            }
            _ => self.constant(value),
        }
    }

    /// As [`Self::operand`], for a value that must have the shape of `ty`.
    pub(super) fn operand_as(&mut self, value: ValueId, ty: TypeId) -> Result<Run> {
        let run = self.operand(value)?;
        if self.type_of(value) != ty {
            let leaves = self.leaves_of(ty)?;
            self.check_fit(run, leaves)?;
        }
        Ok(run)
    }

    #[inline]
    pub(super) fn lanes(&mut self, value: ValueId) -> Result<Lanes> {
        let kind = self.lane_kind(self.type_of(value))?;
        Ok(Lanes { run: self.operand(value)?, kind })
    }

    /// An integer operand that is not a vector.
    pub(super) fn integer(&mut self, value: ValueId) -> Result<(Value, u32)> {
        match self.lanes(value)? {
            lanes @ Lanes { kind: Kind::Integer(bits), .. } if lanes.len() == 1 => {
                Ok((self.lane(lanes, 0).value, bits))
            }
            _ => mismatch(),
        }
    }

    pub(super) fn pointer(&mut self, value: ValueId) -> Result<Scalar> {
        let lanes = self.lanes(value)?;
        if lanes.kind.is_pointer() && lanes.len() == 1 {
            Ok(self.lane(lanes, 0))
        } else {
            mismatch()
        }
    }

    /// Evaluates a constant, innermost parts first, and keeps each part for later uses.
    fn constant(&mut self, whole: ValueId) -> Result<Run> {
        let module = self.module;
        let mut pending = Vec::new();
        let mut current = whole;
        loop {
            let parts = module.constant_operands(module.value(current).kind);
            let depth = pending.len();
            pending.extend(parts.iter().filter(|part| self.slots[part.index()].run.is_none()));
            if pending.len() > depth {
                pending.insert(depth, current);
            } else if self.slots[current.index()].run.is_none() {
                let run = self.evaluate_constant(current)?;
                self.evaluated.push(current);
                self.define(current, run)?;
            }
            match pending.pop() {
                Some(next) => current = next,
                None => return self.operand(whole),
            }
        }
    }

    fn evaluate_constant(&mut self, id: ValueId) -> Result<Run> {
        let module = self.module;
        let llvm::Value { ty, kind } = module.value(id);
        // A matrix has fewer scalars than its constant has members.
        let scalars = self.leaves_of(ty)?.len();
        match kind {
            ValueKind::Zero => self.zeros(ty, RootSet::NULL),
            ValueKind::Bits(bits) => {
                let value = self.builder.constant(self.lane_kind(ty)?.width(), bits);
                Ok(self.single(value))
            }
            ValueKind::Data(numbers) => {
                let width = self.lane_kind(module.types.member(ty, 0)?)?.width();
                let numbers = &module.data[numbers.range()];
                self.collect(numbers.len().min(scalars), |lifter, lane| {
                    Ok(lifter.builder.constant(width, numbers[lane]))
                })
            }
            ValueKind::Aggregate(members) => {
                let start = self.scalars.len();
                for member in &module.operands[members.range()] {
                    let run = self.slots[member.index()].run.unwrap_or_default();
                    self.spend(run.len())?;
                    self.scalars.extend_from_within(run.range());
                }
                Ok(List::new(start, self.scalars.len().min(start + scalars)))
            }
            ValueKind::Expression(index) => {
                let run = self.compute(&module.expressions[index as usize])?;
                // It is kept for the whole function, where only a constant is always in scope.
                match self.scalars[run.range()]
                    .iter()
                    .all(|scalar| scalar.value.instruction().is_none())
                {
                    true => Ok(run),
                    false => Err(Error::unsupported("a constant expression does not fold")),
                }
            }
            ValueKind::Global(_) | ValueKind::Function(_) => {
                let pointer = self.global_pointer(id)?;
                Ok(self.single(pointer))
            }
            _ => self.undefined(ty),
        }
    }

    /// Declares, in the construct being built, the variables for a value of the type `ty`.
    pub(super) fn declare_carriers(&mut self, ty: TypeId) -> Result<List> {
        let leaves = self.leaves_of(ty)?;
        self.spend(leaves.len())?;
        let carriers = self.leaves[leaves.range()].iter().map(|leaf| Carrier {
            value: self.builder.unset_variable(leaf.kind.width()),
            tag: leaf.kind.is_pointer().then(|| self.builder.unset_variable(Type::B32)),
        });
        Ok(List::append(&mut self.carriers, carriers))
    }

    pub(super) fn set_carriers(&mut self, carriers: List, run: Run) {
        for (carrier, scalar) in
            self.carriers[carriers.range()].iter().zip(&self.scalars[run.range()])
        {
            self.builder.set(carrier.value, scalar.value);
            if let Some(tag) = carrier.tag {
                self.builder.set(tag, scalar.tag);
            }
        }
    }

    pub(super) fn get_carrier(
        &mut self,
        carriers: List,
        position: usize,
        roots: RootSet,
    ) -> Scalar {
        let carrier = self.carriers[carriers.range()][position];
        let tag = match carrier.tag {
            Some(tag) => self.fixed_tag(roots).unwrap_or_else(|| self.builder.get(tag)),
            None => Value::NONE,
        };
        Scalar { value: self.builder.get(carrier.value), tag, roots }
    }
}
