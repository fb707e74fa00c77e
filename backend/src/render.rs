//! Streams a bundle's files, with or without keys, to a zip or a folder.

use crate::failure::{Failure, Outcome};
use rayon::prelude::*;
use shared::{
    artifact::Artifacts,
    bundle::{self, File},
    cluster::{Cluster, Host},
    pki::{self, Entropy, Issued, Issuer},
};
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

pub struct Job<'a> {
    pub cluster: &'a Cluster,
    /// Everything outside `nodes/`, `secrets/` and the lock.
    pub common: &'a [File],
    pub issuer: Option<&'a Issuer<'a>>,
    /// A server leaves the other cores to other requests.
    pub uses_all_cores: bool,
}

impl Job<'_> {
    /// Gives `write` every file, and calls `host_done` after each host's.
    /// The result names the entries of `secrets/user/` that are still missing.
    pub fn run(
        &self,
        mut write: impl FnMut(&File) -> Outcome,
        host_done: impl Fn(),
    ) -> Outcome<BTreeSet<String>> {
        let sums = bundle::checksums(self.common);
        self.common.iter().chain(&sums).try_for_each(&mut write)?;
        let mut missing = BTreeSet::new();
        let mut write_host = |host: Result<Issued, pki::Error>| -> Outcome {
            let host = host?;
            host.files.iter().try_for_each(&mut write)?;
            missing.extend(host.missing);
            host_done();
            Ok(())
        };
        let hosts: Vec<Host> = self.cluster.hosts().collect();
        if self.uses_all_cores && hosts.len() > BATCH {
            thread::scope(|scope| {
                let (sender, batches) = mpsc::sync_channel(1);
                scope.spawn(move || {
                    let render = |batch: &[Host]| {
                        batch
                            .par_iter()
                            .map(|host| self.host(*host))
                            .collect::<Vec<_>>()
                    };
                    hosts
                        .chunks(BATCH)
                        .try_for_each(|batch| sender.send(render(batch)))
                });
                batches.into_iter().flatten().try_for_each(&mut write_host)
            })?;
        } else {
            hosts
                .into_iter()
                .try_for_each(|host| write_host(self.host(host)))?;
        }
        if let Some(issuer) = self.issuer {
            let files = issuer.finish()?;
            let sums = bundle::checksums(&files);
            files.iter().chain(&sums).try_for_each(write)?;
        }
        Ok(missing)
    }

    fn host(&self, host: Host) -> Result<Issued, pki::Error> {
        let artifacts = Artifacts::of(host);
        let mut all = self
            .issuer
            .map(|issuer| issuer.host(&artifacts))
            .transpose()?
            .unwrap_or_default();
        all.files.extend(bundle::files_of(&artifacts));
        all.files.extend(bundle::checksums(&all.files));
        Ok(all)
    }
}
