//! Translating a job's shaders, with what the job knows of their resources.

use std::collections::BTreeMap;

use shadelift::options::Feature;
use shadelift::options::ResourceOptions;
use shadelift::reflection::{
    Binding, BindingAccess, BindingKind, Direction, OverrideSource, Role, RuntimeData,
};
use shadelift::{Host, Options, Reflection, SourceFormat, Stage, Translator};
use shadelift_ir::analysis::Usage;
use shadelift_ir::interface::ResourceKind;
use shadelift_ir::options::Boundary;
use shadelift_ir::{Builder, Shader};
use shadelift_rdna2::{Analysis, Resolution};

use super::memory::{Memory, counter_name, split_element};
use super::{Form, Program, ready};
use crate::job::{Draw, Places, Sampler, Topology, to_bytes};
use crate::{Error, Job, Result};

pub(super) struct Translated {
    pub program: Program,
    pub host: Host,
    pub reflection: Reflection,
    /// As the source counts it. Lowering may put several threads in one invocation.
    pub source_workgroup_size: Option<[u32; 3]>,
    /// Where the descriptors of machine code point.
    pub resolution: Option<Resolution>,
}

impl Translated {
    fn new(program: Program, host: Host, reflection: Reflection) -> Self {
        Self { program, host, reflection, source_workgroup_size: None, resolution: None }
    }
}

pub(super) fn translate_all(
    job: &Job,
    memory: &mut Memory,
    form: Form,
    host: &dyn Fn(Stage) -> Host,
    translator: &mut Translator,
) -> Result<Vec<Translated>> {
    if let Some(draw) = &job.draw {
        return translate_draw(job, draw, memory, form, host, translator);
    }
    let source =
        job.shader.as_ref().ok_or_else(|| Error::Job("the job has no `shader`".to_owned()))?;
    let mut options = merged_options(job, &job.options, job.entry.as_ref());
    let bytes = source.load_shader(&job.folder, &options)?;
    describe_resources(job, memory, Stage::Compute, &mut options);
    let request =
        Request { job, bytes, stage: Stage::Compute, options, places: &job.bindings, form };
    Ok(vec![request.translate(host(Stage::Compute), memory, translator)?])
}

fn translate_draw(
    job: &Job,
    draw: &Draw,
    memory: &mut Memory,
    form: Form,
    host: &dyn Fn(Stage) -> Host,
    translator: &mut Translator,
) -> Result<Vec<Translated>> {
    let belongs = |(stage, _): (Stage, _)| {
        stage == Stage::Pixel || stage.has_workgroups() == draw.mesh.is_some()
    };
    if draw.vertex.is_some() == draw.mesh.is_some() || !draw.shaders().all(belongs) {
        return Err(Error::Job(
            "a draw needs either `vertex`, or `mesh` with only `task` and `pixel`".to_owned(),
        ));
    }
    if job.shader.is_some() {
        return Err(Error::Job("a job with a `draw` cannot have `shader`".to_owned()));
    }
    let mut requests = Vec::new();
    for (stage, shader) in draw.shaders() {
        let mut options = merged_options(
            job,
            shader.options.as_ref().unwrap_or(&job.options),
            shader.entry.as_ref(),
        );
        describe_resources(job, memory, stage, &mut options);
        describe_numbers(draw, memory, &mut options);
        options.dual_source_blending |= draw.reads_second_source();
        options.draws_points |= match stage {
            Stage::Geometry => true,
            _ if draw.geometry.is_some() => false,
            Stage::Domain => true,
            _ => stage == Stage::Vertex && draw.topology == Topology::PointList,
        };
        requests.push(Request {
            job,
            bytes: shader.shader.load_shader(&job.folder, &options)?,
            stage,
            options,
            places: &shader.bindings,
            form,
        });
    }
    // Machine code depends on guest memory, and a ready module is final. Their stages meet by number.
    let stands_alone = |request: &Request| {
        ready::is_module(&request.bytes)
            || SourceFormat::detect(&request.bytes, &request.options) == Ok(SourceFormat::Rdna2)
    };
    let is_direct3d = |request: &Request| {
        SourceFormat::detect(&request.bytes, &request.options) == Ok(SourceFormat::Dxbc)
    };
    // The interpreter links no stages, and looks each input up as it is read.
    if form != Form::Code && requests.iter().all(is_direct3d) {
        requests.iter_mut().for_each(|it| it.options.dxbc.boundaries = [Boundary::Registers; 2]);
    }
    if form != Form::Code || requests.iter().any(stands_alone) {
        return translate_apart(requests, memory, host, translator);
    }
    // All stages are linked for one host, so it has what the device offers in each of them. Only those that
    // use subgroups need them.
    let (mut common, mut has_subgroups) = (host(requests[0].stage), false);
    for stage in requests.iter().map(|request| host(request.stage)) {
        has_subgroups |= stage.has(Feature::Subgroups);
        common.features = common.features.iter().filter(|&feature| stage.has(feature)).collect();
    }
    common.features.set(Feature::Subgroups, has_subgroups);
    let stages: Vec<_> =
        requests.iter().map(|request| (&request.bytes[..], &request.options)).collect();
    let linked = shadelift::link(&stages, &common)?.stages.into_iter().zip(&requests).map(
        |(translation, request)| {
            request.check_stage(translation.reflection.stage)?;
            if translation.reflection.features.contains(Feature::Subgroups)
                && !host(request.stage).has(Feature::Subgroups)
            {
                return Err(Feature::Subgroups
                    .missing(&format!("the {} shader", request.stage.name()))
                    .into());
            }
            let program = Program::Code(translation.code);
            Ok(Translated::new(program, common.clone(), translation.reflection))
        },
    );
    linked.collect()
}

/// Says what kind of number each attribute and target holds.
fn describe_numbers(draw: &Draw, memory: &Memory, options: &mut Options) {
    for attribute in &draw.attributes {
        let scalar = attribute.format.layout().scalar();
        options.attribute_types.entry(attribute.location).or_insert(scalar);
    }
    for (location, name) in (0..).zip(&draw.colors) {
        if let Some(format) = name.as_ref().and_then(|name| memory.items.get(name)?.format) {
            options.target_types.entry(location).or_insert(format.layout().scalar());
        }
    }
}

/// Each stage gets a group of its own, past those that ready modules take, and push constants while they last.
fn translate_apart(
    mut requests: Vec<Request>,
    memory: &mut Memory,
    host: &dyn Fn(Stage) -> Host,
    translator: &mut Translator,
) -> Result<Vec<Translated>> {
    requests.sort_by_key(|request| !ready::is_module(&request.bytes));
    let (mut stages, mut free_group, mut pushed) = (Vec::new(), 0, 0);
    let has_ready = requests.iter().any(|request| ready::is_module(&request.bytes));
    for mut request in requests {
        let mut host = host(request.stage);
        if has_ready {
            host.limits.push_constant_bytes = 0;
        }
        (request.options.group, request.options.push_constant_offset) = (free_group, pushed);
        let stage = request.translate(host, memory, translator)?;
        let data = stage.reflection.runtime_data.as_ref();
        if let Some(data) = data.filter(|data| data.push_constant_offset.is_some()) {
            pushed += 16 * data.words.len().div_ceil(4) as u32;
        }
        let ends = stage.reflection.bindings.iter().map(|binding| binding.group.saturating_add(1));
        free_group = ends.fold(free_group, u32::max);
        stages.push(stage);
    }
    stages.sort_by_key(|stage| stage.reflection.stage);
    Ok(stages)
}

pub(super) fn merged_options(job: &Job, options: &Options, entry: Option<&String>) -> Options {
    let mut options = options.clone();
    options.entry = entry.cloned().or(options.entry);
    options.workgroup_size = job.workgroup_size.or(options.workgroup_size);
    options.rdna2 = job.rdna2.clone().or(options.rdna2);
    options.constants.extend(job.constants.clone());
    // `Job::check_names` has looked at what the job itself says.
    options.allow_unknown_names = true;
    options
}

/// The options of the binding that the job calls `name`.
fn resource_options<'a>(
    options: &'a mut Options,
    stage: Stage,
    name: &str,
) -> &'a mut ResourceOptions {
    let name = without_stage(stage, name);
    let array = split_element(name).map_or(name, |(array, _)| array);
    options.resources.entry(array.to_owned()).or_default()
}

/// The same for one element of an array, on a host that binds it alone. It starts with what the job's own
/// options, `given`, say of the array's contents.
fn element_options<'a>(
    options: &'a mut Options,
    given: &BTreeMap<String, ResourceOptions>,
    stage: Stage,
    name: &str,
) -> Option<&'a mut ResourceOptions> {
    let (array, index) = split_element(without_stage(stage, name))?;
    let mut inherited = given.get(array).copied().unwrap_or_default();
    (inherited.group, inherited.binding, inherited.count) = (None, None, None);
    Some(options.resources.entry(format!("{array}_{index}")).or_insert(inherited))
}

fn without_stage(stage: Stage, name: &str) -> &str {
    name.strip_prefix(stage.name()).and_then(|name| name.strip_prefix('.')).unwrap_or(name)
}

/// Fills in what the options leave open. A name with the stage's prefix wins over one without.
fn describe_resources(job: &Job, memory: &Memory, stage: Stage, options: &mut Options) {
    let is_shared = |name: &str| !name.starts_with(stage.name());
    let has_descriptors = options.rdna2.is_some();
    let mut items: Vec<_> = memory.items.iter().collect();
    items.sort_by_key(|(name, _)| is_shared(name));
    let given = options.resources.clone();
    for (name, item) in items {
        let describe = |resource: &mut ResourceOptions| {
            // An image descriptor has its own format and shape.
            resource.format = resource.format.or(item.format.filter(|_| !has_descriptors));
            let Some(image) = item.image else {
                resource.size.get_or_insert(item.span.range.len() as u32);
                return;
            };
            if image.format.is_depth() || !has_descriptors {
                if item.image.is_some_and(|image| image.levels == 1) {
                    resource.level.get_or_insert(0);
                }
                resource.depth.get_or_insert(image.format.is_depth());
            }
            resource.multisampled.get_or_insert(image.samples > 1);
            if !job.samplers.is_empty() {
                resource.filterable.get_or_insert(job.samplers.values().any(Sampler::is_filtering));
            }
        };
        describe(resource_options(options, stage, name));
        element_options(options, &given, stage, name).map(describe);
    }
    let mut samplers: Vec<_> = job.samplers.iter().collect();
    samplers.sort_by_key(|(name, _)| is_shared(name));
    for (name, sampler) in samplers {
        let describe = |resource: &mut ResourceOptions| {
            resource.filterable.get_or_insert(sampler.is_filtering());
        };
        describe(resource_options(options, stage, name));
        element_options(options, &given, stage, name).map(describe);
    }
    for name in memory.items.keys().chain(job.samplers.keys()) {
        if let Some((_, index)) = split_element(name) {
            let count = &mut resource_options(options, stage, name).count;
            *count = (*count).max(Some(index.saturating_add(1)));
        }
    }
    for name in job.buffers.keys() {
        let count = resource_options(options, stage, name).count;
        resource_options(options, stage, &counter_name(name)).count = count;
    }
}

struct Request<'a> {
    job: &'a Job,
    bytes: Vec<u8>,
    stage: Stage,
    options: Options,
    places: &'a Places,
    form: Form,
}

impl Request<'_> {
    fn check_stage(&self, found: Stage) -> Result<()> {
        if found != self.stage {
            let (found, wanted) = (found.name(), self.stage.name());
            return Err(Error::Job(format!(
                "this is a {found} shader, where the job needs a {wanted} shader"
            )));
        }
        Ok(())
    }

    /// The options, with what WebGPU must know of the textures and samplers that descriptors name.
    fn with_descriptors(&self, shader: &Shader, resolution: &Resolution) -> Options {
        let mut options = self.options.clone();
        for resource in shader.interface.resources.iter().filter(|it| it.array.is_none()) {
            let name = &resource.name;
            if let Some(sampler) = resolution.sampler(name, 0) {
                let described = options.resources.entry(name.clone()).or_default();
                described.filterable.get_or_insert(sampler.state.filters());
            } else if let Some(view) = resolution.image(name, 0) {
                let mut textures = self.job.textures.values();
                if textures.any(|it| it.address == Some(view.address) && it.format.is_depth()) {
                    options.resources.entry(name.clone()).or_default().depth.get_or_insert(true);
                }
            }
        }
        options
    }

    fn translate(
        &self,
        host: Host,
        memory: &mut Memory,
        translator: &mut Translator,
    ) -> Result<Translated> {
        let options = &self.options;
        if ready::is_module(&self.bytes) {
            let entry = options.entry.as_deref();
            let (program, reflection) =
                ready::load(&self.bytes, self.stage, entry, self.places, self.job)?;
            return Ok(Translated::new(program, host, reflection));
        }
        let is_machine_code = SourceFormat::detect(&self.bytes, options)? == SourceFormat::Rdna2;
        let (mut shader, resolution) = if is_machine_code {
            lift_machine_code(self.job, &self.bytes, options, self.stage, &host, self.form, memory)?
        } else {
            (translator.lift(&self.bytes, &host, options)?, None)
        };
        self.check_stage(shader.interface.stage)?;
        let described = resolution.as_ref().map(|it| self.with_descriptors(&shader, it));
        let options = described.as_ref().unwrap_or(options);
        let source_workgroup_size =
            shader.interface.modes.workgroup_size.or(options.workgroup_size);
        let (reflection, program) = match self.form {
            Form::LiftedIr => {
                translator.settle(&mut shader, options)?;
                (reflect_lifted(&shader, source_workgroup_size), Program::Ir(shader.into()))
            }
            Form::LoweredIr => {
                (translator.lower(&mut shader, &host, options)?, Program::Ir(shader.into()))
            }
            Form::Code => {
                let translation = translator.emit(shader, &host, options)?;
                (translation.reflection, Program::Code(translation.code))
            }
        };
        Ok(Translated { program, host, reflection, source_workgroup_size, resolution })
    }
}

pub(super) type Lifted = (Shader, Option<Resolution>);

/// Takes the three steps that an emulator takes, and loads what the program expects in memory.
pub(super) fn lift_machine_code(
    job: &Job,
    bytes: &[u8],
    options: &Options,
    stage: Stage,
    host: &Host,
    form: Form,
    memory: &mut Memory,
) -> Result<Lifted> {
    let builder = &mut Builder::default();
    let program = shadelift_rdna2::find_program(bytes, options)?;
    let mut state = options.rdna2.clone().unwrap_or_default();
    // The programs of a draw cannot all be at the default address.
    let is_taken = |address| memory.items.values().any(|item| item.address == Some(address));
    let mut places = (state.code_address()..u64::MAX).step_by(1 << 32);
    state.code_address = state.code_address.or_else(|| places.find(|&place| !is_taken(place)));
    let mut options = options.clone();
    options.rdna2 = Some(state.clone());
    let options = &options;
    for (number, segment) in program.segments().into_iter().enumerate() {
        let name = format!("{}_code_segment{number}", stage.name());
        let item = memory.add_item(&name, segment.bytes.to_vec())?;
        item.address = Some(state.code_address().wrapping_add(segment.offset));
    }
    let analysis = Analysis::new(&program, options, Some(&*memory), builder)?;
    if let Some(packet) = job.workgroups.and_then(|count| analysis.dispatch_packet(count)) {
        memory.add_item("dispatch_packet", to_bytes(&packet))?.address =
            Some(state.dispatch_packet_address());
    }
    let mut resolution = Resolution::default();
    analysis.resolve(&analysis.user_sgprs(), state.code_address(), &*memory, &mut resolution)?;
    let shader = match form {
        // The reference takes no short cut.
        Form::LiftedIr => analysis.emit(resolution.key(), options, host, builder)?,
        _ => Translator::new().lift_rdna2(&analysis, resolution.key(), host, options)?,
    };
    shadelift_ir::verify(&shader)?;
    Ok((shader, Some(resolution)))
}

/// What a shader needs before lowering, in the terms of reflection.
pub(crate) fn reflect_lifted(shader: &Shader, workgroup_size: Option<[u32; 3]>) -> Reflection {
    let (interface, usage, mut reflection) =
        (&shader.interface, Usage::of(shader), Reflection::default());
    (reflection.stage, reflection.workgroup_size) = (interface.stage, workgroup_size);
    reflection.overrides.clone_from(&interface.overrides);
    reflection.notes.clone_from(&interface.notes);
    reflection.tessellation = interface.modes.tessellation;
    for id in interface.varying_ids() {
        match interface[id].direction {
            Direction::Input if usage.has_varying(id) => {
                reflection.inputs.push(interface[id].clone())
            }
            Direction::Input => {}
            Direction::Output => reflection.outputs.push(interface[id].clone()),
        }
    }
    for id in interface.resource_ids().filter(|&id| usage.resource(id).is_used) {
        let resource = &interface[id];
        let kind = match resource.kind {
            ResourceKind::UniformBuffer { size, .. } => {
                BindingKind::UniformBuffer { min_size: size }
            }
            ResourceKind::PushConstants { size } => BindingKind::UniformBuffer { min_size: size },
            ResourceKind::StorageBuffer { stride } => {
                BindingKind::StorageBuffer { stride, format: None }
            }
            ResourceKind::Texture(texture) => BindingKind::Texture(texture),
            ResourceKind::Sampler { is_comparison } => BindingKind::Sampler { is_comparison },
            _ => continue,
        };
        if resource.role == Role::RuntimeData {
            reflection
                .runtime_data
                .insert(RuntimeData::default())
                .words
                .clone_from(&interface.runtime_data);
        }
        let access = match usage.resource(id) {
            uses if !uses.is_written => BindingAccess::Read,
            uses if uses.is_read => BindingAccess::ReadWrite,
            _ => BindingAccess::Write,
        };
        reflection.bindings.push(Binding::new(id, resource, kind, access));
    }
    reflection
}

/// The workgroup size that these bits of reflection's overrides give.
pub(super) fn overridden_size(reflection: &Reflection, bits: &[u32]) -> [u32; 3] {
    [0, 1, 2].map(|axis| {
        let position = reflection
            .overrides
            .iter()
            .position(|constant| constant.source == OverrideSource::WorkgroupSize(axis));
        position.map_or(1, |position| bits[position])
    })
}
