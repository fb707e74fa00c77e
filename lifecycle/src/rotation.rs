//! Replaces a cluster's roots in rounds. Each round is an ordinary change of the hosts, and then these rules.

use crate::{
    lock::{Lock, Rotation, Round},
    pki::{Entropy, Error, Root, Secrets, Succession},
    plan::procedure::{self, Rule},
};
use shared::{
    cluster::{Cluster, Fallback, Settings, Spec},
    components::{HostExt, etcd, table},
};
use std::collections::BTreeSet;

/// Why this root cannot be replaced: hosts would go on with what a file of the user's says.
pub fn obstacle(root: Root, cluster: &Cluster) -> Option<String> {
    fn issued(spec: &Spec) -> Option<&'static str> {
        match spec.default {
            Fallback::Issued(file) => Some(file),
            Fallback::Inherited(other) => issued(other),
            _ => None,
        }
    }
    if root == Root::EtcdCa && etcd::is_external(cluster) {
        return Some("etcd is external".to_owned());
    }
    // Such a certificate may be of our CA, and would not be of the next.
    let hosts = || cluster.hosts_and_pools();
    let certificates = hosts().flat_map(HostExt::certificates);
    let signed = BTreeSet::from_iter(
        certificates
            .filter(|it| Some(it.authority) == root.authority())
            .map(|it| format!("{}.crt", it.name)),
    );
    let is_of_root = |file: &str| root.files().any(|own| own == file) || signed.contains(file);
    let mut options = table::all().filter(|spec| issued(spec).is_some_and(is_of_root));
    let own = options
        .find(|spec| hosts().any(|host| host.value(spec) != issued(spec).unwrap_or_default()))?;
    Some(format!("`{}` names a file of your own", own.key))
}

/// Makes the new keys, and goes on to the first round unless they need a signature.
pub fn begin(
    only: Vec<Root>,
    cluster: &Cluster,
    secrets: &mut Secrets,
    lock: &mut Lock,
    entropy: &Entropy,
) -> Result<Round, Error> {
    let mut keys = Succession {
        secrets,
        trusted: &mut lock.authorities,
    };
    for &root in &only {
        if root == Root::Encryption && keys.is_encryption_edited()? {
            return Err(Error::Edited);
        }
        keys.prepare(root, cluster, entropy)?;
    }
    lock.rotation = Some(Rotation {
        round: Round::Unsigned,
        only,
    });
    Ok(advance(secrets, lock)?.unwrap_or(Round::Unsigned))
}

/// To the next round, once every host has had this one. None when the rotation is over.
pub fn advance(secrets: &mut Secrets, lock: &mut Lock) -> Result<Option<Round>, Error> {
    let Some(Rotation { round, only }) = lock
        .rotation
        .clone()
        .filter(|it| it.round != Round::DropOld)
    else {
        lock.rotation = None;
        return Ok(None);
    };
    let mut keys = Succession {
        secrets,
        trusted: &mut lock.authorities,
    };
    let mut superseded = Vec::new();
    for &root in &only {
        if round == Round::Unsigned && keys.awaits_signature(root)? {
            return Ok(Some(round));
        }
        superseded.extend(keys.digests(root)?);
    }
    let (round, step): (_, fn(&mut _, _) -> _) = match round {
        Round::Unsigned => (Round::TrustBoth, Succession::trust_both),
        Round::TrustBoth => (Round::Switch, Succession::switch),
        Round::Switch | Round::DropOld => (Round::DropOld, Succession::drop_old),
    };
    only.iter().try_for_each(|&root| step(&mut keys, root))?;
    (lock.supersedes, lock.rotation) = (superseded, Some(Rotation { round, only }));
    Ok(Some(round))
}

/// Lets the API servers read what was encrypted before earlier rotations. It gives the number of keys that are back.
pub fn recall_encryption_keys(secrets: &mut Secrets, lock: &mut Lock) -> Result<usize, Error> {
    let mut keys = Succession {
        secrets,
        trusted: &mut lock.authorities,
    };
    if keys.is_encryption_edited()? {
        return Err(Error::Edited);
    }
    lock.supersedes = keys.digests(Root::Encryption)?;
    keys.recall_encryption_keys()
}

/// What is left to do when every host has had the round.
pub fn aftermath(Rotation { round, only }: &Rotation) -> Vec<Rule> {
    let all: &[(Round, &[Root], Rule)] = &[
        // A client reads its CA once, and the API is about to show a certificate of the new one.
        (Round::TrustBoth, &[Root::Ca], procedure::RESTART_PODS),
        (
            Round::Switch,
            &[Root::ServiceAccount],
            procedure::RENEW_TOKENS,
        ),
        (
            Round::Switch,
            &[Root::ServiceAccount],
            procedure::RESTART_PODS,
        ),
        (
            Round::Switch,
            &[Root::Encryption],
            procedure::REWRITE_SECRETS,
        ),
        (Round::Switch, &[Root::Encryption], procedure::DEFRAGMENT),
        (
            Round::DropOld,
            &[Root::Ca, Root::FrontProxyCa],
            procedure::FORGET_OLD_CAS,
        ),
    ];
    let applies = |(when, roots, _): &&(Round, &[Root], Rule)| {
        when == round && roots.iter().any(|root| only.contains(root))
    };
    all.iter().filter(applies).map(|(.., rule)| *rule).collect()
}
