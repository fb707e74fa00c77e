//! The procedure as playbooks. The hosts tell Ansible their traits, and `host/ansible/tasks/` has what each play is made of.

use super::inventory::group;
use crate::plan::procedure::{
    Action, Pace, Rule, Runner, Trait, {self},
};
use serde_json::{Value, json};
use shared::{render::File, syntax::yaml, value};

const INSTALL: &str = "\
Installs every node at once, or those that --limit names. From the bundle's folder:

  ansible-playbook -i ansible/inventory.yaml ansible/install.yaml -e init=true

  -e init=true        the cluster is new
  -e binaries=DIR     a folder on the hosts, for --binaries
  -e firewall=KIND    nftables, firewalld or ufw
  -e secrets=DIR      the folder of the keys, if not secrets/
  -e force=true       for --force
  -e packages=false   install none of the distribution's packages

To change a cluster that runs, use update.yaml.";

const UPDATE: &str = "\
Checks every host, and brings a running cluster up to this bundle. It stops at the first host that does not become
healthy, and can be run again.

  ansible-playbook -i ansible/inventory.yaml ansible/update.yaml

It takes install.yaml's options but init, -e batch=N for the workers to take at once, and -e drain=false.";

const UPGRADE: &str = "As update.yaml, with a snapshot and in phases even where no host gets another etcd or API server.";

const REMOVE: &str = "\
Takes one node out of the cluster, and clears its host if that answers. Run it from the bundle that still lists the node.
Then drop the node from cluster.yaml, render, and run update.yaml.

  ansible-playbook -i ansible/inventory.yaml ansible/remove.yaml -e node=NAME

With -e via=NAME, that control plane does the work instead of the first.";

pub fn files() -> [File; 4] {
    let first = |name: &str, tasks: &str| {
        let tasks = json!([{"ansible.builtin.import_tasks": format!("tasks/{tasks}.yaml")}]);
        json!({"name": name, "hosts": "all", "become": true, "gather_facts": false, "vars_files": "tasks/vars.yaml", "tasks": tasks})
    };
    let needs_old_bundle = |rule: &&Rule| {
        rule.with
            .iter()
            .any(|it| [Trait::Leaving, Trait::Returning].contains(it))
    };
    let mut update = vec![first("Check every host", "survey")];
    update.extend(
        procedure::CHANGE
            .iter()
            .filter(|rule| !needs_old_bundle(rule))
            .map(play),
    );
    let upgrade =
        json!({"ansible.builtin.import_playbook": "update.yaml", "vars": {"upgrade": true}});
    [
        ("install", INSTALL, vec![play(&procedure::FOUNDING)]),
        ("update", UPDATE, update),
        ("upgrade", UPGRADE, vec![upgrade]),
        (
            "remove",
            REMOVE,
            vec![first("Find the node", "leaving"), play(&procedure::REMOVAL)],
        ),
    ]
    .map(|(name, help, plays)| {
        let comment: String = help
            .lines()
            .map(|line| format!("# {line}").trim_end().to_owned() + "\n")
            .collect();
        File::new(
            format!("ansible/{name}.yaml"),
            comment + &yaml::document(&plays.into()),
        )
    })
}

/// Every host counts as changed: one that is up to date is left as it is.
fn pattern(with: &[Trait], without: &[Trait]) -> String {
    let groups = |traits: &[Trait], sign| {
        String::from_iter(
            traits
                .iter()
                .filter_map(|it| Some(format!(":{sign}{}", group(*it)?))),
        )
    };
    format!("all{}{}", groups(with, '&'), groups(without, '!'))
}

fn play(rule: &Rule) -> Value {
    let mut hosts = pattern(rule.with, rule.without);
    if !rule.when.contains(&&[][..]) {
        let any = rule
            .when
            .iter()
            .map(|traits| format!("query('inventory_hostnames', '{}')", pattern(traits, &[])));
        hosts = format!(
            "{{{{ '{hosts}' if {} else '!all' }}}}",
            value::joined(any, " or ")
        );
    }
    let mut play = json!({
        "name": rule.title,
        "hosts": hosts,
        "become": true,
        "gather_facts": false,
        "vars_files": "tasks/vars.yaml",
        "serial": match rule.pace {
            Pace::OneByOne => json!(1),
            Pace::Batches(size) => json!(format!("{{{{ batch | default({size}) }}}}")),
            Pace::FirstOnly | Pace::AllAtOnce => Value::Null,
        },
        "any_errors_fatal": rule.pace != Pace::AllAtOnce,
        // By itself, that stops only when a whole batch has failed.
        "max_fail_percentage": (rule.pace != Pace::AllAtOnce).then_some(0),
        "tasks": rule.actions.iter().map(|action| task(*action, rule)).collect::<Value>(),
    });
    value::drop_nulls(&mut play);
    play
}

fn task(action: Action, rule: &Rule) -> Value {
    let arguments = json!(action.arguments("{{ this_node }}", rule.gate));
    let (file, arguments) = match action {
        Action::Found => (
            "install",
            json!(format!(
                "{{{{ {arguments} if init | default(false) | bool else [] }}}}"
            )),
        ),
        Action::Install | Action::InstallPhase(_) => ("install", arguments),
        Action::Purge => ("if-reachable", arguments),
        _ => ("command", arguments),
    };
    let in_group = action
        .condition()
        .and_then(group)
        .map(|group| format!("'{group}' in group_names"));
    let is_first = (rule.pace == Pace::FirstOnly)
        .then(|| "inventory_hostname == ansible_play_hosts | first".to_owned());
    let runners = match action.runner() {
        Runner::Itself => "{{ [inventory_hostname] }}",
        Runner::ControlPlane => "{{ [control_plane] }}",
        Runner::Keepers => "{{ keepers }}",
    };
    let mut task = json!({
        "name": format!("{action:?}"),
        "when": in_group.or(is_first),
        "ansible.builtin.include_tasks": format!("tasks/{file}.yaml"),
        "loop": runners,
        "loop_control": {"loop_var": "host"},
        "vars": {if file == "install" { "step" } else { "arguments" }: arguments},
    });
    value::drop_nulls(&mut task);
    task
}
