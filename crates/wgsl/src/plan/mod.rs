//! What is decided about a function before it is written: each value's type, and whether it gets a name.
//!
//! A value that is used once, in the loop that makes it, is written where it is used, unless the
//! expression would grow too long. That also bounds the writer's recursion.

mod kinds;

pub(crate) use kinds::{Types, operand_kind};
use shadelift_ir::analysis::{Classes, Reads};
use shadelift_ir::interface::ResourceKind;
use shadelift_ir::{Effect, Flags, Function, Instruction, Interface, Op, Shader, Value};

use crate::scalar::Kind;

/// The most operations in an expression that becomes part of another.
const LONGEST_EXPRESSION: u8 = 7;

/// How one value is used.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: u8,
    /// The loop that makes it.
    home: u32,
    is_used_in_inner_loop: bool,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// For a tuple, the kind of its components.
    pub kinds: Vec<Kind>,
    /// The operations in its expression, if it is written where it is used.
    sizes: Vec<Option<u8>>,
    uses: Vec<Uses>,
    reads: Reads,
    classes: Classes,
}

impl Plan {
    /// Plans the function at `position`, and adds what that decides to `types`.
    pub fn make(&mut self, shader: &Shader, position: usize, types: &mut Types) {
        let function = &shader.functions[position];
        self.choose_kinds(shader, position, types);
        self.count_uses(function);
        self.sizes.clear();
        for (index, instruction) in function.instructions.iter().enumerate() {
            let size = self.inline_size(&shader.interface, types, function, index, instruction);
            self.sizes.push(size);
        }
    }

    #[inline]
    pub fn is_inline(&self, index: usize) -> bool {
        self.sizes[index].is_some()
    }

    pub fn is_used(&self, index: usize) -> bool {
        self.uses[index].count > 0
    }

    /// Counts the uses of an `extract` as those of its tuple, and those of a phi where its edges are.
    fn count_uses(&mut self, function: &Function) {
        self.uses.clear();
        let (mut outer_loops, mut home) = (Vec::new(), 0);
        for (index, instruction) in function.instructions.iter().enumerate() {
            self.uses.push(Uses { home, ..Uses::default() });
            let mut record = |operand: Value| {
                let tuple = function.operands_of(operand, Op::Extract).map(|[tuple, ..]| tuple);
                if let Some(source) = tuple.unwrap_or(operand).instruction() {
                    let uses = &mut self.uses[source];
                    uses.count = uses.count.saturating_add(1);
                    uses.is_used_in_inner_loop |= uses.home != home;
                }
            };
            if !matches!(instruction.op, Op::Phi | Op::Extract) {
                function.operands(instruction).iter().copied().for_each(&mut record);
            }
            if let Some(edge) = function.edge(index) {
                edge.phis.for_each(|phi| record(function.operands_at(phi)[edge.position]));
            }
            match instruction.op {
                Op::Loop => outer_loops.push(std::mem::replace(&mut home, index as u32 + 1)),
                Op::EndLoop => home = outer_loops.pop().unwrap_or(0),
                _ => {}
            }
        }
    }

    fn inline_size(
        &self,
        interface: &Interface,
        types: &Types,
        function: &Function,
        index: usize,
        instruction: &Instruction,
    ) -> Option<u8> {
        let operands = function.operands(instruction);
        let size_of = |operand: &Value| operand.instruction().and_then(|source| self.sizes[source]);
        let may_move = match instruction.op {
            Op::Input | Op::Parameter | Op::BufferSize => return Some(0),
            Op::Extract => return Some(size_of(&operands[0]).unwrap_or(0)),
            // An expression of overrides alone is evaluated with the pipeline, which may refuse it.
            Op::Override => false,
            Op::ReadElement | Op::TexelLoad | Op::Gather => {
                let resource = &interface[instruction.resource()];
                let is_row = matches!(resource.kind, ResourceKind::UniformBuffer { .. })
                    && function.constant(operands[1]).is_some();
                if is_row && types.element(instruction.resource()) == self.kinds[index] {
                    return Some(0);
                }
                !resource.writable && !instruction.flags.contains(Flags::VOLATILE)
            }
            op => op.effect() == Effect::Pure,
        };
        let uses = self.uses[index];
        if !may_move || uses.count != 1 || uses.is_used_in_inner_loop {
            return None;
        }
        let size = operands.iter().filter_map(size_of).fold(1, u8::saturating_add);
        (size <= LONGEST_EXPRESSION).then_some(size)
    }
}
