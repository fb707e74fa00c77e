use crate::support::*;
use lifecycle::{
    bundle,
    given::Common,
    lock::{Earlier, Lock},
    pki::{
        Entropy, Secrets, {self},
    },
    plan::{
        NodeChange, Running, {self},
    },
};
use shared::render;
use std::collections::BTreeMap;

const ENTROPY: Entropy = Entropy {
    now: 1_800_000_000,
    seed: [7; 32],
};
const UNIT: &str = "/etc/systemd/system/kube-proxy.service";

fn lock_text(text: &str) -> String {
    let mut issued = bundle::keys_and_lock(
        &cluster(text),
        &Secrets::new(),
        &Earlier::default(),
        ENTROPY,
    )
    .unwrap();
    issued.files.pop().unwrap().contents
}

/// From a bundle of the usual nodes with this lock and these files, to the same description.
fn changes(lock: &str, files: &BTreeMap<String, String>) -> Vec<NodeChange> {
    let (cluster, lock) = (cluster(&with("")), Lock::read(lock).unwrap());
    let mut running = Running::new(
        &cluster,
        Some(&lock),
        Box::new(|path| files.get(path).cloned()),
    );
    plan::changes(&mut running, &cluster, &Default::default())
}

#[test]
fn it_gives_back_every_hosts_record_and_spends_one_line_on_most() {
    let text = with("") + &workers(20);
    let (cluster, written) = (cluster(&text), lock_text(&text));
    let (lock, common) = (Lock::read(&written).unwrap(), Common::of(&cluster));
    for host in cluster.hosts() {
        let given = common.given(host, &render::host_files(host));
        assert!(given.record.contains_key(UNIT));
        assert_eq!(lock.hosts.get(&host.node.name), Some(given.record));
    }
    assert_eq!(written.matches(UNIT).count(), 2);
}

#[test]
fn a_plan_goes_by_the_lock_and_not_by_todays_render() {
    let (lock, files) = (lock_text(&with("")), files(&with("")));
    assert!(changes(&lock, &files).is_empty());

    let line = lock.lines().rfind(|line| line.contains(UNIT)).unwrap();
    let of_older_release = lock.replace(line, &format!("    {UNIT}: other"));
    let found = changes(&of_older_release, &files);
    assert_eq!(
        [&found[0].files, &found[0].restarts],
        [&[UNIT], &["kube-proxy.service"]]
    );
    assert!(found[0].diffs.is_empty());
}

#[test]
fn format_1_has_no_records_so_they_are_read_from_its_files() {
    let lock = include_str!("../../../backend/tests/format-1/bundle/cluster.lock");
    assert_eq!(Lock::read(lock).unwrap().authorities["ca"].len(), 1);
    let mut files = files(&with(""));
    assert!(changes(lock, &files).is_empty());

    files
        .get_mut(&format!("nodes/w1/rootfs{UNIT}"))
        .unwrap()
        .push_str("Old=1\n");
    let found = changes(lock, &files);
    assert_eq!(
        (found.len(), &found[0].files[..]),
        (1, &[UNIT.to_owned()][..])
    );
    assert!(found[0].diffs[0].unified.contains("-Old=1"));
}

#[test]
fn a_key_that_the_lock_does_not_name_is_foreign() {
    let secrets = pki::issue(&cluster(&with("")), &Secrets::new(), None, ENTROPY).unwrap();
    let mut lock = Lock::read(&lock_text(&with(""))).unwrap();
    lock.authorities
        .insert("ca".to_owned(), vec!["ab".repeat(32)]);
    assert_eq!(
        pki::verify(&secrets, Some(&lock.authorities)),
        Err(pki::Error::Foreign("ca/ca.crt".to_owned()))
    );
}
