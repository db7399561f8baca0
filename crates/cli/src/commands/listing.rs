//! `shadelift disasm` and `shadelift ir`.

use std::path::PathBuf;

use shadelift::{Names, Translator};

use crate::arguments::{HostArgument, OptionArguments, Target};
use crate::files::read_shader;
use crate::report::{Failure, Result, print_text};

#[derive(clap::Args)]
pub struct DisasmArguments {
    /// A shader file
    input: PathBuf,
    /// The entry point, where the file holds several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    #[command(flatten)]
    options: OptionArguments,
}

#[derive(clap::Args)]
pub struct IrArguments {
    #[command(flatten)]
    shader: DisasmArguments,
    /// Print it as the writer gets it. `--to` and `--host` imply this
    #[arg(long)]
    lowered: bool,
    /// The language to lower for [default: spirv]
    #[arg(long)]
    to: Option<Target>,
    #[command(flatten)]
    host: HostArgument,
}

pub fn disassemble(DisasmArguments { input, entry, options }: &DisasmArguments) -> Result {
    let options = options.load_for(entry.as_ref())?;
    print_text(
        &shadelift::disassemble(&read_shader(input, &options)?, &options)
            .map_err(|error| Failure::at(input, error))?
            .text,
    )
}

pub fn print_ir(arguments: &IrArguments) -> Result {
    let DisasmArguments { input, entry, options } = &arguments.shader;
    let (host, options) = (arguments.host.load(arguments.to)?, options.load_for(entry.as_ref())?);
    let (mut translator, failed) = (Translator::new(), |error| Failure::at(input, error));
    let bytes = read_shader(input, &options)?;
    if Names::matter(&options) {
        translator
            .names(&bytes, &host, &options)
            .and_then(|it| it.check(&options))
            .map_err(failed)?;
    }
    let mut shader = translator.lift(&bytes, &host, &options).map_err(failed)?;
    if arguments.lowered || arguments.to.is_some() || arguments.host.profile.is_some() {
        translator.lower(&mut shader, &host, &options).map_err(failed)?;
    }
    print_text(&shadelift_ir::text::print(&shader))
}
