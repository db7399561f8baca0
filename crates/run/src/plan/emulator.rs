//! What an emulator does with a draw of RDNA2 programs: it asks reflection how to launch them, and makes
//! the host's dispatch, helper stages, attributes and draw. Here the result is ordinary jobs.

use shadelift::options::Topology as GuestTopology;
use shadelift::reflection::{Assembly, Launch, RuntimeValue};
use shadelift::{Host, SourceFormat, Stage};
use shadelift_ir::{Builder, text};
use shadelift_rdna2::INDICES;

use super::draw::wrong;
use super::memory::Memory;
use super::shaders::{self, reflect_lifted};
use crate::job::{Attribute, Draw, DrawShader, IndexFormat, Topology};
use crate::{Buffer, Contents, Job, Outcome, Result};

/// The host's work for a guest's draw.
pub(crate) struct HostWork {
    /// The dispatch of a hull program. It runs first.
    pub hull: Option<Job>,
    pub draw: Job,
}

impl HostWork {
    /// `None` unless the job draws with RDNA2 programs before the rasterizer.
    pub fn new(job: &Job, host: &dyn Fn(Stage) -> Host) -> Result<Option<Self>> {
        let Some(guest) = &job.draw else { return Ok(None) };
        let last = guest.geometry.as_ref().or(guest.domain.as_ref()).or(guest.vertex.as_ref());
        let Some(last) = last else { return Ok(None) };
        if !is_machine_code(job, &with_own_options(job, last))? {
            return Ok(None);
        }
        let pixel = guest.pixel.as_ref().map(|pixel| with_own_options(job, pixel));
        let mut last = with_guest_state(job, guest, last);
        if let Some(pixel) = &pixel
            && is_machine_code(job, pixel)?
        {
            let state = last.options.get_or_insert_default().rdna2.get_or_insert_default();
            let (shader, _) = lift(job, pixel, &host(Stage::Pixel))?;
            state.pixel_inputs.extend(reflect_lifted(&shader, None).inputs);
        }
        let options = last.options.clone().unwrap_or_default();
        let (shader, resolution) = lift(job, &last, &host(Stage::Vertex))?;
        let (mut reflection, modes) = (reflect_lifted(&shader, None), &shader.interface.modes);
        (reflection.assembly, reflection.tessellation) = (modes.assembly, modes.tessellation);
        check_stages(guest, modes.assembly)?;

        let mut draw = guest.clone();
        (draw.vertex, draw.hull, draw.domain, draw.geometry) = (None, None, None, None);
        draw.pixel = pixel;
        for attribute in resolution.iter().flat_map(|resolution| resolution.attributes()) {
            draw.attributes.push(find_attribute(job, attribute)?);
        }
        *draw.stage_mut(reflection.stage) = Some(last);
        for helper in
            shadelift_rdna2::helper_stages(&mut Builder::default(), &reflection, &options)?
        {
            let mut shader = DrawShader::new(text::print(&helper));
            shader.options = Some(Default::default());
            *draw.stage_mut(helper.interface.stage) = Some(shader);
        }
        let mut work = Self { hull: None, draw: job.clone() };
        work.draw.rdna2 = None;
        let state = options.rdna2.unwrap_or_default();
        match modes.assembly {
            Some(assembly) => {
                describe_draw(&mut work.draw, guest, reflection.stage)?;
                launch(&mut draw, assembly);
            }
            None if state.topology != topology(guest) || state.restart_index.is_some() => {
                return wrong(
                    "the host assembles this program's primitives, as the draw's `topology` says",
                );
            }
            None => {}
        }
        if let Some(hull) = &guest.hull {
            work.hull = Some(dispatch(job, guest, with_guest_state(job, guest, hull), host)?);
        }
        work.draw.draw = Some(draw);
        Ok(Some(work))
    }

    /// Starts the draw from what the dispatch has left.
    pub fn follow(&mut self, mut outcome: Outcome) {
        let buffers = self.draw.buffers.iter_mut().map(|(name, it)| (name, &mut it.contents));
        let textures = self.draw.textures.iter_mut().map(|(name, it)| (name, &mut it.contents));
        for (name, contents) in buffers.chain(textures) {
            if let Some(bytes) = outcome.contents.remove(name) {
                *contents = Contents::bytes(bytes);
            }
        }
    }
}

fn check_stages(guest: &Draw, assembly: Option<Assembly>) -> Result<()> {
    let is_tessellated = assembly.is_some_and(|assembly| assembly.rings.is_some());
    let given = [&guest.vertex, &guest.domain, &guest.geometry, &guest.task, &guest.mesh];
    if given.into_iter().flatten().count() != 1 || guest.hull.is_some() != is_tessellated {
        return wrong(
            "RDNA2 programs are merged: give one of `vertex`, `domain` and `geometry`, and `hull` if that is tessellated",
        );
    }
    Ok(())
}

fn is_machine_code(job: &Job, shader: &DrawShader) -> Result<bool> {
    let options = shader.options.clone().unwrap_or_default();
    let bytes = shader.shader.load_shader(&job.folder, &options)?;
    Ok(SourceFormat::detect(&bytes, &options) == Ok(SourceFormat::Rdna2))
}

/// It is in the buffer that starts closest before it.
fn find_attribute(job: &Job, guest: &shadelift_rdna2::Attribute) -> Result<Attribute> {
    let offsets = job.buffers.iter().filter_map(|(name, buffer)| {
        Some((u32::try_from(guest.address.checked_sub(buffer.address?)?).ok()?, name))
    });
    let Some((offset, name)) = offsets.min() else {
        return wrong(format!("no buffer has the vertex attribute at {:#x}", guest.address));
    };
    let mut attribute = Attribute::new(guest.location, name, guest.format);
    (attribute.offset, attribute.stride) = (offset, Some(guest.stride));
    attribute.per_instance = guest.per_instance;
    Ok(attribute)
}

fn lift(job: &Job, shader: &DrawShader, host: &Host) -> Result<shaders::Lifted> {
    let options = shader.options.clone().unwrap_or_default();
    let bytes = shader.shader.load_shader(&job.folder, &options)?;
    shaders::lift_machine_code(
        job,
        &bytes,
        &options,
        Stage::Vertex,
        host,
        super::Form::LiftedIr,
        &mut Memory::load(job)?,
    )
}

fn with_own_options(job: &Job, shader: &DrawShader) -> DrawShader {
    let options = shader.options.as_ref().unwrap_or(&job.options);
    let mut shader = shader.clone();
    shader.options = Some(shaders::merged_options(job, options, shader.entry.as_ref()));
    shader
}

/// Tells a program of the draw that it is in, where its options do not.
fn with_guest_state(job: &Job, guest: &Draw, shader: &DrawShader) -> DrawShader {
    let mut shader = with_own_options(job, shader);
    let state = shader.options.get_or_insert_default().rdna2.get_or_insert_default();
    state.topology = state.topology.or(topology(guest));
    state.index_bytes = match guest.indices.as_ref().map(|indices| indices.format) {
        None => 0,
        Some(IndexFormat::Uint16) => 2,
        Some(IndexFormat::Uint32) => 4,
    };
    shader
}

/// The two have the same names, but for patches.
fn topology(guest: &Draw) -> Option<GuestTopology> {
    serde_json::to_value(guest.topology).and_then(serde_json::from_value).ok()
}

/// Gives a stage that assembles its own primitives the guest's numbers and indices.
fn describe_draw(job: &mut Job, guest: &Draw, stage: Stage) -> Result<()> {
    let base_vertex = guest.indices.as_ref().map_or(guest.first, |it| it.base_vertex as u32);
    job.runtime_data.extend([
        (RuntimeValue::DrawVertices, guest.vertices),
        (RuntimeValue::DrawInstances, guest.instances.unwrap_or(1)),
        (RuntimeValue::FirstIndex, guest.first),
        (RuntimeValue::FirstPrimitive, 0),
        (RuntimeValue::BaseVertex, base_vertex),
        (RuntimeValue::BaseInstance, guest.first_instance),
    ]);
    let Some(indices) = &guest.indices else { return Ok(()) };
    let Some(buffer) = job.buffers.get(&indices.buffer) else {
        return wrong(format!("the job has no buffer `{}`", indices.buffer));
    };
    job.buffers.insert(format!("{}.{INDICES}", stage.name()), Buffer::new(buffer.contents.clone()));
    Ok(())
}

/// Turns the guest's draw into the host's.
fn launch(draw: &mut Draw, assembly: Assembly) {
    draw.patch_points = None;
    if assembly.launch == Launch::RectanglePatches {
        draw.topology = Topology::PatchList;
        return;
    }
    (draw.indices, draw.first, draw.topology) = (None, 0, Topology::TriangleList);
    match assembly.launch {
        Launch::Domain => (draw.topology, draw.first_instance) = (Topology::PatchList, 0),
        Launch::RectangleTriangles => {}
        _ => {
            draw.workgroups = Some(assembly.workgroups(draw.vertices, draw.instances.unwrap_or(1)))
        }
    }
    draw.vertices = assembly.vertices(draw.vertices);
}

fn dispatch(
    job: &Job,
    guest: &Draw,
    hull: DrawShader,
    host: &dyn Fn(Stage) -> Host,
) -> Result<Job> {
    let assembly = lift(job, &hull, &host(Stage::Compute))?.0.interface.modes.assembly;
    let Some(assembly) = assembly.filter(|assembly| assembly.launch == Launch::Hull) else {
        return wrong("`hull` is no RDNA2 hull program");
    };
    let mut dispatch = job.clone();
    (dispatch.draw, dispatch.rdna2) = (None, None);
    (dispatch.shader, dispatch.options) = (Some(hull.shader), hull.options.unwrap_or_default());
    dispatch.workgroups = Some(assembly.workgroups(guest.vertices, guest.instances.unwrap_or(1)));
    describe_draw(&mut dispatch, guest, Stage::Compute)?;
    Ok(dispatch)
}
