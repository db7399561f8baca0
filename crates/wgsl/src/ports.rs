//! Where each input and output lies in the entry point's signature.
//!
//! WGSL has one variable for a location, so varyings that share one become parts of a vector. Between
//! stages that vector always has four components, since WebGPU wants both sides to declare the same
//! type and a pixel shader may declare less than it is given. So has a colour, since WebGPU refuses one
//! with fewer components than its target.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{Direction, Slot, Stage, Varying};
use shadelift_ir::{Interface, VaryingId};

use crate::scalar::Kind;

/// One parameter of the entry point, or one member of its result.
#[derive(Clone, Copy)]
pub(crate) struct Port {
    /// The first varying in it, which gives it its name and its interpolation.
    pub owner: VaryingId,
    pub kind: Kind,
    pub width: u8,
    pub is_shared: bool,
}

/// Whether a varying at a location goes from a vertex shader to a pixel shader.
pub(crate) fn is_between_stages(stage: Stage, varying: &Varying) -> bool {
    (stage == Stage::Vertex) == (varying.direction == Direction::Output)
}

/// The component of its port at which a varying starts.
pub(crate) fn first_component(varying: &Varying) -> u8 {
    match varying.slot {
        Slot::Location { component, .. } => component,
        _ => 0,
    }
}

/// The port of each varying.
pub(crate) fn assign(interface: &Interface, ports: &mut Vec<Port>) {
    let mut owners = FxHashMap::default();
    ports.clear();
    for (id, varying) in interface.varying_ids().zip(&interface.varyings) {
        let is_whole = match varying.slot {
            Slot::BuiltIn(_) => false,
            _ => varying.direction == Direction::Output || interface.stage == Stage::Pixel,
        };
        let least = first_component(varying).saturating_add(varying.components);
        let (kind, width) = (varying.scalar.into(), if is_whole { least.max(4) } else { least });
        ports.push(Port { owner: id, kind, width, is_shared: false });
        let Slot::Location { location, .. } = varying.slot else { continue };
        let owner = *owners.entry((varying.direction == Direction::Input, location)).or_insert(id);
        ports[usize::from(id.0)].owner = owner;
        let port = &mut ports[usize::from(owner.0)];
        port.width = port.width.max(width);
        port.kind = if port.kind == kind { kind } else { Kind::U32 };
        port.is_shared |= owner != id;
    }
    for index in 0..ports.len() {
        ports[index] = ports[usize::from(ports[index].owner.0)];
    }
}
