//! Functions: their statements and control flow. A phi is a `var` that each of its edges assigns.

mod arithmetic;
mod memory;
mod stage;
mod textures;
mod values;
mod variables;

use std::ops::Range;

use rustc_hash::FxHashSet;
use shadelift_ir::analysis::is_uniform_load;
use shadelift_ir::options::Feature;
use shadelift_ir::reflection::SourceLine;
use shadelift_ir::{Error, Function, Instruction, Interface, Op, Result, Type, Value};

use self::values::Level;
use self::variables::{MOST_VARIABLES, SharedVariables};
use crate::plan::Plan;
use crate::scalar::Kind;
use crate::text::Text;
use crate::{Module, declare};

/// Tint counts two of its 127 levels of statements for each `if` or `loop`.
const DEEPEST_NESTING: usize = 62;

/// Writes the routines, callees first as far as their order tells, and then the entry point.
pub(crate) fn write_functions(
    module: &mut Module<'_>,
    plan: &mut Plan,
    text: &mut Text,
) -> Result<()> {
    let shader = module.shader;
    if shader.census().has_type(Type::B16) {
        module.require(Feature::Float16, "16-bit arithmetic")?;
    }
    for (position, function) in shader.functions.iter().enumerate().rev() {
        plan.make(shader, position, module.types);
        text.end("");
        if position == 0 {
            declare::write_entry_header(module, text)?;
        } else {
            write_routine_header(module, position, text);
        }
        let code = if function.census.has(Op::Break) { &function.instructions[..] } else { &[] };
        let breaks = code.iter().filter(|instruction| instruction.op == Op::Break);
        let numbers = vec![0; function.instructions.len()];
        let interface = &shader.interface;
        let mut body = Body {
            module,
            interface,
            function,
            position,
            plan,
            text,
            numbers,
            named: 0,
            shared: SharedVariables::plan(function, &plan.kinds),
            depth: 1,
            loops_with_exit: breaks.map(Instruction::partner).collect(),
        };
        body.write()?;
    }
    Ok(())
}

fn write_routine_header(module: &Module<'_>, position: usize, text: &mut Text) {
    let (name, signature) = (&module.names.functions[position], &module.types.signatures[position]);
    if signature.results.len() > 1 {
        text.push("struct ").push(name).push("__results {");
        for (number, kind) in (0..).zip(&signature.results) {
            text.push(" r").number(number).push(": ").push(kind.name()).push(",");
        }
        text.end(" }").end("");
    }
    text.push("fn ").push(name).push("(");
    for (number, kind) in (0..).zip(&signature.parameters) {
        text.push(if number == 0 { "p" } else { ", p" })
            .number(number)
            .push(": ")
            .push(kind.name());
    }
    text.push(")");
    match signature.results[..] {
        [] => text,
        [only] => text.push(" -> ").push(only.name()),
        _ => text.push(" -> ").push(name).push("__results"),
    }
    .end(" {");
}

/// Writes one function.
struct Body<'a, 'm> {
    module: &'a mut Module<'m>,
    interface: &'m Interface,
    function: &'m Function,
    position: usize,
    plan: &'a Plan,
    text: &'a mut Text,
    /// The number in the name of each value that has one, and how many do.
    numbers: Vec<u32>,
    named: u32,
    shared: Option<SharedVariables>,
    depth: usize,
    /// The loops that have a `break`.
    loops_with_exit: FxHashSet<usize>,
}

impl Body<'_, '_> {
    fn write(&mut self) -> Result<()> {
        let code = &self.function.instructions;
        if self.position == 0 {
            self.begin_entry_point();
        }
        self.declare_shared_variables();
        let mut index = 0;
        while let Some(instruction) = code.get(index) {
            let is_load = instruction.op == Op::Barrier
                && is_uniform_load(self.interface, self.function, index + 1);
            let written = match is_load {
                true => self.uniform_load(index + 1),
                false if self.plan.is_inline(index) => Ok(()),
                false => self.statement(index, instruction),
            };
            written.map_err(|error| error.at(instruction.origin as usize))?;
            if self.text.lines() > self.module.most_lines {
                return Err(Error::limit("the WGSL has more lines than `limits.ir_instructions`"));
            }
            index += if is_load { 3 } else { 1 };
        }
        let returns = self.position != 0 || declare::has_outputs(self.interface);
        if returns && code.last().is_none_or(|last| last.op != Op::Return) {
            self.text.indent(1);
            self.return_statement(&[])?;
        }
        self.text.end("}");
        Ok(())
    }

    fn declare_shared_variables(&mut self) {
        let Some(shared) = &self.shared else { return };
        for kind in &shared.kinds {
            self.named += 1;
            self.text.push("  var v").number(self.named).push(": ").push(kind.name()).end(";");
        }
        if shared.kinds.len() > MOST_VARIABLES {
            self.module.note_limit("a function's variables", 4 * shared.kinds.len() as u64);
        }
    }

    /// Starts a line that comes from the instruction at `index`.
    fn line(&mut self, index: usize) -> &mut Text {
        if self.position == 0 {
            let mut entry = SourceLine::default();
            (entry.line, entry.offset) =
                (self.text.lines() + 1, self.function.instructions[index].origin);
            self.module.source_map.push(entry);
        }
        self.text.indent(self.depth)
    }

    fn fresh_number(&mut self) -> u32 {
        self.named += 1;
        self.named
    }

    /// Starts a line that declares the result of the instruction at `index`.
    fn declare(&mut self, index: usize, keyword: &str) -> &mut Text {
        let number = self.fresh_number();
        self.numbers[index] = number;
        self.line(index).push(keyword).push(" v").number(number)
    }

    fn statement(&mut self, index: usize, instruction: &Instruction) -> Result<()> {
        let operands = self.function.operands(instruction);
        match instruction.op {
            Op::Phi => Ok(()),
            Op::If => self.begin_if(index, operands[0]),
            Op::Else => self.begin_else(index),
            Op::Loop => self.begin_loop(index),
            Op::EndIf | Op::EndLoop => self.end_construct(index),
            Op::Break | Op::Continue => {
                self.take_edge(index)?;
                self.line(index).push(instruction.op.name()).end(";");
                Ok(())
            }
            Op::Return => {
                self.line(index);
                self.return_statement(operands)
            }
            Op::WriteElement => self.write_element(index, instruction),
            Op::AtomicElement => self.atomic(index, instruction),
            Op::Barrier => self.barrier(index, instruction),
            Op::Output => self.output(index, instruction),
            Op::Demote => self.demote(index),
            _ => {
                if instruction.ty == Type::Void {
                    self.line(index);
                } else {
                    self.declare(index, "let").push(" = ");
                }
                self.expression(index, Level::Any)?;
                self.text.end(";");
                Ok(())
            }
        }
    }

    /// With no `results`, a routine returns zeros: that is only for an end that is never reached.
    fn return_statement(&mut self, results: &[Value]) -> Result<()> {
        if self.position == 0 {
            self.text.end(if declare::has_outputs(self.interface) {
                "return output;"
            } else {
                "return;"
            });
            return Ok(());
        }
        let is_struct = self.function.results.len() > 1;
        self.text.push("return ");
        if is_struct {
            self.text.push(&self.module.names.functions[self.position]).push("__results(");
        }
        for position in 0..self.function.results.len() {
            let kind = self.module.types.signatures[self.position].results[position];
            self.text.push(if position == 0 { "" } else { ", " });
            self.argument(results.get(position).copied().unwrap_or_default(), kind)?;
        }
        self.text.end(if is_struct { ");" } else { ";" });
        Ok(())
    }

    /// Declares `phis`, with the values that they have on the edge at `position` if one is given.
    fn declare_phis(&mut self, phis: Range<usize>, position: Option<usize>) -> Result<()> {
        for phi in phis {
            let kind = self.plan.kinds[phi];
            let mut initial =
                position.and_then(|position| self.function.operands_at(phi)[position].present());
            if let Some(number) = self.shared.as_ref().map(|shared| shared.numbers[phi]) {
                self.numbers[phi] = number;
                self.line(phi).push("v").number(number);
                // What it last held could make it count as not uniform.
                initial.get_or_insert(Value::NONE);
            } else {
                self.declare(phi, "var");
            }
            match initial {
                Some(initial) => {
                    self.text.push(" = ");
                    self.value(initial, kind, Level::Any)?;
                    self.text.end(";")
                }
                None => self.text.push(": ").push(kind.name()).end(";"),
            };
        }
        Ok(())
    }

    /// Which arm of the `if` at `start` is left out, as it has no instructions.
    fn empty_arm(&self, start: usize) -> Option<usize> {
        let middle = self.function.instructions[start].partner();
        if self.function.end_of(start) == middle + 1 {
            Some(1)
        } else {
            (middle == start + 1).then_some(0)
        }
    }

    fn open(&mut self) -> Result<()> {
        self.text.end(" {");
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return Err(Error::limit("loops nest more deeply than WGSL allows"));
        }
        Ok(())
    }

    fn begin_if(&mut self, index: usize, condition: Value) -> Result<()> {
        let empty_arm = self.empty_arm(index);
        self.declare_phis(self.function.phis_after(self.function.end_of(index)), empty_arm)?;
        let (start, level) =
            if empty_arm == Some(0) { ("if !", Level::Primary) } else { ("if ", Level::Any) };
        self.line(index).push(start);
        self.value(condition, Kind::Bool, level)?;
        self.open()
    }

    fn begin_else(&mut self, index: usize) -> Result<()> {
        let end = self.function.instructions[index].partner();
        let empty_arm = self.empty_arm(self.function.instructions[end].partner());
        if empty_arm != Some(0) {
            self.take_edge(index)?;
        }
        if empty_arm.is_none() {
            self.text.indent(self.depth - 1).end("} else {");
        }
        Ok(())
    }

    fn begin_loop(&mut self, index: usize) -> Result<()> {
        self.declare_phis(self.function.phis_after(index), Some(0))?;
        self.declare_phis(self.function.phis_after(self.function.end_of(index)), None)?;
        self.line(index).push("loop");
        self.open()?;
        // WGSL refuses a loop that has no way out. The end of its body may be out of reach.
        if !self.loops_with_exit.contains(&index) {
            self.text.indent(self.depth).end("if false { break; }");
        }
        Ok(())
    }

    fn end_construct(&mut self, index: usize) -> Result<()> {
        let marker = &self.function.instructions[index];
        if marker.op == Op::EndLoop || self.empty_arm(marker.partner()) != Some(1) {
            self.take_edge(index)?;
        }
        self.depth -= 1;
        self.text.indent(self.depth).end("}");
        if self.shared.is_some() {
            for phi in self.function.phis_after(index) {
                let variable = self.numbers[phi];
                self.declare(phi, "let").push(" = v").number(variable).end(";");
            }
        }
        Ok(())
    }

    /// Assigns the phis that the marker at `index` leads to. They change all at once, so a value that
    /// reads a phi which is assigned before it goes through a `let`.
    fn take_edge(&mut self, index: usize) -> Result<()> {
        let Some(edge) = self.function.edge(index) else { return Ok(()) };
        let function = self.function;
        let assignments = edge.phis.clone().filter_map(|phi| {
            let operand = function.operands_at(phi)[edge.position].present()?;
            (operand != Value::result_of(phi)).then_some((phi, operand))
        });
        let mut saved = Vec::new();
        for (phi, operand) in assignments.clone() {
            if self.reads_any(operand, &(edge.phis.start..phi)) {
                let number = self.fresh_number();
                self.line(index).push("let v").number(number).push(" = ");
                self.value(operand, self.plan.kinds[phi], Level::Any)?;
                self.text.end(";");
                saved.push((phi, number));
            }
        }
        let mut saved = saved.into_iter().peekable();
        for (phi, operand) in assignments {
            let (number, source) = (self.numbers[phi], operand.instruction());
            self.line(source.filter(|&source| self.plan.is_inline(source)).unwrap_or(index));
            self.text.push("v").number(number).push(" = ");
            match saved.next_if(|&(saved_phi, _)| saved_phi == phi) {
                Some((_, number)) => {
                    self.text.push("v").number(number);
                }
                None => self.value(operand, self.plan.kinds[phi], Level::Any)?,
            }
            self.text.end(";");
        }
        Ok(())
    }

    /// Whether the expression of `value` names any of `phis`.
    fn reads_any(&self, value: Value, phis: &Range<usize>) -> bool {
        value.instruction().is_some_and(|index| {
            let operands =
                if self.plan.is_inline(index) { self.function.operands_at(index) } else { &[] };
            phis.contains(&index) || operands.iter().any(|&operand| self.reads_any(operand, phis))
        })
    }
}
