//! Input as people save and type it gives the same bundle as the clean form, or names the cause.

use crate::support::*;
use shared::text;

#[track_caller]
fn same(typed: &str, clean: &str) {
    assert!(
        files(typed) == files(clean),
        "these differ:\n{typed}\n{clean}"
    );
}

#[test]
fn files_as_editors_save_them() {
    let clean = with("name: demo\ndns:\n  corefile: |\n    .:10053 {\n      whoami\n    }");
    let utf16 = |unit: fn(u16) -> [u8; 2], text: &str| {
        text.encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    for bytes in [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        utf16(u16::to_le_bytes, &format!("\u{feff}{clean}")),
        utf16(u16::to_be_bytes, &format!("\u{feff}{clean}")),
        utf16(u16::to_le_bytes, &clean),
        format!("# mine\n---\n{clean}...\n").into_bytes(),
        format!("{clean}---\n").into_bytes(),
        clean
            .replace("demo\n", "demo   # a comment\n")
            .replace("]}\n", "]}  \n")
            .into_bytes(),
        serde_json::to_vec(&yaml(&clean)).unwrap(),
        serde_json::to_string_pretty(&yaml(&clean))
            .unwrap()
            .replace("\n  ", "\n\t")
            .into_bytes(),
    ] {
        same(&text::decode(&bytes).unwrap(), &clean);
    }
    assert_eq!(
        text::decode(b"a: 1\nb: caf\xe9\n").unwrap_err().line,
        Some(2)
    );
}

#[test]
fn values_as_people_type_them() {
    for (typed, clean) in [
        (
            "apiserver: {audit: {enable: yes}}",
            "apiserver: {audit: {enable: true}}",
        ),
        (
            "apiserver: {audit: {enable: 'True'}}",
            "apiserver: {audit: {enable: true}}",
        ),
        (
            "apiserver: {securePort: '8443'}",
            "apiserver: {securePort: 8443}",
        ),
        (
            "apiserver: {extraSANs: A.example.net}",
            "apiserver: {extraSANs: [a.example.net]}",
        ),
        (
            "apiserver: {extraSANs: 'a.example.net , 10.1.1.1,'}",
            "apiserver: {extraSANs: [a.example.net, 10.1.1.1]}",
        ),
        (
            "apiserverAddress: k8s.example.net",
            "apiserverAddress: https://k8s.example.net:6443",
        ),
        (
            "apiserverAddress: HTTPS://k8s.example.net:443/",
            "apiserverAddress: https://k8s.example.net:443",
        ),
        ("kubernetesVersion: v1.33.4", "kubernetesVersion: 1.33.4"),
        ("kubernetesVersion: 1.31", "kubernetesVersion: 1.31.14"),
        (
            "kubelet: {labels: {v: 1.30, on: no}}",
            "kubelet: {labels: {'on': 'no', v: '1.30'}}",
        ),
        ("kubelet:\nproxy: {mode: }\nname: ''\ngroups:", ""),
        ("podNetwork: Routes", "podNetwork: routes"),
        (
            "featureGates: [ContextualLogging]",
            "featureGates: {ContextualLogging: true}",
        ),
        (
            "featureGates: ContextualLogging=false",
            "featureGates: {ContextualLogging: off}",
        ),
        (
            "kubelet: {taints: [{key: a, value: b, effect: noschedule}]}",
            "kubelet: {taints: 'a=b:NoSchedule'}",
        ),
        (
            "kubelet: {taints: {a: {value: b, effect: NoSchedule}}}",
            "kubelet: {taints: ['a=b:NoSchedule']}",
        ),
        (
            "x-v: &v {verbosity: 3}\nproxy: *v\nkubelet: {<<: *v, port: 10260}",
            "proxy: {verbosity: 3}\nkubelet: {verbosity: 3, port: 10260}",
        ),
    ] {
        same(&with(typed), &with(clean));
    }
    same(
        "nodes: {name: Alice-Laptop, address: ' 10.0.0.1 ', roles: 'Node, Master'}",
        "nodes: [{name: alice-laptop, address: 10.0.0.1, roles: [control-plane, worker]}]",
    );
}

#[test]
fn flags_in_every_form() {
    let clean =
        with("apiserver: {extraOpts: {event-ttl: 2h, watch-cache: true, external-hostname: a b}}");
    for flags in [
        r#""--event-ttl=2h --watch-cache --external-hostname='a b'""#,
        r#"'--event-ttl 2h --external-hostname "a b" --watch-cache'"#,
        "|\n    --event-ttl=2h \\\n    --watch-cache \\  \n    --external-hostname=a\\ b",
        "--event-ttl=2h \\\n    --watch-cache \\\n    --external-hostname='a b'",
        "[--event-ttl, 2h, --watch-cache, --external-hostname=a b]",
        "['--event-ttl 2h', --watch-cache=true, --external-hostname=a b]",
        "{--event-ttl: 2h, watch-cache: , external-hostname: a b}",
    ] {
        same(&with(&format!("apiserver:\n  extraOpts: {flags}")), &clean);
    }
}

#[test]
fn names_that_yaml_would_retype_stay_names() {
    for name in ["no", "007", "1e3", "true", "0x10"] {
        let text = and_nodes(
            "",
            &[&format!(
                "name: {name}, address: 192.168.1.22, roles: worker"
            )],
        );
        assert_eq!(
            yaml(&file(&text, name, "/etc/kubernetes/kube-proxy.yaml"))["hostnameOverride"],
            name
        );
        same(&files(&text)["cluster.yaml"], &text);
    }
}

#[test]
fn what_is_ambiguous_names_its_cause() {
    for (options, expected, words) in [
        ("proxy:\n\tmode: iptables", "error syntax", "tab"),
        ("name: a\nname: b", "error duplicate-key", "line 1"),
        ("name: a\n---", "error syntax", "second YAML document"),
        ("name: !vault abc", "error syntax", "!vault"),
        ("name: “demo”", "error invalid-value name", "curly quotes"),
        (
            "servceCidr: 10.96.0.0/16",
            "error unknown-option servceCidr",
            "`serviceCidr`",
        ),
        (
            "securePort: 443",
            "error unknown-option securePort",
            "`apiserver.securePort`",
        ),
        (
            "apiserver.securePort: 443",
            "error unknown-option [\"apiserver.securePort\"]",
            "Nest",
        ),
        (
            "apiserver: {serviceClusterIpRange: 10.0.0.0/24}",
            "error renamed-option apiserver.serviceClusterIpRange",
            "`serviceCidr`",
        ),
        (
            "kubelet: {clusterDomain: a.local}",
            "error renamed-option kubelet.clusterDomain",
            "`dns.domain`",
        ),
        (
            "kubelet: {extraOpts: –v=2}",
            "error invalid-flags kubelet.extraOpts",
            "typographic dash",
        ),
        (
            "kubelet: {extraOpts: \"--a='b\"}",
            "error invalid-flags kubelet.extraOpts",
            "never closed",
        ),
        ("kubelet: [a]", "error wrong-type kubelet", "a list"),
        (
            "httpProxy: {http: 'http://me:hunter2@proxy:3128'}",
            "error invalid-value httpProxy.http",
            "no secret",
        ),
    ] {
        expect(&with(options), expected, words);
    }
    let kubeadm = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\n---\nkind: ClusterConfiguration\n";
    expect(kubeadm, "error wrong-file", "kubeloom import");
}

#[test]
fn a_comment_in_json_is_refused_on_its_line() {
    for (json, line) in [
        ("// mine\n{\"name\": \"a\"}", 1),
        ("{\n  // mine\n  \"name\": \"a\"\n}", 2),
        ("{\n  /* mine */ \"name\": \"a\"\n}", 2),
        (
            "{\"a\": [true, -1.5, \"\\\" //\"],\n\"b\": null //mine\n}",
            2,
        ),
        ("{\"name\": \"a\"}\n\n// mine", 3),
        // Any key is allowed here, so nothing later would notice.
        (
            "{\"containerd\": {\"extraConfig\": {\n// mine\n\"a\": 1}}}",
            2,
        ),
    ] {
        assert_eq!(expect(json, "error syntax", "comment").line, Some(line));
    }
}

#[test]
fn two_slashes_in_a_value_are_no_comment() {
    let written = |value| shared::syntax::yaml::inline(&serde_json::json!({"a b": value}));
    for (yaml, value) in [
        ("{\"a b\": \"x // y\"}".to_owned(), "x // y"),
        ("{a b: //srv}".to_owned(), "//srv"),
        ("a b: //srv\n".to_owned(), "//srv"),
        (written("//srv"), "//srv"),
        (written("1//2"), "1//2"),
        (written("null://x"), "null://x"),
    ] {
        assert_eq!(text::parse(&yaml).unwrap().to_json()["a b"], value);
    }
}

#[test]
fn every_old_name_of_the_nixos_module_is_explained() {
    for key in [
        "etcdServers",
        "apiserver.portalNet",
        "masterAddress",
        "apiserver.admissionControl",
        "apiserver.tokenAuth",
        "verbose",
        "dockerCfg",
        "kube2sky",
        "apiserver.publicAddress",
        "apiserver.port",
        "apiserver.kubeletHttps",
        "kubelet.cadvisorPort",
        "kubelet.networkPlugin",
        "kubelet.registerSchedulable",
        "kubelet.allowPrivileged",
        "kubelet.apiServers",
        "scheduler.master",
        "proxy.master",
        "controllerManager.master",
    ] {
        let nested = key
            .rsplit('.')
            .fold("x".to_owned(), |inner, part| format!("{{{part}: {inner}}}"));
        expect(
            &with(&nested[1..nested.len() - 1]),
            &format!("error renamed-option {key}"),
            key,
        );
    }
}

#[test]
fn flags_from_a_shell_script_read_alike_in_each_of_yamls_forms() {
    let flags = |written: &str| {
        unit(
            &with(&format!("apiserver:\n  extraOpts: {written}")),
            "cp1",
            "kube-apiserver",
        )
    };
    let expected = flags("--event-ttl=2h --goaway-chance=0.01");
    for form in [
        "|\nA\nB",
        "|-\nA\n  B",
        ">\nA\nB",
        ">\nA\n  B",
        "A\nB",
        "'A\nB'",
        "\n- A\n- B",
        "|\n\\\nA\n\nB",
    ] {
        for (first, last) in [(" \\", ""), (" \\", " \\"), ("  \\ ", ""), ("\\", "")] {
            if first == "\\" && form.contains("- A") {
                continue;
            }
            let written = (form.replace('\n', "\n    "))
                .replace('A', &format!("--event-ttl=2h{first}"))
                .replace('B', &format!("--goaway-chance 0.01{last}"));
            assert!(flags(&written) == expected, "{written}");
        }
    }
    assert!(flags(r#""--event-ttl=2h \\\n  --goaway-chance=0.01""#) == expected);
}

#[test]
fn turning_every_api_off_is_one_error() {
    for (release, written) in [("1.34", "api/all=false"), ("1.37", "{api/all: false}")] {
        let text = with(&format!(
            "kubernetesVersion: {release}\napiserver: {{runtimeConfig: {written}}}"
        ));
        expect(
            &text,
            "error runtime-config apiserver.runtimeConfig",
            "no cluster works",
        );
    }
}

#[test]
fn a_description_that_its_pins_would_take_past_the_limit_is_refused() {
    let text = |length| {
        with(&format!(
            "dns: {{corefile: '.:10053 {}'}}",
            "x".repeat(length)
        ))
    };
    let room = shared::limits::DESCRIPTION_BYTES - text(0).len();
    expect(&text(room), "error too-large", "pinned");
}
