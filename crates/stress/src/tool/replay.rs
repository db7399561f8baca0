//! `shadelift-stress replay`: the validators are too slow for a fuzz target, so they get the output for
//! the inputs that it has kept. Each of those reaches code that the others do not.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use shadelift::{Host, SourceFormat, Translator};
use shadelift_ir::Printable;
use shadelift_stress::case::Case;
use shadelift_stress::generate;
use shadelift_stress::mutate::GENERATED;

use crate::{Result, validate};

const READERS: [SourceFormat; 4] =
    [SourceFormat::Dxbc, SourceFormat::Air, SourceFormat::Rdna2, SourceFormat::Ir];

#[derive(clap::Args)]
pub struct Arguments {
    /// The inputs of one target, in a folder with its name
    folder: PathBuf,
    /// Where outputs wait for their validator
    #[arg(long, default_value = "target/stress")]
    output: PathBuf,
}

pub fn run(Arguments { folder, output }: &Arguments) -> Result {
    let reader = READERS.into_iter().find(|format| folder.ends_with(format.to_string()));
    if reader.is_none() && !folder.ends_with(GENERATED) {
        return Err(format!("{} is not named after a fuzz target", folder.display()).into());
    }
    let pending = output.join(format!("pending-{}", std::process::id()));
    validate::prepare(&pending)?;
    let (mut translator, mut origins) = (Translator::new(), HashMap::new());
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let case = match reader {
            Some(format) => Case::from_fuzzer(&fs::read(&path)?, format),
            None => generate::case_from_fuzzer(&fs::read(&path)?),
        };
        let Some(case) = case else { continue };
        for case in [for_other_target(&case), case] {
            if let Some(translation) = case.check(&mut translator) {
                let saved = validate::save(&translation.code, &case, &pending)?;
                origins.insert(saved, format!("{} for {}", path.display(), case.host));
            }
        }
    }
    let rejections = validate::rejections(&pending)?;
    for (saved, cause) in &rejections {
        let origin = origins.get(saved).ok_or("a validator names an unknown file")?;
        println!("{origin}\n  {}", Printable(cause));
    }
    if !rejections.is_empty() {
        return Err(
            format!("{} of {} outputs are rejected", rejections.len(), origins.len()).into()
        );
    }
    println!("{} distinct outputs are valid", origins.len());
    Ok(fs::remove_dir_all(&pending)?)
}

fn for_other_target(case: &Case) -> Case {
    let host = if case.profile().api == Host::chrome().api { "vulkan" } else { "chrome" };
    Case { host, ..case.clone() }
}
