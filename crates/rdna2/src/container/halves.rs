//! Programs in two halves. The first runs the earlier of the two merged shaders, and jumps to the second.

use shadelift_ir::{Error, Result};

use super::bytes::Bytes;
use super::{Kind, Program, read_container};
use crate::Options;

/// Ends a joined file, after the two files and the size of the first. Its last byte is the version.
pub(super) const MAGIC: &[u8] = b"shadelift halves\x01";
const SIZE_BYTES: u64 = 8;
/// Code starts at a multiple of this.
const CODE_ALIGNMENT: u64 = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Back<'a> {
    pub(crate) code: Bytes<'a>,
    /// From the address of the first half, wrapping.
    pub(crate) offset: u64,
}

/// Makes one file of the two halves of a program, for whatever takes a file's bytes.
///
/// Offsets in errors count through the first file and on into the second.
pub fn join_halves(front: &[u8], back: &[u8]) -> Vec<u8> {
    [front, back, &(front.len() as u64).to_le_bytes(), MAGIC].concat()
}

pub(super) fn read(file: Bytes<'_>) -> Result<Program<'_>> {
    let end = file.len().saturating_sub(MAGIC.len() as u64 + SIZE_BYTES);
    let (halves, size) = (file.part(0, end, "the halves")?, file.number(end, SIZE_BYTES)?);
    let [front, back] =
        [halves.part(0, size, "the first half"), halves.rest(size, "the second half")].map(
            |half| match <[_; 1]>::try_from(read_container(half?)?) {
                Ok([program]) => Ok(program),
                Err(_) => Err(Error::malformed("each half must be one program")),
            },
        );
    Program::from_halves(front?, back?, None)
}

impl<'a> Program<'a> {
    /// One program from its two halves.
    ///
    /// `back_offset` is the bytes from the code of the first to that of the second, in guest memory. It
    /// matters only to a second half that reads its own bytes. By default it follows the first.
    pub fn from_halves(front: Self, back: Self, back_offset: Option<i64>) -> Result<Self> {
        let kind = match (front.kind, back.kind) {
            (Kind::GeometryFront, Kind::GeometryBack) => Kind::Geometry,
            (Kind::HullFront, Kind::HullBack) => Kind::Hull,
            // Raw code, whose stage the options give.
            (Kind::Compute, Kind::Compute) if front.back.or(back.back).is_none() => Kind::Compute,
            (first, second) => {
                return Err(Error::malformed(format!(
                    "{first:?} and {second:?} are not the first and the second half of a program"
                )));
            }
        };
        // As the console's own library fuses them.
        let mut state = back.state;
        state.user_sgpr_count = front.state.user_sgpr_count;
        state.vgpr_count = state.vgpr_count.max(front.state.vgpr_count);
        state.scratch_bytes = state.scratch_bytes.max(front.state.scratch_bytes);

        let mut code = back.code.rest(back.entry as u64, "the second half")?;
        let front_end = front.code.start + front.code.data.len();
        if code.start < front_end {
            code.start += front_end;
        }
        let offset = (front.code_offset + front.code.len()).next_multiple_of(CODE_ALIGNMENT);
        let back = Some(Back { code, offset });
        Self { kind, state, back, image: None, kernel: None, ..front }.with_back_at(back_offset)
    }

    fn with_back_at(mut self, offset: Option<i64>) -> Result<Self> {
        if let (Some(back), Some(offset)) = (&mut self.back, offset) {
            let distance = offset.unsigned_abs();
            let earlier = if offset < 0 { back.code } else { self.code };
            if !distance.is_multiple_of(4) || distance < earlier.len() {
                return Err(Error::malformed(
                    "`back_offset` must be a multiple of 4 at which the halves do not overlap",
                ));
            }
            back.offset = self.code_offset.wrapping_add_signed(offset);
        }
        Ok(self)
    }

    pub(super) fn with_back_from(self, options: &Options) -> Result<Self> {
        if options.back_half.is_some() && self.back.is_none() {
            return Err(Error::malformed(
                "`back_half` names a file, and the library reads none: join the halves with `join_halves`",
            ));
        }
        self.with_back_at(options.back_offset)
    }

    /// The position of the second half, if `position` is in the first.
    pub(crate) fn back_after(&self, position: u64) -> Option<u64> {
        let is_in_front = position.wrapping_sub(self.code_offset) < self.code.len();
        self.back.filter(|_| is_in_front).map(|back| back.offset)
    }

    pub(crate) fn is_lone_front(&self) -> bool {
        matches!(self.kind, Kind::GeometryFront | Kind::HullFront)
    }
}
