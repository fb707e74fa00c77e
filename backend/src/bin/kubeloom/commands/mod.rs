//! The command line. Each command has a file of its own.

mod apply;
mod backup;
mod check;
mod explain;
mod import;
mod join;
mod pack;
mod plan;
mod render;
mod reset;
mod rotate;
mod secrets;
mod status;

use crate::{open, server, terminal};
use clap::{CommandFactory, Parser, Subcommand};
use operations::failure::Outcome;

/// Turns one cluster description into per-host bundles that run Kubernetes as systemd services.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
A FILE may be YAML or JSON, a bundle, a share link, or - for standard input.
Exit status: 0 done; 1 the input has errors, the change is refused or failed, or the cluster is not healthy; 2 wrong call or I/O failure."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Take the hosts to the described cluster over SSH: found, change, grow, shrink or upgrade it
    Apply(apply::Options),
    /// Edit, apply and watch a folder's cluster in the browser
    Open(open::Options),
    /// Show each node's health and version, drift, etcd, and the next expiry
    Status(status::Options),
    /// Test what workloads need, between real pods, and name the cause of what fails
    Doctor(status::DoctorOptions),
    /// Write one encrypted file with the description, the keys and a fresh snapshot
    Backup(backup::Options),
    /// Bring a cluster back from such a file
    Restore(backup::RestoreOptions),
    /// Uninstall the cluster, or some of its nodes, with all data
    Reset(reset::Options),
    /// Print the user data by which machines join a pool, or list or revoke its tokens
    Join(join::Options),
    /// Gather the programs, charts and images that a cluster needs, for hosts with no way out
    Pack(pack::Options),
    /// Serve the page and the HTTP API
    Serve(server::Options),
    /// List the problems in a description
    Check(check::Options),
    /// Write a description's bundle, keeping the keys of the one that is there
    Render(render::Options),
    /// Show what a change would do to a running cluster, and the steps in a safe order
    Plan(plan::Options),
    /// Make a description from NixOS, kubeadm, k0sctl, Terraform or Ansible files, or from host lists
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
            Command::Apply(options) => apply::run(options),
            Command::Open(options) => open::run(options),
            Command::Status(options) => status::status(&options),
            Command::Doctor(options) => status::doctor(&options),
            Command::Backup(options) => backup::backup(&options),
            Command::Restore(options) => backup::restore(&options),
            Command::Reset(options) => reset::run(options),
            Command::Join(options) => join::run(&options),
            Command::Pack(options) => pack::run(options),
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
