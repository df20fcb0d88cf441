//! The command line of `radc`: it joins the stages, and runs what they make.

mod arguments;
mod backtrace;
mod cache;
mod commands;
mod compile;
mod diagnostics;
mod files;
mod library;
mod self_hosted;
mod source_map;
mod wasm_input;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use radc_activity::Activity;

use crate::arguments::{Arguments, Command};

/// The stages recurse as deep as the source nests.
const STACK_SIZE: usize = 64 << 20;
/// The status for an error in the input. Clap gives 2 for a wrong command line.
const INPUT_ERROR: u8 = 1;
/// The status for a fault of our own: `EX_SOFTWARE`.
const INTERNAL_ERROR: i32 = 70;

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        let place =
            Activity::current().map(|(pass, function)| format!(" in `{pass}`, on `{function}`"));
        let _ = writeln!(
            io::stderr(),
            "internal error{}: radc {panic}\nPlease report this, with the input.",
            place.unwrap_or_default()
        );
        std::process::exit(INTERNAL_ERROR);
    }));
    let command = Arguments::parse().command;
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build();
    match pool.map_err(Into::into).and_then(|pool| pool.install(|| dispatch(&command))) {
        Ok(status) => ExitCode::from(status),
        Err(error) => {
            let closed = error
                .downcast_ref()
                .is_some_and(|e: &io::Error| e.kind() == io::ErrorKind::BrokenPipe);
            if !closed {
                diagnostics::show_failure(&error, command.message_format());
            }
            ExitCode::from(INPUT_ERROR)
        }
    }
}

fn dispatch(command: &Command) -> anyhow::Result<u8> {
    match command {
        Command::Build(arguments) => commands::build(arguments).map(|()| 0),
        Command::Check(arguments) => commands::check(arguments).map(|()| 0),
        Command::Run(arguments) => commands::run(arguments),
        Command::Test(arguments) => commands::test(arguments).map(|()| 0),
        Command::Fmt(arguments) => commands::format(arguments).map(|()| 0),
        Command::Doc(arguments) => commands::doc(arguments).map(|()| 0),
        Command::Lsp => commands::serve(),
        Command::New { name } => commands::new(name).map(|()| 0),
        Command::Completions { shell } => commands::completions(*shell).map(|()| 0),
        Command::Bootstrap(arguments) => commands::bootstrap(arguments).map(|()| 0),
    }
}
