//! A draw whose defaults are one triangle in perspective over a target of 4 by 4 pixels.

use std::sync::{Mutex, OnceLock, PoisonError};

use serde_json::{Value, json};
use shadelift::reflection::Format;
use shadelift::{Host, Options, Stage};
use shadelift_ir::interpret::codec;
use shadelift_run::job::{Draw, DrawShader};
use shadelift_run::{Device, DeviceOptions, Job, Outcome, Via};

/// Passes on the position and one value.
pub const PLAIN_VERTEX: &str = "vs_5_0
    dcl_input v0.xyzw
    dcl_input v1.xyzw
    dcl_output_siv o0.xyzw, position
    dcl_output o1.xyzw
    mov o0.xyzw, v0.xyzw
    mov o1.xyzw, v1.xyzw";

/// Shows the value of the first vertex.
pub const FLAT_PIXEL: &str = "ps_5_0
    dcl_input_ps constant v1.xyzw
    dcl_output o0.xyzw
    mov o0.xyzw, v1.xyzw";

/// The standard pattern of four samples, from the pixel's corner.
pub const SAMPLES: [[f32; 2]; 4] = [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];

/// The default triangle has its corners at (0, 0), (8, 0) and (0, 8), and these as its values.
const CORNER_VALUES: [[f32; 4]; 3] = [[0., 0., 5., 1.], [8., 0., 6., 1.], [0., 8., 7., 1.]];
const CORNER_W: [f32; 3] = [1.0, 2.0, 4.0];
const CORNER_DEPTHS: [f32; 3] = [0.25, 0.5, 0.75];

/// How far the viewport goes each way from the target's corner. So nothing is clipped, which would let a
/// device split a triangle and shade a pixel twice.
const REACH: f32 = 32.0;

fn in_clip_space([x, y]: [f32; 2]) -> [f32; 2] {
    [x / REACH, -y / REACH]
}

/// The default triangle at one place.
#[derive(Clone, Copy)]
pub struct Place {
    pub x: f32,
    pub y: f32,
    pub sample: usize,
    pub layer: usize,
}

impl Place {
    pub fn column(self) -> usize {
        self.x as usize
    }

    pub fn row(self) -> usize {
        self.y as usize
    }

    /// Another place in this pixel, measured from its corner.
    pub fn within(self, [x, y]: [f32; 2]) -> Self {
        Self { x: self.x.floor() + x, y: self.y.floor() + y, ..self }
    }

    pub fn at_sample(self) -> Self {
        self.within(SAMPLES[self.sample])
    }

    fn weigh(self, of_corner: impl Fn(usize) -> f32) -> f32 {
        let weights = [1.0 - self.x / 8.0 - self.y / 8.0, self.x / 8.0, self.y / 8.0];
        (0..3).map(|corner| weights[corner] * of_corner(corner)).sum()
    }

    pub fn w(self) -> f32 {
        1.0 / self.weigh(|corner| 1.0 / CORNER_W[corner])
    }

    pub fn depth(self) -> f32 {
        self.weigh(|corner| CORNER_DEPTHS[corner])
    }

    pub fn linear(self) -> [f32; 4] {
        [0, 1, 2, 3].map(|lane| self.weigh(|corner| CORNER_VALUES[corner][lane]))
    }

    pub fn perspective(self) -> [f32; 4] {
        let over_w =
            |lane: usize| self.weigh(|corner| CORNER_VALUES[corner][lane] / CORNER_W[corner]);
        [0, 1, 2, 3].map(|lane| over_w(lane) * self.w())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum On {
    Interpreter,
    /// The interpreter, on the code as lowered for WebGPU.
    Lowered,
    Vulkan,
    #[cfg_attr(not(feature = "webgpu"), expect(dead_code))]
    WebGpu,
}

impl On {
    fn open(self) -> Device {
        let options = DeviceOptions { validate: true, ..DeviceOptions::default() };
        match self {
            Self::Interpreter => Device::interpreter(),
            Self::Lowered => Device::interpreter_for(Host::preset("chrome").unwrap()),
            Self::Vulkan => Device::open(Via::Vulkan, options).unwrap(),
            Self::WebGpu => Device::open(Via::WebGpu, options).unwrap(),
        }
    }
}

/// Declares one test of a function for each device, or for those listed.
macro_rules! draws {
    (@test $name:ident interpreter) => { #[test] fn interpreter() { super::$name(On::Interpreter) } };
    (@test $name:ident lowered) => { #[test] fn lowered() { super::$name(On::Lowered) } };
    (@test $name:ident vulkan) => {
        #[test]
        #[ignore = "needs a Vulkan driver and the validation layer"]
        fn vulkan() { super::$name(On::Vulkan) }
    };
    (@test $name:ident webgpu) => {
        #[test]
        #[cfg(feature = "webgpu")]
        #[ignore = "needs a WebGPU adapter"]
        fn webgpu() { super::$name(On::WebGpu) }
    };
    (@module $name:ident) => { draws!(@module $name interpreter lowered vulkan webgpu); };
    (@module $name:ident $($device:ident)+) => {
        mod $name {
            use crate::scene::On;
            $(draws!(@test $name $device);)+
        }
    };
    ($($name:ident $(on $($device:ident)+)?,)*) => { $(draws!(@module $name $($($device)+)?);)* };
}

pub struct Scene {
    fields: Value,
    shaders: Vec<(Stage, DrawShader)>,
}

fn merge(into: &mut Value, from: Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            for (key, value) in from {
                merge(into.entry(key).or_insert(Value::Null), value);
            }
        }
        (into, from) => *into = from,
    }
}

impl Scene {
    /// Of DXBC listings. The vertex and pixel shaders have defaults.
    pub fn new(listings: &[&str]) -> Self {
        let corners = [[0.0, 0.0], [8.0, 0.0], [0.0, 8.0]].map(in_clip_space);
        let positions = [0, 1, 2].map(|corner| {
            let [x, y] = corners[corner];
            [x, y, CORNER_DEPTHS[corner], 1.0].map(|part| part * CORNER_W[corner])
        });
        let fields = json!({
            "draw": {"vertices": 3, "viewport": [-REACH, -REACH, 2.0 * REACH, 2.0 * REACH], "colors": ["target"], "attributes": [
                {"location": 0, "buffer": "positions", "format": "rgba32float"},
                {"location": 1, "buffer": "values", "format": "rgba32float"},
            ]},
            "buffers": {
                "positions": {"f32": positions.as_flattened()},
                "values": {"f32": CORNER_VALUES.as_flattened()},
            },
            "textures": {"target": {"format": "rgba32float", "size": [4, 4]}},
        });
        let listings = [PLAIN_VERTEX, FLAT_PIXEL].into_iter().chain(listings.iter().copied());
        listings.fold(Self { fields, shaders: Vec::new() }, Self::with_listing)
    }

    pub fn with_listing(mut self, listing: &str) -> Self {
        let bytes = shadelift_dxbc::assemble(listing).unwrap();
        let entries = shadelift::entry_points(&bytes, &Options::default()).unwrap();
        self.shaders.push((entries[0].stage, DrawShader::new(bytes)));
        self
    }

    /// Of every function of an AIR module.
    pub fn metal(module: &str) -> Self {
        let module = format!("target triple = \"air64-apple-macosx14.0.0\"\n{module}");
        let mut scene = Self::new(&[]);
        for entry in shadelift::entry_points(module.as_bytes(), &Options::default()).unwrap() {
            let has_patch = entry.stage == Stage::Vertex && module.contains("air.patch");
            let mut shader = DrawShader::new(module.clone());
            shader.entry = Some(entry.name);
            scene.shaders.push((if has_patch { Stage::Domain } else { entry.stage }, shader));
        }
        scene
    }

    /// Adds fields to the job. A texture with no contents is zeros.
    pub fn with(mut self, fields: Value) -> Self {
        merge(&mut self.fields, fields);
        self
    }

    /// Makes the viewport the target.
    pub fn fitted(self) -> Self {
        self.with(json!({"draw": {"viewport": null}}))
    }

    pub fn without(mut self, unwanted: Stage) -> Self {
        self.shaders.retain(|(stage, _)| *stage != unwanted);
        self
    }

    /// Every device has four samples of this format.
    pub fn multisampled(self) -> Self {
        self.with(json!({"textures": {"target": {"format": "rgba16float", "samples": 4}}}))
    }

    /// Vertices at these places of the target, with w = 1 and their x and y as their value.
    pub fn through(self, places: &[[f32; 2]]) -> Self {
        let position = |&place: &[f32; 2]| [in_clip_space(place), [0.5, 1.0]].concat();
        let positions: Vec<_> = places.iter().flat_map(position).collect();
        let values: Vec<_> = places.iter().flat_map(|&[x, y]| [x, y, 0.0, 1.0]).collect();
        self.with(json!({
            "draw": {"vertices": places.len()},
            "buffers": {"positions": {"f32": positions}, "values": {"f32": values}},
        }))
    }

    pub fn run(self, on: On) -> Pictures {
        static DEVICES: [OnceLock<Mutex<Device>>; 4] = [const { OnceLock::new() }; 4];
        let mut job: Job = serde_json::from_str(&self.fields.to_string()).unwrap();
        for texture in job.textures.values_mut().filter(|it| it.contents == Default::default()) {
            let counts = [texture.layers, texture.samples, texture.format.layout().bytes()];
            texture.contents.zeros =
                Some(texture.size.iter().chain(&counts).product::<u32>() as usize);
        }
        for (stage, mut shader) in self.shaders {
            let slot = slot(job.draw.as_mut().unwrap(), stage);
            shader.options = slot.take().and_then(|given| given.options);
            *slot = Some(shader);
        }
        let device = DEVICES[on as usize].get_or_init(|| Mutex::new(on.open()));
        let outcome = device.lock().unwrap_or_else(PoisonError::into_inner).run(&job);
        Pictures { outcome: outcome.unwrap_or_else(|error| panic!("{error}")), job }
    }
}

fn slot(draw: &mut Draw, stage: Stage) -> &mut Option<DrawShader> {
    match stage {
        Stage::Vertex => &mut draw.vertex,
        Stage::Hull => &mut draw.hull,
        Stage::Domain => &mut draw.domain,
        Stage::Geometry => &mut draw.geometry,
        Stage::Task => &mut draw.task,
        Stage::Mesh => &mut draw.mesh,
        _ => &mut draw.pixel,
    }
}

pub struct Pictures {
    job: Job,
    pub outcome: Outcome,
}

impl Pictures {
    /// Checks `target`. Each place is the centre of its pixel.
    #[track_caller]
    pub fn show(&self, expected: impl Fn(Place) -> [f32; 4]) -> &Self {
        self.show_in("target", expected)
    }

    /// Checks the first channels of a texture, to within what filters and half floats keep.
    #[track_caller]
    pub fn show_in<const N: usize>(
        &self,
        name: &str,
        expected: impl Fn(Place) -> [f32; N],
    ) -> &Self {
        const TOLERANCE: f32 = 1.0 / 100.0;
        let texture = &self.job.textures[name];
        let [width, height, samples] =
            [texture.size[0], texture.size[1], texture.samples].map(|it| it as usize);
        let (layout, mut faults) = (texture.format.layout(), Vec::new());
        for (index, texel) in
            self.outcome.contents[name].chunks(layout.bytes() as usize).enumerate()
        {
            let pixel = index / samples;
            let [x, y] = [pixel % width, pixel / width % height].map(|it| it as f32 + 0.5);
            let place = Place { x, y, sample: index % samples, layer: pixel / width / height };
            let actual = codec::decode(layout, texel).map(|bits| match texture.format {
                Format::R8Uint => bits as f32,
                _ => f32::from_bits(bits),
            });
            let expected = expected(place);
            if !expected
                .iter()
                .zip(actual)
                .all(|(expected, actual)| (expected - actual).abs() <= TOLERANCE)
            {
                let Place { sample, layer, .. } = place;
                faults.push(format!(
                    "({x}, {y}) sample {sample} layer {layer}: {actual:?}, not {expected:?}"
                ));
            }
        }
        assert!(
            faults.is_empty(),
            "`{name}` is wrong in {} places:\n{}",
            faults.len(),
            faults[..faults.len().min(6)].join("\n")
        );
        self
    }

    pub fn floats(&self, name: &str) -> Vec<f32> {
        self.outcome.words(name).into_iter().map(f32::from_bits).collect()
    }
}

/// `color` where a condition holds, and the untouched target elsewhere.
pub fn only_if(condition: bool, color: [f32; 4]) -> [f32; 4] {
    if condition { color } else { [0.0; 4] }
}
