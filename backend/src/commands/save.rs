//! Writes a bundle in the place of the stored one, for `render` and `secrets` alike.

use crate::{
    failure::Outcome,
    render::Job,
    store::{Draft, Stored},
    terminal::say,
};
use indicatif::{ProgressBar, ProgressStyle};
use shared::{
    bundle::{self, Described, Lock},
    cluster::Cluster,
    pki::Issuer,
};

pub enum Keys<'a> {
    Issued(&'a Issuer<'a>),
    /// None are made. A cluster that has some has this lock from now on.
    Untouched(Option<Lock>),
}

pub fn write(stored: &Stored, cluster: &Cluster, description: Described, keys: &Keys) -> Outcome {
    let (issuer, lock) = match keys {
        Keys::Issued(issuer) => (Some(*issuer), None),
        Keys::Untouched(lock) => (None, lock.as_ref()),
    };
    let mut draft = Draft::new(stored, description, &cluster.name(), issuer.is_some())?;
    let common = bundle::common_files(cluster, description.pinned.to_owned());
    let common = Vec::from_iter(
        common
            .into_iter()
            .map(|file| stored.contents.with_users_lines(file)),
    );
    let progress = ProgressBar::new(cluster.nodes.len() as u64);
    if let Ok(style) = ProgressStyle::with_template("Rendering {wide_bar} {pos}/{len} hosts") {
        progress.set_style(style);
    }
    let job = Job {
        cluster,
        common: &common,
        issuer,
        uses_all_cores: true,
    };
    let missing = job.run(|file| draft.write(file), || progress.inc(1));
    progress.finish_and_clear();
    let missing = missing?;
    if let Some(lock) = lock {
        draft.write(&lock.file())?;
    }
    draft.commit()?;
    for name in missing {
        let path = stored.secrets_path().join("user").join(name);
        say(format_args!(
            "warning: {} is missing or is not text. Put it there and render again: until then, what needs it waits.",
            path.display()
        ));
    }
    Ok(())
}
