//! What the options tell of a resource, read in the same way by lowering and by the writers.

use super::{Options, ResourceOptions};
use crate::interface::{Number, Resource, Role, Scalar};

#[doc(hidden)]
impl Options {
    /// What is said of a resource's contents. One element of an array also has what is said of the array.
    pub fn facts(&self, resource: &Resource) -> ResourceOptions {
        let mut own = self.resource(&resource.name);
        if let Role::Element { array, .. } = &resource.role {
            let array = self.resource(array);
            (own.format, own.size) = (own.format.or(array.format), own.size.or(array.size));
            (own.depth, own.filterable) =
                (own.depth.or(array.depth), own.filterable.or(array.filterable));
            own.multisampled = own.multisampled.or(array.multisampled);
        }
        own
    }

    /// Whether a texture holds depth, if the options tell.
    pub fn holds_depth(&self, texture: &Resource) -> Option<bool> {
        let facts = self.facts(texture);
        facts.depth.or(facts.format.map(|format| format.is_depth()))
    }

    /// Whether WebGPU lets a filtering sampler read a texture.
    pub fn may_be_filtered(&self, resource: &Resource) -> bool {
        let (Some(texture), facts) = (resource.texture(), self.facts(resource)) else {
            return false;
        };
        let has_no_filter = facts.format.or(texture.format).is_some_and(|format| {
            let layout = format.layout();
            matches!((layout.bits[0], layout.number), (32, _) | (16, Number::Unorm | Number::Snorm))
        });
        texture.scalar == Scalar::Float
            && !self.holds_depth(resource).unwrap_or(texture.depth)
            && facts.filterable.unwrap_or(!has_no_filter)
    }

    /// Whether a sampler filters, if that is known.
    pub fn sampler_filters(&self, sampler: &Resource) -> Option<bool> {
        match &sampler.role {
            Role::StaticSampler(state) => Some(state.filters()),
            Role::NearestSampler(_) => Some(false),
            _ => self.facts(sampler).filterable,
        }
    }
}
