//! Operands: names, literals and nested expressions, cast to the type that their user wants.

use shadelift_ir::{Instruction, Op, Result, Type, Value, float};

use super::Body;
use crate::declare::Helper;
use crate::scalar::Kind;
use crate::{inexpressible, ports};

/// How loosely an expression binds. WGSL ranks only arithmetic: anything else nests through parentheses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Primary,
    Unary,
    Product,
    Sum,
    Any,
}

/// What selects one component of a vector.
pub(super) fn component(position: usize) -> Result<&'static str> {
    let swizzle = [".x", ".y", ".z", ".w"].get(position).copied();
    swizzle.ok_or_else(|| inexpressible("vectors of more than four components"))
}

impl Body<'_, '_> {
    /// Writes `value` as a `kind`, in parentheses if it binds more loosely than `level`. An absent value is zero.
    pub(super) fn value(&mut self, value: Value, kind: Kind, level: Level) -> Result<()> {
        let Some(index) = value.instruction() else {
            self.literal(self.function.constant(value).unwrap_or(0) as u32, kind, level);
            return Ok(());
        };
        if self.plan.kinds[index] == kind {
            return self.uncast(index, level);
        }
        let is_cast = self.begin_cast(self.plan.kinds[index], kind, 1);
        self.uncast(index, Level::Any)?;
        self.end_cast(is_cast);
        Ok(())
    }

    /// A value in a list. A bare `<` there could be read as the start of a template.
    pub(super) fn argument(&mut self, value: Value, kind: Kind) -> Result<()> {
        self.value(value, kind, if kind == Kind::Bool { Level::Unary } else { Level::Any })
    }

    /// The present ones of `values`: as a vector, unless there is only one.
    pub(super) fn vector(&mut self, values: &[Value], kind: Kind) -> Result<()> {
        let values = &values[..values.iter().take_while(|value| value.is_some()).count()];
        if let [only] = *values {
            return self.argument(only, kind);
        }
        if let Some(tuple) = self.common_tuple(values, kind) {
            self.uncast(tuple, Level::Primary)?;
            self.text.push(".");
            let first = self.first_component(tuple);
            for extract in values.iter().filter_map(|&value| self.function.definition(value)) {
                self.text.push(&component(first + extract.immediate as usize)?[1..]);
            }
            return Ok(());
        }
        self.text.push(kind.vector(values.len()));
        for (position, &value) in values.iter().enumerate() {
            self.text.push(if position == 0 { "(" } else { ", " });
            self.argument(value, kind)?;
        }
        self.text.push(")");
        Ok(())
    }

    /// The vector of `kind` of which all `values` are components, if there is one.
    fn common_tuple(&self, values: &[Value], kind: Kind) -> Option<usize> {
        let tuple_of =
            |&value: &Value| self.function.operands_of(value, Op::Extract)?[0].instruction();
        let tuple = tuple_of(values.first()?)?;
        let is_shared = values.iter().all(|value| tuple_of(value) == Some(tuple));
        (is_shared && self.is_vector(tuple) && self.plan.kinds[tuple] == kind).then_some(tuple)
    }

    fn is_vector(&self, tuple: usize) -> bool {
        let instruction = &self.function.instructions[tuple];
        match instruction.op {
            Op::Call => false,
            op if op.has_varying() => self.module.types.port(instruction.varying()).width > 1,
            _ => self.module.shader.tuple_length(self.function, instruction) > 1,
        }
    }

    /// Where a tuple starts in the vector that holds it.
    fn first_component(&self, tuple: usize) -> usize {
        let instruction = &self.function.instructions[tuple];
        let varying = instruction.op.has_varying().then(|| &self.interface[instruction.varying()]);
        varying.map_or(0, ports::first_component).into()
    }

    fn uncast(&mut self, index: usize, level: Level) -> Result<()> {
        if self.plan.is_inline(index) {
            return self.expression(index, level);
        }
        self.text.push("v").number(self.numbers[index]);
        Ok(())
    }

    /// Opens what keeps the bits and changes their type, and says whether anything was needed.
    pub(super) fn begin_cast(&mut self, from: Kind, to: Kind, components: usize) -> bool {
        if from != to && (from == Kind::F32 || to == Kind::F32) {
            self.text.push("bitcast<").push(to.vector(components)).push(">(");
        } else if from != to {
            self.text.push(to.vector(components)).push("(");
        }
        from != to
    }

    pub(super) fn end_cast(&mut self, is_cast: bool) {
        self.text.push(if is_cast { ")" } else { "" });
    }

    /// Writes what the instruction at `index` computes.
    pub(super) fn expression(&mut self, index: usize, level: Level) -> Result<()> {
        let instruction = &self.function.instructions[index];
        let names = self.module.names;
        let written = match instruction.op {
            op if op.is_arithmetic() || op.is_derivative() => {
                self.arithmetic(index, instruction, level)
            }
            op if op.is_texture() => self.texture(instruction),
            op if op.is_cross_lane() => self.subgroup(index, instruction),
            Op::Extract => self.extract(instruction),
            Op::Call => self.call(instruction),
            Op::ReadElement => self.read_element(index, instruction),
            op => {
                match op {
                    Op::Parameter => self.text.push("p").number(instruction.immediate),
                    Op::Override => {
                        // naga sees through `let`, and refuses a pipeline that divides by zero.
                        self.module.helpers.add(Helper::Opaque);
                        let name = &names.overrides[instruction.immediate as usize];
                        self.text.push("opaque(").push(name).push(")")
                    }
                    Op::Input => self.text.push(names.varying(instruction.varying())),
                    Op::ReadOutput => {
                        self.text.push("output.").push(names.varying(instruction.varying()))
                    }
                    Op::BufferSize => self
                        .text
                        .push("(arrayLength(&")
                        .push(names.resource(instruction.resource()))
                        .push(") * 4u)"),
                    _ => return Err(inexpressible(format_args!("`{}` operation", op.name()))),
                };
                Ok(())
            }
        };
        written.map_err(|error| error.at(instruction.origin as usize))
    }

    fn extract(&mut self, instruction: &Instruction) -> Result<()> {
        let Some(tuple) = self.function.operands(instruction)[0].instruction() else {
            return Ok(());
        };
        self.uncast(tuple, Level::Primary)?;
        let source = &self.function.instructions[tuple];
        if self.is_vector(tuple) {
            self.text
                .push(component(self.first_component(tuple) + instruction.immediate as usize)?);
        } else if self.module.shader.tuple_length(self.function, source) > 1 {
            self.text.push(".r").number(instruction.immediate);
        }
        Ok(())
    }

    fn call(&mut self, instruction: &Instruction) -> Result<()> {
        let callee = instruction.immediate as usize;
        self.text.push(&self.module.names.functions[callee]).push("(");
        for (position, &operand) in self.function.operands(instruction).iter().enumerate() {
            self.text.push(if position == 0 { "" } else { ", " });
            self.argument(operand, self.module.types.signatures[callee].parameters[position])?;
        }
        self.text.push(")");
        Ok(())
    }

    pub(super) fn literal(&mut self, bits: u32, kind: Kind, level: Level) {
        let float_type = if kind == Kind::F16 { Type::B16 } else { Type::B32 };
        match kind {
            Kind::Bool => {
                self.text.push(if bits == 0 { "false" } else { "true" });
            }
            Kind::U32 => {
                self.text.unsigned(bits);
            }
            Kind::I32 if bits == i32::MIN as u32 => {
                self.text.push("i32(-2147483648)");
            }
            Kind::I32 => self.signed(f64::from(bits as i32), kind, level),
            _ if is_plain(float_type, bits) => {
                self.signed(float::decode(float_type, bits.into()), kind, level)
            }
            _ => self.opaque(bits, kind),
        }
    }

    fn signed(&mut self, number: f64, kind: Kind, level: Level) {
        let is_wrapped = number < 0.0 && level == Level::Primary;
        self.text.push(if is_wrapped { "(" } else { "" }).push(if number < 0.0 { "-" } else { "" });
        self.magnitude(number.abs(), kind);
        self.text.push(if is_wrapped { ")" } else { "" });
    }

    /// WGSL may round an inexact decimal either way, so only short exact ones are written as decimals.
    fn magnitude(&mut self, magnitude: f64, kind: Kind) {
        const LARGEST_PLAIN: f64 = 1e7;
        const FINEST_PLAIN: f64 = 256.0;
        let suffix = if kind == Kind::F16 { "h" } else { "" };
        if kind == Kind::I32 {
            self.text.number(magnitude as u32).push("i");
        } else if magnitude.fract() == 0.0 && magnitude < LARGEST_PLAIN {
            self.text.number(magnitude as u32).push(".0").push(suffix);
        } else if (magnitude * FINEST_PLAIN).fract() == 0.0 && magnitude < LARGEST_PLAIN {
            self.text.format(format_args!("{magnitude}{suffix}"));
        } else if kind == Kind::F16 {
            // naga does not parse a hexadecimal half.
            self.text.push("f16(").hexadecimal(magnitude as f32).push(")");
        } else {
            self.text.hexadecimal(magnitude as f32);
        }
    }

    /// A constant that the WGSL compiler does not see as one, and so does not check.
    pub(super) fn opaque(&mut self, bits: u32, kind: Kind) {
        if kind == Kind::F16 {
            self.module.helpers.add(Helper::HalfOf);
            self.text.push("half_of(").unsigned(bits).push(")");
            return;
        }
        self.module.helpers.add(Helper::Opaque);
        let is_cast = self.begin_cast(Kind::U32, kind, 1);
        self.text.push("opaque(").unsigned(bits).push(")");
        self.end_cast(is_cast);
    }
}

/// Whether a literal can spell a float. Compilers refuse NaN and infinity, and may lose denormals and -0.
fn is_plain(ty: Type, bits: u32) -> bool {
    let exponent = u64::from(bits) & float::infinity(ty);
    bits == 0 || (exponent != 0 && exponent != float::infinity(ty))
}
