//! What a sampler does with one texel, done with a load: for the images that no host samples. Those are
//! images of integers, of packed formats and of several samples, and those that are bound for storage.

use shadelift_ir::term::{Term, apply, define, with_code};
use shadelift_ir::{Builder, Op, Routine, TextureOperands, Type as Width, Value};

use super::binding::Bound;
use crate::lift::access::Data;
use crate::resources::image::CUBE;

/// Address modes. The odd ones mirror, and those from the first border on have a border.
const REPEAT: u64 = 0;
const MIRROR: u64 = 1;
const CLAMP: u64 = 2;
const FIRST_BORDER: u64 = 4;

/// `(coordinate, size, mode)`: the texel's coordinate, or one that is negative for the border.
static WRAP: Routine = Routine {
    name: "wrap_coordinate",
    parameters: &[Width::B32; 3],
    results: &[Width::B32],
    body: |builder, parameters| define(builder, parameters, wrap),
};

fn wrap([coordinate, size, mode]: [Term<'_>; 3]) -> [Term<'_>; 1] {
    let reflected = coordinate.unless(coordinate.is_negative(), !coordinate);
    let (within, is_odd) = (reflected % size, ((reflected / size) & 1).differs(0));
    let is_backward = is_odd.unless(mode.equals(REPEAT), coordinate.is_negative());
    let periodic = within.unless(is_backward, size - 1 - within);
    let once = coordinate.unless((mode & MIRROR).differs(0), reflected);
    let clamped = once.binary(Op::SMax, 0).min(size - 1);
    let limited =
        clamped.unless(mode.at_least(FIRST_BORDER) & clamped.differs(once), u32::MAX as u64);
    [limited.unless(mode.below(CLAMP), periodic)]
}

/// The stored channels of a texel. `operands` has whole coordinates and a whole level, and the layer as a float.
pub(super) fn texel(builder: &mut Builder, bound: &Bound, mut operands: TextureOperands) -> Data {
    let (sizes, one) = (bound.size(builder, operands.level), bound.one(builder));
    let words = bound.sampler.map_or([Value::NONE; 4], |sampler| sampler.words);
    let axes = bound.texture.dimension.sizes();
    let (is_border, border) = with_code(builder, |code| {
        let ([modes, _, _, last], sizes) = (code.terms(&words), code.terms::<3>(&sizes));
        let mut all = modes.like(0);
        for (axis, value) in (0..).zip(&mut operands.coordinates).take(axes) {
            let mode =
                if bound.shape == CUBE { modes.like(CLAMP) } else { (modes >> (3 * axis)) & 7 };
            let wrapped = apply(&WRAP, [Term { code, value: *value }, sizes[axis as usize], mode]);
            (*value, all) = (wrapped.value, all | wrapped);
        }
        let [layer, one] = code.terms(&[operands.layer, one]);
        if layer.value.is_some() {
            let whole = layer.unary(Op::FRoundEven).operation(Op::FToUnsigned, Width::B32, &[]);
            operands.layer = whole.min(sizes[axes] - 1).value;
        }
        // Transparent black, opaque black or white.
        let [is_black, is_white] = [1, 2].map(|choice| (last >> 30).equals(choice));
        let border =
            [is_white, is_white, is_white, is_black | is_white].map(|it| one.only_if(it).value);
        (all.is_negative().value, border)
    });
    let channels = bound.stored(builder, operands);
    [0, 1, 2, 3].map(|channel| builder.select(is_border, border[channel], channels[channel]))
}
