//! Writes the generated parts of the npm package: wasm-bindgen's glue, and the TypeScript types of the JSON.
//!
//! Using wasm-bindgen as a library keeps its two halves at one version, the one in `Cargo.lock`.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use shadelift_ir::options::Feature;
use shadelift_ir::reflection::Reflection;
use shadelift_ir::{Host, Listing, Options};
use ts_rs::{Config, TS, TypeVisitor};
use wasm_bindgen_cli_support::Bindgen;

#[derive(Parser)]
struct Arguments {
    /// The folder to write to
    folder: PathBuf,
    /// Each NAME.wasm becomes NAME.js, NAME.d.ts and NAME_bg.wasm
    modules: Vec<PathBuf>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { folder, modules } = Arguments::parse();
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("types.d.ts"), types())?;
    modules.iter().try_for_each(|module| bind(module, &folder))
}

fn bind(module: &Path, folder: &Path) -> Result<(), Box<dyn Error>> {
    Bindgen::new()
        .input_path(module)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .reset_state_function(true)
        .remove_producers_section(true)
        .generate(folder)?;
    Ok(())
}

fn types() -> String {
    let config = Config::new().with_large_int("number");
    let mut declarations = Declarations { config, by_name: BTreeMap::new() };
    declarations.visit::<Feature>();
    declarations.visit::<Host>();
    declarations.visit::<Listing>();
    declarations.visit::<Options>();
    declarations.visit::<Reflection>();
    declarations.by_name.into_values().chain([include_str!("webgpu.d.ts").to_owned()]).collect()
}

/// The declaration of each type that is visited, and of each that those mention.
struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let is_declared = T::output_path().is_some();
        if is_declared {
            let comment = T::docs().unwrap_or_default();
            let text = format!("{comment}export {}\n\n", T::decl(&self.config));
            if self.by_name.insert(T::ident(&self.config), text).is_some() {
                return;
            }
        }
        T::visit_dependencies(self);
    }
}
