//! Translates the stages of one pipeline together, so that their inputs, outputs and bindings agree.

mod bindings;
mod varyings;

pub use bindings::PipelineBinding;
use shadelift_ir::Shader;
use shadelift_ir::options::Boundary;
use varyings::Matching;

use crate::{
    Error, Host, Names, Options, Reflection, Result, SourceFormat, Stage, Translation, Translator,
};

/// The stages of one pipeline, translated to fit each other.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pipeline {
    /// In the order in which they were given.
    pub stages: Vec<Translation>,
    /// Every binding of every stage, in rising order of group and binding.
    pub bindings: Vec<PipelineBinding>,
}

/// One stage on its way through the pipeline.
struct Part<'a> {
    bytes: &'a [u8],
    format: SourceFormat,
    options: Options,
    translator: Translator,
    shader: Shader,
    reflection: Reflection,
}

/// Translates the stages of a pipeline, each given as its bytes and its options, in any order.
///
/// An input takes the place of the previous stage's output, and that output takes its interpolation.
/// Direct3D's stages meet by register and component, and others by name. Each resource of each stage gets a
/// binding of its own, unless the options of several stages put theirs in the same place. An error names the
/// stage that it is about.
///
/// ```
/// # let vertex = &std::fs::read("../../examples/fractal.vertex.dxbc")?;
/// # let pixel = &std::fs::read("../../examples/fractal.pixel.dxbc")?;
/// use shadelift::{Host, Options, Stage};
///
/// let options = &Options::default();
/// let pipeline = shadelift::link(&[(vertex, options), (pixel, options)], &Host::chrome())?;
/// assert_eq!(pipeline.stages[1].reflection.stage, Stage::Pixel);
/// for binding in &pipeline.bindings {
///     println!("{:?} use group {}: {:?}", binding.users, binding.group, binding.entry);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn link(stages: &[(&[u8], &Options)], host: &Host) -> Result<Pipeline> {
    let lift = |(position, &(bytes, options))| Part::lift(position, bytes, options, host);
    let mut parts = stages.iter().enumerate().map(lift).collect::<Result<Vec<_>>>()?;
    check_names(&parts)?;
    let mut in_order: Vec<&mut Part<'_>> = Vec::new();
    for part in &mut parts {
        in_order.insert(in_order.partition_point(|other| other.stage() <= part.stage()), part);
    }
    settle_boundaries(&mut in_order, host)?;
    for position in 1..in_order.len() {
        if let [producer, consumer] = &mut in_order[position - 1..=position] {
            let matching = producer.matching(consumer);
            let builder = consumer.translator.builder(&consumer.options);
            varyings::connect(&mut producer.shader, &mut consumer.shader, matching, builder)?;
        }
    }
    let mut push_constants_end = 0;
    for part in &mut in_order {
        push_constants_end = part.lower(host, push_constants_end)?;
    }
    bindings::place(&mut in_order)?;
    let stages = parts.into_iter().map(|part| part.write(host)).collect::<Result<Vec<_>>>()?;
    Ok(Pipeline { bindings: bindings::merge(&stages)?, stages })
}

/// Stages may share their options, so any of them may have what those name.
fn check_names(parts: &[Part<'_>]) -> Result<()> {
    for Part { options, .. } in parts.iter().filter(|part| Names::matter(&part.options)) {
        let mut names = Names::default();
        parts.iter().for_each(|part| part.translator.add_names(&part.shader, options, &mut names));
        names.check(options)?;
    }
    Ok(())
}

/// Lifts a Direct3D stage again if its elements do not fit its neighbour's, or that neighbour is absent.
fn settle_boundaries(parts: &mut [&mut Part<'_>], host: &Host) -> Result<()> {
    let mut wanted: Vec<_> = parts.iter().map(|part| part.options.dxbc.clone()).collect();
    for (position, pair) in parts.windows(2).enumerate() {
        let (producer, consumer) = (&pair[0].shader.interface, &pair[1].shader);
        check_order(producer.stage, consumer.interface.stage)?;
        if pair[0].matching(pair[1]) != Matching::Registers {
            continue;
        }
        let writes_facing = varyings::writes_facing(producer, &consumer.interface);
        if writes_facing || !varyings::elements_fit(producer, consumer, host) {
            for (options, side) in wanted[position..].iter_mut().zip([1, 0]) {
                options.boundaries[side] = Boundary::Registers;
                options.facing_from_geometry |= writes_facing;
            }
        }
    }
    if parts.first().is_some_and(|first| !matches!(first.stage(), Stage::Vertex | Stage::Compute)) {
        wanted[0].boundaries[0] = Boundary::Apart;
    }
    if parts.last().is_some_and(|last| last.stage() < Stage::Pixel) {
        wanted[parts.len() - 1].boundaries[1] = Boundary::Apart;
    }
    for (part, wanted) in parts.iter_mut().zip(wanted) {
        if part.format.is_direct3d() && part.options.dxbc != wanted {
            part.options.dxbc = wanted;
            let lifted = part.translator.lift(part.bytes, host, &part.options);
            part.shader = lifted.map_err(|error| part.blame(part.stage(), error))?;
        }
    }
    Ok(())
}

fn check_order(producer: Stage, consumer: Stage) -> Result<()> {
    use Stage::{Domain, Geometry, Hull, Mesh, Pixel, Task, Vertex};
    match (producer, consumer) {
        (Vertex, Hull) | (Hull, Domain) | (Vertex | Domain, Geometry) | (Task, Mesh) => Ok(()),
        (Vertex | Domain | Geometry | Mesh, Pixel) => Ok(()),
        _ => Err(Error::malformed(format!(
            "a {} shader cannot follow a {} shader in one pipeline",
            consumer.name(),
            producer.name()
        ))),
    }
}

impl<'a> Part<'a> {
    fn lift(position: usize, bytes: &'a [u8], options: &Options, host: &Host) -> Result<Self> {
        let (mut translator, mut options) = (Translator::new(), options.clone());
        options.dxbc.boundaries = [Boundary::Elements; 2];
        let shader = translator.lift(bytes, host, &options).map_err(|error| {
            located(error, bytes, &options).about(format_args!("stage {position}"))
        })?;
        let format = SourceFormat::detect(bytes, &options)?;
        Ok(Self { bytes, format, options, translator, shader, reflection: Reflection::default() })
    }

    fn matching(&self, next: &Self) -> Matching {
        let are_direct3d = self.format.is_direct3d() && next.format.is_direct3d();
        if are_direct3d { Matching::Registers } else { Matching::Names }
    }

    fn stage(&self) -> Stage {
        self.shader.interface.stage
    }

    /// Puts its push constants past those of the stages before it, and gives their end.
    fn lower(&mut self, host: &Host, push_constants_end: u32) -> Result<u32> {
        const ALIGNMENT: u32 = 16;
        let (stage, options) = (self.stage(), &mut self.options);
        options.push_constant_offset = options.push_constant_offset.max(push_constants_end);
        let lowered = self.translator.lower(&mut self.shader, host, options);
        self.reflection = lowered.map_err(|error| self.blame(stage, error))?;
        let end = self.reflection.runtime_data.as_ref().and_then(|data| {
            Some(
                (data.push_constant_offset? + 4 * data.words.len() as u32)
                    .next_multiple_of(ALIGNMENT),
            )
        });
        Ok(end.unwrap_or(push_constants_end))
    }

    fn write(mut self, host: &Host) -> Result<Translation> {
        let written =
            self.translator.write(&self.shader, &mut self.reflection, host, &self.options);
        let code = written.map_err(|error| self.blame(self.stage(), error))?;
        self.translator.number_instructions(self.format, &mut self.reflection);
        Ok(Translation { code, reflection: self.reflection })
    }

    fn blame(&self, stage: Stage, error: Error) -> Error {
        located(error, self.bytes, &self.options).about(format_args!("the {} shader", stage.name()))
    }
}

fn located(error: Error, bytes: &[u8], options: &Options) -> Error {
    SourceFormat::detect(bytes, options)
        .into_iter()
        .fold(error, |error, format| format.name_instruction(error, bytes, options))
}
