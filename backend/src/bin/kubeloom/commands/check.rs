use crate::terminal;
use operations::{
    failure::{Failure, Outcome},
    input::Input,
};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    file: PathBuf,
    /// Print the diagnostics as JSON
    #[arg(long)]
    json: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub fn run(options: &Options) -> Outcome {
    let input = Input::read(&options.file)?;
    let diagnostics = input.analyse().diagnostics;
    if options.json {
        terminal::print_json(&json!({"diagnostics": diagnostics}))?;
    } else if diagnostics.is_empty() {
        terminal::say(format_args!("{}: no problems", input.name));
    } else {
        terminal::show(&input, &diagnostics)?;
    }
    let has_failed = diagnostics
        .iter()
        .any(|problem| options.strict || problem.is_error());
    if has_failed {
        Err(Failure::Reported)
    } else {
        Ok(())
    }
}
