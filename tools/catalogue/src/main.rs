//! Writes `shared/catalogue/`, or checks it. docs/releases.md has the procedure.

mod etcd;
mod gates;
mod go_types;
mod kubernetes;
mod sandbox;
mod store;

use std::{env, fs, path::Path};

use anyhow::{Context, Result, bail, ensure};

use store::Catalogue;

const USAGE: &str = "usage: kubeloom-catalogue write|check FOLDER...
Each folder is named kubernetes-VERSION or etcd-VERSION, and has the programs in bin/.";

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (mode, installed) = arguments.split_first().context(USAGE)?;
    ensure!(mode == "write" || mode == "check", USAGE);
    ensure!(!installed.is_empty(), USAGE);

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/catalogue");
    let mut catalogue = Catalogue::read(&folder)?;
    for release in installed {
        measure(Path::new(release), &mut catalogue)
            .with_context(|| format!("reading {release}"))?;
    }
    for (name, text) in catalogue.files() {
        let path = folder.join(&name);
        if mode == "write" {
            fs::write(&path, text)?;
        } else {
            compare(&name, &fs::read_to_string(&path)?, &text)?;
        }
    }
    Ok(())
}

/// Replaces what is recorded of one release by what its programs say.
fn measure(installed: &Path, catalogue: &mut Catalogue) -> Result<()> {
    let name = installed.file_name().unwrap_or_default().to_string_lossy();
    let bin = installed.join("bin");
    let (version, tables) = match name.split_once('-') {
        Some(("kubernetes", version)) => (version, kubernetes::measure(&bin)?),
        Some(("etcd", version)) => (version, etcd::measure(&bin)?),
        _ => bail!(USAGE),
    };
    catalogue.record(version, tables)
}

fn compare(name: &str, recorded: &str, measured: &str) -> Result<()> {
    let missing_from = |text: &str, other: &str| {
        let lines = other
            .lines()
            .filter(|line| !text.lines().any(|own| own == *line));
        lines.collect::<Vec<_>>().join("\n")
    };
    ensure!(
        recorded == measured,
        "shared/catalogue/{name} is out of date.\nRecorded:\n{}\nMeasured:\n{}",
        missing_from(measured, recorded),
        missing_from(recorded, measured)
    );
    Ok(())
}
