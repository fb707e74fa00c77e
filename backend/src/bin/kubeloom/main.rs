//! The `kubeloom` binary: the command line, and the server with the page embedded.

mod commands;
mod console;
mod server;
mod terminal;

use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    operations::event::listen(terminal::show_event);
    match commands::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => terminal::report(failure),
    }
}
