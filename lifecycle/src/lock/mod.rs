//! `cluster.lock`: which keys a cluster has, and what was last rendered for each host. It holds no secret.
//! The installer reads it line by line, and `pack.sh` gives a host what comes before `keys`, and its own line of those.

mod earlier;
mod hosts;
mod rotation;

pub use earlier::Earlier;
pub use hosts::{Hosts, HostsWriter};
pub use rotation::{Rotation, Round};

use crate::{digest, given, pki::Authorities};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shared::{
    cluster::{Cluster, Host},
    description,
    limits::Room,
    render::File,
    syntax::yaml,
    text, value,
};
use std::collections::BTreeMap;

pub const LOCK: &str = "cluster.lock";
const FORMAT: u32 = 2;
/// A host that is further behind goes by the generation alone.
const EDITIONS_KEPT: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock {
    format: u32,
    /// Rises with every change. A host refuses a lower one than it runs.
    pub generation: u64,
    /// A digest of this generation and of each before it, so that a host knows a bundle that parted ways with its own.
    #[serde(default)]
    editions: String,
    /// Whether `kubeloom apply` has seen the cluster run. It then never founds another in its place.
    #[serde(default)]
    pub ran: bool,
    /// The version that rendered it.
    kubeloom: String,
    pub authorities: Authorities,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rotation: Option<Rotation>,
    /// The SHA-256 of the authorities' files that a host gives up unasked: those of a rotation's round before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub supersedes: Vec<String>,
    /// By host, a digest of its keys, and then the user's files that it still lacked. `-` where its keys are yet to be issued.
    #[serde(default)]
    pub keys: BTreeMap<String, String>,
    /// The description in normal form. `cluster.yaml` cannot stand in for it, since people edit that.
    pub rendered: String,
    /// Format 1 has none. There a plan reads the same from the bundle's files.
    #[serde(default)]
    pub hosts: Hosts,
}

impl Lock {
    /// The lock that follows `before`. It is the same lock if nothing has changed.
    pub fn after(
        before: Option<&Self>,
        cluster: &Cluster,
        authorities: Authorities,
        keys: BTreeMap<String, String>,
        hosts: Hosts,
    ) -> Self {
        let mut lock = Self {
            format: FORMAT,
            generation: before.map_or(0, |before| before.generation),
            editions: before.map_or(String::new(), |before| before.editions.clone()),
            ran: before.is_some_and(|before| before.ran),
            kubeloom: env!("CARGO_PKG_VERSION").to_owned(),
            authorities,
            rotation: before.and_then(|before| before.rotation.clone()),
            supersedes: before.map_or(Vec::new(), |before| before.supersedes.clone()),
            keys,
            rendered: description::pinned(cluster),
            hosts,
        };
        if lock.editions.is_empty() || before != Some(&lock) {
            lock.generation = lock.generation.saturating_add(1);
            let edition = format!("{:.12}", digest(lock.write().as_bytes()));
            let all = [edition.as_str()]
                .into_iter()
                .chain(lock.editions.split_whitespace());
            lock.editions = value::joined(all.take(EDITIONS_KEPT), " ");
        }
        lock
    }

    /// The `keys` that follow a render which issued nothing.
    pub fn keys_without_issuing(
        &self,
        before: Option<&Cluster>,
        cluster: &Cluster,
    ) -> BTreeMap<String, String> {
        let old: BTreeMap<&String, Host> = before
            .iter()
            .flat_map(|it| it.hosts())
            .map(|host| (&host.node.name, host))
            .collect();
        let entry = |host: Host| {
            let name = &host.node.name;
            let had = old.get(name).map(|old| given::secret_sources(*old));
            let needs_others = before.is_some() && had != Some(given::secret_sources(host));
            let keys = if needs_others {
                "-"
            } else {
                self.keys.get(name)?
            };
            Some((name.clone(), keys.to_owned()))
        };
        cluster.hosts().filter_map(entry).collect()
    }

    /// Whether this is `other`, or came of it.
    pub fn builds_on(&self, other: &Self) -> bool {
        let Some(age) = self.generation.checked_sub(other.generation) else {
            return false;
        };
        let ours = self
            .editions
            .split_whitespace()
            .nth(usize::try_from(age).unwrap_or(usize::MAX));
        let theirs = other.editions.split_whitespace().next();
        ours.zip(theirs).is_none_or(|(ours, theirs)| ours == theirs)
    }

    pub fn is_same_cluster(&self, other: &Self) -> bool {
        let mut ours = self.authorities.iter();
        ours.any(|(name, ours)| {
            other
                .authorities
                .get(name)
                .is_some_and(|theirs| ours.iter().any(|print| theirs.contains(print)))
        })
    }

    pub fn read(contents: &str) -> Result<Self, String> {
        let damaged = |cause: &dyn std::fmt::Display| {
            format!("cluster.lock is damaged ({cause}): restore it from git or a backup")
        };
        let mut root = text::parse_within(contents, Room::LOCK)
            .map_err(|problem| damaged(&problem.message))?
            .to_json();
        if root["format"]
            .as_u64()
            .is_some_and(|format| format > FORMAT.into())
        {
            return Err(
                "cluster.lock was written by a newer kubeloom: upgrade kubeloom".to_owned(),
            );
        }
        if root["format"] == 1 {
            let prints = root["authorities"].as_object_mut().into_iter().flatten();
            prints.for_each(|(_, print)| *print = json!([print]));
        }
        serde_json::from_value(root).map_err(|cause| damaged(&cause))
    }

    fn write(&self) -> String {
        let value = serde_json::to_value(self).unwrap_or_default();
        format!(
            "# Written by kubeloom. Keep it in git beside cluster.yaml, and do not edit it.\n{}",
            yaml::document(&value)
        )
    }

    /// What one host needs of it, as `pack.sh` cuts it.
    pub fn excerpt(&self, node: &str) -> File {
        let keys = BTreeMap::from_iter(self.keys.get_key_value(node));
        let value = json!({"generation": self.generation, "editions": self.editions, "authorities": self.authorities, "supersedes": self.supersedes, "keys": keys});
        File::new(LOCK, yaml::document(&value))
    }

    pub fn file(&self) -> File {
        File::new(LOCK, self.write())
    }
}
