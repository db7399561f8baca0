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
use shadelift_run::job::{DrawShader, Source};
use shadelift_run::{Contents, Job};

use crate::{Result, folder, hash, overlay};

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
    pub tolerance: BTreeMap<String, f64>,
    pub(crate) may_refuse: Vec<String>,
    /// With the SPIR-V of each stage.
    pub job: Job,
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

    /// Reads a program of the repository and compiles it with glslang.
    pub fn load(name: &str) -> Result<Self> {
        Self::load_changed(name, &json!({}))
    }

    /// The same, with `changes` laid over its job.
    pub fn load_changed(name: &str, changes: &Value) -> Result<Self> {
        Self::parse(name, &read_with_includes(&format!("{name}.glsl"))?, changes)
    }

    pub fn parse(name: &str, text: &str, changes: &Value) -> Result<Self> {
        let (header, code) = text
            .strip_prefix("/*")
            .and_then(|text| text.split_once("*/"))
            .ok_or("a program starts with its job, in a comment")?;
        let mut header = serde_json::from_str(header)?;
        overlay(&mut header, changes);
        let Header { tolerance, may_refuse, job } = serde_json::from_value(header)?;
        let mut job = filled_job(job)?;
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
        Ok(Self { name: name.to_owned(), hash: hash(text), tolerance, may_refuse, job, modules })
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

/// A job whose buffers and textures may have `fill`, and a buffer its `words`, in place of contents.
pub fn filled_job(mut job: Map<String, Value>) -> Result<Job> {
    let mut filled = BTreeMap::new();
    for kind in ["buffers", "textures"] {
        let resources = job.get_mut(kind).and_then(Value::as_object_mut).into_iter().flatten();
        for (name, resource) in resources.filter_map(|(name, it)| Some((name, it.as_object_mut()?)))
        {
            if let Some(kind) = resource.remove("fill") {
                filled.insert(name.clone(), fill(name, &kind, resource)?);
            }
        }
    }
    let mut job: Job = serde_json::from_value(job.into())?;
    let buffers = job.buffers.iter_mut().map(|(name, it)| (name, &mut it.contents));
    let textures = job.textures.iter_mut().map(|(name, it)| (name, &mut it.contents));
    for (name, contents) in buffers.chain(textures) {
        if let Some(bytes) = filled.remove(name) {
            *contents = Contents::bytes(bytes);
        }
    }
    Ok(job)
}

/// Contents that depend only on the resource's name.
fn fill(name: &str, kind: &Value, resource: &mut Map<String, Value>) -> Result<Vec<u8>> {
    let count = match resource.remove("words") {
        Some(words) => words.as_u64().ok_or("`words` is a number")? * 4,
        None => texture_bytes(resource).ok_or("`fill` needs `words`, or a texture")?,
    };
    let (named, bound) = (kind.as_str(), kind.as_u64());
    let mut random = fastrand::Rng::with_seed(hash(name));
    let mut word = || match (named, bound) {
        (Some("zeros"), _) => Ok(0),
        (Some("bits"), _) => Ok(random.u32(..)),
        // Sums and products of a few of these are exact.
        (Some("floats"), _) => Ok((f32::from(random.u8(..)) / 256.0).to_bits()),
        (_, Some(bound)) => Ok(random.u64(..bound) as u32),
        _ => Err(format!("`{name}` cannot be filled with {kind}")),
    };
    let mut bytes = Vec::new();
    for _ in 0..count.div_ceil(4) {
        bytes.extend_from_slice(&u32::to_le_bytes(word()?));
    }
    bytes.truncate(count as usize);
    Ok(bytes)
}

fn texture_bytes(texture: &Map<String, Value>) -> Option<u64> {
    let format = Format::deserialize(texture.get("format")?).ok()?;
    let size = Vec::<u64>::deserialize(texture.get("size")?).ok()?;
    let [layers, levels] =
        ["layers", "levels"].map(|field| texture.get(field).and_then(Value::as_u64).unwrap_or(1));
    let texels = |level: u64| size.iter().map(|size| (size >> level).max(1)).product::<u64>();
    Some((0..levels).map(texels).sum::<u64>() * layers * u64::from(format.layout().bytes()))
}
