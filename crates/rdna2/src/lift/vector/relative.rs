//! Moves and swaps whose registers M0 chooses: a select for each register that it may be.

use shadelift_ir::{Error, Op, Result, Value};

use super::{Lanewise, vector_number};
use crate::lift::VECTOR_REGISTER_COUNT;
use crate::opcodes::{Meaning, Relative};
use crate::semantics::scalar::{possible_offsets, relative_offsets};

impl Lanewise<'_, '_, '_> {
    pub(super) fn move_relative(&mut self, relative: Relative) -> Result<()> {
        let [from, to] = relative_offsets(self.wave, relative);
        if relative != Relative::Destination {
            if self.permuted.is_some() {
                return Err(Error::unsupported("DPP on a relative source is not translated"));
            }
            self.permuted = self.read_relative(vector_number(self.alu.sources[0])?, from);
        }
        let value = self.source(0);
        let [value, _] = self.placed(value);
        self.write_relative(vector_number(self.alu.destination)?, to, value);
        Ok(())
    }

    pub(super) fn swap(&mut self) -> Result<()> {
        let (source, destination) =
            (vector_number(self.alu.sources[0])?, vector_number(self.alu.destination)?);
        let [from, to] = match self.opcode.meaning {
            Meaning::SwapRelative => relative_offsets(self.wave, Relative::Split),
            _ => [self.wave.builder.u32(0); 2],
        };
        let values = [self.read_relative(source, from), self.read_relative(destination, to)];
        self.write_relative(destination, to, values[0]);
        self.write_relative(source, from, values[1]);
        Ok(())
    }

    /// The offsets from `first` that `offset` may hold and that name a register.
    fn reach(&mut self, first: u8, offset: Value) -> impl Iterator<Item = u32> + use<> {
        let (analysis, builder) = (self.wave.program.analysis, &mut *self.wave.builder);
        let end = analysis.state.vgpr_count.unwrap_or(u32::MAX);
        possible_offsets(
            builder,
            offset,
            end.min(VECTOR_REGISTER_COUNT as u32).saturating_sub(first.into()),
        )
    }

    /// Out of range, it is v0.
    fn read_relative(&mut self, first: u8, offset: Value) -> Value {
        let mut value = self.wave.vector_word(0, 0);
        for index in self.reach(first, offset) {
            let (is_it, candidate) = (
                self.wave.builder.binary_with(Op::Equal, offset, index.into()),
                self.wave.vector_word(first, index),
            );
            value = self.wave.builder.select(is_it, candidate, value);
        }
        value
    }

    fn write_relative(&mut self, first: u8, offset: Value, value: Value) {
        for index in self.reach(first, offset) {
            let (is_it, old) = (
                self.wave.builder.binary_with(Op::Equal, offset, index.into()),
                self.wave.vector_word(first, index),
            );
            let new = self.wave.builder.select(is_it, value, old);
            self.wave.set_vector_where(self.enabled, first, index, new);
        }
    }
}
