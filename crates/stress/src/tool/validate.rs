//! Validates a folder of outputs with `spirv-val` and Tint, one process for each kind.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use shadelift::Code;
use shadelift::options::Api;
use shadelift_stress::case::Case;

use crate::Result;

const TINT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/validate-wgsl.mjs");
const WEBGPU: &str = "webgpu";

/// Each has a folder of its own.
const ENVIRONMENTS: [&str; 4] = ["vulkan1.1", "vulkan1.2", "vulkan1.3", WEBGPU];

fn environment(api: Api) -> &'static str {
    match api {
        Api::Vulkan1_1 => "vulkan1.1",
        Api::Vulkan1_2 => "vulkan1.2",
        Api::Vulkan1_3 => "vulkan1.3",
        _ => WEBGPU,
    }
}

/// Makes the folders in which outputs wait for their validator.
pub fn prepare(pending: &Path) -> Result {
    Ok(ENVIRONMENTS.iter().try_for_each(|name| fs::create_dir_all(pending.join(name)))?)
}

/// The file's name is a hash of its contents.
pub fn save(code: &Code, case: &Case, pending: &Path) -> Result<PathBuf> {
    let (bytes, mut hasher) = (code.to_bytes(), DefaultHasher::new());
    bytes.hash(&mut hasher);
    let extension = if matches!(code, Code::Wgsl(_)) { "wgsl" } else { "spv" };
    let name = format!("{:016x}.{extension}", hasher.finish());
    let path = pending.join(environment(case.profile().api)).join(name);
    fs::write(&path, bytes)?;
    Ok(path)
}

/// The files under `pending` that are rejected, each with the cause.
pub fn rejections(pending: &Path) -> Result<Vec<(PathBuf, String)>> {
    let mut rejections = Vec::new();
    for environment in ENVIRONMENTS {
        let folder = pending.join(environment);
        if folder.read_dir()?.next().is_some() {
            rejections.extend(validate(&folder, environment)?);
        }
    }
    Ok(rejections)
}

fn validate(folder: &Path, environment: &str) -> Result<Vec<(PathBuf, String)>> {
    let (program, arguments, extension): (_, &[&str], _) = match environment {
        WEBGPU => ("node", &[TINT], ".wgsl"),
        _ => ("spirv-val", &["--target-env", environment], ".spv"),
    };
    let run = |path: &Path| -> Result<(bool, String)> {
        let output = Command::new(program).args(arguments).arg(path).output();
        let output = output.map_err(|error| format!("this needs `{program}`: {error}"))?;
        let report = [output.stdout, output.stderr].concat();
        Ok((output.status.success(), String::from_utf8_lossy(&report).into_owned()))
    };
    let (is_valid, report) = run(folder)?;
    let named = report.lines().filter_map(|line| {
        let (stem, cause) = line.trim_start_matches("error: ").split_once(extension)?;
        let cause =
            cause.trim_start_matches(|mark: char| mark.is_ascii_digit() || ": ".contains(mark));
        Some((PathBuf::from(format!("{stem}{extension}")), format!("{program}: {cause}")))
    });
    let mut rejections: Vec<_> = named.collect();
    if is_valid || !rejections.is_empty() {
        return Ok(rejections);
    }
    // The validator has crashed on some file, or is Debian 12's `spirv-val`, which reads no folders.
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if let (false, report) = run(&path)? {
            rejections.push((path, format!("{program}: {}", report.trim())));
        }
    }
    Ok(rejections)
}
