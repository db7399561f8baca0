//! Calls of functions that have no body: `air.*` and `llvm.*`.
//!
//! A name is `air.OPERATION.SUFFIX`. The suffix repeats the types, which the operands give anyway, and
//! says `s` or `u` where the sign of an integer matters. Each family has a module, and answers
//! `None` for an operation that is not its own.

mod conversions;
mod floats;
mod integers;
mod matrices;
mod packing;
mod reductions;
mod simdgroups;
mod texture_operands;
mod textures;

use shadelift_ir::{BarrierScope, Error, Flags, Result};

use super::Lifter;
use super::arithmetic::float_flags;
use super::memory::Access;
use super::numbers::Sign;
use super::values::{Lanes, Run, mismatch};
use crate::llvm::{Instruction, TypeId, ValueId};

pub(super) use simdgroups::{QUAD_SIZE, SIMDGROUP_SIZE};

/// Operations that need hardware which neither target has, by a word of their name.
const ABSENT_FEATURES: [(&str, &str); 5] = [
    ("intersect", "ray tracing"),
    ("acceleration_structure", "ray tracing"),
    ("imageblock", "imageblocks"),
    ("function_table", "function tables"),
    ("command", "indirect command buffers"),
];

pub(super) fn absent_feature(name: &str) -> Option<&'static str> {
    ABSENT_FEATURES.iter().find(|row| name.contains(row.0)).map(|row| row.1)
}

pub(super) struct Call<'a> {
    /// Without `fast_`.
    pub operation: &'a str,
    pub suffix: &'a str,
    pub is_fast: bool,
    pub arguments: &'a [ValueId],
    /// The type of the result.
    pub ty: TypeId,
}

impl Call<'_> {
    pub fn argument(&self, position: usize) -> Result<ValueId> {
        self.arguments
            .get(position)
            .copied()
            .ok_or_else(|| Error::malformed("the call has too few arguments"))
    }

    pub fn sign(&self) -> Sign {
        if self.suffix.split('.').any(|part| part == "s") { Sign::Signed } else { Sign::Unsigned }
    }
}

impl<'a> Lifter<'a> {
    pub(super) fn intrinsic(&mut self, instruction: &Instruction) -> Result<Run> {
        let module = self.module;
        let operands = module.operands(instruction);
        let callee = module
            .function(operands[0])
            .ok_or_else(|| Error::unsupported("a function is called through a pointer"))?;
        if let Some(point) = self.fetch_control_point(callee, &operands[1..], instruction.ty)? {
            return Ok(point);
        }
        let name = module.string(module.functions[callee].name);
        let Some(rest) = name.strip_prefix("air.").or_else(|| name.strip_prefix("llvm.")) else {
            return Err(Error::unsupported(format!(
                "`{name}` is in another library, which is not linked in"
            )));
        };
        let (operation, suffix) = rest.split_once('.').unwrap_or((rest, ""));
        let fast = operation.strip_prefix("fast_");
        let call = Call {
            operation: fast.unwrap_or(operation),
            suffix,
            is_fast: fast.is_some(),
            arguments: &operands[1..],
            ty: instruction.ty,
        };
        self.builder.float_flags =
            if call.is_fast { Flags::CONTRACT } else { float_flags(instruction.flags) };
        if let Some(result) = self.general_intrinsic(&call, instruction)? {
            return Ok(result);
        }
        let families = [
            Self::float_intrinsic,
            Self::integer_intrinsic,
            Self::simdgroup_intrinsic,
            Self::matrix_intrinsic,
            Self::texture_intrinsic,
            Self::packing_intrinsic,
            Self::stage_intrinsic,
        ];
        for family in families {
            if let Some(result) = family(self, &call)? {
                return Ok(result);
            }
        }
        Err(Error::unsupported(match absent_feature(name) {
            Some(feature) => {
                format!("`{name}` needs {feature}, which shadelift does not translate")
            }
            None => format!("the intrinsic `{name}` is not known"),
        }))
    }

    fn general_intrinsic(
        &mut self,
        call: &Call<'_>,
        instruction: &Instruction,
    ) -> Result<Option<Run>> {
        match (call.operation, call.suffix) {
            // Hints to the optimizer.
            ("lifetime" | "assume" | "invariant" | "donothing" | "sideeffect", _) => {
                return self.undefined(call.ty).map(Some);
            }
            ("trap" | "debugtrap", _) => self.trap(),
            ("expect", _) => return self.operand(call.argument(0)?).map(Some),
            ("is_function_constant_defined", _) => {
                return self.is_constant_defined(call.argument(0)?).map(Some);
            }
            ("memcpy" | "memmove" | "memset", _) => self.memory_intrinsic(call, instruction)?,
            ("wg", "barrier") => {
                self.barrier(BarrierScope::WORKGROUP | BarrierScope::SHARED_MEMORY, call)?
            }
            ("simdgroup", "barrier") => {
                self.use_waves();
                self.barrier(BarrierScope::WAVE | BarrierScope::SHARED_MEMORY, call)?;
            }
            ("atomic", "fence") | ("mem_barrier", _) => self.barrier(BarrierScope::DEVICE, call)?,
            ("atomic", _) => return self.atomic(call).map(Some),
            ("load", coherence) if coherence.contains("coherent") => {
                let access = self.coherent_access(instruction, call.argument(0)?, call.ty)?;
                return self.load(access, call.ty).map(Some);
            }
            ("store", coherence) if coherence.contains("coherent") => {
                let (run, ty) = (self.operand(call.argument(0)?)?, self.type_of(call.argument(0)?));
                let access = self.coherent_access(instruction, call.argument(1)?, ty)?;
                self.store(access, run, ty)?;
            }
            _ => return Ok(None),
        }
        Ok(Some(Run::default()))
    }

    fn coherent_access(
        &mut self,
        instruction: &Instruction,
        pointer: ValueId,
        ty: TypeId,
    ) -> Result<Access> {
        let pointer = self.pointer(pointer)?;
        Ok(Access { flags: Flags::VOLATILE, ..self.stated_access(instruction, pointer, ty) })
    }

    fn memory_intrinsic(&mut self, call: &Call<'_>, instruction: &Instruction) -> Result<()> {
        let number = |value: Option<&ValueId>| {
            value.and_then(|&value| self.module.constant_bits(value)).unwrap_or(0)
        };
        let flags = Flags::VOLATILE.when(number(call.arguments.last()) != 0);
        // Before LLVM 7 the alignment was one more argument, and not an attribute.
        let shared_align =
            if call.arguments.len() == 5 { number(call.arguments.get(3)) as u32 } else { 0 };
        let access = |lifter: &mut Self, position: u32| -> Result<Access> {
            let align = lifter
                .module
                .argument_attributes(instruction, position)
                .align
                .max(shared_align)
                .max(1);
            Ok(Access {
                pointer: lifter.pointer(call.argument(position as usize)?)?,
                align: 1 << align.trailing_zeros(),
                flags,
            })
        };
        let (target, (length, _)) = (access(self, 0)?, self.integer(call.argument(2)?)?);
        if call.operation != "memset" {
            let source = access(self, 1)?;
            return self.copy(target, source, length, call.operation == "memmove");
        }
        match self.integer(call.argument(1)?)? {
            (byte, 8) => self.fill(target, byte, length),
            _ => mismatch(),
        }
    }

    /// Apple's GPUs order threadgroup memory at every barrier, and kernels rely on it, so callers add that.
    fn barrier(&mut self, mut scope: BarrierScope, call: &Call<'_>) -> Result<()> {
        const DEVICE_OR_TEXTURE: u64 = 0b101;
        const THREADGROUP: u64 = 0b010;
        let memory = self.module.constant_bits(call.argument(0)?).unwrap_or(u64::MAX);
        if memory & DEVICE_OR_TEXTURE != 0 {
            scope = scope | BarrierScope::RESOURCES;
        }
        if memory & THREADGROUP != 0 {
            scope = scope | BarrierScope::SHARED_MEMORY;
        }
        self.emit_barrier(scope);
        Ok(())
    }

    /// Outside workgroups there is no shared memory, and nothing to wait for.
    pub(super) fn emit_barrier(&mut self, mut scope: BarrierScope) {
        if !self.builder.interface.stage.has_workgroups() {
            scope.0 &= (BarrierScope::RESOURCES | BarrierScope::DEVICE).0;
        }
        if scope.0 & !BarrierScope::DEVICE.0 != 0 {
            self.builder.barrier(scope);
        }
    }

    /// The first `N` arguments, each with as many lanes as the result, or with one.
    fn lanewise<const N: usize>(&mut self, call: &Call<'_>) -> Result<([Lanes; N], usize)> {
        let count = self.leaves_of(call.ty)?.len();
        let mut operands = [self.lanes(call.argument(0)?)?; N];
        for (position, operand) in operands.iter_mut().enumerate() {
            *operand = self.lanes(call.argument(position)?)?;
            if ![1, count].contains(&operand.len()) {
                return mismatch();
            }
        }
        Ok((operands, count))
    }

    /// An integer argument, as 32 bits.
    pub(super) fn word_argument(
        &mut self,
        call: &Call<'_>,
        position: usize,
    ) -> Result<shadelift_ir::Value> {
        let lanes = self.lanes(call.argument(position)?)?;
        self.word(lanes, 0, Sign::Unsigned)
    }
}
