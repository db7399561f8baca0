//! The jobs of one round trip, and their comparison. Saved, they need neither glslang nor the repository.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shadelift_run::{Contents, Device, Expected, Job};

use crate::{Fixture, Program, Result, VARIANTS, guest, overlay};

const DIRECT: &str = "direct";

/// What a saved trip needs beside its jobs.
#[derive(Clone, Serialize, Deserialize)]
struct Terms {
    tolerance: BTreeMap<String, f64>,
    may_refuse: Vec<String>,
}

pub struct Trip {
    terms: Terms,
    direct: Job,
    /// By the name of the variant.
    translated: BTreeMap<String, Job>,
}

pub enum Verdict {
    Same,
    /// The device lacks something, as the program foresees in these words.
    Refused(String),
}

impl Trip {
    pub fn new(name: &str) -> Result<Self> {
        Self::of(Program::load(name)?)
    }

    pub fn of(program: Program) -> Result<Self> {
        let (fixture, mut translated) = (Fixture::read(&program)?, BTreeMap::new());
        for variant in VARIANTS {
            let pipeline =
                fixture.pipelines.get(variant.name).ok_or("the fixture lacks a variant")?;
            translated.insert(variant.name.to_owned(), guest::job(&program, variant, pipeline)?);
        }
        let mut terms = Terms { tolerance: program.tolerance, may_refuse: program.may_refuse };
        // Any draw of triangles may have become a culling program.
        terms.may_refuse.push("`mesh_shaders`".to_owned());
        let mut direct = program.job;
        direct.options.rdna2 = None;
        Ok(Self { terms, direct, translated })
    }

    /// The job of the GLSL, and that of each variant's machine code.
    pub fn into_jobs(self) -> (Job, BTreeMap<String, Job>) {
        (self.direct, self.translated)
    }

    /// Lays `changes` over the options of all the machine code.
    pub fn change_options(&mut self, changes: &Value) -> Result<()> {
        for job in self.translated.values_mut() {
            let stages = job.draw.iter_mut().flat_map(|draw| {
                [
                    &mut draw.vertex,
                    &mut draw.hull,
                    &mut draw.domain,
                    &mut draw.geometry,
                    &mut draw.pixel,
                ]
            });
            let own = stages.flatten().filter_map(|stage| stage.options.as_mut());
            for options in own.chain(job.shader.as_ref().map(|_| &mut job.options)) {
                let mut json = serde_json::to_value(&*options)?;
                overlay(&mut json, changes);
                *options = serde_json::from_value(json)?;
            }
        }
        Ok(())
    }

    /// Runs the GLSL directly, on Vulkan, and makes every job expect what that leaves.
    pub fn take_reference(&mut self, vulkan: &mut Device) -> Result<()> {
        let (job, mut has_changed) = (&self.direct, false);
        let outcome = vulkan.run(job).map_err(|error| format!("run directly: {error}"))?;
        let buffers = job.buffers.iter().map(|(name, buffer)| (name, &buffer.contents));
        let textures = job.textures.iter().map(|(name, texture)| (name, &texture.contents));
        let mut expect = BTreeMap::new();
        for (name, before) in buffers.chain(textures) {
            has_changed |= before.load(name, &job.folder)? != outcome.contents[name];
            let mut expected = Expected::default();
            expected.contents = Contents::bytes(outcome.contents[name].clone());
            expected.tolerance = self.terms.tolerance.get(name).copied();
            expect.insert(name.clone(), expected);
        }
        if !has_changed {
            return Err("the program changes nothing, so it checks nothing".into());
        }
        self.translated.values_mut().for_each(|job| job.expect.clone_from(&expect));
        self.direct.expect = expect;
        Ok(())
    }

    /// Runs one variant's machine code. A difference from the reference is an error.
    pub fn check(&self, variant: &str, device: &mut Device) -> Result<Verdict> {
        let job = &self.translated[variant];
        let outcome = match device.run(job).map_err(|error| error.to_string()) {
            Ok(outcome) => outcome,
            Err(cause) => {
                let foreseen = self.terms.may_refuse.iter().find(|text| cause.contains(*text));
                return foreseen.cloned().map(Verdict::Refused).ok_or(cause.into());
            }
        };
        match outcome.mismatches(job)?.first() {
            _ if job.expect.is_empty() => Err("there is no reference".into()),
            Some(mismatch) => Err(mismatch.to_string().into()),
            None => Ok(Verdict::Same),
        }
    }

    /// Writes `NAME.direct.json` and `NAME.VARIANT.json`, which are ordinary jobs, and `NAME.trip`.
    pub fn save(&self, folder: &Path, name: &str) -> Result<()> {
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join(format!("{name}.trip")), serde_json::to_vec(&self.terms)?)?;
        let translated = self.translated.iter().map(|(variant, job)| (variant.as_str(), job));
        for (variant, job) in translated.chain([(DIRECT, &self.direct)]) {
            let (stem, mut job) = (format!("{name}.{variant}"), job.clone());
            for (file, bytes) in job.detach_shaders(&stem) {
                std::fs::write(folder.join(file), bytes)?;
            }
            std::fs::write(folder.join(stem + ".json"), serde_json::to_vec(&job)?)?;
        }
        Ok(())
    }

    pub fn read(folder: &Path, name: &str) -> Result<Self> {
        let job = |variant: &str| Job::read(&folder.join(format!("{name}.{variant}.json")));
        let translated = VARIANTS.map(|variant| Ok((variant.name.to_owned(), job(variant.name)?)));
        Ok(Self {
            terms: serde_json::from_slice(&std::fs::read(folder.join(format!("{name}.trip")))?)?,
            direct: job(DIRECT)?,
            translated: translated.into_iter().collect::<Result<_>>()?,
        })
    }
}
