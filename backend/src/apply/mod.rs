//! Takes the hosts to the described cluster, from wherever they are.

mod leavers;
mod survey;

use crate::{
    api::Api,
    failure::{Failure, Outcome},
    fleet::Fleet,
    operator::{Operator, Problem, Progress, Question},
    pools::{
        members,
        offers::{self, Outdated},
    },
    ports,
    report::{
        Reports, {self},
    },
    rollout::{InstallOptions, Rollout},
    store,
    target::{Place, Wanted},
};
use lifecycle::{
    pki::ADMIN_KUBECONFIG,
    plan::{
        Kind, NodeChange, Traits,
        procedure::{
            Rule, Trait, {self},
        },
        {self},
    },
};
use shared::{
    cluster::{Cluster, Host, Settings},
    components::{
        ClusterExt, apiserver, charts, etcd,
        general::{APISERVER_ADDRESS, BIN_DIR},
        pools, ssh,
    },
    contract::Event,
    diagnostic::{Code, quoted},
    syntax::shell,
};

pub struct Request {
    pub place: Place,
    /// All, if there are none.
    pub nodes: Vec<String>,
    pub is_dry_run: bool,
    pub is_forced: bool,
    pub options: InstallOptions,
}

impl Request {
    fn passes(&self, option: &str) -> bool {
        self.options
            .arguments
            .iter()
            .any(|argument| argument == option)
    }

    fn takes(&self, name: &String) -> bool {
        self.nodes.is_empty() || self.nodes.contains(name)
    }
}

fn is_core(host: &Host) -> bool {
    host.get(&etcd::ENABLE) || host.get(&apiserver::ENABLE)
}

pub fn apply(request: &Request, operator: &dyn Operator) -> Outcome {
    let wanted = Wanted::read(&request.place, request.is_forced, operator)?;
    let cluster = &wanted.cluster;
    if cluster.pools.is_empty() {
        refuse_unknown(&request.nodes, cluster)?;
    }
    if let Some(name) = leavers::unlisted(&wanted).filter(|_| !request.nodes.is_empty()) {
        return Err(Failure::Refused(format!(
            "`{name}` has left the description, and `--node` cannot remove it. Apply without `--node`."
        )));
    }
    let hosts = Vec::from_iter(
        cluster
            .hosts()
            .filter(|host| is_core(host) || request.takes(&host.node.name)),
    );
    let mut fleet = Fleet::new(operator);
    fleet.reach(&hosts);
    if !request.is_dry_run {
        fleet.lock(&hosts)?;
    }
    let consent = |changes: &[NodeChange]| {
        let leaving = changes.iter().filter(|it| it.action == Kind::Remove);
        let leaving = Vec::from_iter(leaving.map(|it| it.name.clone()));
        let agrees = operator.agrees(Question::GoOn)
            && (leaving.is_empty() || operator.agrees(Question::Remove(&leaving)));
        agrees
            .then_some(())
            .ok_or_else(|| Failure::Refused("nothing was changed.".to_owned()))
    };
    let changed = converge(request, &wanted, &mut fleet, &hosts, consent)?;
    if !request.is_dry_run {
        operator.tell(Progress::Done {
            changed,
            kubectl: &kubectl(&wanted, &fleet),
        });
    }
    fleet.verdict()
}

/// Shows the plan for the `listed` hosts, which are connected, and for the pools' members. It carries that out if there is
/// `consent`, and gives the number of hosts that change.
pub(crate) fn converge(
    request: &Request,
    wanted: &Wanted,
    fleet: &mut Fleet,
    listed: &[Host],
    consent: impl FnOnce(&[NodeChange]) -> Outcome,
) -> Outcome<usize> {
    let (part, waits) = (|host: Host| wanted.part(host), !request.is_dry_run);
    let mut reports = report::gather(fleet, listed, waits, part);
    let roster = members::roster(&wanted.cluster, &reports);
    let cluster = &wanted.cluster.with_members(
        roster
            .iter()
            .filter(|it| wanted.cluster.pool(&it.pool).is_some()),
    );
    refuse_unknown(&request.nodes, cluster)?;
    let joined = Vec::from_iter(
        cluster
            .members()
            .filter(|host| request.takes(&host.node.name)),
    );
    let problems = [
        members::reach(fleet, &joined, &wanted.lock, &mut reports, waits, part),
        members::namesakes(&wanted.cluster, &roster),
        members::laggards(cluster, &reports),
    ];
    problems
        .into_iter()
        .flatten()
        .for_each(|problem| fleet.report(problem));

    let mut changes = check(
        request,
        wanted,
        fleet,
        &[listed, &joined].concat(),
        &reports,
    )?;
    let rules = choose(request, wanted, fleet, &changes, &reports)?;
    changes.retain(|change| request.takes(&change.name));
    let old = leavers::with_strangers(wanted, &reports).with_members(&roster);
    if request.nodes.is_empty() {
        changes.extend(leavers::find(&old, cluster, wanted, fleet, &reports));
    }
    let stages = plan::stages(
        &rules,
        &old,
        cluster,
        &traits(&old, cluster, fleet, &changes),
    );
    let changed = changes.len();
    let is_table = |event: &Event| matches!(event, Event::Written { path, .. } if path == pools::INSTALLED_TABLE);
    let has_pools = !cluster.pools.is_empty()
        || reports
            .values()
            .flat_map(|report| &report.events)
            .any(is_table);
    let offers =
        (has_pools && request.nodes.is_empty()).then(|| outdated_offers(wanted, fleet, listed));
    let offers = offers.transpose()?.filter(|offers| !offers.is_empty());
    changes.extend(offers.iter().flat_map(|offers| offers.changes(wanted)));
    fleet.operator.tell(Progress::Plan {
        nodes: &changes,
        stages: &stages,
    });
    if request.is_dry_run {
        return Ok(changed);
    }
    if !stages.is_empty() || offers.is_some() {
        consent(&changes)?;
    }
    if let Some((offers, api)) = offers
        .as_ref()
        .and_then(|it| Some((it, Api::among(fleet, listed)?)))
    {
        offers.withdraw(&api)?;
    }
    let mut options = request.options.clone();
    // A control plane judges new add-ons before the workers have had their turn.
    if changes.iter().any(NodeChange::may_change_pulls) {
        options.arguments.push("--pulls-may-fail".to_owned());
    }
    let rollout = Rollout {
        fleet,
        options: &options,
    };
    // Until they are gone, the folder must remember those that leave.
    let (before, after) = stages.split_at(
        stages
            .iter()
            .rposition(|it| it.rule.before_render)
            .map_or(0, |last| last + 1),
    );
    rollout.run(before)?;
    wanted.save()?;
    if !report::nodes(&reports).is_empty() {
        request.place.note_whether_it_runs(true)?;
    }
    rollout.run(after)?;
    if !stages.is_empty() {
        request.place.note_whether_it_runs(true)?;
    }
    // Last, so that no machine joins with what the cluster could not take.
    if let Some(offers) = offers {
        let silent = || {
            Failure::Refused(
                "no API server answers, so machines still join the pools with their old files."
                    .to_owned(),
            )
        };
        offers.publish(&Api::among(fleet, listed).ok_or_else(silent)?)?;
    }
    Ok(changed)
}

fn outdated_offers(wanted: &Wanted, fleet: &Fleet, listed: &[Host]) -> Outcome<Outdated> {
    let standing = Api::among(fleet, listed).map(|api| offers::standing(&api));
    Outdated::find(wanted, standing.transpose()?.unwrap_or_default())
}

pub(crate) fn refuse_unknown(names: &[String], cluster: &Cluster) -> Outcome {
    match names.iter().find(|name| cluster.host(name).is_none()) {
        Some(name) => Err(Failure::Broken(format!(
            "the cluster has no node {}",
            quoted(name)
        ))),
        None => Ok(()),
    }
}

/// Reports every problem of every host, and gives the changes of those that have any. Only a host that is down, or a pool's
/// member, stops nobody else.
pub(crate) fn check(
    request: &Request,
    wanted: &Wanted,
    fleet: &Fleet,
    hosts: &[Host],
    reports: &Reports,
) -> Outcome<Vec<NodeChange>> {
    let mistaken = |name: &String| {
        let report = reports.get(name)?;
        let is_replaced = (request.passes("ca") || request.passes("etcd-ca"))
            && report.identity.node == *name
            && report.identity.cluster == wanted.cluster.name();
        report.mistaken(name, &wanted.lock).filter(|_| !is_replaced)
    };
    let whole = reports
        .keys()
        .filter_map(mistaken)
        .chain(report::twins(reports))
        .chain(report::skewed_clocks(reports));
    whole.for_each(|problem| fleet.report(problem));
    // No key goes to a machine that is not the node.
    let right = Vec::from_iter(hosts.iter().copied().filter(|host| {
        reports.contains_key(&host.node.name) && mistaken(&host.node.name).is_none()
    }));
    let mut changes = survey::changes(fleet, wanted, &right, &request.options, reports)?;
    let joins = |host: Host| {
        changes
            .iter()
            .any(|it| it.survey.joins && it.name == host.node.name)
    };
    if !request.passes("--firewall") && changes.iter().any(|it| it.survey.joins) {
        // A running host may have a firewall of ours, which its update opens further.
        let is_wanted =
            |need: &ports::Need| joins(need.to) || joins(need.from) && need.purpose == ports::API;
        ports::closed(fleet, &wanted.cluster, is_wanted)
            .into_iter()
            .for_each(|problem| fleet.report(problem));
    }
    let is_of_member = |problem: &Problem| {
        problem
            .node
            .as_ref()
            .and_then(|name| reports.get(name))
            .is_some_and(|it| it.is_member)
    };
    let (of_members, others): (Vec<_>, Vec<_>) =
        fleet.problems().into_iter().partition(is_of_member);
    if reports.is_empty()
        || others
            .iter()
            .any(|problem| problem.code != Code::HostUnreachable)
    {
        return Err(Failure::Refused("nothing was changed.".to_owned()));
    }
    changes.retain(|change| {
        of_members
            .iter()
            .all(|problem| problem.node.as_ref() != Some(&change.name))
    });
    Ok(changes)
}

/// Whether to found the cluster or to change it.
fn choose(
    request: &Request,
    wanted: &Wanted,
    fleet: &Fleet,
    changes: &[NodeChange],
    reports: &Reports,
) -> Outcome<Vec<Rule>> {
    let refuse = |code, message: String, help: &str| {
        fleet.report(Problem::of_cluster(code, message, help));
        Err(Failure::Refused("nothing was changed.".to_owned()))
    };
    let core = Vec::from_iter(
        wanted
            .cluster
            .hosts()
            .filter(is_core)
            .map(|host| &host.node.name),
    );
    let of_core = || changes.iter().filter(|change| core.contains(&&change.name));
    let has_data = etcd::is_external(&wanted.cluster)
        || reports.values().any(|report| report.identity.has_data);
    // A founding that was cut short has members that wait for the rest, so it cannot go on one host at a time.
    let is_unfinished =
        of_core().any(|it| it.survey.joins) || of_core().all(|it| it.restarts.is_empty());
    let founds =
        !wanted.lock.ran && report::nodes(reports).is_empty() && (!has_data || is_unfinished);
    let needs_all = founds || of_core().any(|it| it.survey.upgrade || it.survey.joins);
    let left_out = core.iter().find(|name| {
        !fleet.has(name)
            || !request.takes(name) && (founds || of_core().any(|it| it.survey.upgrade))
    });
    if let Some(name) = left_out.filter(|_| needs_all) {
        let message = format!(
            "founding, upgrading or adding a control plane takes every control plane and etcd host, and `{name}` is missing"
        );
        return refuse(
            Code::HostUnreachable,
            message,
            "Bring it in, or first take it out of the description.",
        );
    }
    if wanted.lock.ran && !has_data {
        let message = "this cluster has run, and no etcd host that answers has its data".to_owned();
        return refuse(
            Code::EtcdMemberLost,
            message,
            "Use `kubeloom restore`. To begin an empty cluster, first run `kubeloom reset`.",
        );
    }
    let mut rules = match (founds, has_data) {
        (true, false) => vec![procedure::RESET, procedure::FOUNDING_TOGETHER],
        (true, true) => vec![procedure::RESET, procedure::FOUNDING_RESUMED],
        (false, _) => [&[procedure::STAGING, procedure::HEALING], procedure::CHANGE].concat(),
    };
    rules.extend(charts::uses_helm(&wanted.cluster).then_some(procedure::CHARTS));
    Ok(rules)
}

fn traits(old: &Cluster, new: &Cluster, fleet: &Fleet, changes: &[NodeChange]) -> Traits {
    // Whether a name was ever removed is for the cluster to know.
    let of_change = |change: &NodeChange| {
        let traits = change
            .traits()
            .into_iter()
            .chain((change.action == Kind::Add).then_some(Trait::Returning));
        (change.name.clone(), traits.collect())
    };
    let mut traits: Traits = changes.iter().map(of_change).collect();
    for node in old
        .nodes
        .iter()
        .chain(&new.nodes)
        .filter(|node| !fleet.has(&node.name))
    {
        traits
            .entry(node.name.clone())
            .or_default()
            .push(Trait::Absent);
    }
    traits
}

pub(crate) fn kubectl(wanted: &Wanted, fleet: &Fleet) -> String {
    let (cluster, servers) = (&wanted.cluster, wanted.cluster.apiservers());
    let is_up = |host: &&Host| fleet.has(&host.node.name);
    let path = store::real_path(&wanted.stored.secrets_path()).join(ADMIN_KUBECONFIG);
    let usual = format!(
        "kubectl --kubeconfig {}",
        shell::word(&path.to_string_lossy())
    );
    let endpoint = cluster.get(&APISERVER_ADDRESS);
    match servers.iter().find(is_up) {
        Some(&host) if ssh::jumps(host).is_some() => ssh::as_root(host, |sudo| {
            format!("{sudo}{}/kubectl get nodes", host.get(&BIN_DIR))
        }),
        Some(host)
            if servers
                .iter()
                .any(|it| !is_up(&it) && it.is_named_by(&endpoint)) =>
        {
            format!(
                "{usual} --context {}-{} get nodes",
                cluster.name(),
                host.node.name
            )
        }
        _ => format!("{usual} get nodes"),
    }
}
