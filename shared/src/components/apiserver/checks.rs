use super::{AUDIT_POLICY_FILE, options::*, uses_authorizer};
use crate::components::prelude::*;

pub fn cluster(cluster: &Cluster, report: &mut Report) {
    authorizers(cluster, report);
    if cluster.get(&FIRST_NODE_PORT) > cluster.get(&LAST_NODE_PORT) {
        let blamed = if cluster.is_set(&FIRST_NODE_PORT) {
            &FIRST_NODE_PORT
        } else {
            &LAST_NODE_PORT
        };
        report.error(
            Code::InvalidValue,
            cluster.path(blamed),
            "the first node port comes after the last",
            "Set `first` and `last` so that they make a range.",
        );
    }
    let issuer = cluster.get(&SERVICE_ACCOUNT_ISSUER);
    if issuer.contains(':')
        && issuer
            .parse::<Url>()
            .map_or(true, |url| url.scheme.is_empty())
        && !issuer.starts_with("urn:")
    {
        report.error(
            Code::InvalidValue,
            cluster.path(&SERVICE_ACCOUNT_ISSUER),
            "an issuer with a colon in it must be a URL",
            "Write it as `https://kubernetes.default.svc`.",
        );
    }
}

fn authorizers(cluster: &Cluster, report: &mut Report) {
    if !cluster.can_read(&AUTHORIZATION_MODE) {
        return;
    }
    let (modes, path) = (
        cluster.get(&AUTHORIZATION_MODE),
        cluster.path(&AUTHORIZATION_MODE),
    );
    let uses = |mode| uses_authorizer(cluster, mode);
    if let Some(index) = (0..modes.len()).find(|index| modes[..*index].contains(&modes[*index])) {
        let problem = Diagnostic::error(
            Code::InvalidValue,
            format!("{} is listed twice", modes[index]),
        );
        report.add(
            problem
                .at(path.index(index))
                .help("List it once.")
                .fix_by_removing(),
        );
    }
    let has_policy = !cluster.get(&AUTHORIZATION_POLICY).is_empty();
    let may_have_policy = uses("ABAC") && (has_policy || !cluster.can_read(&AUTHORIZATION_POLICY));
    if uses("AlwaysAllow") {
        report.warning(
            Code::Insecure,
            path.clone(),
            "AlwaysAllow lets every pod and every user do anything",
            "Use `[Node, RBAC]`.",
        );
    } else if !(may_have_policy || uses("Webhook") || uses("Node") && uses("RBAC")) {
        report.add(
            Diagnostic::error(
                Code::ConflictingOptions,
                "with these authorizers, the cluster's own components would be refused",
            )
            .at(path.clone())
            .help("Include both Node and RBAC.")
            .fix_with(json!(["Node", "RBAC"])),
        );
    } else if uses("ABAC") && !may_have_policy {
        report.warning(
            Code::MissingValue,
            path,
            "ABAC has no policy, so it allows nothing",
            "Add rules to `apiserver.authorizationPolicy`.",
        );
    }
    if has_policy && !uses("ABAC") {
        report.warning(
            Code::IneffectiveOption,
            cluster.path(&AUTHORIZATION_POLICY),
            "only the ABAC authorizer reads this policy",
            "Add ABAC to `apiserver.authorizationMode`.",
        );
    }
}

pub fn host(host: Host, report: &mut Report) {
    addresses(host, report);
    webhook(host, report);
    admission(host, report);
    oidc(host, report);
    audit_policy(host, report);
    if host.is_set(&AUDIT_POLICY) && !host.get(&AUDIT) && host.can_read(&AUDIT) {
        report.warning(
            Code::IneffectiveOption,
            host.path(&AUDIT_POLICY),
            "there is an audit policy, but auditing is off",
            "Set `apiserver.audit.enable: true`.",
        );
    }
    let ours = format!("{CONFIG_DIR}/{AUDIT_POLICY_FILE}");
    if host.get(&AUDIT) && host.value(&EXTRA_OPTS.spec)["audit-policy-file"] == ours {
        let message = format!("kubeloom writes its own policy to {ours}, in the place of yours");
        report.warning(
            Code::ConflictingOptions,
            host.entry_path(&EXTRA_OPTS, "audit-policy-file"),
            message,
            "Remove this flag, and put your policy into `apiserver.audit.policy`.",
        );
    }
    let is_external = host.get(&general::POD_NETWORK) == "external";
    if is_external && !host.get(&ALLOW_PRIVILEGED) {
        report.warning(
            Code::ConflictingOptions,
            host.path(&ALLOW_PRIVILEGED),
            "Cilium, Calico and most other CNI plugins run privileged pods",
            "Allow them, and restrict namespaces with Pod Security admission.",
        );
    }
    if !super::reaches_services(host) {
        let message = format!(
            "{} has no route to pods or Services: webhooks and metrics-server will be unreachable",
            host.node.name
        );
        report.warning(
            Code::NoRouteToPods,
            host.node.path().clone(),
            message,
            "Leave the kubelet, kube-proxy and the pod network enabled on control planes.",
        );
    }
}

fn addresses(host: Host, report: &mut Report) {
    let (advertised, bound) = (host.get(&ADVERTISE_ADDRESS), host.get(&BIND_ADDRESS));
    if host.is_set(&ADVERTISE_ADDRESS) {
        let path = host.path(&ADVERTISE_ADDRESS);
        vet::usable_address(advertised, &path, report);
        if advertised.is_ipv6() != host.cluster.is_ipv6_first() {
            report.error(
                Code::AddressFamily,
                path,
                format!("{advertised} is not of the family of the first service range"),
                "Advertise an address of that family.",
            );
        }
    }
    if bound.is_loopback() {
        report.add(
            Diagnostic::error(
                Code::UnusableAddress,
                format!("on {bound}, no other host and no pod could reach the API"),
            )
            .at(host.path(&BIND_ADDRESS))
            .help("Remove this, or give the node's address.")
            .fix_by_removing(),
        );
    }
}

fn webhook(host: Host, report: &mut Report) {
    if !host.can_read(&AUTHORIZATION_MODE) || !host.can_read(&WEBHOOK_CONFIG) {
        return;
    }
    match (
        uses_authorizer(host.cluster, "Webhook"),
        host.is_set(&WEBHOOK_CONFIG),
    ) {
        (true, false) => report.error(
            Code::MissingValue,
            host.path(&AUTHORIZATION_MODE),
            "the Webhook authorizer has no service to ask",
            "Name its kubeconfig in `apiserver.webhookConfig`.",
        ),
        (false, true) => report.error(
            Code::ConflictingOptions,
            host.path(&WEBHOOK_CONFIG),
            "the API server takes this file only with the Webhook authorizer",
            "Add Webhook to `apiserver.authorizationMode`, or remove this.",
        ),
        _ => {}
    }
}

fn admission(host: Host, report: &mut Report) {
    let enabled = host.get(&ENABLE_ADMISSION_PLUGINS);
    for (index, plugin) in host.get(&DISABLE_ADMISSION_PLUGINS).iter().enumerate() {
        if enabled.contains(plugin) {
            report.error(
                Code::ConflictingOptions,
                host.path(&DISABLE_ADMISSION_PLUGINS).index(index),
                format!("{plugin} is both turned on and off"),
                "Remove it here, or set `apiserver.enableAdmissionPlugins` without it.",
            );
        }
    }
    if !enabled.iter().any(|plugin| plugin == "NodeRestriction") {
        let with_it: Value = enabled
            .into_iter()
            .chain(["NodeRestriction".to_owned()])
            .collect();
        report.add(
            Diagnostic::warning(
                Code::Insecure,
                "without NodeRestriction, one kubelet can change every node",
            )
            .at(host.path(&ENABLE_ADMISSION_PLUGINS))
            .help("Add NodeRestriction: this list replaces the default.")
            .fix_with(with_it),
        );
    }
}

fn oidc(host: Host, report: &mut Report) {
    let mut of_oidc = OPTIONS
        .iter()
        .filter(|spec| spec.key.starts_with("apiserver.oidc."));
    let Some(first_set) = of_oidc.find(|spec| !host.value(spec).is_null()) else {
        return;
    };
    for required in [&OIDC_ISSUER_URL, &OIDC_CLIENT_ID] {
        if !host.is_set(required) {
            report.error(
                Code::MissingValue,
                host.path_of(first_set, None),
                format!("OpenID Connect needs `{}` too", required.spec.key),
                "Set both `issuerUrl` and `clientId`.",
            );
        }
    }
    if host
        .get(&OIDC_ISSUER_URL)
        .is_some_and(|url| !url.starts_with("https://"))
    {
        report.error(
            Code::InvalidValue,
            host.path(&OIDC_ISSUER_URL),
            "the API server takes only an HTTPS issuer",
            "Write it with `https://`.",
        );
    }
}

fn audit_policy(host: Host, report: &mut Report) {
    const LEVELS: [&str; 4] = ["None", "Metadata", "Request", "RequestResponse"];
    const VERSION: &str = "audit.k8s.io/v1";
    let policy = host.get(&AUDIT_POLICY);
    let place = |key| host.entry_path(&AUDIT_POLICY, key);
    let mut refuse =
        |path, message: &str, help: &str| report.error(Code::InvalidValue, path, message, help);
    if policy
        .get("apiVersion")
        .is_some_and(|version| version != VERSION)
    {
        refuse(
            place("apiVersion"),
            "the API server reads no policy of this version",
            &format!("Use `{VERSION}`."),
        );
    }
    let Some(rules) = policy.get("rules") else {
        return;
    };
    let rules = rules.as_array().map_or(&[][..], Vec::as_slice);
    if rules.is_empty() {
        refuse(
            place("rules"),
            "the API server does not start with a policy that has no rules",
            "Give a list, such as `[{level: Metadata}]`.",
        );
    }
    for (index, rule) in rules.iter().enumerate() {
        let path = place("rules").index(index);
        if LEVELS.iter().all(|level| rule["level"] != *level) {
            refuse(
                path,
                "this rule has no `level` that the API server knows",
                "Use None, Metadata, Request or RequestResponse.",
            );
        } else if !value::is_empty(&rule["nonResourceURLs"])
            && ["resources", "namespaces"]
                .iter()
                .any(|key| !value::is_empty(&rule[key]))
        {
            refuse(
                path,
                "a rule is about resources or about other URLs, never both",
                "Make two rules of it.",
            );
        }
    }
}
