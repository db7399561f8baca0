//! Lowering: rewrites what the host lacks into what it has, and says what the result needs.
//!
//! Each pass asks the host profile and the census whether it has work, and rebuilds the code at most
//! once. What comes out can be written word for word:
//!
//! - Memory is reached by `read_element`, `write_element` and `atomic_element` only, in range unless the
//!   host checks. Elements are 32-bit words: four in a uniform buffer, one elsewhere unless the host has
//!   buffer views or narrow storage. Atomics are those that the host has.
//! - Texture operations are in range likewise, in forms that the host has. Layers are whole numbers.
//! - Wave operations are on 32 bits and span the host's subgroup; `lane_bit` is gone, and so are the
//!   built-in values that the host lacks.
//! - Arithmetic is at widths that the host has, with operands for which its instructions are defined.
//! - Every barrier is where the host allows one.

mod barriers;
mod instructions;
mod memory;
mod numbers;
mod reflect;
mod resources;
mod stage;
mod waves;

use shadelift_ir::interface::Stage;
use shadelift_ir::options::{Feature, Features};
use shadelift_ir::reflection::Reflection;
use shadelift_ir::{Builder, Error, Host, Options, Result, Shader};

pub use waves::quads::separate_lanes;

/// What every pass is given.
pub(crate) struct Context<'a> {
    pub builder: &'a mut Builder,
    pub host: &'a Host,
    pub options: &'a Options,
    /// Passes record here what they rely on; the last one fills in the rest.
    pub reflection: Reflection,
}

impl Context<'_> {
    /// Whether the host has `feature`. If so, the output now relies on it.
    pub fn take(&mut self, feature: Feature) -> bool {
        let is_present = self.host.has(feature);
        if is_present {
            self.reflection.features.set(feature, true);
        }
        is_present
    }

    /// Records the features that a pass has taken.
    pub fn rely_on(&mut self, features: Features) {
        self.reflection.features = self.reflection.features.union(features);
    }

    /// Relies on `feature`, or fails with an error that names it and what needs it.
    pub fn require(&mut self, feature: Feature, user: &str) -> Result<()> {
        if self.take(feature) { Ok(()) } else { Err(feature.missing(user)) }
    }
}

type Pass = fn(&mut Shader, &mut Context<'_>) -> Result<()>;

/// In order. Each pass may emit what a later one removes, and nothing that an earlier one would.
const PASSES: &[(&str, Pass)] = &[
    ("admit", stage::admit),
    ("varyings", stage::varyings::run),
    ("early_depth", stage::early_depth::run),
    ("masks", waves::masks::run),
    ("loop_budget", stage::loop_budget::run),
    ("unroll", memory::unroll::run),
    ("lockstep", waves::lockstep::run),
    ("fences", memory::fences::run),
    ("waves", waves::run),
    ("stragglers", barriers::gather_stragglers),
    ("built_ins", stage::built_ins::run),
    ("arrays", resources::arrays::run),
    ("derivatives", stage::derivatives::run),
    ("filtering", resources::filtering::run),
    ("borders", resources::borders::run),
    ("helpers", stage::helpers::run),
    ("instructions", instructions::run),
    ("floats", numbers::floats::run),
    ("gaps", numbers::gaps::run),
    ("narrow", numbers::narrow::run),
    ("wide", numbers::wide::run),
    ("guards", numbers::guards::run),
    ("counters", stage::counters::run),
    ("loop_exits", stage::loop_exits::run),
    ("nesting", barriers::nesting::run),
    ("barriers", barriers::run),
    ("layout", resources::layout::run),
    ("reflect", reflect::run),
];

/// Lowers `shader` in place, and gives its reflection. A writer adds the features that it uses.
pub fn lower(
    shader: &mut Shader,
    builder: &mut Builder,
    host: &Host,
    options: &Options,
) -> Result<Reflection> {
    let mut host = host.clone();
    if matches!(shader.interface.stage, Stage::Task | Stage::Mesh) {
        host.limits = host.limits.in_mesh_stage();
    }
    let host = &host;
    let mut context = Context { builder, host, options, reflection: Reflection::default() };
    for (name, pass) in PASSES {
        pass(shader, &mut context)?;
        if cfg!(debug_assertions) {
            shadelift_ir::verify(shader)
                .map_err(|error| Error::internal(format!("after `{name}`: {}", error.message())))?;
        }
    }
    Ok(context.reflection)
}

/// The part of lowering that no host decides, and that the interpreter needs too.
pub fn settle(shader: &mut Shader, builder: &mut Builder, options: &Options) -> Result<()> {
    if options.dual_source_blending {
        shader.interface.take_second_color_as_blend_source();
    }
    stage::varyings::retype(shader, builder, options)?;
    stage::derivatives::hoist(shader, builder)
}
