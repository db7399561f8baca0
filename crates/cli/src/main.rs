//! The `shadelift` command. `docs/command-line.md` is its manual.

mod arguments;
mod batch_options;
mod commands;
mod files;
mod notes;
mod report;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use commands::{extract, inspect, listing, rectangles, run, translate, verify};

/// Recompiles DXBC, RDNA2 machine code and Metal AIR to SPIR-V and WGSL.
#[derive(Parser)]
#[command(name = "shadelift", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Translate files, and the shaders in folders, to SPIR-V or WGSL
    Translate(translate::Arguments),
    /// Run jobs on a device, and compare their results with what they expect
    Run(run::Arguments),
    /// Run shaders on made-up inputs, and compare each device with the interpreter
    Verify(verify::Arguments),
    /// Show what a file holds, and what each entry point needs
    Inspect(inspect::Arguments),
    /// List a shader's source instructions
    Disasm(listing::DisasmArguments),
    /// Print a shader's IR, before or after lowering
    Ir(listing::IrArguments),
    /// Save one function of a Metal library as a module of its own
    Extract(extract::Arguments),
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Write the hull and domain stages that draw a rectangle list
    Rectangles(rectangles::Arguments),
}

fn print_completions(shell: Shell) -> report::Result {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "shadelift", &mut script);
    report::print(&script)
}

fn main() -> ExitCode {
    files::interrupts::watch();
    report::exit_code(match CommandLine::parse().command {
        Command::Translate(arguments) => translate::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Disasm(arguments) => listing::disassemble(&arguments),
        Command::Ir(arguments) => listing::print_ir(&arguments),
        Command::Extract(arguments) => extract::run(&arguments),
        Command::Completions { shell } => print_completions(shell),
        Command::Rectangles(arguments) => rectangles::run(&arguments),
    })
}
