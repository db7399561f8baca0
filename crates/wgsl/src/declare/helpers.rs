//! Small functions for what WGSL cannot say in one expression, each written once if it is used.

use shadelift_ir::analysis::Usage;
use shadelift_ir::interface::Stage;
use shadelift_ir::options::Feature;
use shadelift_ir::{AtomicOp, Interface, ResourceId};

use crate::Module;
use crate::text::Text;

const OPAQUE: &str = "
// Keeps a constant from being evaluated, and refused, when the module is compiled.
fn opaque(value: u32) -> u32 { return value; }";

const HALF_OF: &str = "
fn half_of(value: u32) -> f16 { return bitcast<vec2<f16>>(value).x; }";

const BITS_OF: &str = "
fn bits_of(value: f16) -> u32 { return bitcast<u32>(vec2<f16>(value, 0.0h)); }";

// naga 29 has no `bitcast` between a word and two halves. A single holds every half.
const HALF_BY_SINGLE: &str = "
fn half_of(value: u32) -> f16 { return f16(unpack2x16float(value).x); }";

const BITS_BY_SINGLE: &str = "
fn bits_of(value: f16) -> u32 { return pack2x16float(vec2f(f32(value), 0.0)); }";

const COMPARE_EXCHANGE: &str = "
// The built-in function may fail although the values are equal.
fn NAME(element: u32, value: TYPE, comparand: TYPE) -> TYPE {
  ROUNDS {
    let outcome = atomicCompareExchangeWeak(&ARRAY[element], comparand, value);
    if outcome.exchanged || outcome.old_value != comparand { return outcome.old_value; }
  }
  return comparand;
}";

const SIGNED_EXTREME: &str = "
fn NAME(element: u32, value: u32) -> u32 {
  var old = atomicLoad(&ARRAY[element]);
  loop {
    let found = ARRAY__compare_exchange(element, u32(EXTREME(i32(old), i32(value))), old);
    if found == old { break; }
    old = found;
  }
  return old;
}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Helper {
    Opaque,
    HalfOf,
    BitsOf,
    /// A strong compare-exchange, or a signed minimum or maximum on unsigned atomics.
    Atomic(ResourceId, AtomicOp),
}

/// What the functions that were written need around them.
#[derive(Default)]
pub(crate) struct Helpers {
    used: Vec<Helper>,
    pub takes_derivatives: bool,
    /// Some storage texture is both read and written, so barriers must order that too.
    pub shares_textures: bool,
}

impl Helpers {
    pub fn begin(&mut self, interface: &Interface, usage: &Usage) {
        self.used.clear();
        self.takes_derivatives = false;
        self.shares_textures = interface.resource_ids().any(|id| {
            let uses = usage.resource(id);
            interface[id].texture().is_some() && uses.is_read && uses.is_written
        });
    }

    pub fn add(&mut self, helper: Helper) {
        if let Helper::Atomic(resource, AtomicOp::SMin | AtomicOp::SMax) = helper {
            self.add(Helper::Atomic(resource, AtomicOp::CompareExchange));
        }
        if !self.used.contains(&helper) {
            self.used.push(helper);
        }
    }

    pub fn write(&self, module: &Module<'_>, text: &mut Text) {
        let is_tint = module.host.has(Feature::SubgroupsDirective);
        for &helper in &self.used {
            match helper {
                Helper::Opaque => text.paragraph(OPAQUE),
                Helper::HalfOf => text.paragraph(if is_tint { HALF_OF } else { HALF_BY_SINGLE }),
                Helper::BitsOf => text.paragraph(if is_tint { BITS_OF } else { BITS_BY_SINGLE }),
                Helper::Atomic(resource, op) => text.paragraph(&atomic(module, resource, op)),
            }
        }
    }
}

fn atomic(module: &Module<'_>, resource: ResourceId, op: AtomicOp) -> String {
    // A helper invocation never exchanges anything, so in a pixel shader the attempts must end.
    let rounds = match module.shader.interface.stage {
        Stage::Pixel => "for (var attempt = 0; attempt < 256; attempt++)",
        _ => "while true",
    };
    let template = if op == AtomicOp::CompareExchange { COMPARE_EXCHANGE } else { SIGNED_EXTREME };
    template
        .replace("NAME", &["ARRAY", suffix(op)].concat())
        .replace("ROUNDS", rounds)
        .replace("EXTREME", if op == AtomicOp::SMin { "min" } else { "max" })
        .replace("TYPE", module.types.element(resource).name())
        .replace("ARRAY", module.names.resource(resource))
}

/// What follows the array's name in that of its helper for `op`.
pub(crate) fn suffix(op: AtomicOp) -> &'static str {
    match op {
        AtomicOp::SMin => "__signed_min",
        AtomicOp::SMax => "__signed_max",
        _ => "__compare_exchange",
    }
}
