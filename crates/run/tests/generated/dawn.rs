//! Dawn, through Node. Its compiler is Tint, which alone enforces WGSL's uniformity rules.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use shadelift::{Code, Host};
use shadelift_run::{Job, Outcome};

const NEEDS: &str = "this test needs `node`, and the npm package `webgpu` on NODE_PATH";

pub struct Dawn {
    host: Host,
    node: Child,
    answers: BufReader<ChildStdout>,
}

impl Dawn {
    pub fn start(host: Host) -> Self {
        let mut node = Command::new("node")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/generated/dawn.mjs"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect(NEEDS);
        let answers = BufReader::new(node.stdout.take().unwrap());
        Self { host, node, answers }
    }

    /// Runs a compute job that has only buffers and plain 2D textures.
    pub fn run(&mut self, job: &Job) -> Result<Outcome, String> {
        let mut job = job.clone();
        let bytes = job.shader.take().unwrap().load(&job.folder).unwrap();
        let mut options = job.options.clone();
        for (name, buffer) in &job.buffers {
            options.resources.entry(name.clone()).or_default().format = buffer.format;
        }
        for (name, texture) in &job.textures {
            options.resources.entry(name.clone()).or_default().format = Some(texture.format);
        }
        let translation = shadelift::translate(&bytes, &self.host, &options)
            .map_err(|error| error.to_string())?;
        let Code::Wgsl(code) = translation.code else { panic!("Dawn's host is not WebGPU") };
        let webgpu = translation.reflection.webgpu;
        let contents =
            self.ask(&json!({"code": code, "webgpu": webgpu, "job": job, "folder": job.folder}))?;
        let buffers: BTreeMap<String, Vec<u32>> = serde_json::from_value(contents).unwrap();
        let mut outcome = Outcome::default();
        for (name, words) in buffers {
            outcome.contents.insert(name, words.into_iter().flat_map(u32::to_le_bytes).collect());
        }
        Ok(outcome)
    }

    fn ask(&mut self, request: &Value) -> Result<Value, String> {
        let line = format!("{request}\n");
        self.node.stdin.as_ref().unwrap().write_all(line.as_bytes()).expect(NEEDS);
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).expect(NEEDS);
        match answer["error"].as_str() {
            Some(error) => Err(error.to_owned()),
            None => Ok(answer["contents"].take()),
        }
    }
}

impl Drop for Dawn {
    fn drop(&mut self) {
        // The script ends with its input, which `wait` closes.
        self.node.wait().unwrap();
    }
}

#[test]
#[ignore = "needs Dawn"]
fn the_histogram_and_every_sort_pass_with_layouts_from_reflection() {
    let folder =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jobs/dxbc")).unwrap();
    let (mut dawn, mut passed) = (Dawn::start(Host::chrome()), 0);
    for path in folder.map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_string_lossy();
        if name.ends_with(".json")
            && (name.starts_with("histogram.") || name.starts_with("chunk_sort."))
        {
            let job = Job::read(&path).unwrap();
            let outcome = dawn.run(&job).unwrap_or_else(|error| panic!("{name}: {error}"));
            assert!(outcome.mismatches(&job).unwrap().is_empty(), "{name}");
            passed += 1;
        }
    }
    assert_eq!(passed, 18);
}
