//! A program projects a direction onto a cube's face, and so does the host. Where the coordinates of a
//! lookup are just that projection, the host gets the direction.

use shadelift_ir::{Builder, Op, Value};

use crate::opcodes::CubePart;
use crate::semantics::cube;

/// By each result of `v_cubeid`, its direction.
pub(in crate::lift) type Cubes = rustc_hash::FxHashMap<Value, [Value; 3]>;

/// The direction, and the layer or else nothing, of which these are the coordinates.
pub(super) fn direction_and_layer(
    builder: &mut Builder,
    cubes: &Cubes,
    [across, down, face]: [Value; 3],
) -> Option<([Value; 3], Value)> {
    let (direction, layer) = match cubes.get(&face) {
        Some(&direction) => (direction, Value::NONE),
        None => {
            let eight = builder.f32(8.0);
            let (factors, face) = multiply_add(builder, face, |it| cubes.contains_key(&it))?;
            let layer = other_factor(factors, eight).filter(|&it| is_whole(builder, it))?;
            (cubes[&face], layer)
        }
    };
    // The builder finds these among the values that it has, if the program did compute them.
    let (major, one) = (cube(builder, CubePart::MajorAxis, direction), builder.f32(1.0));
    let (length, centre) = (builder.unary(Op::FAbs, major), builder.f32(1.5));
    let scale = builder.binary(Op::FDiv, one, length);
    for (coordinate, part) in [(across, CubePart::Across), (down, CubePart::Down)] {
        let (factors, _) = multiply_add(builder, coordinate, |addend| addend == centre)?;
        other_factor(factors, scale).filter(|&it| it == cube(builder, part, direction))?;
    }
    Some((direction, layer))
}

/// The factors and the addend of `value`, fused or not.
fn multiply_add(
    builder: &Builder,
    value: Value,
    is_addend: impl Fn(Value) -> bool,
) -> Option<([Value; 2], Value)> {
    let function = builder.function();
    if let Some([left, right, addend]) = function.operands_of(value, Op::FFma) {
        return is_addend(addend).then_some(([left, right], addend));
    }
    let [first, second, _] = function.operands_of(value, Op::FAdd)?;
    let (product, addend) =
        [(first, second), (second, first)].into_iter().find(|it| is_addend(it.1))?;
    let [left, right, _] = function.operands_of(product, Op::FMul)?;
    Some(([left, right], addend))
}

fn other_factor([left, right]: [Value; 2], known: Value) -> Option<Value> {
    (left == known).then_some(right).or((right == known).then_some(left))
}

/// A fraction of a layer would change the face.
fn is_whole(builder: &Builder, number: Value) -> bool {
    use Op::{FCeil, FFloor, FRoundEven, FTrunc, SignedToF, UnsignedToF};
    let made_by = builder.function().definition(number).map(|definition| definition.op);
    matches!(made_by, Some(FCeil | FFloor | FRoundEven | FTrunc | SignedToF | UnsignedToF))
}
