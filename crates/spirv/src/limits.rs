//! The limits that a module must keep to: SPIR-V's own, and those of the host that lowering cannot work round.

use shadelift_ir::interface::{Slot, Stage};
use shadelift_ir::options::HostLimits;
use shadelift_ir::reflection::{BindingKind, Reflection};
use shadelift_ir::{Error, Result};

/// What grows with the shader, of the specification's "Universal Limits". The others are out of reach: strings
/// are cut short, no variable is local, there is no switch, and routines and structures are of fixed shapes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sizes {
    pub id_bound: usize,
    pub variables: usize,
    pub nesting: usize,
    pub instruction_words: usize,
}

impl Sizes {
    #[inline]
    pub fn note_instruction(&mut self, words: usize) {
        self.instruction_words = self.instruction_words.max(words);
    }

    pub fn check(self) -> Result<()> {
        for (size, most, what) in [
            (self.id_bound, 4_194_303, "ids"),
            (self.variables, 65_535, "variables"),
            (self.nesting, 1_023, "levels of control flow"),
            (self.instruction_words, 65_535, "words in one instruction"),
        ] {
            if size > most {
                let message = format!("the module would have {size} {what}; SPIR-V allows {most}");
                return Err(Error::limit(message));
            }
        }
        Ok(())
    }
}

pub(crate) fn check_host(reflection: &Reflection, limits: &HostLimits) -> Result<()> {
    let (mesh, geometry) = (reflection.mesh, reflection.geometry);
    for (needed, most, name) in [
        (Some(storage_buffers(reflection)), Some(limits.storage_buffers), "storage_buffers"),
        (color_targets(reflection), limits.color_targets, "color_targets"),
        (geometry.map(|it| it.max_vertices), limits.geometry_vertices, "geometry_vertices"),
        (mesh.map(|it| it.max_vertices), limits.mesh_vertices, "mesh_vertices"),
        (mesh.map(|it| it.max_primitives), limits.mesh_primitives, "mesh_primitives"),
    ] {
        if let Some((needed, most)) = needed.zip(most).filter(|(needed, most)| needed > most) {
            return Err(Error::unsupported(format!(
                "the shader needs the host's limit `{name}` to be {needed}, and it is {most}"
            )));
        }
    }
    Ok(())
}

/// As a pipeline layout counts them: each element of an array, and a shared array up to its last one.
fn storage_buffers(reflection: &Reflection) -> u32 {
    let (mut apart, mut shared) = (0u32, 0);
    for binding in &reflection.bindings {
        if matches!(binding.kind, BindingKind::StorageBuffer { .. }) {
            let count = binding.count.unwrap_or(1).max(1);
            match binding.first_element() {
                Some(first) => shared = first.saturating_add(count).max(shared),
                None => apart = apart.saturating_add(count),
            }
        }
    }
    apart.saturating_add(shared)
}

fn color_targets(reflection: &Reflection) -> Option<u32> {
    let ends = reflection.outputs.iter().filter_map(|output| match output.slot {
        Slot::Location { location, .. } if reflection.stage == Stage::Pixel => {
            Some(location.saturating_add(1))
        }
        _ => None,
    });
    ends.max()
}
