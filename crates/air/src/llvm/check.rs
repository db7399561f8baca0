//! The checks that make a freshly read module safe to index.

use shadelift_ir::{Error, Result};

use super::{Function, Instruction, Metadata, Module, Opcode, ValueId, ValueKind};

impl Module {
    /// Checks every handle, and lays the types out.
    pub(crate) fn finish(&mut self) -> Result<()> {
        let triple = self.string(self.triple);
        if !triple.is_empty() && !triple.starts_with("air64") {
            return Err(Error::malformed(format!(
                "the module is for `{triple}`, and not for air64"
            )));
        }
        let is_matrix_operation =
            |function: &Function| self.string(function.name).starts_with("air.simdgroup_matrix");
        self.types.compute_layouts(self.functions.iter().any(is_matrix_operation))?;
        self.check_constants()?;
        self.check_metadata()?;
        self.functions.iter().try_for_each(|function| self.check_function(function))
    }

    fn check_constant(&self, value: ValueId) -> Result<()> {
        match self.values.get(value.index()).map(|value| value.kind) {
            None | Some(ValueKind::Pending | ValueKind::Parameter(_) | ValueKind::Result(_)) => {
                Err(Error::malformed(
                    "a constant refers to a value that is missing or not constant",
                ))
            }
            Some(_) => Ok(()),
        }
    }

    fn check_constants(&self) -> Result<()> {
        let mut refers_forward = false;
        for (index, value) in self.values.iter().enumerate() {
            for &operand in self.constant_operands(value.kind) {
                self.check_constant(operand)?;
                refers_forward |= operand.index() >= index;
            }
        }
        let operand = |value: usize, position: usize| {
            self.constant_operands(self.values[value].kind)
                .get(position)
                .map(|operand| operand.index())
        };
        if refers_forward && children_first(self.values.len(), operand).is_none() {
            return Err(Error::malformed("a constant contains itself"));
        }
        let mut initializers = self.globals.iter().filter_map(|global| global.initializer);
        initializers.try_for_each(|value| self.check_constant(value))
    }

    fn check_metadata(&self) -> Result<()> {
        if self.metadata_operands.iter().flatten().any(|id| id.0 as usize >= self.metadata.len()) {
            return Err(Error::malformed("metadata refers to a node that does not exist"));
        }
        self.metadata.iter().try_for_each(|metadata| match *metadata {
            Metadata::Value(value) => self.check_constant(value),
            _ => Ok(()),
        })
    }

    fn check_function(&self, function: &Function) -> Result<()> {
        self.types.signature(function.ty)?;
        self.body(function).iter().try_for_each(|instruction| {
            self.check_instruction(function, instruction)
                .map_err(|error| error.at(instruction.offset as usize))
        })
    }

    fn check_instruction(&self, function: &Function, instruction: &Instruction) -> Result<()> {
        for &operand in self.operands(instruction) {
            if !function.values.range().contains(&operand.index()) {
                self.check_constant(operand).map_err(|_| {
                    Error::malformed("an operand is a value that the function lacks")
                })?;
            }
        }
        let names_blocks =
            matches!(instruction.opcode, Opcode::Phi | Opcode::Branch | Opcode::Switch);
        let is_missing = |&block: &u32| block as usize >= function.blocks.len();
        if names_blocks && self.numbers(instruction).iter().any(is_missing) {
            return Err(Error::malformed("an instruction names a block that does not exist"));
        }
        // LLVM forbids this, and the lifter takes the entry block's variables to outlive every loop.
        let is_jump = matches!(instruction.opcode, Opcode::Branch | Opcode::Switch);
        if is_jump && self.numbers(instruction).contains(&0) {
            return Err(Error::malformed("a branch goes to its function's entry block"));
        }
        Ok(())
    }
}

/// Orders the nodes of a graph so that each comes after its children, unless there is a cycle.
///
/// `child(node, position)` gives a node's children, and `None` after the last.
pub(crate) fn children_first(
    count: usize,
    child: impl Fn(usize, usize) -> Option<usize>,
) -> Option<Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Done,
    }
    let mut states = vec![State::New; count];
    let mut order = Vec::with_capacity(count);
    let mut stack = Vec::new();
    for root in 0..count {
        if states[root] == State::New {
            stack.push((root, 0));
        }
        while let Some((node, position)) = stack.pop() {
            let Some(next) = child(node, position) else {
                states[node] = State::Done;
                order.push(node);
                continue;
            };
            states[node] = State::Open;
            stack.push((node, position + 1));
            match states[next] {
                State::New => stack.push((next, 0)),
                State::Open => return None,
                State::Done => {}
            }
        }
    }
    Some(order)
}
