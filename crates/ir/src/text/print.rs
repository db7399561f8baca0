//! Printing a shader.

use std::fmt::{self, Write};

use serde::Serialize;

use super::{MAGIC, VERSION};
use crate::{Effect, Flags, Function, Instruction, Interface, Op, Printable, Shader, Type, Value};

/// Deeper code is indented no further, so that the text grows with the code alone.
const DEEPEST_INDENT: usize = 40;

pub fn print(shader: &Shader) -> String {
    let mut text = String::new();
    write_shader(&mut text, shader)
        .expect("the interface is plain data, and a string takes any write");
    text
}

fn write_json(text: &mut String, keyword: &str, item: &impl Serialize) -> fmt::Result {
    let json = serde_json::to_string(item).map_err(|_| fmt::Error)?;
    writeln!(text, "{keyword} {}", printable_json(&json))
}

/// The same JSON, without the control characters that it allows in strings and that a terminal obeys.
pub fn printable_json(json: &str) -> String {
    let mut printable = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' => printable += &format!("\\u{:04x}", u32::from(character)),
            _ => printable.push(character),
        }
    }
    printable
}

fn write_shader(text: &mut String, shader: &Shader) -> fmt::Result {
    let interface = &shader.interface;
    writeln!(text, "{MAGIC} {VERSION}")?;
    write_json(
        text,
        "shader",
        &Interface { resources: Vec::new(), varyings: Vec::new(), ..interface.clone() },
    )?;
    interface.resources.iter().try_for_each(|resource| write_json(text, "resource", resource))?;
    interface.varyings.iter().try_for_each(|varying| write_json(text, "varying", varying))?;
    shader.functions.iter().try_for_each(|function| write_function(text, interface, function))
}

fn write_function(text: &mut String, interface: &Interface, function: &Function) -> fmt::Result {
    let list = |types: &[Type]| {
        types.iter().map(|ty| format!("b{}", ty.bits())).collect::<Vec<_>>().join(" ")
    };
    text.push_str("function");
    if !function.name.is_empty() {
        write!(
            text,
            " {} ({}) -> ({})",
            function.name,
            list(&function.parameters),
            list(&function.results)
        )?;
    }
    let mut depth = 1;
    for (index, instruction) in function.instructions.iter().enumerate() {
        depth -= usize::from(matches!(instruction.op, Op::Else | Op::EndIf | Op::EndLoop));
        write!(text, "\n{:indent$}", "", indent = 2 * depth.min(DEEPEST_INDENT))?;
        depth += usize::from(matches!(instruction.op, Op::If | Op::Else | Op::Loop));
        write_instruction(text, function, index, instruction)?;
        if instruction.op.has_resource() {
            write!(text, " ; {}", Printable(&interface[instruction.resource()].name))?;
        } else if instruction.op.has_varying() {
            write!(text, " ; {:?}", interface[instruction.varying()].slot)?;
        }
    }
    writeln!(text)
}

fn write_instruction(
    text: &mut String,
    function: &Function,
    index: usize,
    instruction: &Instruction,
) -> fmt::Result {
    let op = instruction.op;
    match instruction.ty {
        Type::Void => text.push_str(op.name()),
        ty => write!(text, "%{index} = {}.b{}", op.name(), ty.bits())?,
    }
    for (_, name) in Flags::NAMES.iter().filter(|(flag, _)| instruction.flags.contains(*flag)) {
        write!(text, ".{name}")?;
    }
    if op.has_resource() {
        write!(text, " ${}:{:#x}", instruction.resource().0, instruction.detail())?;
    } else if op.effect() != Effect::Control && !op.is_arithmetic() {
        write!(text, " ${}", instruction.immediate)?;
    }
    function
        .operands(instruction)
        .iter()
        .try_for_each(|&operand| write_operand(text, function, operand))?;
    if instruction.origin != 0 {
        write!(text, " @{:#x}", instruction.origin)?;
    }
    Ok(())
}

fn write_operand(text: &mut String, function: &Function, operand: Value) -> fmt::Result {
    const LARGEST_DECIMAL: u64 = 4096;
    let width = function.type_of(operand).bits();
    match function.constant(operand) {
        Some(bits @ ..=LARGEST_DECIMAL) => write!(text, " {bits}:b{width}"),
        Some(bits) => write!(text, " {bits:#x}:b{width}"),
        None => write!(text, " {operand:?}"),
    }
}
