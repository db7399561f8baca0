//! Runs every job under `tests/jobs` on every device. Those that need a driver run with `--include-ignored`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use libtest_mimic::{Arguments, Failed, Trial};
use shadelift::Host;
use shadelift_run::{Device, DeviceOptions, Job, Via};

/// One way to run jobs. Its device opens when it is first needed.
struct Setup {
    name: String,
    via: Via,
    options: DeviceOptions,
    /// Only these folders; all, if it is empty.
    folders: &'static [&'static str],
    device: OnceLock<Result<Mutex<Device>, String>>,
}

impl Setup {
    fn new(name: &str, via: Via, host: Option<&str>) -> Self {
        let options = DeviceOptions {
            host: host.and_then(Host::preset),
            validate: true,
            ..DeviceOptions::default()
        };
        Self { name: name.to_owned(), via, options, folders: &[], device: OnceLock::new() }
    }

    fn run(&self, path: &Path) -> Result<(), Failed> {
        let open = || {
            Device::open(self.via, self.options.clone())
                .map(Mutex::new)
                .map_err(|error| error.to_string())
        };
        let (device, job) = (self.device.get_or_init(open).as_ref()?, Job::read(path)?);
        let outcome = device.lock().unwrap_or_else(PoisonError::into_inner).run(&job)?;
        match outcome.mismatches(&job)?.first() {
            _ if job.expect.is_empty() => Err("the job expects nothing".into()),
            Some(mismatch) => Err(mismatch.into()),
            None => Ok(()),
        }
    }
}

fn setups() -> Vec<Setup> {
    let mut setups = vec![
        Setup::new("interpreter", Via::Interpreter, None),
        Setup::new("interpreter_for_wgpu", Via::Interpreter, Some("wgpu")),
        Setup::new("vulkan", Via::Vulkan, None),
    ];
    if cfg!(feature = "webgpu") {
        setups.push(Setup::new("webgpu", Via::WebGpu, None));
    }
    for size in [16, 32, 64, 128] {
        let mut setup = Setup::new(&format!("interpreter_{size}"), Via::Interpreter, None);
        setup.options.subgroup_size = Some(size);
        // Only these have waves.
        setup.folders = if size == 32 { &[] } else { &["rdna2"] };
        setups.push(setup);
    }
    setups
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/jobs");
    let files = entries(&root).into_iter().flat_map(|folder| entries(&folder));
    let jobs: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .collect();
    let mut trials = Vec::new();
    for setup in setups().into_iter().map(Arc::new) {
        for path in &jobs {
            let name = path.strip_prefix(&root).unwrap().with_extension("");
            let is_wanted = setup.folders.is_empty()
                || setup.folders.iter().any(|folder| name.starts_with(folder));
            // WGSL cannot forbid fusing, as reflection notes, and NVIDIA's driver does fuse.
            let is_promised = setup.via != Via::WebGpu || !name.starts_with("precise");
            if is_wanted && is_promised {
                let (name, needs_driver) =
                    (format!("{}::{}", setup.name, name.display()), setup.via != Via::Interpreter);
                let (setup, path) = (Arc::clone(&setup), path.clone());
                trials.push(
                    Trial::test(name, move || setup.run(&path)).with_ignored_flag(needs_driver),
                );
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
