//! What is worked out once for a function, however often it is inlined.

use shadelift_ir::structure::Structure;
use shadelift_ir::{Error, Result};

use crate::llvm::{Function, Instruction, Module, Opcode, ValueId, ValueKind};

/// A phi takes a value when control goes along an edge.
#[derive(Clone, Copy)]
pub(super) struct Move {
    edge: (u32, u32),
    pub phi: ValueId,
    pub source: ValueId,
}

pub(super) struct Plan {
    pub structure: Structure,
    /// Sorted by edge.
    moves: Vec<Move>,
    /// The values that are used where their construct has ended.
    pub carried: Vec<ValueId>,
}

/// The blocks that a terminator may go to. A switch lists each once, in rising order.
pub(super) fn successors(module: &Module, terminator: &Instruction) -> Vec<u32> {
    let mut blocks = module.numbers(terminator).to_vec();
    if terminator.opcode == Opcode::Switch {
        blocks.sort_unstable();
    }
    blocks.dedup();
    blocks
}

impl Plan {
    pub fn new(module: &Module, function: &Function, nesting_limit: u32) -> Result<Self> {
        let blocks = module.blocks(function);
        let terminator = |block: u32| &module.instructions[blocks[block as usize].range().end - 1];
        let structure = Structure::new(
            blocks.len() as u32,
            |block| successors(module, terminator(block)),
            nesting_limit,
        )?;
        let mut plan = Self { structure, moves: Vec::new(), carried: Vec::new() };
        let first = blocks[0].range().start;
        let block_of: Vec<u32> = blocks
            .iter()
            .zip(0..)
            .flat_map(|(block, number)| block.range().map(move |_| number))
            .collect();
        for (position, instruction) in module.body(function).iter().enumerate() {
            if !plan.structure.is_reachable(block_of[position]) {
                continue;
            }
            plan.add_uses(module, instruction, (position, first), &block_of).map_err(|error| {
                error
                    .at(instruction.offset as usize)
                    .in_instruction(module.quote(function, instruction))
            })?;
        }
        plan.moves.sort_by_key(|entry| entry.edge);
        plan.carried.sort_unstable_by_key(|value| value.0);
        plan.carried.dedup();
        Ok(plan)
    }

    /// Notes the operands of the instruction at `position` of a body that starts at `first`.
    fn add_uses(
        &mut self,
        module: &Module,
        user: &Instruction,
        (position, first): (usize, usize),
        block_of: &[u32],
    ) -> Result<()> {
        let home = block_of[position];
        for (index, &source) in module.operands(user).iter().enumerate() {
            let mut block = home;
            if let (Opcode::Phi, Some(phi)) = (user.opcode, user.result) {
                block = module.numbers(user)[index];
                self.moves.push(Move { edge: (block, home), phi, source });
            }
            let ValueKind::Result(definition) = module.value(source).kind else { continue };
            let definition = definition as usize - first;
            let origin = block_of[definition];
            let is_early = match origin == block {
                true => user.opcode != Opcode::Phi && definition >= position,
                false => {
                    self.structure.is_reachable(block)
                        && !self.structure.comes_before(origin, block)
                }
            };
            if is_early {
                return Err(Error::malformed("a value is used before it is defined"));
            }
            if origin != block && !self.structure.is_visible(origin, block) {
                self.carried.push(source);
            }
        }
        Ok(())
    }

    pub fn moves(&self, from: u32, to: u32) -> &[Move] {
        let start = self.moves.partition_point(|entry| entry.edge < (from, to));
        let count = self.moves[start..].iter().take_while(|entry| entry.edge == (from, to)).count();
        &self.moves[start..start + count]
    }
}
