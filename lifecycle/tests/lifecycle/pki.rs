use crate::support::*;
use lifecycle::{
    lock::{Earlier, Lock},
    pki::{
        DAY, Entropy, Error, Secrets, {self},
    },
};

const START: u64 = 1_800_000_000;

#[derive(Clone, Default, PartialEq)]
struct Keys {
    secrets: Secrets,
    lock: Option<Lock>,
}

impl Keys {
    fn new(text: &str) -> Self {
        Self::default().after(text, 0).unwrap()
    }

    fn after(&self, text: &str, days: u64) -> Result<Self, Error> {
        let seed = [self.secrets.len() as u8 ^ days as u8; 32];
        let issued = lifecycle::bundle::keys_and_lock(
            &cluster(text),
            &self.secrets,
            &Earlier {
                lock: self.lock.clone(),
                ..Earlier::default()
            },
            Entropy {
                now: START + days * DAY,
                seed,
            },
        )?;
        let mut keys = Self::default();
        for file in issued.files {
            match file.path.strip_prefix("secrets/") {
                Some(path) => drop(keys.secrets.insert(path.to_owned(), file.contents)),
                None => keys.lock = Some(Lock::read(&file.contents).unwrap()),
            }
        }
        Ok(keys)
    }

    fn changed_since(&self, before: &Self) -> Vec<&str> {
        let changed = self
            .secrets
            .iter()
            .filter(|(path, contents)| before.secrets.get(*path) != Some(contents));
        changed.map(|(path, _)| path.as_str()).collect()
    }

    fn of(&self, node: &str) -> Vec<&str> {
        let folder = format!("nodes/{node}/");
        self.secrets
            .keys()
            .filter_map(|path| path.strip_prefix(&folder))
            .collect()
    }
}

#[test]
fn a_host_gets_what_it_needs_and_no_key_twice() {
    let keys = Keys::new(&and_nodes(
        "",
        &["name: e1, address: 192.168.1.5, roles: etcd"],
    ));
    let only_keys = |node| {
        keys.of(node)
            .into_iter()
            .filter(|name| !name.ends_with(".crt") && !name.ends_with(".pub"))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        only_keys("w1"),
        [
            "flannel.key",
            "kube-proxy.key",
            "kubelet-server.key",
            "kubelet.key"
        ]
    );
    assert_eq!(
        only_keys("e1"),
        [
            "etcd-client.key",
            "etcd-peer.key",
            "etcd-server.key",
            "renewal.key"
        ]
    );
    let is_own_key = |path: &String| {
        path.ends_with(".key")
            && (path.starts_with("ca/")
                || !shared::artifact::ROOT_FILES
                    .iter()
                    .any(|root| path.ends_with(&format!("/{root}"))))
    };
    let mut seen = std::collections::BTreeSet::new();
    assert!(
        keys.secrets
            .iter()
            .filter(|(path, _)| is_own_key(path))
            .all(|(_, key)| seen.insert(key))
    );
    assert!(
        !Keys::new(&with("pki: {caKeysOnControlPlanes: false}"))
            .of("cp1")
            .iter()
            .any(|name| name.ends_with("ca.key"))
    );
}

#[test]
fn nothing_is_issued_for_the_users_own_files() {
    let text = with("apiserver: {tlsCertFile: /etc/ssl/api.crt, tlsKeyFile: secrets/user/api.key}");
    let own = Keys {
        secrets: [("user/api.key".to_owned(), "mine".to_owned())].into(),
        lock: None,
    };
    let keys = own.after(&text, 0).unwrap();
    assert!(
        !keys.of("cp1").contains(&"apiserver.crt") && !keys.of("cp1").contains(&"apiserver.key")
    );
    assert_eq!(keys.secrets["nodes/cp1/user/api.key"], "mine");
    assert!(!keys.of("w1").contains(&"user/api.key"));
}

#[test]
fn only_what_no_longer_fits_is_reissued() {
    let first = Keys::new(&with(""));
    assert!(first.after(&with(""), 100).unwrap() == first);

    let second = first
        .after(&with("apiserver: {extraSANs: k8s.example.net}"), 1)
        .unwrap();
    assert_eq!(
        second.changed_since(&first),
        ["nodes/cp1/apiserver.crt", "nodes/cp1/apiserver.key"]
    );
    assert_eq!(second.lock.unwrap().generation, 2);

    let grown = first
        .after(
            &and_nodes("", &["name: w2, address: 192.168.1.22, roles: worker"]),
            1,
        )
        .unwrap();
    assert!(
        grown
            .changed_since(&first)
            .iter()
            .all(|path| path.starts_with("nodes/w2/"))
    );
    assert!(grown.after(&with(""), 2).unwrap().secrets == first.secrets);
}

#[test]
fn leaves_last_a_year_and_are_renewed_near_its_end() {
    let first = Keys::new(&with(""));
    let days_left = |keys: &Keys| {
        pki::expiries(&keys.secrets)
            .unwrap()
            .into_iter()
            .map(|e| (e.path, (e.not_after - START) / DAY))
            .collect::<Vec<_>>()
    };
    assert!(days_left(&first).contains(&("admin.kubeconfig".to_owned(), 365)));
    assert!(days_left(&first).contains(&("ca/ca.crt".to_owned(), 3653)));

    let renewed = first.after(&with(""), 340).unwrap();
    assert_eq!(days_left(&renewed)[0].1, 340 + 365);
    let changed = renewed.changed_since(&first);
    assert!(changed.contains(&"nodes/w1/kubelet.key"));
    assert!(changed.iter().all(|path| !path.contains("ca.")));
    assert_eq!(
        first.after(&with(""), 4000).err(),
        Some(Error::Expired("ca/ca.crt".to_owned()))
    );
}

#[test]
fn a_cluster_that_had_keys_never_gets_new_ones() {
    let (text, first) = (with(""), Keys::new(&with("")));
    let other = Keys::default().after(&text, 7).unwrap();
    for name in shared::artifact::ROOT_FILES {
        let path = format!("ca/{name}");
        for lock in [first.lock.clone(), None] {
            let mut keys = Keys {
                lock,
                ..first.clone()
            };
            keys.secrets.remove(&path);
            assert_eq!(
                keys.after(&text, 1).err(),
                Some(Error::Missing(vec![path.clone()]))
            );
        }
        for contents in [&first.secrets[&path][..100], &other.secrets[&path]] {
            let mut keys = first.clone();
            keys.secrets.insert(path.clone(), contents.to_owned());
            assert!(
                matches!(
                    keys.after(&text, 1),
                    Err(Error::Damaged(_) | Error::Foreign(_))
                ),
                "{path}"
            );
        }
    }
    assert!(matches!(
        Keys {
            secrets: Secrets::new(),
            ..first.clone()
        }
        .after(&text, 1),
        Err(Error::Missing(_))
    ));
    assert!(matches!(
        Keys {
            secrets: other.secrets,
            ..first
        }
        .after(&text, 1),
        Err(Error::Foreign(_))
    ));
}

#[test]
fn keys_that_went_through_windows_still_open() {
    let mut keys = Keys::new(&with(""));
    keys.secrets
        .values_mut()
        .for_each(|contents| *contents = contents.replace('\n', "\r\n"));
    assert_eq!(
        keys.after(&with(""), 1).unwrap().changed_since(&keys),
        ["admin.kubeconfig"]
    );
}
