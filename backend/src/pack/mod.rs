//! Gathers all that a cluster downloads into one folder, for hosts that reach nothing.

mod charts;
mod images;
mod mentions;
mod programs;
mod shelf;

use crate::{
    failure::{Failure, Outcome},
    input::Input,
    operator::{Operator, Progress},
    store::Stored,
    target::Place,
};
use shared::{
    artifact::Credential,
    cluster::{Cluster, Host},
    components::{self, ClusterExt},
};
use shelf::Shelf;
use std::{collections::BTreeSet, path::Path};

pub struct Request<'a> {
    pub place: Place,
    pub output: &'a Path,
    pub architectures: &'a [String],
    /// Beside those that the description and its charts name.
    pub images: &'a [String],
}

/// What every step needs.
struct Job<'a> {
    stored: &'a Stored,
    cluster: &'a Cluster,
    /// Whose mirrors and logins count.
    host: Host<'a>,
    architectures: &'a [String],
    operator: &'a dyn Operator,
    shelf: Shelf<'a>,
}

impl Job<'_> {
    fn say(&self, node: &str, message: &str) {
        self.operator.tell(Progress::Note { node, message });
    }

    /// A file that hosts have by themselves is not here, and is done without.
    fn secret(&self, credential: &Credential) -> Outcome<Option<&str>> {
        let Some(name) = credential.path_in_bundle() else {
            return Ok(None);
        };
        let text = self.stored.contents.secrets.get(&name);
        let missing = || {
            Failure::Refused(format!(
                "the description names secrets/{name}, which is not there."
            ))
        };
        text.map(|text| Some(text.as_str())).ok_or_else(missing)
    }

    /// A user and a password.
    fn login(&self, file: Option<&Credential>) -> Outcome<Option<(&str, &str)>> {
        let Some(text) = file.map(|file| self.secret(file)).transpose()?.flatten() else {
            return Ok(None);
        };
        let line = text
            .trim_start_matches('\u{feff}')
            .trim_matches(['\r', '\n']);
        let login = line.split_once(':').filter(|_| !line.contains('\n'));
        let malformed =
            || Failure::Refused("a `loginFile` must hold one line, as USER:PASSWORD.".to_owned());
        login.map(Some).ok_or_else(malformed)
    }
}

pub fn pack(request: &Request, operator: &dyn Operator) -> Outcome {
    let (stored, input) = (request.place.open()?, Input::read(&request.place.folder)?);
    let analysis = input.analyse_after(stored.contents.earlier.cluster.as_ref(), false);
    let cluster = analysis.accepted();
    let Some((cluster, &host)) =
        cluster.zip(cluster.map(Cluster::apiservers).unwrap_or_default().first())
    else {
        let (input, diagnostics) = (&input, &analysis.diagnostics[..]);
        operator.tell(Progress::Diagnostics { input, diagnostics });
        return Err(Failure::Reported);
    };
    let mut job = Job {
        stored: &stored,
        cluster,
        host,
        architectures: request.architectures,
        operator,
        shelf: Shelf::open(request.output)?,
    };
    let mut images = mentions::of_description(&job)?;
    images.extend(request.images.iter().cloned());
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(async {
            programs::gather(&mut job).await?;
            images.extend(charts::gather(&mut job).await?);
            images::gather(&mut job, &images).await
        })?;
    let programs = cluster
        .hosts_and_pools()
        .flat_map(|host| components::artifacts(host).programs);
    let programs = BTreeSet::from_iter(programs);
    let (files, bytes) = job.shelf.finish()?;
    operator.tell(Progress::Packed {
        files,
        bytes,
        debian_packages: programs.iter().map(|it| it.debian_package).collect(),
        rhel_packages: programs.iter().map(|it| it.rhel_package).collect(),
    });
    Ok(())
}
