//! What is called exact rests only on what Vulkan promises, and the rest has its note.

use shadelift_ir::interface::{Resource, ResourceKind};
use shadelift_ir::options::Feature;
use shadelift_ir::{
    AtomicOp, Builder, Flags, Host, Interface, Op, Options, Place, Shader, Type, Value,
};

/// Lowers one operation on loaded floats, for a host with every float control.
fn lowered(op: Op, ty: Type, flags: Flags, is_strict: bool) -> Shader {
    let mut builder = Builder::default();
    builder.begin(Interface::default());
    builder.interface.modes.workgroup_size = Some([1; 3]);
    let buffer = Resource::new("memory", ResourceKind::StorageBuffer { stride: None });
    let memory = builder.add_resource(Resource { writable: true, ..buffer });
    let places = [0, 8].map(|offset| Place::new(memory, builder.u32(offset)));
    let operands = places.map(|place| builder.load(place, ty));
    let is_binary = matches!(op, Op::FAdd | Op::FDiv | Op::FMin | Op::FMax);
    builder.float_flags = flags;
    let result = builder.operation(op, ty, &operands[..1 + usize::from(is_binary)]);
    builder.store(places[0], &[result]);
    let (mut shader, mut host, mut options) =
        (builder.finish().unwrap(), Host::vulkan(), Options::default());
    host.features.set(Feature::FlushDenormals32, true);
    host.features.set(Feature::PreserveDenormals32, true);
    options.strict = is_strict;
    shadelift_lower::lower(&mut shader, &mut builder, &host, &options).unwrap();
    shader
}

#[test]
fn nothing_exact_gives_nan_to_an_extended_instruction() {
    let extremes = [Op::FMin, Op::FMax, Op::FSaturate];
    for op in extremes.into_iter().chain([Op::FToSigned, Op::FToUnsigned]) {
        for ty in [Type::B32, Type::B64] {
            assert!(!lowered(op, ty, Flags::KEEP_NAN, false).census().has_any(&extremes), "{op:?}");
        }
    }
    assert!(lowered(Op::FMin, Type::B32, Flags::NONE, false).census().has(Op::FMin));
}

#[test]
fn an_angle_is_reduced() {
    assert!(lowered(Op::FSin, Type::B32, Flags::NONE, false).census().has(Op::FRoundEven));
}

#[test]
fn each_gap_has_a_note_that_strict_removes() {
    for (op, ty, flags, words) in [
        (Op::FLog2, Type::B32, Flags::KEEP_NAN, "for NaN or infinity"),
        (Op::FSin, Type::B32, Flags::NONE, "estimates"),
        (Op::FAdd, Type::B32, Flags::NONE, "rounded either way"),
        (Op::UnsignedToF, Type::B32, Flags::NONE, "more digits"),
        (Op::FDiv, Type::B64, Flags::NONE, "a single's precision"),
        (Op::FAdd, Type::B32, Flags::FLUSH, "denormals may be kept"),
        (Op::FMin, Type::B32, Flags::FLUSH | Flags::KEEP_NAN, "denormals may be kept"),
        (Op::FFloor, Type::B32, Flags::NONE, "denormals may be flushed"),
        (Op::FDiv, Type::B64, Flags::NONE, "denormals may be flushed"),
    ] {
        let notes = lowered(op, ty, flags, false).interface.notes;
        assert!(notes.iter().any(|note| note.message.contains(words)), "{op:?}: {notes:?}");
        assert_eq!(lowered(op, ty, flags, true).interface.notes, []);
    }
}

#[test]
fn the_hosts_atomic_sum_has_a_note_and_is_not_used_under_strict() {
    for is_strict in [false, true] {
        let (mut builder, mut options) = (Builder::default(), Options::default());
        builder.begin(Interface::default());
        builder.interface.modes.workgroup_size = Some([1; 3]);
        let buffer = Resource::new("memory", ResourceKind::StorageBuffer { stride: None });
        let memory = builder.add_resource(Resource { writable: true, ..buffer });
        let (place, one) = (Place::new(memory, builder.u32(0)), builder.f32(1.0));
        builder.atomic(AtomicOp::FAdd, place, Type::B32, one, Value::NONE);
        let mut shader = builder.finish().unwrap();
        options.strict = is_strict;
        let reflection =
            shadelift_lower::lower(&mut shader, &mut builder, &Host::vulkan(), &options).unwrap();
        assert_eq!(reflection.features.contains(Feature::FloatAtomicAdd), !is_strict);
        assert_eq!(reflection.notes.is_empty(), is_strict);
    }
}
