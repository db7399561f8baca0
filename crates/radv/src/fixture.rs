//! What RADV made of a program: machine code, and the registers that it would put in the command stream.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use shadelift::Stage;
use shadelift::options::{Target, Version, WaveSize};

use crate::{Program, Result, folder};

/// One way to compile.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub name: &'static str,
    pub target: Target,
    pub wave_size: WaveSize,
}

/// RADV has no gfx1013. Its Navi 10 is the same but for ray intersection, and has pass-through NGG.
/// On Navi 21 it culls, in draws of triangles.
pub const VARIANTS: [Variant; 4] = [
    Variant { name: "navi10_wave32", target: Target::Gfx1013, wave_size: WaveSize::Wave32 },
    Variant { name: "navi10_wave64", target: Target::Gfx1013, wave_size: WaveSize::Wave64 },
    Variant { name: "navi21_wave32", target: Target::Gfx1030, wave_size: WaveSize::Wave32 },
    Variant { name: "navi21_wave64", target: Target::Gfx1030, wave_size: WaveSize::Wave64 },
];

/// The file of a program in `fixtures`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    version: Version<1>,
    /// Of the program's text.
    hash: u64,
    /// By the name of the variant.
    pub(crate) pipelines: BTreeMap<String, Pipeline>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pipeline {
    pub shader_registers: Vec<(u32, u32)>,
    pub context_registers: Vec<(u32, u32)>,
    pub shaders: Vec<Shader>,
}

/// The program of one hardware stage. A merged one has the last of its stages.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Shader {
    pub stage: Stage,
    pub wave_size: WaveSize,
    pub scratch_bytes: u32,
    /// A bit for each location that has a descriptor among the vertex buffers.
    pub attributes: u32,
    /// A bit for each word of the push constants that the shader reads.
    pub pushed_words: u64,
    /// The first user SGPR of each. The others, such as the base vertex, are zero.
    pub user_data: BTreeMap<UserData, u8>,
    /// Words in hexadecimal, with the constant data that follows the code.
    pub code: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum UserData {
    DescriptorSet,
    PushConstants,
    InlinePushConstants,
    VertexBuffers,
    GridSize,
    CullingSettings,
    Viewport,
}

impl Shader {
    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for digits in self.code.as_bytes().chunks(8) {
            bytes.extend(u32::from_str_radix(str::from_utf8(digits)?, 16)?.to_le_bytes());
        }
        Ok(bytes)
    }
}

fn path(program: &Program) -> PathBuf {
    folder("fixtures").join(&program.name).with_extension("json")
}

impl Fixture {
    pub(crate) fn new(program: &Program) -> Self {
        Self { version: Version, hash: program.hash, pipelines: BTreeMap::new() }
    }

    pub fn read(program: &Program) -> Result<Self> {
        let bytes = std::fs::read(path(program)).ok();
        let fixture = bytes.map(|bytes| serde_json::from_slice::<Self>(&bytes)).transpose()?;
        fixture.filter(|fixture| fixture.hash == program.hash).ok_or_else(|| {
            let command = "cargo run -p shadelift-radv -- compile";
            format!("the fixture is missing or stale: run `{command} {}`", program.name).into()
        })
    }

    /// Each pipeline and each shader starts a line, which keeps differences readable.
    pub fn write(&self, program: &Program) -> Result<()> {
        let text = serde_json::to_string(self)?
            .replace("\"navi", "\n\"navi")
            .replace("{\"stage\"", "\n{\"stage\"");
        Ok(std::fs::write(path(program), text + "\n")?)
    }
}
