//! Reflection lists each optional feature that a lowered access relies on, so that its user enables it.

use shadelift_ir::interface::{Resource, ResourceKind};
use shadelift_ir::options::{Feature, Features};
use shadelift_ir::{AtomicOp, Builder, Host, Interface, Options, Place, ResourceId, Type, Value};

const MEMORY: ResourceId = ResourceId(0);

/// The features of one atomic on a buffer, at an offset that may be anything.
fn features_of(op: AtomicOp, ty: Type, host: &Host) -> Features {
    let mut builder = Builder::default();
    builder.begin(Interface::default());
    builder.interface.modes.workgroup_size = Some([1; 3]);
    let buffer = Resource::new("memory", ResourceKind::StorageBuffer { stride: None });
    builder.add_resource(Resource { writable: true, ..buffer });
    let (start, operand) = (builder.u32(0), builder.constant(ty, 1));
    let offset = builder.load(Place::new(MEMORY, start), Type::B32);
    builder.atomic(op, Place::new(MEMORY, offset), ty, operand, Value::NONE);
    let mut shader = builder.finish().unwrap();
    shadelift_lower::lower(&mut shader, &mut builder, host, &Options::default()).unwrap().features
}

#[test]
fn an_unchecked_access_needs_robust_buffers() {
    let mut host = Host::vulkan();
    assert!(features_of(AtomicOp::Add, Type::B32, &host).contains(Feature::RobustBuffers));
    host.features.set(Feature::RobustBuffers, false);
    assert!(!features_of(AtomicOp::Add, Type::B32, &host).contains(Feature::RobustBuffers));
}

#[test]
fn native_atomics_need_their_features() {
    let host = Host::vulkan();
    let plain = features_of(AtomicOp::Add, Type::B32, &host);
    for (op, ty, feature) in [
        (AtomicOp::Add, Type::B64, Feature::Int64Atomics),
        (AtomicOp::FAdd, Type::B32, Feature::FloatAtomicAdd),
    ] {
        assert!(features_of(op, ty, &host).contains(feature), "{feature:?}");
        assert!(!plain.contains(feature), "{feature:?}");
    }
}
