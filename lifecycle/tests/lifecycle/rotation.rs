use crate::support::*;
use lifecycle::{
    bundle,
    lock::{Earlier, Lock, Round},
    pki::{Entropy, Error, Root, Secrets},
    rotation,
};
use shared::cluster::Cluster;

fn entropy(seed: u8) -> Entropy {
    Entropy {
        now: 1_800_000_000,
        seed: [seed; 32],
    }
}

fn render(
    cluster: &Cluster,
    secrets: &Secrets,
    lock: Option<&Lock>,
) -> Result<(Secrets, Lock), Error> {
    let earlier = Earlier {
        lock: lock.cloned(),
        ..Earlier::default()
    };
    let seed = lock.map_or(0, |lock| lock.generation as u8);
    let mut files = bundle::keys_and_lock(cluster, secrets, &earlier, entropy(seed))?.files;
    let lock = Lock::read(&files.pop().unwrap().contents).unwrap();
    let files = files
        .into_iter()
        .map(|file| (file.path["secrets/".len()..].to_owned(), file.contents));
    Ok((files.collect(), lock))
}

/// The bundle before a rotation, and in each round.
fn rounds(only: &[Root]) -> Vec<(Secrets, Lock)> {
    let cluster = cluster(&with(""));
    let mut all = vec![render(&cluster, &Secrets::new(), None).unwrap()];
    for wanted in [Round::TrustBoth, Round::Switch, Round::DropOld] {
        let (mut secrets, mut lock) = all.last().unwrap().clone();
        let round = match lock.rotation {
            None => rotation::begin(
                only.to_vec(),
                &cluster,
                &mut secrets,
                &mut lock,
                &entropy(99),
            ),
            Some(_) => rotation::advance(&mut secrets, &mut lock).map(Option::unwrap),
        };
        assert_eq!(round, Ok(wanted));
        all.push(render(&cluster, &secrets, Some(&lock)).unwrap());
    }
    all
}

#[test]
fn hosts_a_round_apart_trust_what_each_other_signs_with() {
    let all = rounds(&Root::ALL);
    for root in Root::ALL {
        let trusted = Vec::from_iter(
            all.iter()
                .map(|(_, lock)| lock.authorities[&root.to_string()].clone()),
        );
        let (old, new) = (&trusted[0][0], &trusted[3][0]);
        assert_ne!(old, new);
        assert_eq!(
            trusted,
            [vec![old], vec![old, new], vec![new, old], vec![new]]
                .map(|it| Vec::from_iter(it.into_iter().cloned()))
        );
        let count = |(secrets, _): &(Secrets, Lock)| {
            let file = &secrets[&format!("nodes/cp1/{}", root.public_file())];
            file.matches("-----BEGIN").count() + file.matches("secret:").count()
        };
        assert_eq!(
            Vec::from_iter(all.iter().map(count)),
            [1, 2, 2, 1],
            "{root}"
        );
    }
}

#[test]
fn no_host_gets_a_new_signing_key_or_certificate_before_the_switch() {
    let all = rounds(&Root::ALL);
    let keys = |round: usize| {
        Vec::from_iter(
            all[round]
                .0
                .iter()
                .filter(|(path, _)| path.starts_with("nodes/") && path.ends_with(".key")),
        )
    };
    assert_eq!((keys(0), keys(2)), (keys(1), keys(3)));
    assert!(
        keys(1)
            .iter()
            .zip(keys(2))
            .all(|(before, after)| before.1 != after.1)
    );
}

#[test]
fn only_what_is_named_changes() {
    let all = rounds(&[Root::FrontProxyCa]);
    let changed = lifecycle::pki::replaced(&all[0].0, &all[3].0);
    assert_eq!(changed.len(), 6);
    assert!(
        changed.iter().all(|path| path.contains("front-proxy")),
        "{changed:?}"
    );
}

#[test]
fn a_lock_in_the_middle_of_a_rotation_is_refused_without_its_new_keys() {
    let all = rounds(&[Root::Ca]);
    let result = render(&cluster(&with("")), &all[0].0, Some(&all[2].1));
    assert_eq!(
        result.err(),
        Some(Error::Missing(vec!["ca/next/ca.crt".to_owned()]))
    );
}

#[test]
fn keys_that_were_recovered_in_the_middle_of_a_rotation_can_be_rotated() {
    let cluster = cluster(&with(""));
    for (secrets, mut lock) in rounds(&Root::ALL) {
        let of_host = |(path, text): (String, String)| {
            Some((path.strip_prefix("nodes/cp1/")?.to_owned(), text))
        };
        let files = secrets.into_iter().filter_map(of_host).collect();
        let mut secrets = lifecycle::pki::recover(&files, Some(&lock.authorities)).unwrap();
        lock.rotation = None;
        rotation::begin(
            Root::ALL.to_vec(),
            &cluster,
            &mut secrets,
            &mut lock,
            &entropy(50),
        )
        .unwrap();
        while rotation::advance(&mut secrets, &mut lock)
            .unwrap()
            .is_some()
        {}
        let (secrets, _) = render(&cluster, &secrets, Some(&lock)).unwrap();
        assert_eq!(secrets["nodes/cp1/ca.crt"].matches("BEGIN").count(), 1);
    }
}

#[test]
fn what_the_user_brought_is_not_rotated() {
    let obstacles = |options: &str| {
        let cluster = cluster(&with(options));
        Vec::from_iter(
            Root::ALL
                .into_iter()
                .filter(|root| rotation::obstacle(*root, &cluster).is_some()),
        )
    };
    assert_eq!(obstacles(""), []);
    assert_eq!(obstacles("kubelet: {clientCaFile: /a.crt}"), [Root::Ca]);
    assert_eq!(
        obstacles("etcd: {peerCertFile: /a.crt, peerKeyFile: /a.key}"),
        [Root::EtcdCa]
    );
    assert_eq!(
        obstacles("apiserver: {encryptionConfigFile: /a.yaml}"),
        [Root::Encryption]
    );
}

#[test]
fn a_certificate_that_only_one_worker_has_stops_a_rotation_too() {
    let cluster = cluster(
        "proxy: {enable: false}
nodes:
  - {name: cp1, address: 192.168.1.10, roles: [control-plane]}
  - {name: w1, address: 192.168.1.11, roles: worker, proxy: {enable: true, kubeconfig: {certFile: /a.crt, keyFile: /a.key}}}
  - {name: w2, address: 192.168.1.12, roles: worker}",
    );
    let obstacle = rotation::obstacle(Root::Ca, &cluster).unwrap();
    assert!(obstacle.contains("proxy.kubeconfig.certFile"), "{obstacle}");
}

#[test]
fn an_encryption_key_that_covers_more_than_secrets_is_not_rotated() {
    let cluster = cluster(&with(""));
    let (mut secrets, mut lock) = render(&cluster, &Secrets::new(), None).unwrap();
    let file = secrets.get_mut("ca/encryption.yaml").unwrap();
    *file = file.replace("secrets", "configmaps");
    assert_eq!(
        rotation::begin(
            Root::ALL.to_vec(),
            &cluster,
            &mut secrets,
            &mut lock,
            &entropy(1)
        ),
        Err(Error::Edited)
    );
}

#[test]
fn hosts_renew_only_what_kubeloom_issued_and_its_control_planes_can_sign() {
    let names = |options: &str, path: &str, column: usize| {
        let table = files(&with(options)).remove(path).unwrap_or_default();
        Vec::from_iter(
            table
                .lines()
                .map(|row| row.split('\t').nth(column).unwrap().to_owned()),
        )
    };
    let own = "kubelet: {tlsCertFile: /a.crt, tlsKeyFile: /a.key}";
    for (path, column) in [
        ("nodes/w1/rootfs/etc/kubernetes/certificates.tsv", 0),
        ("common/grants.tsv", 1),
    ] {
        let sorted = |options| {
            std::collections::BTreeSet::from_iter(names(options, path, column))
                .into_iter()
                .collect::<Vec<_>>()
        };
        assert_eq!(
            sorted(""),
            ["flannel", "kube-proxy", "kubelet", "kubelet-server"]
        );
        assert_eq!(sorted(own), ["flannel", "kube-proxy", "kubelet"]);
        assert_eq!(sorted("pki: {caKeysOnControlPlanes: false}"), [""; 0]);
    }
}
