//! The `kubeloom` binary: the command line, and the server with the page embedded.

mod commands;
mod failure;
mod input;
mod lineage;
mod render;
mod server;
mod store;
mod terminal;

use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    match commands::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
