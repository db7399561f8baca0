//! A file of `programs`: a comment that holds a job without its shaders, and then GLSL.
//! `docs/rdna2-round-trip.md` describes the format.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use shadelift::Stage;
use shadelift::reflection::{Binding, Format};
use shadelift_run::Job;
use shadelift_run::job::{DrawShader, Source};

use crate::{Result, folder, hash};

/// Each stage, with the macro that selects its code and glslang's name for it.
const STAGES: [(Stage, &str, &str); 6] = [
    (Stage::Compute, "COMPUTE", "comp"),
    (Stage::Vertex, "VERTEX", "vert"),
    (Stage::Hull, "HULL", "tesc"),
    (Stage::Domain, "DOMAIN", "tese"),
    (Stage::Geometry, "GEOMETRY", "geom"),
    (Stage::Pixel, "PIXEL", "frag"),
];

#[derive(Deserialize)]
struct Header {
    /// Of the buffers and textures that hold floats which may differ.
    #[serde(default)]
    tolerance: BTreeMap<String, f64>,
    /// A device that lacks something may refuse the translation, with one of these in its message.
    #[serde(default)]
    may_refuse: Vec<String>,
    #[serde(flatten)]
    job: Map<String, Value>,
}

pub struct Program {
    pub name: String,
    pub(crate) hash: u64,
    pub(crate) tolerance: BTreeMap<String, f64>,
    pub(crate) may_refuse: Vec<String>,
    /// With the SPIR-V of each stage.
    pub(crate) job: Job,
    pub(crate) modules: Vec<(Stage, Vec<u8>)>,
}

impl Program {
    /// Those of the repository, or of a folder of saved trips.
    pub fn names(saved: Option<&Path>) -> Result<Vec<String>> {
        let (folder, ending) =
            saved.map_or((folder("programs"), ".glsl"), |it| (it.into(), ".trip"));
        let files = fs::read_dir(folder)?.collect::<std::io::Result<Vec<_>>>()?;
        let name =
            |file: &fs::DirEntry| Some(file.file_name().to_str()?.strip_suffix(ending)?.into());
        let mut names: Vec<String> = files.iter().filter_map(name).collect();
        names.sort();
        Ok(names)
    }

    /// Reads a program and compiles it with glslang.
    pub fn load(name: &str) -> Result<Self> {
        let text = read_with_includes(&format!("{name}.glsl"))?;
        let (header, code) = text
            .strip_prefix("/*")
            .and_then(|text| text.split_once("*/"))
            .ok_or("a program starts with its job, in a comment")?;
        let Header { tolerance, may_refuse, mut job } = serde_json::from_str(header)?;
        for kind in ["buffers", "textures"] {
            for (name, resource) in
                job.get_mut(kind).and_then(Value::as_object_mut).into_iter().flatten()
            {
                fill(name, resource)?;
            }
        }
        let mut job: Job = serde_json::from_value(job.into())?;
        let mut modules = Vec::new();
        for (stage, define, kind) in STAGES {
            let source = match &mut job.draw {
                None if stage == Stage::Compute => job.shader.insert(Source::Bytes(Vec::new())),
                Some(draw) if code.contains(&format!("#ifdef {define}")) => {
                    &mut draw.stage_mut(stage).insert(DrawShader::new([])).shader
                }
                _ => continue,
            };
            let module = glslang(code, define, kind)?;
            *source = Source::Bytes(module.clone());
            modules.push((stage, module));
        }
        Ok(Self { name: name.to_owned(), hash: hash(&text), tolerance, may_refuse, job, modules })
    }

    /// The descriptor set that all stages share. A combined image sampler is its texture and then its sampler.
    pub(crate) fn bindings(&self) -> Result<Vec<Vec<Binding>>> {
        let mut set = BTreeMap::new();
        for (stage, module) in &self.modules {
            let bindings =
                shadelift_run::interop::reflect_module(module, *stage, &self.job)?.bindings;
            for parts in bindings.chunk_by(|first, second| first.binding == second.binding) {
                set.insert(parts[0].binding, parts.to_vec());
            }
        }
        Ok(set.into_values().collect())
    }
}

fn read_with_includes(name: &str) -> Result<String> {
    let path = folder("programs").join(name);
    let text = fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let expand = |line: &str| match line.strip_prefix("#include ") {
        Some(quoted) => read_with_includes(&format!("include/{}", quoted.trim_matches('"'))),
        None => Ok(format!("{line}\n")),
    };
    text.lines().map(expand).collect()
}

fn glslang(code: &str, define: &str, kind: &str) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let [source, module] =
        [kind, "spv"].map(|ending| scratch.path().join(format!("shader.{ending}")));
    fs::write(&source, format!("#version 460\n#define {define}\n{code}"))?;
    let output = Command::new("glslangValidator")
        .args(["--target-env", "vulkan1.2", "-o"])
        .args([&module, &source])
        .output()
        .map_err(|error| format!("glslangValidator is needed: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stdout).into());
    }
    Ok(fs::read(module)?)
}

/// Replaces `fill`, and a buffer's `words`, by contents that depend only on the resource's name.
fn fill(name: &str, resource: &mut Value) -> Result<()> {
    let Some(resource) = resource.as_object_mut() else { return Ok(()) };
    let Some(kind) = resource.remove("fill") else { return Ok(()) };
    let count = match resource.remove("words") {
        Some(words) => words.as_u64().ok_or("`words` is a number")?,
        None => texture_bytes(resource).ok_or("`fill` needs `words`, or a texture")?.div_ceil(4),
    };
    let mut random = fastrand::Rng::with_seed(hash(name));
    let mut word = || match (kind.as_str(), kind.as_u64()) {
        (Some("zeros"), _) => Ok(0),
        (Some("bits"), _) => Ok(random.u32(..)),
        // Sums and products of a few of these are exact.
        (Some("floats"), _) => Ok((f32::from(random.u8(..)) / 256.0).to_bits()),
        (_, Some(bound)) => Ok(random.u64(..bound) as u32),
        _ => Err(format!("`{name}` cannot be filled with {kind}")),
    };
    let words = (0..count).map(|_| word()).collect::<std::result::Result<Vec<u32>, _>>()?;
    match texture_bytes(resource).filter(|bytes| bytes % 4 != 0) {
        Some(count) => {
            let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take(count as usize);
            resource.insert("u8".into(), bytes.collect())
        }
        None => resource.insert("u32".into(), json!(words)),
    };
    Ok(())
}

fn texture_bytes(texture: &Map<String, Value>) -> Option<u64> {
    let format = Format::deserialize(texture.get("format")?).ok()?;
    let size = Vec::<u64>::deserialize(texture.get("size")?).ok()?;
    let [layers, levels] =
        ["layers", "levels"].map(|field| texture.get(field).and_then(Value::as_u64).unwrap_or(1));
    let texels = |level: u64| size.iter().map(|size| (size >> level).max(1)).product::<u64>();
    Some((0..levels).map(texels).sum::<u64>() * layers * u64::from(format.layout().bytes()))
}
