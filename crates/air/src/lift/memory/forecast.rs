//! A quick guess at which `alloca`s need memory, which spares most entry points a second attempt.
//!
//! A wrong guess is harmless: lifting finds a missed one, and lowering promotes a needless one.

use crate::llvm::{Cast, Module, Opcode, ValueId, ValueKind};

/// How many levels of calls the guess follows.
const ROUNDS: usize = 4;

/// By [`ValueId`]: whether some pointer derived from the value has a computed offset.
pub(in crate::lift) fn indexed_values(module: &Module) -> Vec<bool> {
    let mut is_indexed = vec![false; module.values.len()];
    let has_calls =
        module.functions.iter().filter(|function| function.blocks.len() > 0).count() > 1;
    let is_computed = |value: &ValueId| {
        matches!(module.value(*value).kind, ValueKind::Result(_) | ValueKind::Parameter(_))
    };
    for _ in 0..if has_calls { ROUNDS } else { 1 } {
        // Backward, so that a pointer is marked before the instruction that made it is met.
        for instruction in module.instructions.iter().rev() {
            let result_is_indexed =
                instruction.result.is_some_and(|result| is_indexed[result.index()]);
            match (instruction.opcode, module.operands(instruction)) {
                (Opcode::GetElementPointer(_) | Opcode::Cast(Cast::Bits), [base, indices @ ..]) => {
                    is_indexed[base.index()] |=
                        result_is_indexed || indices.iter().any(is_computed);
                }
                (Opcode::Phi, operands) => {
                    operands.iter().for_each(|operand| is_indexed[operand.index()] = true)
                }
                (Opcode::Call, [callee, arguments @ ..]) if has_calls => {
                    let parameters = module
                        .function(*callee)
                        .map(|callee| module.functions[callee].values.range());
                    for (argument, parameter) in
                        arguments.iter().zip(parameters.unwrap_or_default())
                    {
                        is_indexed[argument.index()] |= is_indexed[parameter];
                    }
                }
                _ => {}
            }
        }
    }
    is_indexed
}
