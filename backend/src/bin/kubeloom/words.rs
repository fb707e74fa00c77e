//! What the terminal and the page both say.

use indicatif::HumanBytes;
use lifecycle::{
    pki::{self, Root},
    plan::{Stage, procedure::Action},
};
use operations::{event::Event, render::now, status::Status};
use shared::{components::network_policy::Enforcer, value::joined};

const MOST_NAMED: usize = 8;

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn stage(Stage { rule, turns }: &Stage) -> String {
    let named = turns.iter().take(MOST_NAMED);
    let mut names = Vec::from_iter(named.map(|turn| turn.host.node.name.clone()));
    names.extend(
        (turns.len() > MOST_NAMED).then(|| format!("and {} more", turns.len() - MOST_NAMED)),
    );
    let warning = if rule.reversible {
        ""
    } else {
        " (cannot be undone)"
    };
    format!(
        "{}{warning}: {}",
        rule.title.trim_end_matches('.'),
        names.join(", ")
    )
}

pub fn doing(action: Action) -> String {
    match action {
        Action::InstallPhase(phase) => return format!("installing the {phase} phase"),
        Action::Settle(holdout) => return format!("seeing to the {holdout}"),
        Action::Found | Action::Install | Action::InstallForRestore => "installing",
        Action::Stage => "fetching",
        Action::Snapshot => "saving a snapshot",
        Action::Restore => "restoring",
        Action::Drain => "draining",
        Action::Uncordon => "uncordoning",
        Action::Remove => "leaving the cluster",
        Action::Purge => "uninstalling",
        Action::Admit => "being admitted",
        Action::Heal => "replacing expired certificates",
        Action::AwaitCharts => "looking at the charts",
        Action::Defragment => "defragmenting",
    }
    .to_owned()
}

pub fn rotation(keys: &[Root]) -> String {
    let mut text = format!(
        "This replaces {}, and restarts the services that use them three times, host by host.",
        joined(keys, ", ")
    );
    if keys.contains(&Root::Ca) || keys.contains(&Root::ServiceAccount) {
        text += " Pods that have a service account's token are restarted too, within their disruption budgets.";
    }
    if keys.contains(&Root::Ca) {
        text += " Every kubeconfig but the bundle's own stops working, and so does every token for joining a pool.";
    }
    text
}

/// What holds for the whole cluster.
pub fn facts(
    Status {
        etcd,
        next_expiry,
        policy_enforcer,
        ..
    }: &Status,
) -> Vec<String> {
    let etcd = (!etcd.members.is_empty()).then(|| {
        format!(
            "etcd: {} ({}), {}. Newest snapshot: {}.",
            count(etcd.members.len(), "member"),
            etcd.members.join(", ").escape_default(),
            HumanBytes(etcd.bytes),
            etcd.newest_snapshot.map_or("none".to_owned(), pki::date)
        )
    });
    let expiry = next_expiry.map(|time| {
        let days = usize::try_from(time.saturating_sub(now()) / pki::DAY).unwrap_or_default();
        format!(
            "The next certificate expires on {}, in {}.",
            pki::date(time),
            count(days, "day")
        )
    });
    let policies = (*policy_enforcer == Enforcer::Nobody).then(|| {
        "NetworkPolicies are not enforced: `addons.networkPolicy.enable` is off.".to_owned()
    });
    [etcd, expiry, policies].into_iter().flatten().collect()
}

pub fn event(event: Event) -> Option<String> {
    Some(match event {
        Event::Rendering { .. } | Event::SetAside([]) => return None,
        Event::Waiting(folder) => format!("Waiting for another kubeloom in {}.", folder.display()),
        Event::Finishing(folder) => {
            format!("Finishing an interrupted write to {}.", folder.display())
        }
        Event::Retired(folder) => format!(
            "The keys that were replaced are in {}. Keep them as long as the snapshots from before.",
            folder.display()
        ),
        Event::SetAside(paths) => format!(
            "warning: {} had to make room, and may hold what you wrote. Move that into the description, and then delete:\n  {}{}",
            count(paths.len(), "file"),
            joined(
                paths.iter().take(MOST_NAMED).map(|path| path.display()),
                "\n  "
            ),
            if paths.len() > MOST_NAMED {
                "\n  and the others beside them"
            } else {
                ""
            }
        ),
        Event::MissingFile(path) => format!(
            "warning: {} is missing or is not text. Put it there and render again: until then, what needs it waits.",
            path.display()
        ),
    })
}
