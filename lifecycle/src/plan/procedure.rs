//! The order of hosts, their batches, drains and health gates. Nothing else knows them: a plan fills these rules with
//! hosts, and the playbooks leave that to Ansible.

use Trait::*;
use serde::Serialize;
use shared::contract::{Holdout, Phase};

pub const SNAPSHOT_TO_RESTORE: &str = "/var/lib/kubeloom/to-restore.db";

/// What a rule may ask of a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    Etcd,
    ControlPlane,
    /// It is neither of those.
    Worker,
    /// It is new, or gets something that it does not have.
    Changed,
    /// It is new to the cluster, or to etcd.
    Joining,
    /// It joins under a name that was removed.
    Returning,
    Leaving,
    /// It gets another address.
    Moving,
    /// A certificate of its own has expired.
    Expired,
    /// It does not answer, or is not to be touched.
    Absent,
    /// Its etcd or its API server gets another version.
    Upgrading,
    /// Its kubelet or its runtime gets another minor release.
    Draining,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// Installs, and lets etcd found the cluster.
    Found,
    /// Checks the host, and fetches its packages and programs.
    Stage,
    Install,
    InstallPhase(Phase),
    /// Installs, and leaves etcd stopped.
    InstallForRestore,
    Snapshot,
    /// From [`SNAPSHOT_TO_RESTORE`].
    Restore,
    Drain,
    /// Only a node that `Drain` cordoned.
    Uncordon,
    /// Drains the node, deletes it, keeps it out and removes its etcd member.
    Remove,
    /// Uninstalls, with all data. The host may be gone.
    Purge,
    Admit,
    /// Replaces the certificates that have expired.
    Heal,
    Settle(Holdout),
    Defragment,
    /// Waits until each chart has been tried.
    AwaitCharts,
}

/// The hosts that carry out an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    Itself,
    /// One that runs, and stays.
    ControlPlane,
    /// That one, and then a member of etcd that stays, if only that can take the host's member out.
    Keepers,
}

impl Action {
    pub fn runner(self) -> Runner {
        match self {
            Self::Drain | Self::Uncordon | Self::Admit => Runner::ControlPlane,
            Self::Remove => Runner::Keepers,
            _ => Runner::Itself,
        }
    }

    /// The trait without which a host's turn leaves it out.
    pub fn condition(self) -> Option<Trait> {
        matches!(self, Self::Drain | Self::Uncordon).then_some(Draining)
    }

    /// For `install.sh`. `node` is the one whose turn it is.
    pub fn arguments(self, node: &str, gate: Gate) -> Vec<String> {
        let wait = if gate == Gate::Healthy { "--wait" } else { "" };
        let words: &[&str] = match self {
            Self::Found => &["--init", wait],
            Self::Install => &[wait],
            Self::InstallPhase(phase) => &["--phase", &phase.to_string(), wait],
            Self::Stage => &["--stage"],
            Self::InstallForRestore => &["--for-restore", "--force", "--allow-older"],
            Self::Restore => &["--restore", SNAPSHOT_TO_RESTORE],
            Self::Snapshot => &["--snapshot"],
            Self::Drain => &["--drain", node, "--for-update"],
            Self::Uncordon => &["--uncordon", node, "--for-update"],
            Self::Remove => &["--remove-node", node],
            Self::Purge => &["--uninstall", "--purge"],
            Self::Admit => &["--admit", node],
            Self::Heal => &["--heal"],
            Self::Settle(holdout) => &["--settle", &holdout.to_string()],
            Self::Defragment => &["--defragment"],
            Self::AwaitCharts => &["--charts"],
        };
        words
            .iter()
            .filter(|word| !word.is_empty())
            .map(|word| word.to_string())
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Pace {
    /// One host does it for all.
    FirstOnly,
    OneByOne,
    Batches(usize),
    AllAtOnce,
}

/// What must hold before the next hosts have their turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Gate {
    /// The actions succeeded.
    Done,
    /// The host's services run, and its etcd, API server and node answer.
    Healthy,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    pub title: &'static str,
    /// It applies if some host has all the traits of one of these.
    #[serde(skip)]
    pub when: &'static [&'static [Trait]],
    /// It takes the hosts that have all of `with`, and none of `without`.
    #[serde(skip)]
    pub with: &'static [Trait],
    #[serde(skip)]
    pub without: &'static [Trait],
    #[serde(skip)]
    pub actions: &'static [Action],
    pub pace: Pace,
    pub gate: Gate,
    /// Whether installing the earlier bundle undoes it.
    pub reversible: bool,
    /// It runs from the installed bundle, which still knows the hosts that leave.
    pub before_render: bool,
}

const UPDATE: Rule = Rule {
    title: "",
    when: &[&[]],
    with: &[],
    without: &[],
    actions: &[Action::Drain, Action::Install, Action::Uncordon],
    pace: Pace::OneByOne,
    gate: Gate::Healthy,
    reversible: true,
    before_render: false,
};
const UPGRADE: Rule = Rule {
    when: &[&[Upgrading]],
    with: &[ControlPlane, Changed],
    without: &[Joining],
    reversible: false,
    ..UPDATE
};
const WORKERS: Rule = Rule {
    actions: &[Action::Install],
    pace: Pace::Batches(5),
    ..UPDATE
};

/// Hosts wait for each other, so none can be asked to be healthy before the rest have begun.
pub const FOUNDING: Rule = Rule {
    title: "Install each host, in any order. Each gets its own part of the bundle and nothing else.",
    actions: &[Action::Found],
    pace: Pace::AllAtOnce,
    gate: Gate::Done,
    ..UPDATE
};

pub const REMOVAL: Rule = Rule {
    title: "Drain and remove the node, and uninstall its host if that still runs.",
    with: &[Leaving],
    actions: &[Action::Remove, Action::Purge],
    gate: Gate::Done,
    reversible: false,
    before_render: true,
    ..UPDATE
};

/// Every change to a running cluster.
pub const CHANGE: &[Rule] = &[
    Rule {
        title: "Save a snapshot of etcd.",
        when: &[&[Upgrading], &[Etcd, Joining], &[Etcd, Leaving]],
        with: &[Etcd],
        without: &[Joining, Leaving],
        actions: &[Action::Snapshot],
        pace: Pace::FirstOnly,
        reversible: true,
        ..REMOVAL
    },
    // A dead member counts against the quorum, so it leaves before its successor joins.
    REMOVAL,
    // Until then the others look for it in vain, and cannot spare a member.
    Rule {
        title: "Move the control-plane host to its new address.",
        with: &[Moving],
        without: &[Worker],
        actions: &[Action::Install],
        reversible: false,
        ..UPDATE
    },
    Rule {
        title: "Let the new nodes register, should their names have been removed.",
        with: &[Returning],
        actions: &[Action::Admit],
        gate: Gate::Done,
        ..UPDATE
    },
    Rule {
        title: "Upgrade etcd, one member at a time.",
        with: &[Etcd, Changed],
        actions: &[Action::InstallPhase(Phase::Etcd)],
        ..UPGRADE
    },
    Rule {
        title: "Upgrade every API server, one at a time.",
        actions: &[Action::InstallPhase(Phase::Apiserver)],
        ..UPGRADE
    },
    Rule {
        title: "Upgrade the controllers and add-ons.",
        actions: &[Action::InstallPhase(Phase::Controllers)],
        ..UPGRADE
    },
    // A lone member listens for others only after this.
    Rule {
        title: "Update the control plane, one host at a time.",
        with: &[Changed],
        without: &[Worker, Joining, Moving],
        ..UPDATE
    },
    Rule {
        title: "Let the new control-plane hosts join, one at a time.",
        with: &[Joining],
        without: &[Worker],
        reversible: false,
        ..UPDATE
    },
    Rule {
        title: "Update the workers.",
        with: &[Worker, Changed],
        without: &[Joining, Draining],
        ..WORKERS
    },
    // Before any drain, so that the pods have somewhere to go.
    Rule {
        title: "Install the new workers.",
        with: &[Worker, Joining],
        ..WORKERS
    },
    Rule {
        title: "Drain the worker, update it, and let it take pods again.",
        with: &[Worker, Draining],
        without: &[Joining],
        ..UPDATE
    },
];

/// What `kubeloom apply` does before [`CHANGE`], so that nothing stops for a download that then fails.
pub const STAGING: Rule = Rule {
    title: "Fetch the packages and programs.",
    with: &[Changed],
    actions: &[Action::Stage],
    ..FOUNDING
};

/// That too: a host with such a certificate serves nobody, and etcd has no quorum until several have new ones.
pub const HEALING: Rule = Rule {
    title: "Replace the certificates that have expired.",
    with: &[Expired],
    actions: &[Action::Heal],
    ..FOUNDING
};

/// What `kubeloom apply` does last, since a chart's hooks may need the workers.
pub const CHARTS: Rule = Rule {
    title: "See how the charts went.",
    with: &[ControlPlane, Changed],
    actions: &[Action::AwaitCharts],
    pace: Pace::FirstOnly,
    ..FOUNDING
};

/// [`FOUNDING`] for a caller that has all hosts in hand at once.
pub const FOUNDING_TOGETHER: Rule = Rule {
    title: "Found the cluster.",
    gate: Gate::Healthy,
    ..TOGETHER
};

/// A member that has data waits for the rest, and they join it. Were they let found, they might outvote it with nothing.
pub const FOUNDING_RESUMED: Rule = Rule {
    title: "Finish founding the cluster.",
    actions: &[Action::Install],
    ..FOUNDING_TOGETHER
};

const TOGETHER: Rule = Rule {
    reversible: false,
    ..FOUNDING
};

pub const RESTORE: &[Rule] = &[
    Rule {
        title: "Install every host, and stop etcd.",
        actions: &[Action::InstallForRestore],
        ..TOGETHER
    },
    Rule {
        title: "Restore the snapshot on every member.",
        with: &[Etcd],
        actions: &[Action::Restore],
        pace: Pace::OneByOne,
        ..TOGETHER
    },
    Rule {
        title: "Wait for the cluster.",
        actions: &[Action::Install],
        gate: Gate::Healthy,
        ..TOGETHER
    },
];

pub const RESET: Rule = Rule {
    title: "Uninstall, and delete etcd's data and the keys.",
    with: &[Leaving],
    actions: &[Action::Purge],
    before_render: true,
    ..TOGETHER
};

pub const RESTART_PODS: Rule = Rule {
    title: "Restart the pods that have the old CA or an old token, within their disruption budgets.",
    with: &[ControlPlane],
    actions: &[Action::Settle(Holdout::Pods)],
    pace: Pace::FirstOnly,
    ..FOUNDING
};

pub const RENEW_TOKENS: Rule = Rule {
    title: "Sign the long-lived tokens anew.",
    actions: &[Action::Settle(Holdout::Tokens)],
    ..RESTART_PODS
};

pub const REWRITE_SECRETS: Rule = Rule {
    title: "Write every Secret again, with the new key.",
    actions: &[Action::Settle(Holdout::Secrets)],
    ..RESTART_PODS
};

pub const DEFRAGMENT: Rule = Rule {
    title: "Clear etcd's files of what the old key encrypted.",
    with: &[Etcd],
    actions: &[Action::Defragment],
    ..RESTART_PODS
};

pub const FORGET_OLD_CAS: Rule = Rule {
    title: "Have controllers and aggregated servers forget the old CAs.",
    actions: &[Action::Settle(Holdout::Trust)],
    ..RESTART_PODS
};
