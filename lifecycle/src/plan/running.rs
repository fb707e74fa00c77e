//! The old side of a plan.

use crate::{
    given::{Common, Given, Record, Text},
    lock::Lock,
};
use shared::{
    cluster::{Cluster, Host},
    render,
};
use std::{collections::BTreeMap, sync::Arc};

/// Gives a file of a bundle by its path there.
pub type Files<'a> = Box<dyn FnMut(&str) -> Option<String> + 'a>;

/// A cluster as it was last rendered, perhaps by another release of kubeloom.
pub struct Running<'a> {
    pub cluster: &'a Cluster,
    lock: Option<&'a Lock>,
    files: Files<'a>,
    read_common: BTreeMap<String, Option<Arc<Text>>>,
    rendered_common: Option<Common>,
}

impl<'a> Running<'a> {
    pub fn new(cluster: &'a Cluster, lock: Option<&'a Lock>, files: Files<'a>) -> Self {
        Self {
            cluster,
            lock,
            files,
            read_common: BTreeMap::new(),
            rendered_common: None,
        }
    }

    /// With nothing but a description, it is taken for what this kubeloom would render.
    pub fn described(cluster: &'a Cluster) -> Self {
        Self::new(cluster, None, Box::new(|_| None))
    }

    pub(super) fn record(&mut self, host: Host) -> Record {
        let locked = self.lock.and_then(|lock| lock.hosts.get(&host.node.name));
        locked.unwrap_or_else(|| self.given(host).record)
    }

    pub(super) fn given(&mut self, host: Host) -> Given {
        let file = |path: &str| {
            let mut read = || (self.files)(path).map(Text::new);
            match path.starts_with("nodes/") {
                true => read(),
                false => self
                    .read_common
                    .entry(path.to_owned())
                    .or_insert_with(read)
                    .clone(),
            }
        };
        Given::read(&host.node.name, file).unwrap_or_else(|| {
            let common = self
                .rendered_common
                .get_or_insert_with(|| Common::of(self.cluster));
            common.given(host, &render::host_files(host))
        })
    }
}
