//! A render, one host at a time, so that a caller can spread the hosts over threads, or stream them.

use crate::{
    given::{Common, Record},
    lock::{Earlier, HostsWriter, Lock},
    pki::{Entropy, Error, Issued, Issuer, Secrets},
};
use shared::{
    cluster::{Cluster, Host},
    components,
    render::{
        File, {self},
    },
};
use std::collections::{BTreeMap, BTreeSet};

pub struct Job<'a> {
    pub cluster: &'a Cluster,
    earlier: &'a Earlier,
    issuer: Option<&'a Issuer<'a>>,
    /// Only a cluster that has keys has a lock, and so needs this.
    common: Option<Common>,
}

/// One host's files, its keys among them.
pub struct Part {
    name: String,
    pub issued: Issued,
    record: Record,
}

/// What the hosts add up to.
#[derive(Default)]
pub struct Tally {
    /// Entries of `secrets/user/` that the description names, and that are not there yet.
    pub missing: BTreeSet<String>,
    keys: BTreeMap<String, String>,
    hosts: HostsWriter,
}

impl Tally {
    /// Takes the hosts in the description's order, and gives their files back.
    pub fn add(
        &mut self,
        Part {
            name,
            issued,
            record,
        }: Part,
    ) -> Vec<File> {
        self.missing.extend(issued.missing);
        self.keys
            .extend(issued.summary.map(|summary| (name.clone(), summary)));
        self.hosts.add(name, record);
        issued.files
    }
}

impl<'a> Job<'a> {
    /// Without an issuer, no keys are made.
    pub fn new(cluster: &'a Cluster, earlier: &'a Earlier, issuer: Option<&'a Issuer<'a>>) -> Self {
        let common = (issuer.is_some() || earlier.lock.is_some()).then(|| Common::of(cluster));
        Self {
            cluster,
            earlier,
            issuer,
            common,
        }
    }

    pub fn host(&self, host: Host) -> Result<Part, Error> {
        let artifacts = components::artifacts(host);
        let mut issued = self
            .issuer
            .map(|issuer| issuer.host(&artifacts))
            .transpose()?
            .unwrap_or_default();
        let files = render::files_of(&artifacts);
        let record = self
            .common
            .as_ref()
            .map(|common| common.given(host, &files).record);
        issued.files.extend(files);
        Ok(Part {
            name: host.node.name.clone(),
            issued,
            record: record.unwrap_or_default(),
        })
    }

    /// The keys outside `secrets/nodes/`, and last the lock.
    pub fn finish(&self, tally: Tally) -> Result<Vec<File>, Error> {
        let lock = self.earlier.lock.as_ref();
        let (mut files, authorities, keys) = match (self.issuer, lock) {
            (Some(issuer), _) => (issuer.common()?, issuer.authorities(), tally.keys),
            (None, Some(lock)) => (
                Vec::new(),
                &lock.authorities,
                lock.keys_without_issuing(self.earlier.cluster.as_ref(), self.cluster),
            ),
            (None, None) => return Ok(Vec::new()),
        };
        files.push(
            Lock::after(
                lock,
                self.cluster,
                authorities.clone(),
                keys,
                tally.hosts.hosts,
            )
            .file(),
        );
        Ok(files)
    }
}

/// What a bundle that was rendered without keys lacks.
pub fn keys_and_lock(
    cluster: &Cluster,
    before: &Secrets,
    earlier: &Earlier,
    entropy: Entropy,
) -> Result<Issued, Error> {
    let issuer = Issuer::open(cluster, before, earlier.authorities(), entropy)?;
    let (job, mut tally, mut all) = (
        Job::new(cluster, earlier, Some(&issuer)),
        Tally::default(),
        Issued::default(),
    );
    for host in cluster.hosts() {
        all.files.extend(
            tally
                .add(job.host(host)?)
                .into_iter()
                .filter(File::is_secret),
        );
    }
    all.missing = std::mem::take(&mut tally.missing);
    all.files.extend(job.finish(tally)?);
    Ok(all)
}
