//! Drops the words of run-time data that a finished shader does not read.

use super::{Op, Shader, Type, Value};
use crate::interface::{Resource, Role};

impl Shader {
    /// For a front end that asks for words before it knows which are live. Only the entry point may
    /// read them, and only through [`Builder::runtime_value`](crate::Builder::runtime_value).
    pub fn drop_unused_runtime_data(&mut self) {
        let Some(resource) = self.interface.find_role(&Role::RuntimeData) else { return };
        let words = std::mem::take(&mut self.interface.runtime_data);
        let function = &mut self.functions[0];
        let mut new_offsets = vec![Value::NONE; words.len()];
        let mut offsets: rustc_hash::FxHashMap<_, _> =
            function.constants.iter().copied().zip(0..).collect();
        for instruction in &mut function.instructions {
            if instruction.op != Op::Load || instruction.resource() != resource {
                continue;
            }
            let Some(constant) = instruction.slots[1].constant_index() else { continue };
            let position = function.constants[constant].1 as usize / 4;
            if new_offsets[position].is_none() {
                let offset = (Type::B32, 4 * self.interface.runtime_data.len() as u64);
                new_offsets[position] =
                    Value::pooled(*offsets.entry(offset).or_insert_with(|| {
                        function.constants.push(offset);
                        function.constants.len() - 1
                    }));
                self.interface.runtime_data.push(words[position].clone());
            }
            instruction.slots[1] = new_offsets[position];
        }
        let size = 4 * self.interface.runtime_data.len() as u32;
        self.interface[resource].kind = Resource::runtime_data(size).kind;
    }
}
