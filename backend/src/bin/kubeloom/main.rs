//! The `kubeloom` binary: the command line, and the two servers with the page embedded.

mod commands;
mod console;
mod host_flags;
mod open;
mod server;
mod terminal;
mod words;

use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    operations::event::listen(terminal::show_event);
    match commands::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => terminal::report(failure),
    }
}
