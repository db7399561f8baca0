//! Vertex and pixel shaders. The caller is the rest of the pipeline.

use super::lanes::QUAD;
use super::machine::{Machine, Program, Stop};
use super::wave::{Mask, first_lanes, lanes};
use super::{Bindings, Settings, Variation};
use crate::interface::{Stage, Varying};
use crate::{Error, Result, Shader, VaryingId};

/// As many as a GPU runs in lockstep.
const MANY_PIXELS: usize = 32;

/// The components of an input or output.
pub type Components = [u32; Varying::MOST_COMPONENTS];

/// What a stage gives its invocations, and takes from them. They are numbered from 0.
pub trait Invocations {
    /// `vertex` is 0 unless the varying is arrayed. `offset` is from the centre of the pixel.
    fn input(
        &self,
        invocation: usize,
        varying: VaryingId,
        vertex: u32,
        offset: [f32; 2],
    ) -> Result<Components>;

    fn output(&mut self, invocation: usize, varying: VaryingId, component: usize, bits: u32);

    /// The offset of the centroid of what a pixel's primitive covers.
    fn centroid(&self, _invocation: usize) -> [f32; 2] {
        [0.0; 2]
    }

    /// The offset of a pixel's sample, or of the one that the invocation runs for.
    fn sample_offset(&self, _invocation: usize, _sample: Option<u32>) -> [f32; 2] {
        [0.0; 2]
    }

    /// Whether a pixel runs only for the sake of its quad's derivatives.
    fn is_helper(&self, _invocation: usize) -> bool {
        false
    }

    /// The pixel has ended as a helper.
    fn discard(&mut self, _invocation: usize) {}
}

/// Runs `count` invocations of a vertex or pixel shader.
///
/// Pixels come in quads: upper left, upper right, lower left, lower right.
pub fn invoke(
    shader: &Shader,
    bindings: &mut Bindings,
    count: usize,
    invocations: &mut dyn Invocations,
    settings: &Settings,
) -> Result<()> {
    let wave_size = shader.interface.modes.wave_size.unwrap_or(1) as usize;
    let width = match shader.interface.stage {
        Stage::Vertex => wave_size,
        Stage::Pixel if wave_size == 1 && settings.variation == Variation::Order => MANY_PIXELS,
        Stage::Pixel => wave_size.max(QUAD),
        other => {
            return Err(Error::unsupported(format!(
                "the interpreter cannot draw with a {} shader",
                other.name()
            )));
        }
    };
    let program = Program::new(shader);
    let mut machine = Machine::new(&program, bindings, settings)?;
    machine.storage.supply_runtime_data(settings, [0; 3])?;
    let has_idle_lanes = shader.interface.modes.idle_lanes;
    let held = match shader.interface.stage {
        Stage::Pixel if has_idle_lanes && settings.variation == Variation::Order => QUAD,
        Stage::Pixel => width.min(settings.quads_in_wave.max(1).saturating_mul(QUAD)),
        _ => width,
    };
    for number in settings.variation.order(count.div_ceil(held) as u64) {
        let first = number as usize * held;
        let mut wave = machine.start_wave(width, first..count.min(first + held))?;
        let is_helper = |&lane: &usize| invocations.is_helper(first + lane);
        wave.helpers = lanes(wave.present).filter(is_helper).map(|lane| 1 << lane).sum::<Mask>();
        if has_idle_lanes {
            machine.storage.start_workgroup();
            (wave.idle, wave.helpers_write) = (first_lanes(width) & !wave.present, true);
            [wave.present, wave.active] = [first_lanes(width); 2];
            wave.helpers |= wave.idle;
        }
        while machine.run(&mut wave, invocations)? == Stop::Barrier {}
        lanes(wave.helpers & !wave.idle).for_each(|lane| invocations.discard(first + lane));
        machine.retire(wave);
    }
    Ok(())
}
