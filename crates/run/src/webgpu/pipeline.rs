//! The pipeline of a dispatch or a draw, and its pass.

use shadelift::reflection::ENTRY_POINT;
use shadelift::{Code, Stage};

use super::resources::Resources;
use super::{bindings, convert};
use crate::job::{Face, IndexFormat};
use crate::plan::{BoundDraw, BoundShader, Partner, Pass, Plan, Program, Shape, Work};
use crate::{Error, Result};

struct Module {
    raw: wgpu::ShaderModule,
    /// The `@id` of each override, and its bits.
    overrides: Vec<(String, f64)>,
}

impl Module {
    fn new(device: &wgpu::Device, shader: &BoundShader) -> Result<Self> {
        let Program::Code(Code::Wgsl(text)) = &shader.program else {
            return Err(Error::Unsupported("a SPIR-V module needs Vulkan".to_owned()));
        };
        let raw = compile(device, text, shader.reflection.stage)?;
        let overrides =
            shader.overrides.iter().enumerate().map(|(id, &bits)| (id.to_string(), bits.into()));
        Ok(Self { raw, overrides: overrides.collect() })
    }

    fn constants(&self) -> Vec<(&str, f64)> {
        self.overrides.iter().map(|(id, bits)| (id.as_str(), *bits)).collect()
    }
}

/// WebGPU's own error leaves out what the compiler said.
pub(super) fn compile(
    device: &wgpu::Device,
    text: &str,
    stage: Stage,
) -> Result<wgpu::ShaderModule> {
    let source = wgpu::ShaderSource::Wgsl(text.into());
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let messages = pollster::block_on(module.get_compilation_info()).messages;
    let error = messages.iter().find(|it| it.message_type == wgpu::CompilationMessageType::Error);
    error.map_or(Ok(module), |error| {
        Err(Error::Refused(format!("the {} shader's WGSL: {}", stage.name(), error.message.trim())))
    })
}

fn compilation<'a>(constants: &'a [(&'a str, f64)]) -> wgpu::PipelineCompilationOptions<'a> {
    wgpu::PipelineCompilationOptions { constants, ..Default::default() }
}

pub(super) fn record(
    device: &wgpu::Device,
    encoder: &mut wgpu::CommandEncoder,
    plan: &Plan,
    pass: &Pass,
    resources: &Resources,
) -> Result<()> {
    let modules = pass
        .shaders
        .iter()
        .map(|shader| Module::new(device, shader))
        .collect::<Result<Vec<_>>>()?;
    let (layout, groups) = bindings::create(device, plan, pass, resources)?;
    match &pass.work {
        &Work::Dispatch([x, y, z]) => {
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&layout),
                module: &modules[0].raw,
                entry_point: Some(ENTRY_POINT),
                compilation_options: compilation(&modules[0].constants()),
                cache: None,
            });
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            (0..).zip(&groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            pass.dispatch_workgroups(x, y, z);
            Ok(())
        }
        Work::Draw(draw) => {
            let pipeline = render_pipeline(device, plan, pass, draw, &modules, &layout)?;
            let mut pass = begin_pass(encoder, plan, draw, resources)?;
            pass.set_pipeline(&pipeline);
            (0..).zip(&groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            record_draw(&mut pass, draw, resources)
        }
    }
}

fn render_pipeline(
    device: &wgpu::Device,
    plan: &Plan,
    pass: &Pass,
    draw: &BoundDraw,
    modules: &[Module],
    layout: &wgpu::PipelineLayout,
) -> Result<wgpu::RenderPipeline> {
    let attributes = draw.attributes.iter().map(|(attribute, _)| {
        Ok(wgpu::VertexAttribute {
            format: convert::vertex_format(attribute.format)?,
            offset: 0,
            shader_location: attribute.location,
        })
    });
    let attributes = attributes.collect::<Result<Vec<_>>>()?;
    let buffers =
        draw.attributes.iter().zip(attributes.chunks(1)).map(|((attribute, _), attributes)| {
            let step_mode = if attribute.per_instance {
                wgpu::VertexStepMode::Instance
            } else {
                wgpu::VertexStepMode::Vertex
            };
            Some(wgpu::VertexBufferLayout {
                array_stride: attribute.stride().into(),
                step_mode,
                attributes,
            })
        });
    let format = |block| convert::texture_format(plan.texture(block));
    let targets = (0..).zip(&draw.targets.colors).map(|(location, block)| {
        let write_mask = wgpu::ColorWrites::from_bits_truncate(pass.written_channels(location));
        let target = |format| wgpu::ColorTargetState {
            format,
            blend: draw.state.blend.map(convert::blend),
            write_mask,
        };
        Ok(block.map(format).transpose()?.map(target))
    });
    let targets = targets.collect::<Result<Vec<_>>>()?;
    let depth = draw.state.depth.as_ref().map(|depth| convert::comparison(depth.compare));
    let constants: Vec<_> = modules.iter().map(Module::constants).collect();
    Ok(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module: &modules[0].raw,
            entry_point: Some(ENTRY_POINT),
            compilation_options: compilation(&constants[0]),
            buffers: &buffers.collect::<Vec<_>>(),
        },
        primitive: primitive(draw)?,
        depth_stencil: draw.targets.depth.map(format).transpose()?.map(|format| {
            wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(depth.is_some()),
                depth_compare: Some(depth.unwrap_or(wgpu::CompareFunction::Always)),
                stencil: draw.state.stencil.as_ref().map(convert::stencil).unwrap_or_default(),
                bias: Default::default(),
            }
        }),
        multisample: wgpu::MultisampleState {
            count: draw.targets.shape.samples,
            ..Default::default()
        },
        fragment: modules.get(1).map(|module| wgpu::FragmentState {
            module: &module.raw,
            entry_point: Some(ENTRY_POINT),
            compilation_options: compilation(&constants[1]),
            targets: &targets,
        }),
        multiview_mask: None,
        cache: None,
    }))
}

fn index_format(format: IndexFormat) -> wgpu::IndexFormat {
    if format == IndexFormat::Uint16 {
        wgpu::IndexFormat::Uint16
    } else {
        wgpu::IndexFormat::Uint32
    }
}

fn primitive(draw: &BoundDraw) -> Result<wgpu::PrimitiveState> {
    let topology = convert::topology(draw.state.topology)?;
    let indices = draw.state.indices.as_ref().filter(|_| topology.is_strip());
    Ok(wgpu::PrimitiveState {
        topology,
        strip_index_format: indices.map(|indices| index_format(indices.format)),
        front_face: if draw.state.counter_clockwise {
            wgpu::FrontFace::Ccw
        } else {
            wgpu::FrontFace::Cw
        },
        cull_mode: draw
            .state
            .cull
            .map(|face| if face == Face::Front { wgpu::Face::Front } else { wgpu::Face::Back }),
        ..Default::default()
    })
}

fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    plan: &Plan,
    draw: &BoundDraw,
    resources: &Resources,
) -> Result<wgpu::RenderPass<'a>> {
    let Shape { level, ref layers, .. } = draw.targets.shape;
    if layers.len() > 1 || !draw.streams.is_empty() {
        return Err(Error::Unsupported("layered targets and stream output".to_owned()));
    }
    let slice = wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        base_mip_level: level,
        mip_level_count: Some(1),
        base_array_layer: layers.start,
        array_layer_count: Some(1),
        ..Default::default()
    };
    let view = |block: &Option<usize>| {
        block.map(|block| Ok(resources.texture(block)?.create_view(&slice))).transpose()
    };
    let (colors, depth) = (
        draw.targets.colors.iter().map(view).collect::<Result<Vec<_>>>()?,
        view(&draw.targets.depth)?,
    );
    let store = wgpu::StoreOp::Store;
    let colors = colors.iter().map(|view| {
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store };
        Some(wgpu::RenderPassColorAttachment {
            view: view.as_ref()?,
            depth_slice: None,
            resolve_target: None,
            ops,
        })
    });
    let depth = depth.as_ref().zip(draw.targets.depth).map(|(view, block)| {
        let clear = draw.state.depth.as_ref().and_then(|depth| depth.clear);
        let load = clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear);
        let stencil_ops = (plan.texture(block).partner == Partner::Stencil)
            .then_some(wgpu::Operations { load: wgpu::LoadOp::Load, store });
        let depth_ops = Some(wgpu::Operations { load, store });
        wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops }
    });
    Ok(encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colors.collect::<Vec<_>>(),
        depth_stencil_attachment: depth,
        ..Default::default()
    }))
}

fn record_draw(pass: &mut wgpu::RenderPass, draw: &BoundDraw, resources: &Resources) -> Result<()> {
    for (slot, (_, span)) in (0..).zip(&draw.attributes) {
        pass.set_vertex_buffer(
            slot,
            resources.buffer(span.block)?.slice(span.range.start as u64..),
        );
    }
    let [left, top, width, height] = draw.viewport();
    pass.set_viewport(left, top, width, height, 0.0, 1.0);
    if let Some(stencil) = &draw.state.stencil {
        pass.set_stencil_reference(stencil.reference.into());
    }
    let vertices = draw.state.first..draw.state.first.saturating_add(draw.state.vertices);
    if let Some((span, format, base)) = &draw.index_buffer {
        pass.set_index_buffer(
            resources.buffer(span.block)?.slice(span.range.start as u64..),
            index_format(*format),
        );
        pass.draw_indexed(vertices, *base, draw.instances.clone());
    } else {
        pass.draw(vertices, draw.instances.clone());
    }
    Ok(())
}
