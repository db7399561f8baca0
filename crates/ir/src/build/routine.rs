//! Routines: pure functions that are emitted once in a shader, however often they are called.

use super::Builder;
use crate::{Function, Instruction, Op, Result, Type, Value};

/// A recipe for a routine. Its body is built after the function that first calls it.
#[derive(Debug)]
pub struct Routine {
    /// Identifies it, and names it in the output: lower-case words joined by `_`.
    pub name: &'static str,
    pub parameters: &'static [Type],
    pub results: &'static [Type],
    /// Given the parameters, builds code that ends in [`Builder::return_values`] on every path.
    pub body: fn(&mut Builder, &[Value]),
}

/// The functions of the shader being built, by index.
#[derive(Default)]
pub(super) struct Directory {
    names: Vec<String>,
    /// The last of `names`, which have no code yet.
    unbuilt: std::collections::VecDeque<&'static Routine>,
}

impl Directory {
    pub(super) fn restart(&mut self, functions: &[Function]) {
        self.names.clear();
        self.names.push(String::new());
        self.names.extend(functions.iter().skip(1).map(|function| function.name.clone()));
        self.unbuilt.clear();
    }
}

impl Builder {
    /// Calls a routine, and gives its first `N` results.
    pub fn call<const N: usize>(
        &mut self,
        routine: &'static Routine,
        arguments: &[Value],
    ) -> [Value; N] {
        let directory = &mut self.routines;
        let index =
            directory.names.iter().position(|name| name == routine.name).unwrap_or_else(|| {
                directory.names.push(routine.name.to_owned());
                directory.unbuilt.push_back(routine);
                directory.names.len() - 1
            });
        let call = Instruction::new(Op::Call, routine.results[0]).with_immediate(index as u32);
        let results = self.emit(call, arguments);
        std::array::from_fn(|position| {
            self.extract_as(routine.results[position], results, position as u32)
        })
    }

    pub(crate) fn resume(&mut self, interface: crate::Interface, functions: &[Function]) {
        self.interface = interface;
        self.error = None;
        self.routines.restart(functions);
        self.lookups.clear();
    }

    /// Appends the routines that have been called but not built, and those that they call.
    pub(crate) fn build_routines(&mut self, functions: &mut Vec<Function>) -> Result<()> {
        while let Some(routine) = self.routines.unbuilt.pop_front() {
            self.begin_function();
            let parameters: Vec<Value> = (0..)
                .zip(routine.parameters)
                .map(|(position, &ty)| self.parameter(ty, position))
                .collect();
            (routine.body)(self, &parameters);
            let mut function = self.finish_function()?;
            function.name.push_str(routine.name);
            function.parameters.extend(routine.parameters);
            function.results.extend(routine.results);
            functions.push(function);
        }
        Ok(())
    }

    pub(crate) fn parameter(&mut self, ty: Type, position: u32) -> Value {
        self.emit(Instruction::new(Op::Parameter, ty).with_immediate(position), &[])
    }
}
