//! Replaces the cluster's CAs and keys, round by round. The lock says how far it has come, so any run goes on from there.

use crate::{
    api::Api,
    apply::{self, Request},
    failure::{At, Failure, Outcome},
    fleet::Fleet,
    operator::{Operator, Progress, Question},
    pools::tokens,
    render::entropy,
    rollout::Rollout,
    save,
    store::Stored,
    target::{self, Place, Wanted},
};
use lifecycle::{
    lock::{Lock, Rotation, Round},
    pki::{self, NEXT, Root, Secrets},
    plan::{
        self, Kind, NodeChange, Stage, Traits,
        procedure::{self, Trait},
    },
    rotation,
    views::{Shipping, Step},
};
use shared::{cluster::Cluster, components::ClusterExt, description, value};
use std::fs;

const AWAITS_SIGNATURE: &str = "your organisation's CA signed the old CAs, and must sign the new ones. Run `kubeloom secrets request`, have those signed, `adopt` them, and run this again.";

/// `only` is empty for all that can be replaced. The request names no nodes: every host must be seen in each round.
pub fn rotate(request: &Request, only: &[Root], operator: &dyn Operator) -> Outcome {
    let place = &request.place;
    let mut wanted = read_applied(place, operator)?;
    let only = choose(&wanted.stored, only, operator)?;
    let mut fleet = Fleet::new(operator);
    let hosts = Vec::from_iter(wanted.cluster.hosts());
    fleet.reach(&hosts);
    if !fleet.problems().is_empty() {
        return Err(Failure::Refused(
            "a rotation takes every host. Bring these back, or remove them with `kubeloom apply`."
                .to_owned(),
        ));
    }
    fleet.lock(&hosts)?;
    if !operator.agrees(Question::Rotate(&only)) {
        return Err(Failure::Refused("nothing was changed.".to_owned()));
    }
    loop {
        finish_round(request, &wanted, &mut fleet)?;
        if only.contains(&Root::Ca) && !wanted.cluster.pools.is_empty() {
            // Their user data pins the old CA, and a machine that joined now would miss a round.
            let silent = || {
                Failure::Refused("no API server answers. `kubeloom status` says why.".to_owned())
            };
            tokens::revoke_those(
                &Api::among(&fleet, &wanted.cluster.apiservers()).ok_or_else(silent)?,
                |_| true,
            )?;
        }
        match advance(place, &only)? {
            Some(Round::Unsigned) => return Err(Failure::Refused(AWAITS_SIGNATURE.to_owned())),
            Some(_) => wanted = read_applied(place, operator)?,
            None => break,
        }
    }
    operator.tell(Progress::Rotated {
        keys: &only,
        kubectl: &apply::kubectl(&wanted, &fleet),
    });
    Ok(())
}

/// A round asks nobody, so it must not bring along an edit of the description.
fn read_applied(place: &Place, operator: &dyn Operator) -> Outcome<Wanted> {
    let wanted = Wanted::read(place, false, operator)?;
    let (rendered, _) = target::rendered(&wanted.stored)?;
    match description::pinned(rendered) == description::pinned(&wanted.cluster) {
        true => Ok(wanted),
        false => Err(apply_first()),
    }
}

fn apply_first() -> Failure {
    Failure::Refused(
        "the hosts do not run what cluster.yaml says. Run `kubeloom apply` first.".to_owned(),
    )
}

/// Brings every host to the bundle, and then the cluster's own objects.
fn finish_round(request: &Request, wanted: &Wanted, fleet: &mut Fleet) -> Outcome {
    let rotation = wanted.lock.rotation.as_ref();
    let title = rotation.map_or(
        "Before the rotation: see that every host runs the bundle.",
        |it| it.round.title(),
    );
    fleet.operator.tell(Progress::Stage { title });
    let keeps_hosts = |changes: &[NodeChange]| {
        changes
            .iter()
            .all(|it| it.action == Kind::Change)
            .then_some(())
            .ok_or_else(apply_first)
    };
    apply::converge(
        request,
        wanted,
        fleet,
        &Vec::from_iter(wanted.cluster.hosts()),
        keeps_hosts,
    )?;
    fleet.verdict()?;
    let rollout = Rollout {
        fleet,
        options: &request.options,
    };
    rollout.run(&aftermath(rotation, &wanted.cluster))?;
    fleet.verdict()
}

fn aftermath<'a>(rotation: Option<&Rotation>, cluster: &'a Cluster) -> Vec<Stage<'a>> {
    let rules = rotation.map(rotation::aftermath).unwrap_or_default();
    plan::stages(&rules, cluster, cluster, &Traits::new())
}

/// The commands that carry the bundle's round to the hosts, or none when the rotation is over. Only the user knows that a
/// round is `done`, and the bundle then gets the next.
pub fn by_hand(
    place: &Place,
    only: &[Root],
    done: Option<u8>,
    operator: &dyn Operator,
) -> Outcome<Option<(Round, Vec<Step>)>> {
    let stored = place.open()?;
    let only = choose(&stored, only, operator)?;
    if only.contains(&Root::Ca) && !target::rendered(&stored)?.0.pools.is_empty() {
        return Err(Failure::Refused("steps by hand would not reach the pools' members. Let kubeloom replace the CA over SSH.".to_owned()));
    }
    let mut round = target::rendered(&stored)?
        .1
        .rotation
        .as_ref()
        .map(|it| it.round);
    let number = round.map_or(0, Round::number);
    match done {
        Some(done) if done != number => {
            let now = round.map_or("No rotation is under way.", Round::title);
            return Err(Failure::Refused(format!(
                "the bundle does not hold round {done}. {now}"
            )));
        }
        None if number > 0 => {}
        _ => round = advance(place, &only)?,
    }
    let round = match round {
        None => return Ok(None),
        Some(Round::Unsigned) => return Err(Failure::Refused(AWAITS_SIGNATURE.to_owned())),
        Some(round) => round,
    };
    let stored = place.open()?;
    let (cluster, lock) = target::rendered(&stored)?;
    let all = cluster
        .nodes
        .iter()
        .map(|node| (node.name.clone(), vec![Trait::Changed]));
    let mut stages = plan::stages(procedure::CHANGE, cluster, cluster, &all.collect());
    stages.extend(aftermath(lock.rotation.as_ref(), cluster));
    let secrets = place.secrets.as_deref().map(|folder| {
        crate::store::real_path(folder)
            .to_string_lossy()
            .into_owned()
    });
    let shipping = Shipping {
        secrets: secrets.as_deref(),
    };
    let steps = stages
        .iter()
        .flat_map(|stage| shipping.of_stage(stage))
        .collect();
    Ok(Some((round, steps)))
}

/// Those of the rotation that is under way, or else those asked for.
fn choose(stored: &Stored, asked: &[Root], operator: &dyn Operator) -> Outcome<Vec<Root>> {
    let (cluster, lock) = target::rendered(stored)?;
    let in_order = Vec::from_iter(
        Root::ALL
            .into_iter()
            .filter(|root| asked.is_empty() || asked.contains(root)),
    );
    match &lock.rotation {
        Some(Rotation { only, .. }) if asked.is_empty() || *only == in_order => {
            return Ok(only.clone());
        }
        Some(Rotation { only, .. }) => {
            return Err(Failure::Refused(format!(
                "a rotation of {} is under way. Finish it first, without `--only`.",
                value::joined(only, ", ")
            )));
        }
        None => {}
    }
    let mut only = Vec::new();
    for root in in_order {
        match rotation::obstacle(root, cluster)
            .map(|why| format!("{root} is not kubeloom's to replace: {why}"))
        {
            None => only.push(root),
            Some(message) if asked.is_empty() => operator.tell(Progress::Stage {
                title: &format!("{message}. It stays as it is."),
            }),
            Some(message) => return Err(Failure::Refused(message)),
        }
    }
    (!only.is_empty())
        .then_some(only)
        .ok_or_else(|| Failure::Refused("there is nothing to replace.".to_owned()))
}

/// The new keys are on the disk, with the lock that names them, before any host sees them.
fn advance(place: &Place, only: &[Root]) -> Outcome<Option<Round>> {
    let entropy = entropy()?;
    let (round, stored) = change_keys(place, |cluster, secrets, lock| match lock.rotation {
        None => Ok(rotation::begin(only.to_vec(), cluster, secrets, lock, &entropy).map(Some)?),
        Some(_) => Ok(rotation::advance(secrets, lock)?),
    })?;
    let moved = stored.secrets_path().join(NEXT);
    if round.is_none() && moved.is_dir() {
        fs::remove_dir_all(&moved).at(&moved)?;
    }
    Ok(round)
}

/// For restoring a snapshot from before a rotation.
pub fn recall_encryption_keys(place: &Place) -> Outcome<usize> {
    let recall = |_: &Cluster, secrets: &mut Secrets, lock: &mut Lock| {
        if lock.rotation.is_some() {
            return Err(Failure::Refused(
                "a rotation is under way. Finish it first.".to_owned(),
            ));
        }
        match rotation::recall_encryption_keys(secrets, lock)? {
            0 => Err(Failure::Refused(format!(
                "secrets/{}ca/ has no encryption key that the bundle lacks.",
                pki::REPLACED
            ))),
            added => Ok(added),
        }
    };
    Ok(change_keys(place, recall)?.0)
}

/// The bundle stays claimed until what is given back is dropped.
fn change_keys<T>(
    place: &Place,
    change: impl FnOnce(&Cluster, &mut Secrets, &mut Lock) -> Outcome<T>,
) -> Outcome<(T, Stored)> {
    let mut stored = place.claim()?;
    let (cluster, lock) = target::rendered(&stored)?;
    let (mut secrets, mut lock) = (stored.contents.secrets.clone(), lock.clone());
    pki::verify(&secrets, Some(&lock.authorities))?;
    let result = change(cluster, &mut secrets, &mut lock)?;
    (stored.contents.secrets, stored.contents.earlier.lock) = (secrets, Some(lock));
    save::again(&stored, false)?;
    Ok((result, stored))
}
