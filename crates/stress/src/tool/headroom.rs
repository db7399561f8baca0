//! `shadelift-stress headroom`: how much of each limit real shaders need.

use std::path::PathBuf;

use shadelift::options::Limits;
use shadelift::{ErrorKind, Options, SourceFormat, Translator};
use walkdir::WalkDir;

use crate::Result;
use crate::hostile::Hosts;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of shaders
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    hosts: Hosts,
    /// Of a file with over a thousand entry points, take only every Nth
    #[arg(long, default_value_t = 1, value_name = "N")]
    every: usize,
}

type Field = fn(&mut Limits) -> &mut u32;

const FIELDS: [(&str, Field); 4] = [
    ("instructions", |limits| &mut limits.instructions),
    ("ir_instructions", |limits| &mut limits.ir_instructions),
    ("nesting", |limits| &mut limits.nesting),
    ("declared_bytes", |limits| &mut limits.declared_bytes),
];

/// Limits that all shaders so far are within, and the shader that raised each last. They rise only when one is
/// refused, so most shaders are translated once.
struct Needs {
    limits: Limits,
    users: [String; FIELDS.len()],
}

pub fn run(arguments: &Arguments) -> Result {
    let mut needs = Needs { limits: Limits::default(), users: Default::default() };
    FIELDS.iter().for_each(|(_, field)| *field(&mut needs.limits) /= 64);
    let (hosts, mut translator, mut count) = (arguments.hosts.parse()?, Translator::new(), 0);
    for entry in
        arguments.folders.iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name())
    {
        let (path, mut options) = (entry?.into_path(), Options::default());
        let bytes = if path.is_file() { std::fs::read(&path)? } else { continue };
        let entries = shadelift::entry_points(&bytes, &options).unwrap_or_default();
        let step = if entries.len() > 1000 { arguments.every } else { 1 };
        for entry in entries.into_iter().step_by(step) {
            options.entry = Some(entry.name.clone());
            // A size makes waves take their costliest path, and Metal's kernels mostly allow this one.
            let is_metal = SourceFormat::detect(&bytes, &options)? == SourceFormat::Air;
            options.workgroup_size = is_metal.then_some([128, 1, 1]);
            for (name, host, strict) in &hosts {
                options.strict = *strict;
                let label = || format!("{} {} for {name}", path.display(), entry.name);
                needs.raise(label, |limits| {
                    options.limits = limits;
                    let refusal = translator.translate(&bytes, host, &options).err();
                    refusal.filter(|error| error.kind() == ErrorKind::Limit)
                });
            }
            count += 1;
        }
    }
    println!(
        "{count} shaders\n\n| Limit | Default | Enough for all | Last raised by |\n|---|---|---|---|"
    );
    let mut has_room = true;
    for ((name, field), user) in FIELDS.iter().zip(&needs.users) {
        let (default, needed) = (*field(&mut Limits::default()), *field(&mut needs.limits));
        println!("| `{name}` | {default} | {needed} | {user} |");
        has_room &= needed <= default / 4;
    }
    if has_room { Ok(()) } else { Err("a shader needs over a quarter of a limit".into()) }
}

impl Needs {
    fn raise(
        &mut self,
        label: impl Fn() -> String,
        mut refusal: impl FnMut(Limits) -> Option<shadelift::Error>,
    ) {
        if refusal(self.limits).is_none() {
            return;
        }
        let mut wide = Limits::default();
        FIELDS.iter().for_each(|(_, field)| *field(&mut wide) *= 4);
        if let Some(error) = refusal(wide) {
            return println!("refused whatever the limits: {}: {error}", label());
        }
        for ((_, field), user) in FIELDS.iter().zip(&mut self.users) {
            let mut trial = wide;
            loop {
                *field(&mut trial) = *field(&mut self.limits);
                let Some(error) = refusal(trial) else { break };
                *field(&mut self.limits) += field(&mut trial).div_ceil(10);
                *user = format!("{}: {}", label(), error.message());
            }
        }
    }
}
