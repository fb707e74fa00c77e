//! Which cluster a render goes on with: the one where it writes, or the one whose bundle it reads.

use crate::{
    failure::{Failure, Outcome},
    input::Input,
    store::{Stored, real_path},
};
use lifecycle::{
    bundle::Contents,
    lock::Earlier,
    pki::{
        Secrets, users_files, {self},
    },
};
use std::path::Path;

pub struct Lineage<'a> {
    pub earlier: &'a Earlier,
    pub secrets: Secrets,
}

/// The bundle that a description was read from, unless that is `output` itself.
pub fn source_of(input: &Input, output: &Path) -> Outcome<Option<Stored>> {
    let bundle = input.bundle.as_deref();
    let other = bundle.filter(|bundle| real_path(bundle) != real_path(output));
    other.map(|bundle| Stored::open(bundle, None)).transpose()
}

impl<'a> Lineage<'a> {
    /// Of two bundles of one cluster, the source's keys count unless the output has already gone on from them.
    pub fn of(output: &'a Stored, source: Option<&'a Stored>, input: &Input) -> Outcome<Self> {
        let ours = &output.contents;
        let theirs = match source.map(|source| &source.contents) {
            Some(theirs) if is_same_cluster(ours, theirs) => theirs,
            Some(_) if input.is_whole_bundle => {
                return Err(Failure::Refused(format!(
                    "{} holds another cluster than the bundle that was given. Render into a new folder. To take only the description, name the file cluster.yaml itself.",
                    output.path.display()
                )));
            }
            _ => ours,
        };
        let (our_lock, their_lock) = (ours.earlier.lock.as_ref(), theirs.earlier.lock.as_ref());
        let has_news =
            their_lock.is_some_and(|theirs| our_lock.is_none_or(|ours| !ours.builds_on(theirs)));
        let takes_keys =
            pki::has_keys(&theirs.secrets) && (has_news || !pki::has_keys(&ours.secrets));
        let mut secrets = if takes_keys { theirs } else { ours }.secrets.clone();
        secrets.extend(users_files(&ours.secrets).chain(users_files(&theirs.secrets)));
        let is_later =
            their_lock.map(|lock| lock.generation) > our_lock.map(|lock| lock.generation);
        let earlier = &if is_later { theirs } else { ours }.earlier;
        Ok(Self { earlier, secrets })
    }

    /// Keys that are at hand are never thrown away: the user must move them first.
    pub fn anew(output: &Stored, source: Option<&Stored>) -> Outcome<Self> {
        if output.has_keys() {
            return Err(Failure::Refused(format!(
                "{} holds a cluster's keys. Move it away first, or render into a new folder.",
                output.secrets_path().display()
            )));
        }
        static NONE: Earlier = Earlier {
            lock: None,
            cluster: None,
            errors: Vec::new(),
        };
        let bundles = source.into_iter().chain([output]);
        let secrets = bundles
            .flat_map(|bundle| users_files(&bundle.contents.secrets))
            .collect();
        Ok(Self {
            earlier: &NONE,
            secrets,
        })
    }
}

/// A bundle without any sign of keys may become any cluster's.
fn is_same_cluster(one: &Contents, other: &Contents) -> bool {
    let locks = one.earlier.lock.as_ref().zip(other.earlier.lock.as_ref());
    let keys = one
        .secrets
        .get("ca/ca.key")
        .zip(other.secrets.get("ca/ca.key"));
    locks.is_none_or(|(one, other)| one.is_same_cluster(other))
        && keys.is_none_or(|(one, other)| one.lines().eq(other.lines()))
}
