//! The option table as the form sees it: numbered, searchable, and placed at a level.

use crate::{snapshot::Level, upstream::IMPLIED};
use shared::{
    cluster::{Becomes, Scope, Spec, node},
    path::{Path, Segment},
};
use std::{collections::BTreeSet, sync::LazyLock};

pub struct Item {
    pub spec: &'static Spec,
    /// A position in [`shared::components::table::sections`].
    pub section: usize,
}

/// Every option, and a node's `podNet`, which has no column in the table of nodes.
pub static ALL: LazyLock<Vec<Item>> = LazyLock::new(|| {
    let options = shared::components::ALL
        .iter()
        .enumerate()
        .flat_map(|(section, of_section)| {
            of_section
                .options
                .iter()
                .map(move |spec| Item { spec, section })
        });
    let pod_net = Item {
        spec: &node::POD_NET.spec,
        section: 0,
    };
    std::iter::once(pod_net).chain(options).collect()
});

impl Item {
    pub fn applies_at(&self, level: &Level) -> bool {
        match level {
            Level::Node(_) => self.spec.scope == Scope::Host,
            _ if self.is_pod_net() => false,
            Level::Group(_) | Level::Pool(_) => self.spec.scope == Scope::Host,
            Level::Cluster => true,
        }
    }

    pub fn is_pod_net(&self) -> bool {
        self.spec.key == node::POD_NET.spec.key
    }

    /// Whether the form shows it first, above the sections.
    pub fn leads_at(&self, level: &Level) -> bool {
        self.spec.basic && *level == Level::Cluster
    }

    /// The title of the card on which it leads.
    pub fn card(&self) -> &'static str {
        match self.spec.key.split_once('.') {
            Some(("ssh", _)) => "SSH",
            Some(("addons", _)) => "Add-ons",
            _ => "Cluster",
        }
    }

    pub fn path(&self, level: &Level) -> Path {
        level.path().keys(self.spec.key)
    }

    /// The flag or the configuration field that Kubernetes' own documentation knows it by.
    pub fn upstream_name(&self) -> Option<String> {
        match self.spec.becomes {
            Becomes::Flag(flag) => Some(format!("--{flag}")),
            Becomes::Field(field) => Some(field.to_owned()),
            Becomes::Other => {
                let implied = IMPLIED.iter().find(|(_, key)| *key == self.spec.key);
                implied.map(|(name, _)| name.to_string())
            }
        }
    }
}

impl Level {
    pub fn path(&self) -> Path {
        match self {
            Self::Cluster => Path::root(),
            Self::Group(name) => Path::of("groups").key(name),
            Self::Pool(name) => Path::of("pools").key(name),
            Self::Node(index) => Path::of("nodes").index(*index),
        }
    }

    pub fn of(path: &Path) -> Self {
        match path.segments() {
            [Segment::Key(top), Segment::Key(name), ..] if top == "groups" => {
                Self::Group(name.clone())
            }
            [Segment::Key(top), Segment::Key(name), ..] if top == "pools" => {
                Self::Pool(name.clone())
            }
            [Segment::Key(top), Segment::Index(index), ..] if top == "nodes" => Self::Node(*index),
            _ => Self::Cluster,
        }
    }
}

/// The control that holds the value at a path.
#[derive(Debug, PartialEq)]
pub enum Control {
    Cell { row: usize, name: String },
    PoolAddresses { name: String },
    Option { level: Level, item: usize },
}

impl Control {
    pub fn name(&self) -> String {
        match self {
            Self::Cell { name, .. } | Self::PoolAddresses { name } => name.clone(),
            Self::Option { level, item } => ALL[*item].path(level).to_string(),
        }
    }
}

pub fn control_for(path: &str) -> Option<Control> {
    let path: Path = path.parse().ok()?;
    let level = Level::of(&path);
    if let Level::Node(row) = level {
        let columns = ["name", "address", "roles", "groups"].map(|key| level.path().key(key));
        let is_whole_node = path == level.path();
        if let Some(column) = columns
            .iter()
            .find(|column| is_whole_node || path.starts_with(column))
        {
            return Some(Control::Cell {
                row,
                name: column.to_string(),
            });
        }
    }
    let addresses = level.path().key("addresses");
    if matches!(level, Level::Pool(_)) && (path == level.path() || path.starts_with(&addresses)) {
        return Some(Control::PoolAddresses {
            name: addresses.to_string(),
        });
    }
    let holds = |item: &Item| item.applies_at(&level) && path.starts_with(&item.path(&level));
    let item = ALL.iter().position(holds)?;
    Some(Control::Option { level, item })
}

/// What people call a thing when they do not know the option's name.
#[rustfmt::skip]
const EVERYDAY_WORDS: [(&str, &str); 9] = [
    ("keepalived.virtualAddress", "vip floating virtual ip failover high availability highly available ha"),
    ("haproxy.enable", "high availability highly available ha load balancer loadbalancer failover"),
    ("apiserverAddress", "load balancer loadbalancer endpoint high availability ha"),
    ("etcd.snapshots.copyTo", "backups offsite"),
    ("etcd.snapshots.enable", "backups"),
    ("apiserver.oidc.issuerUrl", "sso single signon login keycloak dex"),
    ("ssh.jumpHost", "bastion"),
    ("downloads.mirror", "offline airgapped"),
    ("podNetwork", "cni"),
];

/// Positions in [`ALL`] of the options that match every word, best first. Those that only the cluster has are among them.
pub fn search(query: &str, level: &Level) -> Vec<usize> {
    let words: Vec<String> = query.split_whitespace().map(fold).collect();
    let score = |item: &Item| {
        let (key, help) = (fold(item.spec.key), fold(item.spec.help));
        let last = fold(item.spec.key.rsplit('.').next().unwrap_or_default());
        let everyday = EVERYDAY_WORDS.iter().find(|(key, _)| *key == item.spec.key);
        let upstream = fold(&item.upstream_name().unwrap_or_default());
        let of_word = |word: &String| {
            let matches = [
                *word == key,
                *word == last || *word == upstream,
                everyday.is_some_and(|(_, words)| {
                    words
                        .split(' ')
                        .any(|known| known == word || word.len() > 2 && known.starts_with(word))
                }),
                key.contains(word) || upstream.contains(word),
                help.contains(word),
                crate::upstream::accepts(item.spec, word),
            ];
            matches.iter().position(|is_match| *is_match)
        };
        words.iter().map(of_word).sum::<Option<usize>>()
    };
    let candidates = ALL
        .iter()
        .enumerate()
        .filter(|(_, item)| item.applies_at(level) || item.applies_at(&Level::Cluster));
    let found: BTreeSet<_> = candidates
        .filter_map(|(at, item)| Some((score(item)?, at)))
        .collect();
    found.into_iter().map(|(_, at)| at).collect()
}

/// `--secure-port=1`, `securePort` and `secure_port` are all one word.
pub(crate) fn fold(text: &str) -> String {
    let name = if text.starts_with('-') {
        text.split('=').next()
    } else {
        None
    };
    name.unwrap_or(text)
        .to_ascii_lowercase()
        .replace(['-', '_', '.'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(query: &str) -> &'static str {
        ALL[search(query, &Level::Cluster)[0]].spec.key
    }

    #[test]
    fn every_option_is_the_first_match_for_its_key() {
        for spec in shared::components::table::all() {
            assert_eq!(best(spec.key), spec.key);
        }
    }

    #[test]
    fn options_are_found_by_what_kubernetes_calls_them() {
        assert_eq!(best("apiserver --secure-port=6443"), "apiserver.securePort");
        assert_eq!(best("--event-ttl"), "apiserver.extraOpts");
        assert_eq!(best("InPlacePodVerticalScaling"), "featureGates");
    }

    #[test]
    fn options_are_found_by_everyday_words() {
        for words in ["vip", "floating", "floating IP", "high availability"] {
            assert!(
                search(words, &Level::Node(0))[..1]
                    .iter()
                    .all(|at| EVERYDAY_WORDS
                        .iter()
                        .any(|(key, _)| *key == ALL[*at].spec.key)),
                "{words}"
            );
        }
        assert_eq!(best("vip"), "keepalived.virtualAddress");
        assert!(
            EVERYDAY_WORDS
                .iter()
                .all(|(key, _)| shared::components::table::find(key).is_some())
        );
    }

    #[test]
    fn a_path_leads_to_its_control() {
        let name = "nodes[2].roles".to_owned();
        assert_eq!(
            control_for("nodes[2].roles[0]"),
            Some(Control::Cell { row: 2, name })
        );
        let Some(Control::Option { level, item }) =
            control_for("groups.gpu.kubelet.labels[\"a.b/c\"]")
        else {
            panic!("no control");
        };
        assert_eq!(
            (level, ALL[item].spec.key),
            (Level::Group("gpu".into()), "kubelet.labels")
        );
        assert_eq!(control_for("nonsense"), None);
    }
}
