//! Function constants. Each is a global that the static initializers read: it gets the value from the
//! options, or else from overrides, one for each 32 bits and one that says whether it is defined.
//!
//! As in Metal, a pipeline must set a required constant, and leaves any other undefined by not setting it.

use rustc_hash::FxHashSet;
use shadelift_ir::interface::{Note, NoteKind, Override, OverrideSource, Scalar as Number};
use shadelift_ir::options::{Api, ConstantValue};
use shadelift_ir::{Error, Host, Instruction, Op, Result, Shader, Type, Value};

use super::bindings::number_kind;
use crate::entry::Node;
use crate::lift::Lifter;
use crate::lift::memory::Access;
use crate::lift::values::{Kind, Run, mismatch};
use crate::llvm::ValueId;

struct Constant<'a> {
    global: ValueId,
    type_name: &'a str,
    name: &'a str,
    index: u32,
    is_required: bool,
}

impl<'a> Constant<'a> {
    fn new(node: Node<'a>) -> Option<Self> {
        Some(Self {
            global: node.value(0)?,
            type_name: node.string(1)?,
            name: node.string(2)?,
            index: node.number(3)?,
            is_required: node.number(4) != Some(0),
        })
    }
}

/// A constant stays required if the code reads it, and does not ask whether it is defined.
pub(in crate::lift) fn settle_required_constants(shader: &mut Shader, host: &Host) {
    if shader.interface.overrides.is_empty() {
        return;
    }
    let reads = shader.entry().instructions.iter().filter(|it| it.op == Op::Override);
    let read: FxHashSet<_> =
        reads.map(|it| shader.interface.overrides[it.immediate as usize].source).collect();
    let mut names = Vec::new();
    for constant in &mut shader.interface.overrides {
        constant.required &= read.contains(&constant.source)
            && matches!(constant.source, OverrideSource::Constant { index, .. }
                if !read.contains(&OverrideSource::ConstantIsDefined(index)));
        names.extend(constant.required.then_some(constant.name.as_str()));
    }
    names.dedup();
    // SPIR-V has no specialization constant without a default.
    if !names.is_empty() && host.api != Api::WebGpu {
        let message = format!(
            "the pipeline must set the function constants `{}`, unless `constants` gives them",
            names.join(", ")
        );
        shader.interface.notes.push(Note::new(NoteKind::AssumedDefault, message, None));
    }
}

impl Lifter<'_> {
    pub(in crate::lift) fn set_function_constants(&mut self) -> Result<()> {
        for node in self.module.named_nodes("air.function_constants").nodes() {
            let described = Constant::new(node)
                .and_then(|constant| Some((self.module.global(constant.global)?.ty, constant)));
            let (ty, constant) = described.ok_or_else(|| {
                Error::malformed("the description of a function constant is damaged")
            })?;
            let (kind, count) = (self.lane_kind(ty)?, self.leaves_of(ty)?.len());
            let given = self.options.constants.get(&constant.index);
            let (run, is_defined) = match given {
                Some(value) => {
                    (self.given_constant(&constant, value, kind, count)?, self.builder.bool(true))
                }
                None if self.options.air.other_constants_undefined => {
                    (self.undefined(ty)?, self.builder.bool(false))
                }
                None => {
                    let run = self.collect(count, |lifter, lane| {
                        lifter.overridden_lane(&constant, kind, lane as u32)
                    })?;
                    let flag = self
                        .add_override(OverrideSource::ConstantIsDefined(constant.index), &constant);
                    (run, self.builder.is_not_zero(flag))
                }
            };
            let pointer = self.pointer(constant.global)?;
            self.store(Access::new(pointer, 1), run, ty)?;
            self.stage.defined_constants.push((constant.global, is_defined));
        }
        Ok(())
    }

    fn add_override(&mut self, source: OverrideSource, constant: &Constant<'_>) -> Value {
        let overrides = &mut self.builder.interface.overrides;
        // Two declarations may share an index.
        let position =
            overrides.iter().position(|known| known.source == source).unwrap_or_else(|| {
                overrides.push(Override::new(source, constant.name, 0));
                overrides.len() - 1
            });
        overrides[position].required |= constant.is_required;
        self.builder
            .emit(Instruction::new(Op::Override, Type::B32).with_immediate(position as u32), &[])
    }

    fn overridden_lane(&mut self, constant: &Constant<'_>, kind: Kind, lane: u32) -> Result<Value> {
        self.spend(self.builder.interface.overrides.len())?;
        let mut word = |word| {
            self.add_override(OverrideSource::Constant { index: constant.index, word }, constant)
        };
        if kind.width() == Type::B64 {
            let (low, high) = (word(2 * lane), word(2 * lane + 1));
            return Ok(self.builder.pack(low, high));
        }
        let mut bits = word(lane);
        if constant.type_name.starts_with("bool") {
            bits = self.builder.is_not_zero(bits);
        }
        Ok(self.narrow(bits, kind.bits()))
    }

    fn given_constant(
        &mut self,
        constant: &Constant<'_>,
        value: &ConstantValue,
        kind: Kind,
        count: usize,
    ) -> Result<Run> {
        let components = match value {
            ConstantValue::Vector(components) => components,
            scalar => std::slice::from_ref(scalar),
        };
        let unfit = || {
            let Constant { index, name, type_name, .. } = constant;
            Error::malformed(format!(
                "the value of function constant {index} (`{name}`) does not fit its type, {type_name}"
            ))
        };
        if components.len() != count {
            return Err(unfit());
        }
        let range = match number_kind(constant.type_name) {
            _ if constant.type_name.starts_with("bool") => 0..2,
            Number::Sint => -(1i128 << (kind.bits() - 1))..1 << (kind.bits() - 1),
            _ => 0..1 << kind.bits(),
        };
        self.collect(count, |lifter, lane| {
            let (number, whole) = match components[lane] {
                ConstantValue::Bool(truth) => (None, Some(i128::from(truth))),
                ConstantValue::Unsigned(number) => (Some(number as f64), Some(number.into())),
                ConstantValue::Signed(number) => (Some(number as f64), Some(number.into())),
                ConstantValue::Float(number) => {
                    (Some(number), (number.fract() == 0.0).then_some(number as i128))
                }
                _ => (None, None),
            };
            match kind {
                Kind::Float(_) => {
                    let double = lifter.builder.float(Type::B64, number.ok_or_else(unfit)?);
                    lifter.round_to(kind, double)
                }
                Kind::Integer(_) => {
                    let whole = whole.filter(|whole| range.contains(whole)).ok_or_else(unfit)?;
                    Ok(lifter.builder.constant(kind.width(), whole as u64))
                }
                Kind::Pointer(_) => mismatch(),
            }
        })
    }

    pub(in crate::lift) fn is_constant_defined(&mut self, pointer: ValueId) -> Result<Run> {
        let roots = self.pointer(pointer)?.roots;
        for position in 0..self.stage.defined_constants.len() {
            let (global, is_defined) = self.stage.defined_constants[position];
            if self.pointer(global)?.roots == roots {
                return self.spend(position).map(|()| self.single(is_defined));
            }
        }
        Err(Error::malformed("the operand is not a function constant"))
    }
}
