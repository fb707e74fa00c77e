//! Walks every option that a machine sets, and carries it over as the table says.

use super::{
    endpoint::Network,
    host::Facts,
    table::{
        Fate, {self},
    },
};
use crate::{
    draft::{Draft, Target},
    nix::{Definition, Gap},
    program::Program,
    source::Place,
    tree,
};
use shared::{
    cluster::Role,
    components::table::find,
    description::{Successor, successor},
    kind::Url,
    text::Node,
};

const MIRRORS: &str = "containerd.registryMirrors";

pub fn carry(facts: Facts, roles: &[Role], target: Target, network: &Network, draft: &mut Draft) {
    let mut walk = Walk {
        facts,
        roles,
        target,
        network,
        draft,
    };
    let all = &walk.facts.machine.configuration.definitions;
    for name in table::SERVICES
        .map(str::to_owned)
        .into_iter()
        .chain(table::host_options())
    {
        let definitions = walk.facts.nix.under(all, &name);
        walk.visit(&name, &definitions);
    }
    for option in ["networking.hostName", "networking.extraHosts"] {
        let definitions = walk.facts.nix.under(all, option);
        walk.values(option, &definitions);
    }
    let files = walk.facts.nix.under(all, "environment.etc");
    for (file, definitions) in walk.facts.nix.children(&files).0 {
        if ["containerd/", "cni/", "kubernetes/"]
            .iter()
            .any(|folder| file.starts_with(folder))
        {
            let reason = "put this file on the new hosts, or see `containerd.registryMirrors` and `kubelet.cni.config`";
            for at in walk.places(&definitions) {
                walk.draft
                    .leave_out(at, &format!("environment.etc.\"{file}\""), reason);
            }
        }
    }
}

struct Walk<'w, 'n, 'a, 's> {
    facts: Facts<'n, 'a>,
    roles: &'w [Role],
    target: Target,
    network: &'w Network<'w>,
    draft: &'w mut Draft<'s>,
}

/// For names that NixOS has dropped or renamed, which the description's own checks know too.
fn former(name: &str) -> Option<Fate> {
    let key = name.strip_prefix("services.kubernetes.")?;
    let same = find(key).map(|spec| Successor::Option(spec.key));
    match same.or_else(|| successor(key))? {
        Successor::Option(key) => find(key).map(|spec| Fate::Becomes(spec.key, "")),
        Successor::Advice(advice) => Some(Fate::OfHost(advice)),
    }
}

impl Walk<'_, '_, '_, '_> {
    fn visit(&mut self, name: &str, definitions: &[Definition]) {
        const DEEPEST: usize = 5;
        let is_section = table::has_options_below(name) || name.matches('.').count() < 2;
        match table::fate(name).or_else(|| former(name).filter(|_| !is_section)) {
            Some(Fate::Becomes(MIRRORS, _)) => self.containerd(name, definitions, 0),
            Some(Fate::Becomes(key, _)) => self.option(name, key, definitions),
            Some(Fate::Implied(_)) => {
                for value in self
                    .values(name, definitions)
                    .iter()
                    .filter(|value| tree::boolean(value) != Some(true))
                {
                    self.draft.leave_out(
                        value.span.start,
                        name,
                        table::fate(name).map_or("", Fate::note),
                    );
                }
            }
            Some(Fate::Needless(reason)) => {
                for at in self.places(definitions) {
                    self.draft.pass_over(at, name, reason);
                }
            }
            Some(fate) => self.leave_out(name, definitions, fate.note()),
            None if name.matches('.').count() < DEEPEST => {
                let (children, others) = self.facts.nix.children(definitions);
                for value in self.values(name, &others) {
                    self.draft.leave_out(
                        value.span.start,
                        name,
                        "kubeloom knows no such option of NixOS",
                    );
                }
                for (key, definitions) in children {
                    self.visit(&format!("{name}.{key}"), &definitions);
                }
            }
            None => self.leave_out(name, definitions, "kubeloom knows no such option of NixOS"),
        }
    }

    fn leave_out(&mut self, name: &str, definitions: &[Definition], reason: &str) {
        for at in self.places(definitions) {
            self.draft.leave_out(at, name, reason);
        }
    }

    /// Where it is defined, whatever its value is.
    fn places(&mut self, definitions: &[Definition]) -> Vec<Place> {
        let mut gaps = Vec::new();
        let values = self.facts.nix.values(definitions, &mut gaps);
        let known = values.iter().map(|value| value.span.start);
        known.chain(gaps.iter().map(|gap| gap.at)).collect()
    }

    /// Carries the mirrors over, and lists each other setting.
    fn containerd(&mut self, name: &str, definitions: &[Definition], depth: usize) {
        const REASON: &str =
            "kubeloom writes containerd's configuration, so add this to `containerd.extraConfig`";
        let (children, others) = self.facts.nix.children(definitions);
        self.leave_out(name, &others, REASON);
        for (key, definitions) in children {
            let path = format!("{name}.{key}");
            if name.ends_with(".registry.mirrors") {
                let endpoints = self.facts.nix.under(&definitions, "endpoint");
                let registry = if key == "*" { "_default" } else { &key };
                for value in self.values(&path, &endpoints) {
                    let at = value.span.start;
                    self.draft.set(
                        self.target,
                        MIRRORS,
                        &path,
                        &tree::map([tree::entry(registry, value)], at),
                    );
                }
            } else if depth < 3 || depth == 3 && key == "mirrors" {
                self.containerd(&path, &definitions, depth + 1);
            } else {
                self.leave_out(&path, &definitions, REASON);
            }
        }
    }

    fn list(&mut self, name: &str, gaps: Vec<Gap>) {
        gaps.iter()
            .for_each(|gap| self.draft.leave_out(gap.at, name, &gap.reason));
    }

    fn values(&mut self, name: &str, definitions: &[Definition]) -> Vec<Node> {
        let mut gaps = Vec::new();
        let values = self.facts.nix.values(definitions, &mut gaps);
        self.list(name, gaps);
        values
    }

    fn option(&mut self, name: &str, key: &str, definitions: &[Definition]) {
        let mut whole = definitions.to_vec();
        // An unknown entry of a map does not hide the others.
        if find(key).is_some_and(|spec| spec.kind.merges()) {
            let mut gaps = Vec::new();
            let certain = self.facts.nix.strongest(definitions, &mut gaps);
            self.list(name, gaps);
            let (entries, others) = self.facts.nix.children(&certain);
            for (entry, definitions) in entries {
                for value in self.values(&format!("{name}.{entry}"), &definitions) {
                    let at = value.span.start;
                    self.set(name, key, &tree::map([tree::entry(&entry, value)], at));
                }
            }
            whole = others;
        }
        for value in self
            .values(name, &whole)
            .iter()
            .filter(|value| !tree::is_blank(value))
        {
            self.set(name, key, value);
        }
    }

    fn set(&mut self, name: &str, key: &str, value: &Node) {
        let (at, text) = (value.span.start, value.text().unwrap_or_default());
        let (section, last) = key.split_once('.').unwrap_or(("", key));
        let mut program = Program {
            draft: self.draft,
            target: self.target,
            section,
        };
        match (key, last) {
            (table::ROLES, _) => {}
            ("etcd.extraOpts", _) => {
                let flags = value.entries().iter().map(|entry| {
                    tree::entry(
                        entry.key.to_lowercase().replace('_', "-"),
                        entry.value.clone(),
                    )
                });
                program.flags(name, &tree::map(flags, at));
            }
            (_, "extraOpts") => program.flags(name, value),
            (_, "extraConfig") => program.configuration(value),
            (_, "enable") => self.switch(name, key, value),
            ("apiserverAddress", _) if name.ends_with("masterAddress") => self.master(name, value),
            ("apiserverAddress", _) | (_, "kubeconfig.server") => {
                let is_usual = key != "apiserverAddress"
                    && self
                        .facts
                        .text("services.kubernetes.apiserverAddress")
                        .as_deref()
                        == Some(text);
                match self.network.api(text, at, self.draft) {
                    _ if is_usual => {}
                    Ok(url) => self.draft.set(self.target, key, name, &tree::text(url, at)),
                    Err(reason) => self.draft.leave_out(at, name, reason),
                }
            }
            ("etcd.servers", _)
                if value
                    .items()
                    .iter()
                    .filter_map(Node::text)
                    .all(|server| self.network.is_own_etcd(server))
                    && text.is_empty() =>
            {
                self.draft.leave_out(at, name, "these are the cluster's own hosts, where kubeloom runs etcd and finds it by itself");
            }
            ("httpProxy.http", _)
                if name.ends_with(".default")
                    && self.facts.is_defined("networking.proxy.httpProxy") =>
            {
                if !self.facts.is_defined("networking.proxy.httpsProxy") {
                    self.draft.set(self.target, "httpProxy.https", name, value);
                }
            }
            ("firewall.sshPorts", _) => {
                self.draft.set(self.target, key, name, value);
                let is_usual = value.items().iter().any(|port| port.text() == Some("22"));
                if let Some(first) = value.items().first().filter(|_| !is_usual) {
                    self.draft.set(self.target, "ssh.port", name, first);
                }
            }
            ("flannel.backend", _) => {
                for entry in value.entries() {
                    let option = if entry.key.eq_ignore_ascii_case("type") {
                        key.to_owned()
                    } else {
                        format!("flannel.{}", entry.key.to_lowercase())
                    };
                    self.draft.set(
                        self.target,
                        &option,
                        &format!("{name}.{}", entry.key),
                        &entry.value,
                    );
                }
            }
            _ => self.draft.set(self.target, key, name, value),
        }
    }

    /// NixOS builds `apiserverAddress` from it, unless that is set.
    fn master(&mut self, name: &str, value: &Node) {
        let (at, host) = (value.span.start, value.text().unwrap_or_default());
        let port = self
            .facts
            .text("services.kubernetes.apiserver.securePort")
            .and_then(|port| port.parse().ok());
        match self.network.api(
            &Url::https(host, port.unwrap_or(6443)).to_string(),
            at,
            self.draft,
        ) {
            Ok(url) => self
                .draft
                .assume("apiserverAddress", tree::text(url, at), None),
            Err(reason) => self.draft.leave_out(at, name, reason),
        }
    }

    /// A component is switched only where its node's roles would have it otherwise.
    fn switch(&mut self, name: &str, key: &str, value: &Node) {
        let has = |role| self.roles.contains(&role);
        let is_implied = match key {
            "dns.enable" => true,
            "etcd.enable" => has(Role::ControlPlane) || has(Role::Etcd),
            "kubelet.enable" | "proxy.enable" | "flannel.enable" => {
                has(Role::ControlPlane) || has(Role::Worker)
            }
            _ => has(Role::ControlPlane),
        };
        let at = value.span.start;
        match (key, tree::boolean(value)) {
            ("flannel.enable", Some(false)) => {
                self.draft
                    .set(self.target, "podNetwork", name, &tree::text("external", at))
            }
            (_, Some(is_on)) if is_on == is_implied => {}
            ("dns.enable", _) => self.draft.set(self.target, key, name, value),
            _ if self.roles.is_empty() => self.draft.leave_out(
                at,
                name,
                "the host's roles are not known, and they decide what it runs",
            ),
            _ => self.draft.set(self.target, key, name, value),
        }
    }
}
