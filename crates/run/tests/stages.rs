//! Draws with the stages that only Vulkan has. Each makes the left half of the target out of one point.

use shadelift::reflection::Format;
use shadelift_run::job::{Draw, DrawShader, Topology};
use shadelift_run::{Contents, Device, DeviceOptions, Job, Texture, Via};

const VERTEX: &str = r#"shadelift-ir 1
shader {"stage":"vertex"}
varying {"direction":"output","slot":{"built_in":"point_size"},"scalar":"float","components":1}
function
  output $0 _ 0x3f800000:b32
"#;

/// The triangle (0, 4), (0, -4), (-8, 0).
const GEOMETRY: &str = r#"shadelift-ir 1
shader {"stage":"geometry","modes":{"geometry":{"input":"points","output":"triangles","max_vertices":3,"invocations":1}}}
varying {"direction":"output","slot":{"built_in":"position"},"scalar":"float","components":4}
function
  output $0 _ 0:b32 0x40800000:b32 0:b32 0x3f800000:b32
  emit_vertex $0
  output $0 _ 0:b32 0xc0800000:b32 0:b32 0x3f800000:b32
  emit_vertex $0
  output $0 _ 0xc1000000:b32 0:b32 0:b32 0x3f800000:b32
  emit_vertex $0
"#;

const HULL: &str = r#"shadelift-ir 1
shader {"stage":"hull","modes":{"tessellation":{"domain":"quads","partitioning":"integer","winding":"clockwise","input_points":1,"output_points":1}}}
varying {"direction":"output","slot":{"built_in":"outer_tessellation"},"scalar":"float","components":4,"rate":"patch"}
varying {"direction":"output","slot":{"built_in":"inner_tessellation"},"scalar":"float","components":2,"rate":"patch"}
function
  output $0 _ 0x40000000:b32 0x40000000:b32 0x40000000:b32 0x40000000:b32
  output $1 _ 0x40000000:b32 0x40000000:b32
"#;

/// Puts (u, v) at (-u, 2v - 1).
const DOMAIN: &str = r#"shadelift-ir 1
shader {"stage":"domain","modes":{"tessellation":{"domain":"quads","input_points":1}}}
varying {"direction":"input","slot":{"built_in":"domain_point"},"scalar":"float","components":3}
varying {"direction":"output","slot":{"built_in":"position"},"scalar":"float","components":4}
function
  %point = input.b32 $0 _
  %u = extract.b32 $0 %point
  %v = extract.b32 $1 %point
  %x = fneg.b32 %u
  %twice = fadd.b32 %v %v
  %y = fsub.b32 %twice 0x3f800000:b32
  output $1 _ %x %y 0:b32 0x3f800000:b32
"#;

fn assert_fills_the_left_half(mut draw: Draw) {
    draw.vertex = Some(DrawShader::new(VERTEX));
    draw.pixel = Some(DrawShader::new(include_str!("jobs/draws/red_pixel.ir")));
    (draw.vertices, draw.colors) = (1, vec![Some("target".to_owned())]);
    let mut job = Job::default()
        .with_texture("target", Texture::new(Format::R8Unorm, &[4, 2], Contents::zeros(8)));
    job.draw = Some(draw);
    let options = DeviceOptions { validate: true, ..DeviceOptions::default() };
    let outcome = Device::open(Via::Vulkan, options).unwrap().run(&job).unwrap();
    assert_eq!(outcome.contents["target"], [255, 255, 0, 0, 255, 255, 0, 0]);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer"]
fn a_geometry_shader_draws() {
    let mut draw = Draw::default();
    (draw.topology, draw.geometry) = (Topology::PointList, Some(DrawShader::new(GEOMETRY)));
    assert_fills_the_left_half(draw);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer"]
fn a_patch_is_tessellated() {
    let mut draw = Draw::default();
    draw.topology = Topology::PatchList;
    (draw.hull, draw.domain) = (Some(DrawShader::new(HULL)), Some(DrawShader::new(DOMAIN)));
    assert_fills_the_left_half(draw);
}
