//! Texel mirrors: textures that are kept in a storage buffer, because the host lacks their atomics.
//!
//! [`Role::TexelMirror`](crate::interface::Role::TexelMirror) gives the layout. Each function takes the
//! buffer as the place of its first byte.

use crate::interface::Dimension;
use crate::{Builder, Op, Place, TextureOperands, Type, Value};

const HEADER_BYTES: u64 = 16;
/// It is past the end of any buffer, so an access there reads zero or is dropped.
pub const FARTHEST_BYTE: u32 = 0xffff_ff00;

/// What a host puts in front of the texels.
pub fn header([width, height, depth]: [u32; 3], layers: u32) -> [u32; 4] {
    [width, height, depth.max(layers), 0]
}

fn read_header(builder: &mut Builder, start: Place) -> [Value; 3] {
    let sizes = builder.load_tuple(start, Type::B32, 3);
    [0, 1, 2].map(|axis| builder.extract(sizes, axis))
}

/// The sizes in the order of [`Op::TextureSize`]: those of the dimension, then the layers.
pub fn sizes(builder: &mut Builder, start: Place, dimension: Dimension) -> [Value; 3] {
    let [width, height, third] = read_header(builder, start);
    [width, if dimension == Dimension::One { third } else { height }, third]
}

/// Where the texel that `operands` name is. One outside the texture is out of the buffer's range.
pub fn texel(builder: &mut Builder, start: Place, bytes: u32, operands: &TextureOperands) -> Place {
    let (sizes, zero) = (read_header(builder, start), builder.u32(0));
    let [x, y, z] = operands.coordinates;
    let position = [x, y, z.present().unwrap_or(operands.layer)];
    let (mut number, mut is_inside) = (zero, builder.bool(true));
    for (coordinate, size) in position.into_iter().zip(sizes).rev() {
        let coordinate = coordinate.present().unwrap_or(zero);
        let (is_below, scaled) =
            (builder.binary(Op::ULess, coordinate, size), builder.mul(number, size));
        (is_inside, number) = (builder.and(is_inside, is_below), builder.add(scaled, coordinate));
    }
    let distance = builder.binary_with(Op::Mul, number, bytes.into());
    let (offset, is_outside) =
        (builder.binary_with(Op::Add, distance, HEADER_BYTES), builder.not(is_inside));
    let offset = builder.replace_if(is_outside, FARTHEST_BYTE.into(), offset);
    Place { offset, alignment: 1 << bytes.trailing_zeros(), ..start }
}
