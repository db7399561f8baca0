//! Emitting vertices, and stream output.

use shadelift_ir::interface::{BuiltIn, Capture, Direction, Scalar, Slot, Stage, Varying};
use shadelift_ir::options::StreamOutput;
use shadelift_ir::{Error, Op, Result, Value, VaryingId};

use super::signatures::width;
use crate::container::signature::Side;
use crate::decode::Instruction;
use crate::isa::{File, Opcode};
use crate::lift::{Lifting, WORD_BYTES};

pub(super) const STREAMS: usize = 4;
const STREAM_BUFFERS: usize = 4;
/// Direct3D's limit.
const MAX_STREAM_ENTRIES: usize = 512;

/// Components of an output register that are captured through a varying of their own, since a varying
/// is captured whole and only once.
#[derive(Clone, Copy)]
pub(super) struct CapturedCopy {
    varying: VaryingId,
    stream: u32,
    register: u32,
    first: usize,
    count: usize,
}

impl Lifting<'_> {
    pub(in crate::lift) fn lift_emission(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        self.require_stage(&[Stage::Geometry])?;
        let stream = match instruction.operands.first() {
            None => 0,
            Some(stream) if stream.file == File::Stream && stream.values[0] < STREAMS as u32 => {
                stream.values[0]
            }
            Some(_) => return Err(Error::malformed("the streams are m0 to m3")),
        };
        if !matches!(instruction.opcode, Opcode::Cut | Opcode::CutStream) {
            self.write_vertex_outputs(stream, Value::NONE);
            self.builder.effect(Op::EmitVertex, stream, &[]);
        }
        if !matches!(instruction.opcode, Opcode::Emit | Opcode::EmitStream) {
            self.builder.effect(Op::EndPrimitive, stream, &[]);
        }
        Ok(())
    }

    /// Marks the outputs that the options capture.
    pub(in crate::lift) fn declare_stream_output(&mut self) -> Result<()> {
        let options = &self.options.dxbc;
        if !matches!(self.stage, Stage::Vertex | Stage::Domain | Stage::Geometry) {
            return Ok(());
        }
        if options.stream_output.len() > MAX_STREAM_ENTRIES {
            return Err(Error::malformed(format!(
                "stream output has at most {MAX_STREAM_ENTRIES} entries"
            )));
        }
        let bytes = |entry: &StreamOutput| u32::from(entry.components) * WORD_BYTES;
        let mut offsets = [0; STREAM_BUFFERS];
        for (number, entry) in options.stream_output.iter().enumerate() {
            let unfit =
                |cause: &str| Error::malformed(format!("stream output entry {number} {cause}"));
            let offset = offsets
                .get_mut(entry.buffer as usize)
                .ok_or_else(|| unfit("has no such buffer"))?;
            let neighbours =
                || options.stream_output.iter().filter(|other| other.buffer == entry.buffer);
            let written = neighbours().map(bytes).sum();
            let stride =
                options.stream_strides.get(entry.buffer as usize).copied().unwrap_or(written);
            if stride < written || !stride.is_multiple_of(WORD_BYTES) {
                return Err(unfit("does not fit its buffer's stride"));
            }
            if neighbours().any(|other| other.stream != entry.stream) {
                return Err(unfit("shares its buffer with another stream"));
            }
            if let Some(semantic) = &entry.semantic {
                let varying = self
                    .captured_varying(entry, semantic)
                    .ok_or_else(|| unfit("matches no output"))?;
                let mut capture = Capture::default();
                (capture.buffer, capture.offset, capture.stride) = (entry.buffer, *offset, stride);
                self.builder.interface[varying].capture = Some(capture);
            }
            *offset += bytes(entry);
        }
        Ok(())
    }

    fn captured_varying(&mut self, entry: &StreamOutput, semantic: &str) -> Option<VaryingId> {
        let (place, element) =
            self.signature(Side::Output).elements.iter().enumerate().find(|(_, element)| {
                element.name.eq_ignore_ascii_case(semantic)
                    && (element.stream, element.index) == (entry.stream, entry.index)
            })?;
        let (skipped, count) = (usize::from(entry.first_component), usize::from(entry.components));
        if count == 0 || skipped + count > width(element) {
            return None;
        }
        let own = self.output_link(Side::Output, place).varying;
        let Varying { slot, components, capture, .. } = self.builder.interface[own];
        let is_plain = matches!(slot, Slot::Location { .. } | Slot::BuiltIn(BuiltIn::Position));
        let is_whole = components == entry.components && count == width(element);
        if is_plain && is_whole && capture.is_none() {
            return Some(own);
        }
        let (register, first) =
            (element.register, element.mask.trailing_zeros() as usize + skipped);
        let location = self.free_location() + self.varyings.captures.len() as u32;
        let slot = Slot::Location { location, component: 0 };
        let mut copy = Varying::new(Direction::Output, slot, Scalar::Uint, entry.components);
        copy.stream = entry.stream as u8;
        let varying = self.builder.add_varying(copy);
        self.varyings.captures.push(CapturedCopy {
            varying,
            stream: entry.stream,
            register,
            first,
            count,
        });
        Some(varying)
    }

    pub(super) fn write_captures(&mut self, stream: u32) {
        for place in 0..self.varyings.captures.len() {
            let copy = self.varyings.captures[place];
            if copy.stream == stream {
                let lanes = self.output_register(copy.register, 0b1111);
                self.builder.output(copy.varying, Value::NONE, &lanes[copy.first..][..copy.count]);
            }
        }
    }
}
