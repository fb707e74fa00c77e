//! The command line. Each command has a file of its own.

mod check;
mod explain;
mod import;
mod plan;
mod render;
mod secrets;

use crate::{server, terminal};
use clap::{CommandFactory, Parser, Subcommand};
use operations::failure::Outcome;

/// Turns one cluster description into per-host bundles that run Kubernetes as systemd services.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
A FILE may be YAML or JSON, a bundle, a share link, or - for standard input.
Exit status: 0 done; 1 the input has errors, or the change is refused; 2 wrong call or I/O failure."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the page and the HTTP API
    Serve(server::Options),
    /// List the problems in a description
    Check(check::Options),
    /// Write a description's bundle, keeping the keys of the one that is there
    Render(render::Options),
    /// Show what a change would do to a running cluster, and the steps in a safe order
    Plan(plan::Options),
    /// Make a description from NixOS, kubeadm or Ansible files, or from host lists
    Import(import::Options),
    /// Look after a bundle's certificates and keys
    Secrets(secrets::Options),
    /// Print the JSON Schema of a description
    Schema,
    /// Describe an option or a diagnostic code, or list the options
    Explain(explain::Options),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    pub fn run(self) -> Outcome {
        match self.command {
            Command::Serve(options) => server::run(options),
            Command::Check(options) => check::run(&options),
            Command::Render(options) => render::run(&options),
            Command::Plan(options) => plan::run(&options),
            Command::Import(options) => import::run(&options),
            Command::Secrets(options) => secrets::run(&options),
            Command::Schema => terminal::print(shared::schema::text()),
            Command::Explain(options) => explain::run(&options),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "kubeloom", &mut script);
                terminal::print(String::from_utf8_lossy(&script))
            }
        }
    }
}
