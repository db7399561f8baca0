//! Runs a lowered compute shader in the interpreter, which stops at any access that is out of range and
//! that the host would not catch.

use shadelift::options::Feature;
use shadelift::reflection::{BindingKind, Role, RuntimeValue};
use shadelift::{Host, Options, Stage, Translator};
use shadelift_ir::Shader;
use shadelift_ir::interface::{Resource, ResourceKind};
use shadelift_ir::interpret::{Bindings, Settings, dispatch};

const STEPS: u64 = 2000;
/// The interpreter would allocate a larger array for each lane.
const LARGEST_ARRAY: u32 = 64 << 10;
/// Each storage buffer holds these, so that loaded offsets lie in range, just past it, and far outside.
const WORDS: [u32; 8] = [1, 28, 32, 0, u32::MAX, 0x8000_0000, 0x3fff_ffff, 7];

/// # Panics
///
/// If an access is out of range. A run that ends early for any other reason shows nothing.
pub fn check(mut shader: Shader, host: &Host, options: &Options, translator: &mut Translator) {
    let is_huge = |resource: &Resource| matches!(resource.kind, ResourceKind::Memory { size, .. } if size > LARGEST_ARRAY);
    if shader.interface.stage != Stage::Compute || shader.interface.resources.iter().any(is_huge) {
        return;
    }
    let Ok(reflection) = translator.lower(&mut shader, host, options) else { return };
    let mut bindings = Bindings::default();
    for binding in &reflection.bindings {
        let bytes = match (&binding.role, &binding.kind) {
            (Role::Source | Role::Counter(_), BindingKind::StorageBuffer { .. }) => 32,
            (Role::Source, BindingKind::UniformBuffer { min_size }) => *min_size,
            (Role::Scratch { bytes_per_workgroup }, _) => *bytes_per_workgroup,
            _ => continue,
        };
        let words: Vec<u32> = WORDS.into_iter().cycle().take(bytes as usize / 4).collect();
        bindings.bind_words(&binding.name, &words);
    }
    let user_data = (0..).map(RuntimeValue::UserData).zip(WORDS.repeat(4));
    let settings = Settings {
        step_limit: STEPS,
        runtime_data: user_data.collect(),
        checks_buffer_bounds: !host.has(Feature::RobustBuffers),
        ..Settings::default()
    };
    if let Err(error) = dispatch(&shader, &mut bindings, [1; 3], &settings) {
        assert!(!error.message().contains("unguarded access"), "{error}");
    }
}
