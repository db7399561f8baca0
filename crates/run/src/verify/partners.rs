//! The other stage of a draw, and its targets, made so that all outputs of a shader can be seen.

use shadelift::Stage;
use shadelift::reflection::{
    BuiltIn, Comparison, Direction, Format, Interpolation, Sampling, Scalar, Slot, Varying,
};
use shadelift_ir::interface::{Resource, ResourceKind};
use shadelift_ir::{
    Builder, Class, Instruction, Interface, Op, Place, Shader, Type, Value, rewrite, text,
};

use super::inputs::{Random, texels, wide_format};
use crate::job::{Attribute, BlendFactor, Depth, Draw, DrawShader, Stencil, StencilOperation};
use crate::{Buffer, Contents, Error, Job, Result, Texture};

/// The width and height of a pixel shader's targets.
const PIXELS: u32 = 12;
/// How many vertices of a vertex shader are looked at. Each is the first of a triangle on its own pixel.
const VERTICES: u32 = 8;
/// The buffer that takes the outputs of those vertices, four words for each.
pub(super) const CAPTURE: &str = "outputs";
pub(super) const DEPTH: &str = "depth";
/// Not 0, so that it matters whether a shader counts from it.
const FIRST_INSTANCE: u32 = 2;

/// One triangle over half the target, in perspective. It needs no clipping, which drivers do in their own ways.
const TRIANGLE: [[f32; 4]; 3] =
    [[-1.0, 1.0, 0.25, 1.0], [1.25, 1.25, 0.75, 1.25], [-1.5, -1.5, 0.5, 1.5]];

fn as_stage(shader: &Shader) -> Option<DrawShader> {
    Some(DrawShader::new(text::print(shader)))
}

fn add_target(job: &mut Job, name: &str, format: Format, size: [u32; 2]) {
    let bytes = size[0] * size[1] * format.layout().bytes();
    job.textures
        .insert(name.to_owned(), Texture::new(format, &size, Contents::zeros(bytes as usize)));
}

/// The one of three constants that `corner` picks.
fn by_corner(builder: &mut Builder, corner: Value, bits: [u32; 3]) -> Value {
    (1..3).fold(builder.u32(bits[0]), |value, number| {
        let is_chosen = builder.binary_with(Op::Equal, corner, number);
        builder.replace_if(is_chosen, bits[number as usize].into(), value)
    })
}

pub(super) fn draw_pixels(
    bytes: &[u8],
    shader: &Shader,
    job: &mut Job,
    random: &mut Random,
) -> Result<()> {
    let vertex = as_stage(&feeding_shader(shader, random)?);
    let pixel = Some(DrawShader { entry: job.options.entry.take(), ..DrawShader::new(bytes) });
    let mut draw = Draw { vertex, pixel, vertices: 3, ..Draw::default() };
    for output in shader.interface.varyings.iter().filter(|it| it.direction == Direction::Output) {
        match output.slot {
            Slot::Location { location: location @ 0..32, .. } => {
                let name = format!("color{location}");
                add_target(job, &name, wide_format(output.scalar), [PIXELS; 2]);
                draw.colors.resize(draw.colors.len().max(location as usize + 1), None);
                draw.colors[location as usize] = Some(name);
            }
            Slot::SecondBlendSource => draw.blend = Some([BlendFactor::Src1, BlendFactor::One]),
            Slot::BuiltIn(BuiltIn::StencilReference) => {
                add_target(job, "stencil", Format::R8Uint, [PIXELS; 2]);
                let pass = StencilOperation::Replace;
                draw.stencil = Some(Stencil { pass, ..Stencil::new("stencil") });
            }
            _ => {}
        }
    }
    add_target(job, DEPTH, Format::Depth32Float, [PIXELS; 2]);
    draw.depth = Some(Depth::new(DEPTH, Some(1.0), Comparison::Always));
    job.draw = Some(draw);
    Ok(())
}

/// A vertex shader that gives each input of a pixel shader random values at the corners.
fn feeding_shader(pixel: &Shader, random: &mut Random) -> Result<Shader> {
    // Doubles arrive as pairs of integers. Small ones would make denormals, which not every host keeps.
    let has_doubles = pixel.entry().instructions.iter().any(|instruction| {
        instruction.ty == Type::B64 && instruction.op.definition().operand_class == Class::Float
    });
    let builder = &mut Builder::default();
    builder.begin(Interface::new(Stage::Vertex));
    let corner = builder.built_in(BuiltIn::VertexIndex, 0);
    let position =
        [0, 1, 2, 3].map(|axis| by_corner(builder, corner, TRIANGLE.map(|it| it[axis].to_bits())));
    let output = builder.built_in_varying(Direction::Output, BuiltIn::Position);
    builder.output(output, Value::NONE, &position);
    for input in pixel.interface.varyings.iter().filter(|it| it.direction == Direction::Input) {
        if !matches!(
            input.slot,
            Slot::Location { .. } | Slot::BuiltIn(BuiltIn::ClipDistance | BuiltIn::CullDistance)
        ) {
            continue;
        }
        let mut output = input.clone();
        (output.direction, output.array) = (Direction::Output, None);
        if output.interpolation == Interpolation::PerVertex {
            output.interpolation = Interpolation::Perspective;
        }
        let output = builder.add_varying(output);
        let scalar = if has_doubles { Scalar::Float } else { input.scalar };
        let component = |_| by_corner(builder, corner, [(); 3].map(|()| random.word(scalar)));
        let values: Vec<_> = (0..input.components).map(component).collect();
        builder.output(output, Value::NONE, &values);
    }
    Ok(builder.finish()?)
}

pub(super) fn draw_vertices(mut shader: Shader, job: &mut Job, random: &mut Random) -> Result<()> {
    let mut draw = Draw {
        vertices: 3 * VERTICES,
        first_instance: FIRST_INSTANCE,
        colors: vec![Some("color0".to_owned())],
        ..Draw::default()
    };
    for input in shader.interface.varyings.iter().filter(|it| it.direction == Direction::Input) {
        let Slot::Location { location, .. } = input.slot else { continue };
        if draw.attributes.iter().any(|known| known.location == location) {
            continue;
        }
        let (name, format) = (format!("attribute{location}"), wide_format(input.scalar));
        let contents = texels(format, (draw.vertices * format.layout().bytes()) as usize, random);
        draw.attributes.push(Attribute::new(location, &name, format));
        job.buffers.insert(name, Buffer::new(contents));
    }
    let outputs = expose_outputs(&mut shader)?;
    job.buffers.insert(
        CAPTURE.to_owned(),
        Buffer::words(&vec![0; 4 * outputs.len().max(1) * VERTICES as usize]),
    );
    add_target(job, "color0", Format::R8Unorm, [VERTICES, 1]);
    (draw.vertex, draw.pixel) = (as_stage(&shader), as_stage(&capturing_shader(&outputs)?));
    (job.draw, job.options.entry) = (Some(draw), None);
    Ok(())
}

/// Turns all outputs into flat ones at locations, and gives the shader a position that is sure to be seen.
fn expose_outputs(shader: &mut Shader) -> Result<Vec<Varying>> {
    let mut exposed = Vec::new();
    let outputs =
        shader.interface.varyings.iter_mut().filter(|it| it.direction == Direction::Output);
    for (location, output) in (0..).zip(outputs) {
        if output.components > 4 {
            return Err(Error::Unsupported("an output of over four components".to_owned()));
        }
        (output.slot, output.name) =
            (Slot::Location { location, component: 0 }, format!("output{location}"));
        (output.interpolation, output.sampling, output.invariant) =
            (Interpolation::Flat, Sampling::Center, false);
        exposed.push(output.clone());
    }
    rewrite::rebuild_entry(shader, &mut Builder::default(), |copier, builder| {
        write_own_position(builder);
        copier.copy_all(builder, &mut |_: &mut Builder, _: &Instruction, _: &[Value]| Ok(None))
    })?;
    Ok(exposed)
}

/// Triangle `n` covers pixel `n` of one row.
fn write_own_position(builder: &mut Builder) {
    const PIXEL: f32 = 2.0 / VERTICES as f32;
    let vertex = builder.built_in(BuiltIn::VertexIndex, 0);
    let (triangle, corner) =
        (builder.binary_with(Op::UDiv, vertex, 3), builder.binary_with(Op::URem, vertex, 3));
    let (column, width) =
        (builder.convert(Op::UnsignedToF, Type::B32, triangle), builder.f32(PIXEL));
    let left = builder.binary(Op::FMul, column, width);
    let offset = by_corner(builder, corner, [-1.0, 1.5 * PIXEL - 1.0, -1.0].map(f32::to_bits));
    let y = by_corner(builder, corner, [1.0, 1.0, -2.0].map(f32::to_bits));
    let position = [builder.binary(Op::FAdd, left, offset), y, builder.f32(0.5), builder.f32(1.0)];
    let output = builder.built_in_varying(Direction::Output, BuiltIn::Position);
    builder.output(output, Value::NONE, &position);
}

/// A pixel shader that stores its inputs.
fn capturing_shader(outputs: &[Varying]) -> Result<Shader> {
    const SLOT_BYTES: u64 = 16;
    let builder = &mut Builder::default();
    builder.begin(Interface::new(Stage::Pixel));
    let buffer = Resource::new(CAPTURE, ResourceKind::StorageBuffer { stride: None });
    let buffer = builder.add_resource(Resource { writable: true, ..buffer });
    let x = builder.built_in(BuiltIn::PixelPosition, 0);
    let column = builder.convert(Op::FToUnsigned, Type::B32, x);
    let start = builder.binary_with(Op::Mul, column, SLOT_BYTES * outputs.len() as u64);
    for (number, output) in (0..).zip(outputs) {
        let mut input = output.clone();
        input.direction = Direction::Input;
        let input = builder.add_varying(input);
        let values: Vec<_> = (0..output.components)
            .map(|component| builder.input(input, Value::NONE, component.into()))
            .collect();
        let offset = builder.binary_with(Op::Add, start, number * SLOT_BYTES);
        builder.store(Place::new(buffer, offset), &values);
    }
    let color = Varying::new(
        Direction::Output,
        Slot::Location { location: 0, component: 0 },
        Scalar::Float,
        1,
    );
    let (color, zero) = (builder.add_varying(color), builder.f32(0.0));
    builder.output(color, Value::NONE, &[zero]);
    Ok(builder.finish()?)
}
