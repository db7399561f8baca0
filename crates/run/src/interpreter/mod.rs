//! The interpreter as a device. Lowered code is held to what its host would demand.

mod draw;
mod merge;
mod raster;
mod stages;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use shadelift::options::Feature;
use shadelift::reflection::Role;
use shadelift::{Host, Stage};
use shadelift_ir::Shader;
use shadelift_ir::interpret::{Binding, Bindings, BufferId, Image, Settings, dispatch};

use crate::device::Backend;
use crate::plan::{BoundShader, Form, Plan, Program, View, Work};
use crate::{DeviceOptions, Error, Result};

pub(crate) struct Interpreter {
    host: Host,
    form: Form,
    pub settings: Settings,
}

impl Interpreter {
    pub fn new(options: &DeviceOptions) -> Self {
        let mut host = options.host.clone().unwrap_or_else(Host::vulkan);
        if options.subgroup_size.is_some() {
            host.limits.subgroup_sizes = [4, 128];
        }
        let is_lowered = options.host.is_some() || options.subgroup_size.is_some();
        let settings = Settings { step_limit: u64::MAX, ..Settings::default() };
        Self { host, form: if is_lowered { Form::LoweredIr } else { Form::LiftedIr }, settings }
    }
}

impl Backend for Interpreter {
    fn name(&self) -> String {
        "the interpreter".to_owned()
    }

    fn form(&self) -> Form {
        self.form
    }

    fn host(&self, _: Stage) -> Host {
        self.host.clone()
    }

    fn execute(&mut self, plan: &mut Plan, time_limit: Duration) -> Result<()> {
        let mut bindings = Bindings::default();
        let buffers: Vec<BufferId> = plan
            .blocks
            .iter()
            .map(|block| bindings.add_buffer(vec![0; block.bytes.len()]))
            .collect();
        plan.relocate(|block| bindings.device_address(buffers[block]));
        for (block, &buffer) in plan.blocks.iter().zip(&buffers) {
            bindings.bytes_mut(buffer).copy_from_slice(&block.bytes);
        }
        for region in &plan.regions {
            bindings.map_range(
                region.address,
                buffers[region.span.block],
                region.span.range.clone(),
            );
        }
        let settings = Settings { stop: Arc::default(), ..self.settings.clone() };
        let mut session =
            Session { plan, bindings, buffers, settings, is_lowered: self.form == Form::LoweredIr };
        with_time_limit(time_limit, &mut session, |session| match &session.plan.main.work {
            Work::Draw(draw) => session.draw(draw),
            &Work::Dispatch(workgroups) => {
                let shader = session.select(&session.plan.main.shaders[0])?;
                Ok(dispatch(shader, &mut session.bindings, workgroups, &session.settings)?)
            }
        })?;
        let Session { bindings, buffers, .. } = session;
        for (block, buffer) in plan.blocks.iter_mut().zip(buffers) {
            block.bytes.copy_from_slice(bindings.bytes(buffer));
        }
        Ok(())
    }
}

/// A plan's memory, in the interpreter.
struct Session<'a> {
    plan: &'a Plan,
    bindings: Bindings,
    /// Of each block.
    buffers: Vec<BufferId>,
    settings: Settings,
    is_lowered: bool,
}

impl<'a> Session<'a> {
    /// Sets the bindings and settings for one of the plan's shaders.
    fn select(&mut self, bound: &'a BoundShader) -> Result<&'a Shader> {
        let Program::Ir(shader) = &bound.program else {
            return Err(Error::Unsupported("a SPIR-V module needs Vulkan".to_owned()));
        };
        self.bindings.unbind_all();
        for (binding, views) in bound.bindings() {
            for view in views {
                let view = self.binding(view);
                self.bindings.bind(&binding.name, view);
            }
        }
        if let (Some(_), Some(id)) =
            (bound.push_constant_offset(), shader.interface.find_role(&Role::RuntimeData))
        {
            self.bindings.bind_buffer(&shader.interface[id].name, bound.runtime_data.clone());
        }
        let settings = &mut self.settings;
        settings.workgroup_size = bound.reflection.workgroup_size;
        settings.overrides = bound.overrides.iter().copied().enumerate().collect();
        (settings.checks_barriers, settings.checks_lanes) = (self.is_lowered, self.is_lowered);
        settings.checks_buffer_bounds = self.is_lowered && !bound.host.has(Feature::RobustBuffers);
        Ok(shader)
    }

    fn binding(&self, view: &View) -> Binding {
        match view {
            View::Buffer(span) => Binding::Buffer(self.buffers[span.block], span.range.clone()),
            View::TexelBuffer(span, format) => {
                let width = span.range.len() as u32 / format.layout().bytes();
                Binding::Image(
                    self.buffers[span.block],
                    span.range.start,
                    Image::new(*format, [width, 1, 1]),
                )
            }
            &View::Texture(block) => {
                Binding::Image(self.buffers[block], 0, self.plan.texture(block).image)
            }
            &View::Sampler(state) => Binding::Sampler(state),
        }
    }
}

fn with_time_limit(
    limit: Duration,
    session: &mut Session,
    work: impl FnOnce(&mut Session) -> Result<()>,
) -> Result<()> {
    let (stop, (done, waiting)) = (Arc::clone(&session.settings.stop), mpsc::channel::<()>());
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            stop.store(
                waiting.recv_timeout(limit) == Err(RecvTimeoutError::Timeout),
                Ordering::Relaxed,
            );
        });
        let _ends_the_wait = done;
        work(session)
    });
    let was_stopped = session.settings.stop.load(Ordering::Relaxed);
    result.map_err(|error| if was_stopped { Error::TimedOut(limit) } else { error })
}
