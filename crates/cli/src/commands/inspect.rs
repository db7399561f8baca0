//! `shadelift inspect`.

use std::path::PathBuf;

use serde::Serialize;
use shadelift::options::{Feature, Version};
use shadelift::reflection::{Binding, BindingKind, Role, Slot, Varying};
use shadelift::{Reflection, SourceFormat, Stage, Translator};
use shadelift_ir::{Printable, offer_nearest};

use crate::arguments::{HostArgument, OptionArguments, Target};
use crate::batch_options::Check;
use crate::files::read_shader;
use crate::report::{Failure, Result, print, print_text};

/// A larger library is only listed, unless `--entry` picks from it.
const MOST_TRANSLATED: usize = 64;

#[derive(clap::Args)]
pub struct Arguments {
    /// A shader file
    input: PathBuf,
    /// Only this entry point; may be repeated
    #[arg(long = "entry", value_name = "NAME")]
    entries: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The language whose needs to show [default: spirv]
    #[arg(long)]
    to: Option<Target>,
    #[command(flatten)]
    host: HostArgument,
    #[command(flatten)]
    options: OptionArguments,
}

#[derive(Serialize)]
struct Summary {
    version: Version<1>,
    format: String,
    entry_points: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    stage: Stage,
    #[serde(skip_serializing_if = "Option::is_none")]
    reflection: Option<Reflection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result {
    let summary = summarize(arguments)?;
    if arguments.json {
        print(super::to_json(&summary)?.as_bytes())?;
    } else {
        let lines = summary.entry_points.iter().flat_map(entry_lines);
        let lines = std::iter::once(format!("format: {}", summary.format)).chain(lines);
        print_text(&lines.map(|line| format!("{}\n", Printable(&line))).collect::<String>())?;
    }
    let error = summary.entry_points.iter().find_map(|entry| entry.error.as_ref());
    error.map_or(Ok(()), |error| Err(Failure::at(&arguments.input, error)))
}

fn summarize(arguments: &Arguments) -> Result<Summary> {
    let (host, mut options) = (arguments.host.load(arguments.to)?, arguments.options.load()?);
    let (bytes, failed) =
        (read_shader(&arguments.input, &options)?, |error| Failure::at(&arguments.input, error));
    let format = SourceFormat::detect(&bytes, &options).map_err(failed)?.to_string();
    let mut entries = shadelift::entry_points(&bytes, &options).map_err(failed)?;
    let wanted =
        if arguments.entries.is_empty() { options.entry.as_slice() } else { &arguments.entries };
    if let Some(name) = wanted.iter().find(|&name| !entries.iter().any(|entry| entry.name == *name))
    {
        let offer = offer_nearest(name, entries.iter().map(|entry| entry.name.as_str()));
        return Err(Failure::at(
            &arguments.input,
            format_args!("no entry point is called `{name}`{offer}"),
        ));
    }
    entries.retain(|entry| wanted.is_empty() || wanted.contains(&entry.name));
    let (is_detailed, mut translator) =
        (!wanted.is_empty() || entries.len() <= MOST_TRANSLATED, Translator::new());
    if is_detailed && entries.len() > 1 {
        let mut check = Check::new(&host, &options);
        entries.iter().for_each(|entry| check.add(&bytes, &entry.name));
        options = check.finish()?;
    }
    let entry_points = entries.into_iter().map(|entry| {
        options.entry = Some(entry.name.clone()).filter(|name| !name.is_empty());
        let (reflection, error) =
            match is_detailed.then(|| translator.translate(&bytes, &host, &options)) {
                Some(Ok(translation)) => (Some(translation.reflection), None),
                Some(Err(error)) => (None, Some(error.to_string())),
                None => (None, None),
            };
        Entry { name: entry.name, stage: entry.stage, reflection, error }
    });
    Ok(Summary { version: Version, format, entry_points: entry_points.collect() })
}

/// A value as the JSON spells it, without the punctuation.
fn spelled(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    json.replace(['"', '{', '}'], "").replace(':', " ").replace(',', ", ")
}

fn entry_lines(entry: &Entry) -> Vec<String> {
    let mut lines =
        vec![format!("{} shader {}", entry.stage.name(), entry.name).trim_end().to_owned()];
    let mut add = |label: &str, text: String| lines.push(format!("  {label:<14}{text}"));
    entry.error.iter().for_each(|error| add("error", error.clone()));
    let Some(reflection) = &entry.reflection else { return lines };
    reflection
        .workgroup_size
        .iter()
        .for_each(|[x, y, z]| add("workgroup", format!("{x} x {y} x {z}")));
    reflection.waves.iter().for_each(|waves| add("waves", spelled(waves)));
    reflection.tessellation.iter().for_each(|state| add("tessellation", spelled(state)));
    reflection.geometry.iter().for_each(|state| add("geometry", spelled(state)));
    reflection.mesh.iter().for_each(|state| add("mesh", spelled(state)));
    reflection.inputs.iter().for_each(|input| add("input", describe_varying(input)));
    reflection.outputs.iter().for_each(|output| add("output", describe_varying(output)));
    reflection.bindings.iter().for_each(|binding| add("binding", describe_binding(binding)));
    for variable in &reflection.workgroup_variables {
        add("shared", format!("{}: {} bytes", variable.name, variable.bytes));
    }
    reflection
        .runtime_data
        .iter()
        .flat_map(|data| &data.words)
        .for_each(|word| add("run-time data", spelled(word)));
    reflection.overrides.iter().for_each(|constant| add("override", spelled(constant)));
    let features: Vec<_> = reflection.features.iter().map(Feature::name).collect();
    if !features.is_empty() {
        add("features", features.join(", "));
    }
    reflection.notes.iter().for_each(|note| add("note", note.message.clone()));
    lines
}

fn describe_varying(varying: &Varying) -> String {
    let place = match varying.slot {
        Slot::BuiltIn(built_in) => spelled(&built_in),
        Slot::Location { location, component } => format!("location {location}.{component}"),
        other => spelled(&other),
    };
    let (scalar, components, name) = (spelled(&varying.scalar), varying.components, &varying.name);
    format!("{place}: {scalar}{components} {name}").trim_end().to_owned()
}

fn describe_binding(binding: &Binding) -> String {
    let kind = match binding.kind {
        BindingKind::UniformBuffer { min_size } => format!("uniform buffer of {min_size} bytes"),
        BindingKind::StorageBuffer { .. } => "storage buffer".to_owned(),
        BindingKind::Sampler { is_comparison: true } => "comparison sampler".to_owned(),
        BindingKind::Sampler { .. } => "sampler".to_owned(),
        BindingKind::Texture(texture) => {
            let traits = [
                (texture.storage, " storage"),
                (texture.depth, " depth"),
                (texture.multisampled, " multisampled"),
                (texture.arrayed, " array"),
            ];
            let traits: String =
                traits.into_iter().filter_map(|(has, word)| has.then_some(word)).collect();
            format!("{} {}{traits} texture", spelled(&texture.scalar), spelled(&texture.dimension))
        }
        other => spelled(&other),
    };
    let mut parts = vec![kind, spelled(&binding.access)];
    parts.extend(binding.count.map(|count| format!("array of {count}")));
    parts.extend(binding.label.clone());
    match &binding.role {
        Role::Source => {}
        Role::ConstantData(words) => parts.push(format!("{} constant words", words.len())),
        role => parts.push(spelled(role)),
    }
    format!("{} at {}.{}: {}", binding.name, binding.group, binding.binding, parts.join(", "))
}
