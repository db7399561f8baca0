//! The functions: one walk over each, with a file for each family of operations.

mod arithmetic;
mod control;
mod memory;
mod stage;
mod textures;
mod values;

use rustc_hash::FxHashMap;
use shadelift_ir::analysis::{Classes, Reads};
use shadelift_ir::{Class, Error, Function, Instruction, Op, Result, Type, Value};
use spirv::FunctionControl;

use crate::Emitter;
use crate::module::{Id, Kind, Module};

/// What is known of the function being written. The buffers outlive it.
#[derive(Default)]
pub(crate) struct Locals {
    reads: Reads,
    classes: Classes,
    values: values::Table,
    control: control::State,
    parameters: Vec<Id>,
    /// The handles that the current block has made, by their operands.
    handles: Vec<([Id; 2], Id)>,
    arguments: Vec<Id>,
    /// The id of each function that has been called or written.
    functions: Vec<Option<Id>>,
    /// The functions that have been called and not written.
    called: Vec<usize>,
    function_types: FxHashMap<Vec<Id>, Id>,
    /// The types of routines' results, where there are several.
    result_types: FxHashMap<Vec<Type>, Id>,
    source_name: Option<Id>,
}

struct Body<'a, 'b> {
    emitter: &'a mut Emitter<'b>,
    locals: &'a mut Locals,
    function: &'b Function,
    /// The instruction being written.
    index: usize,
}

/// Writes the entry point and the routines that it reaches, and gives the id of the first.
pub(crate) fn write_functions(emitter: &mut Emitter<'_>, locals: &mut Locals) -> Result<Id> {
    locals.functions.clear();
    locals.functions.resize(emitter.shader.functions.len(), None);
    locals.called.clear();
    locals.function_types.clear();
    locals.result_types.clear();
    locals.source_name = emitter.options.debug.then(|| {
        let id = emitter.module.id();
        emitter.module.strings.push_text(
            spirv::Op::String,
            &[id],
            "byte offset in the source",
            &[],
        );
        id
    });
    let entry = locals.function_id(emitter.module, 0);
    while let Some(number) = locals.called.pop() {
        let (id, function) =
            (locals.function_id(emitter.module, number), &emitter.shader.functions[number]);
        Body { emitter, locals, function, index: 0 }.write(id)?;
    }
    Ok(entry)
}

impl Locals {
    fn function_id(&mut self, module: &mut Module, number: usize) -> Id {
        *self.functions[number].get_or_insert_with(|| {
            self.called.push(number);
            module.id()
        })
    }

    fn result_type(&mut self, module: &mut Module, results: &[Type]) -> Id {
        let mut member = |ty| module.numeric(Kind::of(ty, Class::Integer), 1);
        match *results {
            [] => module.ty(spirv::Op::TypeVoid, &[]),
            [only] => member(only),
            _ if self.result_types.contains_key(results) => self.result_types[results],
            _ => {
                let members: Vec<Id> = results.iter().copied().map(member).collect();
                let id = module.new_type(spirv::Op::TypeStruct, &members);
                *self.result_types.entry(results.to_vec()).or_insert(id)
            }
        }
    }
}

impl<'b> Body<'_, 'b> {
    #[inline]
    fn module(&mut self) -> &mut Module {
        self.emitter.module
    }

    fn write(&mut self, id: Id) -> Result<()> {
        self.choose_classes();
        self.locals.values.begin(self.function);
        self.write_header(id);
        self.begin_blocks();
        let (has_lines, mut marked_origin) = (self.locals.source_name.is_some(), None);
        for (index, instruction) in self.function.instructions.iter().enumerate() {
            self.index = index;
            self.module().capabilities.origin = Some(instruction.origin);
            if has_lines {
                self.mark_line(instruction, &mut marked_origin);
            }
            // Components are taken where they are first used, in the class that is wanted there.
            if instruction.op != Op::Extract && !self.plain_binary(instruction) {
                self.instruction(instruction, self.function.operands(instruction))?;
            }
        }
        self.end_blocks();
        self.module().code.push(spirv::Op::FunctionEnd, &[]);
        Ok(())
    }

    fn choose_classes(&mut self) {
        let (shader, Locals { reads, classes, .. }) = (self.emitter.shader, &mut *self.locals);
        reads.compute(&shader.interface, self.function, |_, _| false);
        if std::ptr::eq(self.function, shader.entry()) {
            self.emitter.find_float_rows(reads);
        }
        classes.compute(&shader.interface, self.function, reads, |instruction| {
            let is_read = instruction.op == Op::ReadElement;
            (is_read && self.emitter.has_float_rows(instruction.resource())).then_some(Class::Float)
        });
    }

    /// Names the origin of an instruction, unless it is the one that this block has `marked` last.
    #[cold]
    fn mark_line(&mut self, instruction: &Instruction, marked: &mut Option<u32>) {
        if instruction.op.is_control() {
            *marked = None;
        } else if let Some(file) = self.locals.source_name
            && marked.replace(instruction.origin) != Some(instruction.origin)
        {
            self.module().code.push(spirv::Op::Line, &[file, instruction.origin, 0]);
        }
    }

    fn write_header(&mut self, id: Id) {
        let module = &mut *self.emitter.module;
        let mut signature = vec![self.locals.result_type(module, &self.function.results)];
        signature.extend(
            self.function
                .parameters
                .iter()
                .map(|&ty| module.numeric(Kind::of(ty, Class::Integer), 1)),
        );
        let types = &mut self.locals.function_types;
        let ty = *types
            .entry(signature.clone())
            .or_insert_with(|| module.new_type(spirv::Op::TypeFunction, &signature));
        module
            .code
            .push(spirv::Op::Function, &[signature[0], id, FunctionControl::NONE.bits(), ty]);
        self.locals.parameters.clear();
        self.locals.parameters.extend(
            signature[1..].iter().map(|&ty| module.result(spirv::Op::FunctionParameter, ty, &[])),
        );
        self.emitter.name(id, &self.function.name);
    }

    #[inline(never)]
    fn instruction(&mut self, instruction: &Instruction, operands: &'b [Value]) -> Result<()> {
        let is_written = match instruction.op {
            op if op.is_arithmetic() || op.is_derivative() => {
                self.arithmetic(instruction, operands)
            }
            op if op.is_control() => {
                self.control(instruction);
                true
            }
            op if op.is_texture() => return self.texture(instruction, operands),
            op if op.has_resource() => self.memory(instruction, operands),
            Op::Parameter => self.define(self.locals.parameters[instruction.immediate as usize]),
            Op::Override => {
                let constant = self.emitter.override_constant(instruction.immediate as usize);
                self.define(constant)
            }
            Op::Call => self.call(instruction.immediate as usize, operands),
            _ => self.stage_operation(instruction, operands),
        };
        if is_written { Ok(()) } else { Err(not_lowered(instruction)) }
    }

    fn call(&mut self, number: usize, arguments: &[Value]) -> bool {
        let results = &self.emitter.shader.functions[number].results;
        let ty = self.locals.result_type(self.emitter.module, results);
        let mut operands = std::mem::take(&mut self.locals.arguments);
        operands.push(self.locals.function_id(self.emitter.module, number));
        operands.extend(arguments.iter().map(|&argument| self.integer(argument)));
        let id = self.module().result(spirv::Op::FunctionCall, ty, &operands);
        operands.clear();
        self.locals.arguments = operands;
        let shape =
            if results.len() == 1 { values::Shape::Scalar } else { values::Shape::Aggregate };
        self.define_tuple(id, shape, Kind::U32)
    }
}

fn not_lowered(instruction: &Instruction) -> Error {
    let message = format!("lowering left `{}` in a form that SPIR-V lacks", instruction.op.name());
    Error::internal(message).at(instruction.origin as usize)
}
