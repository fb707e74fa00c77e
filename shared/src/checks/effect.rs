//! Settings that would not do what they seem to: where nothing reads them, on some servers only, or meant for a shell.

use crate::{
    cluster::{Cluster, Host, Layer, Scope, Settings, Spec},
    components::{
        ClusterExt, Component, apiserver, dns, {self},
    },
    diagnostic::{Code, Diagnostic, quoted},
    kind::{Flags, Kind, Typed},
    report::Report,
};
use serde_json::Value;

pub fn check(cluster: &Cluster, report: &mut Report) {
    let mut members: Vec<Vec<Host>> = vec![Vec::new(); cluster.groups.len()];
    for host in cluster.hosts_and_pools() {
        host.node
            .groups
            .iter()
            .for_each(|group| members[*group].push(host));
        layer(&host.node.layer, &[host], report);
    }
    for (group, hosts) in cluster.groups.iter().zip(&members) {
        layer(&group.layer, hosts, report);
    }
    layer(
        &cluster.layer,
        &Vec::from_iter(cluster.hosts_and_pools()),
        report,
    );
    if cluster.has_sound_nodes() {
        servers_agree(cluster, report);
    }
}

/// `hosts` are those for which the layer holds.
fn layer(layer: &Layer, hosts: &[Host], report: &mut Report) {
    if layer.is_empty() {
        return;
    }
    for component in components::ALL {
        for spec in component.options {
            let Some(value) = layer.get(spec) else {
                continue;
            };
            if spec.kind == Kind::Flags {
                shell_words(layer, spec, value, report);
            }
            let is_idle = |host: &Host| {
                host.node.is_sound && !(component.runs_on)(*host) && !(spec.also_used)(*host)
            };
            if !hosts.is_empty() && !is_exempt(spec, component, layer) && hosts.iter().all(is_idle)
            {
                report.add(idle(layer, spec, component, hosts));
            }
        }
    }
}

/// Whether the option may stand in a layer although no host there runs its component.
fn is_exempt(spec: &Spec, component: &Component, layer: &Layer) -> bool {
    let is_switch = spec.kind == Kind::Bool && component.options[0].key == spec.key;
    // Saving writes each pinned option, used or not. CoreDNS's pods take the top level's flags.
    let is_for_cluster = spec.pinned.is_some() || spec.key == dns::EXTRA_OPTS.spec.key;
    is_switch || spec.scope == Scope::Cluster || is_for_cluster && layer.path.segments().is_empty()
}

fn idle(layer: &Layer, spec: &Spec, component: &Component, hosts: &[Host]) -> Diagnostic {
    let (key, title) = (spec.key, component.title);
    let (place, help) = match hosts {
        _ if layer.path.segments().is_empty() => {
            ("no host has".to_owned(), "Remove it, or turn that on.")
        }
        [host] => (format!("`{}` does not have", host.node.name), MOVE),
        _ => ("no node of this group has".to_owned(), MOVE),
    };
    let message = format!("`{key}` does nothing here: it is an option of {title}, which {place}");
    let problem = Diagnostic::warning(Code::IneffectiveOption, message).at(layer.path.keys(key));
    problem.help(help).fix_by_removing()
}

const MOVE: &str = "Move it to the top level, or remove it.";

fn servers_agree(cluster: &Cluster, report: &mut Report) {
    let servers = cluster.apiservers();
    let gates = [&apiserver::FEATURE_GATES.spec];
    for spec in apiserver::OPTIONS
        .iter()
        .filter(|spec| spec.alike)
        .chain(&gates)
    {
        let differs = |pair: &&[Host]| pair[0].value(spec) != pair[1].value(spec);
        let Some(pair) = servers.windows(2).find(differs) else {
            continue;
        };
        let places = pair.iter().map(|host| host.path_of(spec, None));
        let message = format!(
            "`{}` differs between the API servers of `{}` and `{}`, and a request may reach either",
            spec.key, pair[0].node.name, pair[1].node.name
        );
        let problem = Diagnostic::warning(Code::ConflictingOptions, message);
        let own = places.max_by_key(|path| path.segments().len());
        report.add(
            problem
                .at(own.unwrap_or_default())
                .help("Set it once, at the top level."),
        );
    }
}

fn shell_words(layer: &Layer, spec: &Spec, flags: &Value, report: &mut Report) {
    let is_for_shell = |value: &&String| {
        let mut after_dollars = value.split('$').skip(1);
        value.matches('`').count() > 1
            || after_dollars.any(|rest| {
                rest.starts_with(|c: char| c.is_ascii_alphabetic() || "({_".contains(c))
            })
    };
    for (name, values) in Flags::read(flags.clone()).unwrap_or_default() {
        if let Some(value) = values.iter().find(is_for_shell) {
            let message = format!(
                "no shell reads `--{name}`, so the program gets {} letter for letter",
                quoted(value)
            );
            report.warning(
                Code::NotExpanded,
                layer.path.keys(spec.key).key(&name),
                message,
                "Write the value itself, on each node if it differs.",
            );
        }
    }
}
