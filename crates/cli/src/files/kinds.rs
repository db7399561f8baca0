//! The kinds of file that the commands write, and how an old file of each is told.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::Value;
use shadelift::{Code, Options, SourceFormat};

#[derive(Clone, Copy)]
pub enum Kind {
    Spirv,
    Wgsl,
    Reflection,
    /// One that `verify` made.
    Job,
    /// The copy of a shader that such a job names.
    Shader,
    AirModule,
    Picture,
    /// What a buffer or a texture holds.
    Contents,
}

const SPIRV_MAGIC: &[u8] = &0x0723_0203_u32.to_le_bytes();
const PNG_MAGIC: &[u8] = b"\x89PNG";

impl Kind {
    pub fn of_code(code: &Code) -> Self {
        if code.as_wgsl().is_some() { Self::Wgsl } else { Self::Spirv }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Spirv => "SPIR-V",
            Self::Wgsl => "WGSL from shadelift",
            Self::Reflection => "reflection",
            Self::Job => "a job from `verify`",
            Self::Shader => "a shader",
            Self::AirModule => "a module of AIR",
            Self::Picture => "a PNG file",
            Self::Contents => "the contents of a buffer or a texture",
        }
    }

    /// Whether `new` may replace the regular file at `path`, which has `length` bytes. An empty one holds nothing.
    pub fn may_replace(self, path: &Path, length: u64, new: &[u8]) -> io::Result<bool> {
        let needed = match self {
            Self::Spirv | Self::Picture => 4,
            Self::Shader | Self::AirModule | Self::Contents => 1 << 16,
            Self::Wgsl | Self::Reflection | Self::Job => 1 << 28,
        };
        let mut old = Vec::new();
        File::open(path)?.take(needed).read_to_end(&mut old)?;
        let is_shader = || SourceFormat::detect(&old, &Options::default()).is_ok();
        let json = || serde_json::from_slice::<Value>(&old).unwrap_or_default();
        Ok(old.is_empty()
            || match self {
                Self::Spirv => old == SPIRV_MAGIC,
                Self::Picture => old == PNG_MAGIC,
                Self::Wgsl => str::from_utf8(&old).is_ok_and(is_written_wgsl),
                Self::Reflection => is_reflection(&json()),
                Self::Job => is_made_job(&json()),
                Self::Shader => is_shader(),
                Self::AirModule => {
                    shadelift_air::recognizes(&old)
                        && !old.starts_with(b"MTLB")
                        && is_text(&old) == is_text(new)
                }
                // Any bytes may be contents, so only what is plainly something else is spared.
                Self::Contents => {
                    let has_magic = [SPIRV_MAGIC, PNG_MAGIC].iter().any(|it| old.starts_with(it));
                    let is_other = is_shader() || has_magic || is_text(&old);
                    !is_other
                        || length == new.len() as u64
                            && is_text(new) == is_text(&old)
                            && !is_shader()
                }
            })
    }
}

fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
        && str::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_none())
}

/// The writer puts a line of attributes, and then `main`.
fn is_written_wgsl(text: &str) -> bool {
    text.split_once("\nfn main(").and_then(|(before, _)| before.lines().next_back()).is_some_and(
        |line| ["@compute", "@vertex", "@fragment"].iter().any(|stage| line.contains(stage)),
    )
}

fn is_reflection(json: &Value) -> bool {
    json["stage"].is_string()
        && ["bindings", "features", "notes"].iter().all(|key| json[key].is_array())
}

/// Its shaders are called `NAME.shader0` and so on.
fn is_made_job(json: &Value) -> bool {
    let shaders = [&json["shader"], &json["draw"]["vertex"]["shader"]];
    shaders.iter().any(|shader| shader.as_str().is_some_and(|name| name.ends_with(".shader0")))
}
