//! The registers that the hardware fills for a primitive program.

pub(crate) const GROUP_COUNTS: u8 = 2;
/// A hull program has it here too.
pub(crate) const WAVE_COUNTS: u8 = 3;
pub(crate) const OFFCHIP_OFFSET: u8 = 4;
/// The counts of a group that is one wave, with one vertex and one primitive.
pub(crate) const COUNTS_WHEN_ALONE: [(u8, u32); 2] =
    [(GROUP_COUNTS, 1 << 12 | 1 << 22), (WAVE_COUNTS, 1 | 1 << 8 | 1 << 28)];

/// Each holds the numbers of two of the primitive's vertices.
pub(crate) const CORNERS: [usize; 3] = [0, 1, 4];
pub(crate) const PRIMITIVE_ID: usize = 2;
pub(crate) const INVOCATION: usize = 3;
/// Or the domain point, and after it the patch's place in its slot.
pub(crate) const VERTEX_INDEX: usize = 5;
/// Or the patch's id.
pub(crate) const INSTANCE_INDEX: usize = 8;

/// Where the vertex index and the instance index are. The stage that came before NGG has its own places.
pub(crate) fn indices(is_legacy: bool) -> [usize; 2] {
    if is_legacy { [0, 3] } else { [VERTEX_INDEX, INSTANCE_INDEX] }
}
