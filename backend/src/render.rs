//! Streams a bundle's files, with or without keys, to a zip or a folder.

use crate::failure::{Failure, Outcome};
use lifecycle::{
    bundle::{
        Job, Part, Tally, {self},
    },
    pki::{
        Entropy, {self},
    },
};
use rayon::prelude::*;
use shared::{cluster::Host, render::File};
use std::{
    collections::BTreeSet,
    sync::mpsc,
    thread,
    time::{SystemTime, UNIX_EPOCH},
};

/// So many hosts are rendered at once, which bounds the memory.
const BATCH: usize = 32;

pub fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_secs())
}

pub fn entropy() -> Outcome<Entropy> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed)
        .map_err(|cause| Failure::Broken(format!("no randomness for keys: {cause}")))?;
    Ok(Entropy { now: now(), seed })
}

/// Gives `write` every file, with the `common` ones first. The result names the entries of `secrets/user/` that are
/// still missing. A server leaves the other cores to other requests.
pub fn stream(
    job: &Job,
    common: &[File],
    uses_all_cores: bool,
    mut write: impl FnMut(&File) -> Outcome,
    host_done: impl Fn(usize),
) -> Outcome<BTreeSet<String>> {
    common
        .iter()
        .chain(&bundle::checksums(common))
        .try_for_each(&mut write)?;
    let render = |host: &Host| {
        let mut part = job.host(*host)?;
        part.issued
            .files
            .extend(bundle::checksums(&part.issued.files));
        Ok(part)
    };
    let mut tally = Tally::default();
    let mut write_host = |(done, part): (usize, Result<Part, pki::Error>)| -> Outcome {
        tally.add(part?).iter().try_for_each(&mut write)?;
        host_done(done + 1);
        Ok(())
    };
    let hosts: Vec<Host> = job.cluster.hosts().collect();
    if uses_all_cores && hosts.len() > BATCH {
        thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(1);
            scope.spawn(move || {
                let send =
                    |batch: &[Host]| sender.send(batch.par_iter().map(render).collect::<Vec<_>>());
                hosts.chunks(BATCH).try_for_each(send)
            });
            batches
                .into_iter()
                .flatten()
                .enumerate()
                .try_for_each(&mut write_host)
        })?;
    } else {
        hosts
            .iter()
            .map(render)
            .enumerate()
            .try_for_each(write_host)?;
    }
    let missing = std::mem::take(&mut tally.missing);
    let last = job.finish(tally)?;
    last.iter()
        .chain(&bundle::checksums(&last))
        .try_for_each(write)?;
    Ok(missing)
}
