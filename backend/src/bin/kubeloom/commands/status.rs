//! `status` and `doctor`, which give the same report.

use crate::host_flags::Access;
use crate::{
    console::{
        Console, {self},
    },
    terminal, words,
};
use operations::{
    doctor,
    failure::{Failure, Outcome},
    status::{self, NodeStatus, Status},
};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    dir: PathBuf,
    #[command(flatten)]
    access: Access,
}

#[derive(clap::Args)]
pub struct DoctorOptions {
    /// Also write a zip for asking for help. It holds addresses and logs, and no secret
    #[arg(long, value_name = "FILE.zip")]
    report: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

fn quiet(access: &Access) -> Console {
    Console {
        is_quiet: true,
        ..access.reach.console(false, false)
    }
}

pub fn status(Options { dir, access }: &Options) -> Outcome {
    show(&status::status(&access.place(dir), &quiet(access))?, access)
}

pub fn doctor(
    DoctorOptions {
        report,
        options: Options { dir, access },
    }: &DoctorOptions,
) -> Outcome {
    show(
        &doctor::doctor(&access.place(dir), report.as_deref(), &quiet(access))?,
        access,
    )
}

fn show(status: &Status, access: &Access) -> Outcome {
    if access.reach.json {
        terminal::print_json(status)?;
    } else {
        terminal::print(screen(status))?;
    }
    status.healthy.then_some(()).ok_or(Failure::Reported)
}

fn screen(status: &Status) -> String {
    let Status {
        nodes, problems, ..
    } = status;
    let row = |node: &NodeStatus| {
        let (health, bundle) = match (node.reachable, node.ready, node.up_to_date) {
            (false, ..) => ("unreachable", "unknown"),
            (_, ready, is_current) => (
                if ready { "ready" } else { "not ready" },
                if is_current { "up to date" } else { "differs" },
            ),
        };
        [
            node.name.clone(),
            node.pool.as_ref().map_or_else(
                || node.roles.join(","),
                |pool| format!("pool {}", pool.escape_default()),
            ),
            node.version.escape_default().to_string(),
            health.to_owned(),
            bundle.to_owned(),
        ]
    };
    let rows = Vec::from_iter(
        [["NODE", "ROLES", "VERSION", "HEALTH", "FILES"].map(str::to_owned)]
            .into_iter()
            .chain(nodes.iter().map(row)),
    );
    let widths: [usize; 5] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; 5]| {
        String::from_iter(
            row.iter()
                .zip(widths)
                .map(|(cell, width)| format!("{cell:width$}  ")),
        )
        .trim_end()
        .to_owned()
            + "\n"
    };
    let mut text: String = rows.iter().map(line).collect();
    text.extend(words::facts(status).iter().map(|fact| format!("\n{fact}")));
    text += if problems.is_empty() {
        "\nNo problems.\n"
    } else {
        "\n\n"
    };
    text + &String::from_iter(
        problems
            .iter()
            .map(|problem| console::problem(problem) + "\n"),
    )
}
