//! A program's flags and configuration fields. Each becomes the option that would write it, by the
//! option table. The rest stay flags in `extraOpts`, or fields in `extraConfig`.

use crate::{
    audit,
    draft::{
        Draft, Target, {self},
    },
    secret, tree,
};
use serde_json::Value;
use shared::{
    cluster::{Becomes, Fallback, Spec},
    components::table,
    kind::{Kind, Url},
    text::{
        Entry, Node, {self},
    },
};

/// What components compute from an option that is not their own, or in another form, so that no
/// option declares it. Names are [`folded`].
const COMPUTED: [(&str, &str); 15] = [
    ("serviceclusteriprange", "serviceCidr"),
    ("clustercidr", "clusterCidr"),
    ("nodecidrmasksize", "nodeCidrMaskSize"),
    ("nodecidrmasksizeipv4", "nodeCidrMaskSize"),
    ("nodecidrmasksizeipv6", "nodeCidrMaskSizeIpv6"),
    ("etcdservers", "etcd.servers"),
    ("etcdcafile", "etcd.caFile"),
    ("etcdcertfile", "etcd.certFile"),
    ("etcdkeyfile", "etcd.keyFile"),
    ("clusterdomain", "dns.domain"),
    ("resolvconf", "kubelet.resolvConf"),
    ("registerwithtaints", "kubelet.taints"),
    ("hostnameoverride", "kubelet.hostname"),
    ("proxymode", "proxy.mode"),
    ("loggingverbosity", ".verbosity"),
];

/// What describes the old installation and not the cluster.
#[rustfmt::skip]
const REPLACED: [(&str, &str); 5] = [
    ("apiversion kind", ""),
    ("kubeconfig bootstrapkubeconfig clientconnectionkubeconfig authenticationkubeconfig authorizationkubeconfig master", "kubeloom writes each component's kubeconfig"),
    ("staticpodpath podmanifestpath", "kubeloom keeps static pods in /etc/kubernetes/manifests, from `kubelet.manifests`"),
    ("name initialcluster initialclusterstate initialclustertoken listenclienturls listenpeerurls advertiseclienturls initialadvertisepeerurls", "etcd's members and their URLs follow from the nodes"),
    ("podinfracontainerimage", "the runtime names the pause image now, in `containerd.pauseImage`"),
];

/// So that the flag `--cluster-dns` meets the field `clusterDNS`.
fn folded(name: &str) -> String {
    name.replace(['-', '.', '_'], "").to_ascii_lowercase()
}

pub struct Program<'d, 's> {
    pub draft: &'d mut Draft<'s>,
    pub target: Target,
    /// The component's section of the description, such as `apiserver`.
    pub section: &'d str,
}

impl Program<'_, '_> {
    /// Takes a command line, a map, or kubeadm's list of names and values.
    pub fn flags(&mut self, name: &str, written: &Node) {
        let mut flags: Vec<Entry> = written.entries().to_vec();
        for item in written.items().iter().filter(|item| item.text().is_none()) {
            match (tree::word(item, "name"), item.get("value")) {
                (Some(flag), Some(value)) => add(
                    &mut flags,
                    flag,
                    Node {
                        span: item.span.clone(),
                        kind: value.kind.clone(),
                    },
                ),
                _ => self.draft.leave_out(
                    item.span.start,
                    name,
                    "this item lacks a `name` or a `value`",
                ),
            }
        }
        if written.text().is_some() || written.items().iter().any(|item| item.text().is_some()) {
            let at = written.span.start;
            match draft::read(Kind::Flags, written) {
                Ok(Value::Object(parsed)) => flags.extend(parsed.iter().map(|(flag, value)| {
                    let repeated = value
                        .as_array()
                        .map(|values| tree::texts(values.iter().filter_map(Value::as_str), at));
                    tree::entry(
                        flag,
                        repeated
                            .unwrap_or_else(|| tree::text(value.as_str().unwrap_or_default(), at)),
                    )
                })),
                // The reason quotes a word, which may be a secret.
                Err(_) if secret::is_in("", written) => {
                    self.draft.leave_out(at, name, "it cannot be read as flags")
                }
                other => self
                    .draft
                    .leave_out(at, name, &other.err().unwrap_or_default()),
            }
        }
        for Entry { key, value, .. } in flags {
            let flag = key.trim_start_matches('-');
            let name = format!("--{flag}");
            if !self.absorb(flag, &name, &value) {
                let extra = tree::map([tree::entry(flag, value.clone())], value.span.start);
                self.set(".extraOpts", &name, &extra);
            }
        }
    }

    /// Takes a KubeletConfiguration or a KubeProxyConfiguration.
    pub fn configuration(&mut self, written: &Node) {
        let rest = self.unabsorbed("", written);
        self.set(
            ".extraConfig",
            &format!("{}.extraConfig", self.section),
            &rest,
        );
    }

    fn unabsorbed(&mut self, prefix: &str, map: &Node) -> Node {
        let mut rest = Vec::new();
        for Entry { key, value, .. } in map.entries() {
            let field = format!("{prefix}{key}");
            if tree::is_blank(value) || self.absorb(&field, &field, value) {
                continue;
            }
            let value = match value.kind {
                text::Kind::Map(_) => self.unabsorbed(&format!("{field}."), value),
                _ => value.clone(),
            };
            rest.extend((!tree::is_blank(&value)).then(|| tree::entry(key, value)));
        }
        tree::map(rest, map.span.start)
    }

    /// A key that starts with a dot is in this component's section.
    fn set(&mut self, key: &str, name: &str, value: &Node) {
        let section = if key.starts_with('.') {
            self.section
        } else {
            ""
        };
        self.draft
            .set(self.target, &format!("{section}{key}"), name, value);
    }

    /// Whether the flag or field needs no passing on, as an option has it now or nothing should.
    fn absorb(&mut self, key: &str, name: &str, value: &Node) -> bool {
        let key = folded(key);
        let becomes_it = |spec: &&Spec| matches!(spec.becomes, Becomes::Flag(own) | Becomes::Field(own) if folded(own) == key);
        let replaced = REPLACED
            .iter()
            .find(|(names, _)| names.split(' ').any(|known| known == key));
        if self.converted(&key, name, value).is_some() {
            return true;
        }
        if let Some(spec) = table::below(&format!("{}.", self.section)).find(becomes_it) {
            if !is_issued_file(spec, value) {
                self.set(spec.key, name, &as_one(spec, value));
            }
        } else if let Some((_, option)) = COMPUTED.iter().find(|(known, _)| *known == key) {
            self.set(option, name, value);
        } else if let Some((_, reason)) = replaced {
            if !reason.is_empty() {
                self.draft.pass_over(value.span.start, name, reason);
            }
        } else {
            return false;
        }
        true
    }

    /// The few whose options take another form.
    fn converted(&mut self, key: &str, name: &str, value: &Node) -> Option<()> {
        let (text, at) = (value.text()?, value.span.start);
        let mut set = |option: &str, text: &str| self.set(option, name, &tree::text(text, at));
        let listener = || text.parse::<Url>().ok();
        match key {
            "failswapon" => set(
                "kubelet.swap",
                if tree::boolean(value)? {
                    "refuse"
                } else {
                    "allow"
                },
            ),
            "failcgroupv1" => set(
                "kubelet.allowCgroupV1",
                if tree::boolean(value)? {
                    "false"
                } else {
                    "true"
                },
            ),
            "servicenodeportrange" => {
                let (first, last) = text.split_once('-')?;
                set("apiserver.nodePorts.first", first);
                set("apiserver.nodePorts.last", last);
            }
            "auditpolicyfile" => audit::ask_for_policy(name, at, self.draft),
            "auditlogpath" => {
                let (folder, file) = text.rsplit_once('/')?;
                set("apiserver.audit.enable", "true");
                if folder.is_empty() || shared::checks::is_system_folder(folder) {
                    let reason = "the log needs a folder of its own, and goes to kubeloom's";
                    self.draft.leave_out(at, name, reason);
                } else {
                    set("apiserver.audit.directory", folder);
                    if file != "audit.log" {
                        self.draft.explain(
                            at,
                            "the log in this folder will be called `audit.log`".to_owned(),
                        );
                    }
                }
            }
            "metricsbindaddress" => {
                let url = listener()?;
                set("proxy.metricsAddress", &url.host);
                set(
                    "proxy.metricsPort",
                    &url.port.map(|port| port.to_string()).unwrap_or_default(),
                );
            }
            "healthzbindaddress" if self.section == "proxy" => {
                let port = listener()?
                    .port
                    .map(|port| port.to_string())
                    .unwrap_or_default();
                self.set("proxy.healthzPort", name, &tree::text(port, at));
            }
            "nodelabels" => self.set("kubelet.labels", name, &labels(text, at)),
            _ => return None,
        }
        Some(())
    }
}

/// From `a=b,c=d`.
pub fn labels(text: &str, at: usize) -> Node {
    let pairs = text
        .split(',')
        .map(str::trim)
        .filter(|pair| !pair.is_empty());
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    tree::map(
        pairs.map(|(key, value)| tree::entry(key, tree::text(value, at))),
        at,
    )
}

/// A flag that is given again holds a list of its values.
fn add(flags: &mut Vec<Entry>, name: &str, value: Node) {
    // Real lists are short, and so is this search.
    match flags
        .iter_mut()
        .rev()
        .take(200)
        .find(|flag| flag.key == name)
    {
        Some(flag) => match &mut flag.value.kind {
            text::Kind::List(values) => values.push(value),
            _ => flag.value.kind = text::Kind::List(vec![flag.value.clone(), value]),
        },
        None => flags.push(tree::entry(name, value)),
    }
}

/// A repeated flag adds to a list, and otherwise its last value holds.
fn as_one(spec: &Spec, value: &Node) -> Node {
    let values: Vec<&str> = value.items().iter().filter_map(Node::text).collect();
    match (spec.kind, values.last()) {
        (_, None) => value.clone(),
        (Kind::List(_) | Kind::Gates, _) => tree::text(values.join(","), value.span.start),
        (_, Some(last)) => tree::text(last, value.span.start),
    }
}

/// Naming a file makes it the user's to provide, so one that kubeloom would put there stays unnamed.
fn is_issued_file(spec: &Spec, value: &Node) -> bool {
    match spec.default {
        Fallback::Inherited(other) => is_issued_file(other, value),
        Fallback::Issued(file) => {
            value
                .text()
                .and_then(|path| path.strip_prefix("/etc/kubernetes/pki/"))
                == Some(file)
        }
        _ => false,
    }
}
