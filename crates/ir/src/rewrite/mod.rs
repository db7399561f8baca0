//! Passes. There are two ways to change a finished function, and both make new code through the [`Builder`]:
//!
//! - An [`edit`] puts replacements between the instructions that stay, and leaves control flow as it is.
//! - A [`Copier`] builds the whole function again, so control flow may change freely.
//!
//! Either way, an instruction that stays is folded again only if one of its operands has changed.

mod copy;
mod edit;

pub use copy::Copier;

use crate::{Builder, Function, Instruction, Op, OpSet, Result, Shader, Type, Value, ValueMap};

/// A rewrite of single instructions.
pub trait Pass {
    /// Emits a replacement for an instruction and gives its value (any value, if it has no result), or
    /// gives `None` to keep it. `operands` are already in the new function, and the builder has the
    /// instruction's origin and float flags. Control flow and phis do not come here.
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>>;

    /// The operations that it may replace. Others are not offered to it, which is much quicker.
    fn operations(&self) -> OpSet {
        OpSet::ALL
    }

    /// A quick test of an instruction with one of those operations, whose operands are as they were.
    /// If this is false, so that [`Self::replace`] would keep it, it need not be offered.
    fn may_replace(&self, _function: &Function, _instruction: &Instruction) -> bool {
        true
    }

    /// Whether it keeps [`Variable`](crate::Variable)s from one instruction to another.
    fn keeps_variables(&self) -> bool {
        false
    }

    /// Whether values of this type must cross phis and calls as 32-bit words.
    fn splits(&self, _ty: Type) -> bool {
        false
    }
}

impl<F: FnMut(&mut Builder, &Instruction, &[Value]) -> Result<Option<Value>>> Pass for F {
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        self(builder, instruction, operands)
    }
}

/// What a value of the source has become.
#[derive(Clone, Copy, Default)]
struct Successor {
    value: Value,
    /// Whether it is now something else than its users were folded with.
    is_changed: bool,
}

/// Whether a new instruction tells the users of the one that it replaces nothing that they could fold.
#[inline]
fn is_opaque(new: &Instruction) -> bool {
    !(new.op.is_arithmetic() || new.op == Op::Bundle || new.ty == Type::B1)
}

#[derive(Default)]
pub(crate) struct Buffers {
    successors: ValueMap<Successor>,
    operands: Vec<Value>,
    /// Of an edit: the phis at the starts of loops.
    loop_phis: Vec<usize>,
    copy: copy::Buffers,
}

/// The types that a pass may split.
const SPLIT_TYPES: [Type; 3] = [Type::B8, Type::B16, Type::B64];

/// Runs `pass` over every function of `shader`, and over the routines that it calls for.
pub fn apply(shader: &mut Shader, builder: &mut Builder, pass: &mut impl Pass) -> Result<()> {
    // WebAssembly is downloaded, so there all passes share one copy of the loops.
    if cfg!(target_family = "wasm") {
        apply_to_each(shader, builder, pass as &mut dyn Pass)
    } else {
        apply_to_each(shader, builder, pass)
    }
}

fn apply_to_each(
    shader: &mut Shader,
    builder: &mut Builder,
    pass: &mut (impl Pass + ?Sized),
) -> Result<()> {
    builder.resume(std::mem::take(&mut shader.interface), &shader.functions);
    let (functions, split) = (&mut shader.functions, SPLIT_TYPES.map(|ty| pass.splits(ty)));
    // Callers that come later still need a routine's old signature, so they change only at the end.
    let mut signatures = Vec::new();
    let mut index = 0;
    while index < functions.len() {
        if needs_copy(functions, index, pass) {
            let signature = copy::run(functions, index, split, builder, &mut |copier, builder| {
                copier.copy_all(builder, pass)
            })?;
            signatures.push((index, signature));
        } else if edit::run(&mut functions[index], builder, pass)? == edit::Outcome::BranchDecided {
            rebuild(functions, index, builder, &mut copy_plainly)?;
        }
        builder.build_routines(functions)?;
        index += 1;
    }
    for (index, signature) in signatures {
        [functions[index].parameters, functions[index].results] = signature;
    }
    shader.interface = std::mem::take(&mut builder.interface);
    Ok(())
}

/// As [`apply`], unless [`Pass::may_replace`] rules out every instruction.
pub fn apply_if_needed(
    shader: &mut Shader,
    builder: &mut Builder,
    pass: &mut impl Pass,
) -> Result<()> {
    let is_needed =
        shader.has_instruction(pass.operations(), |code, it| pass.may_replace(code, it));
    if is_needed { apply(shader, builder, pass) } else { Ok(()) }
}

fn needs_copy(functions: &[Function], index: usize, pass: &(impl Pass + ?Sized)) -> bool {
    let crosses = |ty: Type| {
        functions[index].census.has_at(Op::Phi, ty)
            || functions.iter().any(|it| it.parameters.contains(&ty) || it.results.contains(&ty))
    };
    pass.keeps_variables() || SPLIT_TYPES.into_iter().any(|ty| pass.splits(ty) && crosses(ty))
}

fn copy_plainly(copier: &mut Copier<'_>, builder: &mut Builder) -> Result<()> {
    (0..copier.source.instructions.len()).for_each(|index| copier.copy(builder, index));
    Ok(())
}

/// Builds the entry point anew, for a pass that drives the [`Copier`] itself to change control flow.
pub fn rebuild_entry(
    shader: &mut Shader,
    builder: &mut Builder,
    mut body: impl FnMut(&mut Copier<'_>, &mut Builder) -> Result<()>,
) -> Result<()> {
    builder.resume(std::mem::take(&mut shader.interface), &shader.functions);
    rebuild(&mut shader.functions, 0, builder, &mut body)?;
    builder.build_routines(&mut shader.functions)?;
    shader.interface = std::mem::take(&mut builder.interface);
    Ok(())
}

fn rebuild(
    functions: &mut [Function],
    index: usize,
    builder: &mut Builder,
    body: &mut copy::Body<'_>,
) -> Result<()> {
    copy::run(functions, index, [false; 3], builder, body).map(drop)
}
