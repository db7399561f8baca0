//! WGSL allows 127 levels of statements, and Tint counts two for each `if` or `loop`. Where the code
//! nests deeper, its outer `if`s become flags, which costs no depth. Loops cannot, so the writer may still refuse.

use shadelift_ir::options::Api;
use shadelift_ir::{Function, Op, Result, Shader, rewrite};

use super::plan::Plan;
use super::{Barriers, predicate};
use crate::Context;

/// Past this many levels, flattening starts. The rest is for the levels that later steps add.
const DEEPEST: u32 = 54;
/// How many of the innermost levels then stay as they are.
const KEPT: u32 = 12;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let entry = shader.entry();
    if context.host.api != Api::WebGpu || depth(entry) <= DEEPEST {
        return Ok(());
    }
    let plan = Plan::flattening(entry, tall_constructs(entry));
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        predicate::walk(copier, builder, &plan, None, &mut Barriers)
    })
}

fn depth(function: &Function) -> u32 {
    let levels = function.landmarks().scan(0, |depth, instruction| {
        match instruction.op {
            Op::If | Op::Loop => *depth += 1,
            Op::EndIf | Op::EndLoop => *depth -= 1,
            _ => {}
        }
        Some(*depth)
    });
    levels.max().unwrap_or(0)
}

/// Marks each construct that holds more than [`KEPT`] levels.
fn tall_constructs(function: &Function) -> Vec<bool> {
    let mut marks = vec![false; function.instructions.len()];
    let mut open = Vec::new();
    for (index, instruction) in function.instructions.iter().enumerate() {
        match instruction.op {
            Op::If | Op::Loop => open.push(index),
            Op::EndIf | Op::EndLoop => drop(open.pop()),
            _ => continue,
        }
        if let Some(&start) = open.iter().nth_back(KEPT as usize) {
            marks[start] = true;
        }
    }
    marks
}
