//! What descriptions pass on to the programs, held to the catalogue. e2e/promise asks the programs themselves.
#![cfg(test)]

use lifecycle::bundle;
use shared::{analyse, diagnostic::Edit};

const NODES: &str = "nodes: [{name: a, address: 192.168.1.10, roles: [control-plane, worker]}]";

/// Each line is options, then the one diagnostic that they get: severity, code, and words from its text.
fn assert_cases(cases: &str) {
    let mut failures = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let (options, wanted) = case.split_once(" => ").unwrap();
        let analysis = analyse(&format!("{{{NODES}, {options}}}"));
        let found: Vec<String> = analysis
            .diagnostics
            .iter()
            .map(|d| {
                assert!(d.line.is_some() && !d.help.is_empty(), "{case}: {d:?}");
                format!(
                    "{:?} {} {}: {} {}",
                    d.severity,
                    d.code.as_str(),
                    d.path,
                    d.message,
                    d.help
                )
            })
            .collect();
        let is_right = match found.as_slice() {
            [] => wanted == "fine",
            all => all
                .iter()
                .all(|one| wanted.split(" .. ").all(|words| one.contains(words))),
        };
        if !is_right {
            failures.push(format!("{case}\n    {found:?}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn flags_are_known_and_typed() {
    assert_cases(
        r#"
        apiserver: {extraOpts: "--event-ttl=2h --event_ttl=2h --goaway-chance 0.01 --v=2"} => fine
        apiserver: {extraOpts: --event-tll=2h} => Error unknown-flag .. `--event-ttl`
        apiserver: {extraOpts: --max-pods=3} => Error unknown-flag .. a flag of kubelet
        apiserver: {extraOpts: --insecure-port=0} => Error removed-flag .. in 1.24 .. apiserver.securePort
        scheduler: {extraOpts: --logtostderr} => Error removed-flag .. in 1.26
        kubelet: {extraOpts: --register-schedulable=false} => Error removed-flag .. in 1.34 .. kubelet.unschedulable
        kubernetesVersion: 1.35, kubelet: {extraOpts: --pod-infra-container-image=a} => Error removed-flag .. containerd.pauseImage
        kubernetesVersion: 1.37, kubelet: {extraOpts: --containerd=/a} => Error removed-flag .. in 1.37
        kubernetesVersion: 1.35, apiserver: {extraOpts: --brand-new} => Error unknown-flag
        kubernetesVersion: 1.36, apiserver: {extraOpts: --brand-new} => Error unknown-flag
        kubernetesVersion: 1.37.9, apiserver: {extraOpts: --brand-new} => Error unknown-flag
        kubernetesVersion: 1.38.0, apiserver: {extraOpts: --brand-new}, checks: {ignore: unknown-release} => Warning unknown-flag
        etcd: {version: 3.6.18, extraOpts: --brand-new} => Error unknown-flag
        etcd: {extraOpts: --brand-new} => Error unknown-flag
        etcd: {version: 3.8.0, extraOpts: --brand-new}, checks: {ignore: unknown-release} => Warning unknown-flag
        kubernetesVersion: 1.31.4, apiserver: {extraOpts: --emulation-forward-compatible=false} => Error unknown-flag .. comes in 1.33
        kubernetesVersion: 1.34.3, kubelet: {extraOpts: --pod-infra-container-image=a} => Warning deprecated-flag .. gone in 1.35
        kubelet: {extraOpts: --max-pods=100} => Warning deprecated-flag .. kubelet.extraConfig.maxPods
        apiserver: {extraOpts: --event-ttl=2d} => Error wrong-type .. duration
        apiserver: {extraOpts: --watch-cache=no} => Error wrong-type .. `--watch-cache=false`
        apiserver: {extraOpts: --event-ttl=1h --event-ttl=2h} => Warning duplicate-key
        kubelet: {extraOpts: --eviction-hard=memory.available=1Gi} => Error wrong-type .. memory.available<500Mi
        etcd: {version: 3.6.18, extraOpts: --enable-v2} => Error removed-flag .. in 3.6
        etcd: {version: 3.7.5, extraOpts: --experimental-memory-mlock} => Error removed-flag .. `--memory-mlock`
        etcd: {version: 3.6.18, extraOpts: --feature-gates=InitialCorruptCheck=true} => fine
        etcd: {extraOpts: "--quota-backend-bytes=8589934592 --listen-metrics-urls=http://127.0.0.1:2381"} => fine
        apiserver: {extraOpts: --vendor=1}, checks: {force: [--vendor]} => fine
        kubelet: {extraOpts: --max-pods=100}, checks: {ignore: [deprecated-flag]} => fine
    "#,
    );
}

#[test]
fn what_kubeloom_manages_is_left_to_its_options() {
    assert_cases(
        r#"
        apiserver: {extraOpts: --secure-port=7443} => Error managed-flag .. `apiserver.securePort`
        apiserver: {extraOpts: --secure-port=6443} => Warning redundant-flag
        apiserver: {extraOpts: --service-cluster-ip-range=10.0.0.0/24} => Error managed-flag .. `serviceCidr`
        apiserver: {extraOpts: --audit-log-path=/var/log/audit.log} => Error managed-flag .. apiserver.audit.enable
        apiserver: {extraOpts: --profiling --audit-log-path=-} => fine
        controllerManager: {extraOpts: --node-cidr-mask-size=25} => Error managed-flag .. `nodeCidrMaskSize`
        proxy: {extraOpts: --proxy-mode=iptables} => Warning redundant-flag
        proxy: {extraOpts: --proxy-mode=ipvs} => Error managed-flag .. `proxy.mode`
        proxy: {extraOpts: --conntrack-min=5} => Warning ineffective-option .. proxy.extraConfig.conntrack.min
        kubelet: {extraOpts: --read-only-port=0} => Warning redundant-flag
        kubelet: {extraOpts: --fail-swap-on=false} => Warning managed-flag .. `kubelet.swap`
        kubelet: {extraConfig: {cgroupDriver: cgroupfs}} => Error managed-flag .. `kubelet.cgroupDriver`
        kubelet: {extraConfig: {maxPods: 110, cgroupDriver: systemd}} => fine
        kubelet: {extraConfig: {readOnlyPort: 10255}} => Warning insecure
        etcd: {extraOpts: --initial-cluster-state=new} => Error managed-flag
        scheduler: {extraOpts: --config=/etc/profiles.yaml} => fine
        featureGates: [EnvFiles], scheduler: {extraOpts: --feature-gates=MemoryQoS=true} => Error managed-flag .. scheduler.featureGates
    "#,
    );
}

#[test]
fn gates_follow_the_release() {
    assert_cases(
        r#"
        kubernetesVersion: 1.34.3, featureGates: {InPlacePodVerticalScaling: true} => fine
        featureGates: {InPlacePodVerticalScalin: true} => Error unknown-gate featureGates.InPlacePodVerticalScalin: .. `InPlacePodVerticalScaling`
        kubernetesVersion: 1.34.3, featureGates: {SidecarContainers: false} => Error locked-gate
        kubernetesVersion: 1.34.3, featureGates: {SidecarContainers: true} => Warning deprecated-gate
        kubernetesVersion: 1.32.3, featureGates: {SidecarContainers: false} => fine
        featureGates: [ValidatingAdmissionPolicy] => Error removed-gate .. in 1.32 .. always on
        featureGates: [PodSecurity] => Error removed-gate .. in 1.28
        kubernetesVersion: 1.31.14, featureGates: [OrderedNamespaceDeletion] => Warning unknown-gate
        kubernetesVersion: 1.35, featureGates: [ClusterTrustBundleProjection] => Error gate-dependency .. `ClusterTrustBundle`
        kubernetesVersion: 1.35, featureGates: [ClusterTrustBundleProjection, ClusterTrustBundle] => fine
        kubelet: {extraConfig: {featureGates: {NodeSwap: false}}} => Error locked-gate kubelet.extraConfig.featureGates.NodeSwap
        apiserver: {extraOpts: --feature-gates=Nonsense=true} => Error unknown-gate
        featureGates: [Vendor], checks: {force: [Vendor]} => fine
        kubernetesVersion: 1.34.3, featureGates: [MutatingAdmissionPolicy] => Error runtime-config .. admissionregistration.k8s.io/v1beta1=true
        kubernetesVersion: 1.34.3, featureGates: [MutatingAdmissionPolicy], apiserver: {runtimeConfig: api/beta=true} => fine
    "#,
    );
}

#[test]
fn a_gate_that_waits_for_an_api_needs_the_apiserver_to_serve_it() {
    assert_cases(
        r#"
        featureGates: [CoordinatedLeaderElection] => Error runtime-config .. coordination.k8s.io/v1beta1=true
        featureGates: [CoordinatedLeaderElection], apiserver: {runtimeConfig: api/all=true} => fine
        scheduler: {featureGates: [CoordinatedLeaderElection]} => Error runtime-config .. for the apiserver too
        controllerManager: {featureGates: [CoordinatedLeaderElection]}, apiserver: {runtimeConfig: api/all=true} => Error runtime-config .. for the apiserver too
        controllerManager: {featureGates: [CoordinatedLeaderElection], leaderElect: false} => fine
        featureGates: [StorageVersionAPI] => Error runtime-config .. internal.apiserver.k8s.io/v1alpha1=true
        kubernetesVersion: 1.34.3, featureGates: [PodCertificateRequest] => Error runtime-config .. certificates.k8s.io/v1alpha1=true
        kubernetesVersion: 1.34.3, featureGates: [DRADeviceTaints] => Error runtime-config .. resource.k8s.io/v1alpha3=true
        kubernetesVersion: 1.34.3, apiserver: {featureGates: {DynamicResourceAllocation: false}} => Error runtime-config apiserver.featureGates.DynamicResourceAllocation .. off for kube-scheduler
        kubernetesVersion: 1.34.3, featureGates: {DynamicResourceAllocation: false} => fine
        kubernetesVersion: 1.34.3, apiserver: {runtimeConfig: resource.k8s.io/v1=false} => Error runtime-config apiserver.runtimeConfig .. `DynamicResourceAllocation`
        kubernetesVersion: 1.34.3, featureGates: [StorageVersionMigrator] => Warning runtime-config
        kubernetesVersion: 1.33.4, featureGates: [DRADeviceTaints] => fine
        kubernetesVersion: 1.33.4, featureGates: [ClusterTrustBundle] => fine
        kubernetesVersion: 1.32.3, featureGates: [ClusterTrustBundle] => Error runtime-config .. certificates.k8s.io/v1alpha1=true
        kubernetesVersion: 1.32.3, scheduler: {featureGates: [DynamicResourceAllocation]} => Error runtime-config .. for the apiserver too
        kubernetesVersion: 1.31.4, featureGates: [DRAControlPlaneController] => Error missing-value .. DynamicResourceAllocation
    "#,
    );
}

#[test]
fn the_api_that_a_gate_waits_for_follows_the_release() {
    assert_cases(
        r#"
        kubernetesVersion: 1.35, featureGates: [MutatingAdmissionPolicy] => Error runtime-config .. admissionregistration.k8s.io/v1beta1=true
        kubernetesVersion: 1.36, featureGates: [MutatingAdmissionPolicy] => fine
        kubernetesVersion: 1.35, featureGates: [DRADeviceTaints] => fine
        kubernetesVersion: 1.35, featureGates: [DRADeviceTaints, DRADeviceTaintRules] => Error runtime-config .. resource.k8s.io/v1alpha3=true
        kubernetesVersion: 1.36, featureGates: [DRADeviceTaintRules] => Error runtime-config .. resource.k8s.io/v1beta2=true
        apiserver: {featureGates: {DRADeviceTaintRules: false}} => Error runtime-config .. off for kube-scheduler
        kubernetesVersion: 1.36, featureGates: [PodCertificateRequest] => Error runtime-config .. certificates.k8s.io/v1beta1=true
        apiserver: {runtimeConfig: certificates.k8s.io/v1=false} => Error runtime-config .. `PodCertificateRequest`
        kubernetesVersion: 1.35, featureGates: [GenericWorkload] => fine
        kubernetesVersion: 1.35, featureGates: [GenericWorkload, GangScheduling] => Error runtime-config .. scheduling.k8s.io/v1alpha1=true
        kubernetesVersion: 1.36, apiserver: {featureGates: [GenericWorkload]} => Error runtime-config .. scheduling.k8s.io/v1alpha2=true
        featureGates: [GenericWorkload] => Error runtime-config .. scheduling.k8s.io/v1beta1=true
        featureGates: [GenericWorkload], apiserver: {runtimeConfig: api/beta=true} => fine
        featureGates: [GenericWorkload, TopologyAwareWorkloadScheduling, CompositePodGroup], apiserver: {runtimeConfig: api/beta=true} => Error runtime-config .. scheduling.k8s.io/v1alpha3=true
        featureGates: [DRAResourcePoolStatus] => Warning runtime-config
        kubernetesVersion: 1.38.0, featureGates: [GenericWorkload], checks: {ignore: unknown-release} => Error runtime-config
    "#,
    );
}

#[test]
fn rules_come_and_go_with_releases() {
    assert_cases(
        r#"
        apiserver: {extraOpts: "--tls-curve-preferences=29,4588"} => fine
        apiserver: {extraOpts: --tls-curve-preferences=30} => Error invalid-value .. `29`
        kubelet: {extraConfig: {tlsCurvePreferences: [0]}} => Error invalid-value .. `29`
        scheduler: {extraOpts: --min-compatibility-version=1.34} => fine
        scheduler: {extraOpts: --min-compatibility-version=1.33} => Error invalid-value .. `1.34` to `1.37`
        scheduler: {extraOpts: --min-compatibility-version=1.37 --emulated-version=1.36} => Error conflicting-options
        kubernetesVersion: 1.33.4, scheduler: {extraOpts: --emulated-version=1.30} => Error invalid-value .. `1.31` to `1.33`
        apiserver: {extraOpts: --max-requests-inflight=0} => fine
        apiserver: {extraOpts: --max-requests-inflight=0 --max-mutating-requests-inflight=0} => Error missing-value
        controllerManager: {extraOpts: "--controllers=*,-route"} => Error invalid-value .. removed in 1.37
        kubernetesVersion: 1.36, controllerManager: {extraOpts: "--controllers=*,-route"} => fine
        controllerManager: {extraOpts: --concurrent-resourceclaim-syncs=0} => Error invalid-value .. 1 or more
        kubernetesVersion: 1.35, controllerManager: {featureGates: {StorageVersionMigrator: true, InOrderInformers: false}}, checks: {ignore: runtime-config} => Error .. `InOrderInformers`
        kubelet: {extraConfig: {defaultPodSysctls: {net.core.somaxconn: "1024"}}} => Error missing-value .. `DefaultPodSysctls`
        kubelet: {featureGates: [DefaultPodSysctls], extraConfig: {defaultPodSysctls: {net.core.somaxconn: "1024"}}} => fine
        kubelet: {featureGates: [DefaultPodSysctls], extraConfig: {defaultPodSysctls: {vm.swappiness: "1"}}} => Error invalid-value .. `vm.swappiness`
        kubelet: {extraConfig: {allowedUnsafeSysctls: [kernel.domainname]}} => fine
        kubernetesVersion: 1.36, kubelet: {extraConfig: {allowedUnsafeSysctls: [kernel.domainname]}} => Error invalid-value
        kubelet: {extraConfig: {memoryReservationPolicy: TieredReservation}} => fine
        kubernetesVersion: 1.36, kubelet: {extraConfig: {memoryReservationPolicy: TieredReservation}} => Error missing-value .. `MemoryQoS`
        kubernetesVersion: 1.36, kubelet: {extraConfig: {memoryThrottlingFactor: 0.5}} => fine
        kubelet: {featureGates: {MemoryQoS: false}, extraConfig: {memoryThrottlingFactor: 0.5}} => Error missing-value .. `MemoryQoS`
        kubelet: {featureGates: {MemoryQoS: false}, extraConfig: {memoryThrottlingFactor: 0.9}} => fine
        proxy: {extraConfig: {nodePortAddresses: [primary, localhost]}} => fine
        kubernetesVersion: 1.36, proxy: {extraConfig: {nodePortAddresses: [localhost]}} => Error invalid-value
    "#,
    );
}

#[test]
fn a_value_that_stops_a_program_after_its_validation_is_refused() {
    assert_cases(
        r#"
        apiserver: {extraOpts: --request-timeout=0s} => Error invalid-value .. 1s or more
        apiserver: {extraOpts: --etcd-readycheck-timeout=-1s} => Error invalid-value
        controllerManager: {extraOpts: --legacy-service-account-token-clean-up-period=0s} => Error invalid-value
        controllerManager: {extraOpts: --node-cidr-mask-size-ipv6=64} => Error managed-flag .. `nodeCidrMaskSizeIpv6`
        podNetwork: routes, controllerManager: {extraOpts: --node-cidr-mask-size-ipv6=64} => fine
    "#,
    );
}

#[test]
fn zero_lifts_a_limit_only_where_the_program_says_so() {
    assert_cases(
        r#"
        kubelet: {extraConfig: {imageMaximumGCAge: 0s}} => fine
        kubelet: {extraConfig: {imageMaximumGCAge: 1m}} => Error conflicting-options
        kubelet: {extraConfig: {imageGCHighThresholdPercent: 0}} => Error conflicting-options
        apiserver: {extraOpts: --coordinated-leadership-lease-duration=0s} => Error conflicting-options
    "#,
    );
}

#[test]
fn etcd_has_rules_and_gates_of_its_own() {
    assert_cases(
        r#"
        etcd: {extraOpts: --feature-gates=InitialCorruptChek=true} => Error unknown-gate .. `InitialCorruptCheck`
        etcd: {extraOpts: --feature-gates=LeaseCheckpointPersist=true} => Error missing-value .. `LeaseCheckpoint`
        etcd: {extraOpts: "--feature-gates=LeaseCheckpointPersist=true,LeaseCheckpoint=true"} => fine
        etcd: {extraOpts: --feature-gates=AllAlpha=true} => fine
        etcd: {extraOpts: --discovery-token=a} => Error missing-value
        etcd: {extraOpts: --discovery-fallback=proxy} => Error invalid-value .. `exit`
        etcd: {version: 3.5.16, extraOpts: --discovery-fallback=proxy} => fine
        etcd: {extraOpts: --max-learners=0} => Error invalid-value .. 1 or more
        etcd: {extraOpts: --enable-distributed-tracing --distributed-tracing-sampling-rate=-1} => Error invalid-value
        etcd: {extraOpts: --v2-deprecation=not-yet}, checks: {ignore: deprecated-flag} => Error invalid-value
        etcd: {version: 3.6.18, extraOpts: --experimental-corrupt-check-time=0s --corrupt-check-time=1h}, checks: {ignore: deprecated-flag} => Error conflicting-options .. old name
        etcd: {version: 3.6.18, extraOpts: --experimental-initial-corrupt-check --feature-gates=InitialCorruptCheck=false}, checks: {ignore: deprecated-flag} => Error conflicting-options .. old name
        etcd: {version: 3.6.18, extraOpts: --experimental-initial-corrupt-check --feature-gates=AllAlpha=true} => Warning deprecated-flag
    "#,
    );
}

#[test]
fn a_node_is_held_to_its_own_release() {
    let old = "{name: b, address: 192.168.1.11, roles: worker, kubernetesVersion: 1.31.4}";
    let nodes = NODES.replace("}]", &format!("}}, {old}]"));
    let found = analyse(&format!(
        "{nodes}\nkubernetesVersion: 1.34.3\nfeatureGates: [EnvFiles]"
    ))
    .diagnostics;
    assert_eq!(found.len(), 1, "{found:?}");
    assert!(
        found[0]
            .message
            .contains("1.31 has no feature gate `EnvFiles`")
    );
}

#[test]
fn fields_are_known_and_typed() {
    assert_cases(
        r#"
        kubelet: {extraConfig: {evictionHard: {memory.available: 5%}, kubeReserved: {cpu: 1}}} => fine
        kubelet: {extraConfig: {maxPod: 50}} => Error unknown-field .. `maxPods`
        kubelet: {extraConfig: {logging: {fromat: json}}} => Error unknown-field .. `logging.format`
        kubelet: {extraConfig: {logging.format: json}} => Error unknown-field .. Nest
        kubelet: {extraConfig: {maxPods: many}} => Error wrong-type kubelet.extraConfig.maxPods
        kubelet: {extraConfig: {syncFrequency: 60}} => Error wrong-type .. duration
        kubelet: {extraConfig: {evictionHard: [a]}} => Error wrong-type .. a map
        kubelet: {extraConfig: {reservedMemory: [{numaNode: x}]}} => Error wrong-type kubelet.extraConfig.reservedMemory[0].numaNode
        kubelet: {extraConfig: {iptablesDropBit: 3}} => Warning deprecated-field
        proxy: {extraConfig: {ipvs: {strictArp: true}}} => Error unknown-field .. `ipvs.strictARP`
    "#,
    );
}

#[test]
fn values_obey_the_programs_own_validation() {
    assert_cases(
        r#"
        kubelet: {extraConfig: {imageGCLowThresholdPercent: 90}} => Error conflicting-options .. (90) .. (85)
        kubelet: {extraConfig: {imageGCLowThresholdPercent: 90, imageGCHighThresholdPercent: 95}} => fine
        kubelet: {extraConfig: {evictionSoft: {memory.available: 1Gi}}} => Error missing-value .. evictionSoftGracePeriod
        kubelet: {extraConfig: {kubeReserved: {memory: 1GB}}} => Error invalid-value .. quantity
        kubelet: {extraConfig: {cpuManagerPolicy: static}} => Error missing-value .. reservedSystemCPUs
        kubelet: {extraConfig: {cpuManagerPolicy: static, kubeReserved: {cpu: 500m}}} => fine
        kubernetesVersion: 1.34.3, kubelet: {extraConfig: {enableSystemLogQuery: true}} => Error missing-value .. NodeLogQuery
        kubelet: {extraOpts: --node-labels=node-role.kubernetes.io/worker=} => Error invalid-value .. kubelet.labels
        controllerManager: {extraOpts: --leader-elect-lease-duration=5s} => Error conflicting-options
        controllerManager: {extraOpts: "--controllers=*,bootstrapsigner,-ttl-controller"} => fine
        controllerManager: {extraOpts: "--controllers=*,tll-controller"} => Error invalid-value .. `ttl-controller`
        etcd: {extraOpts: --heartbeat-interval=500} => Error conflicting-options .. 5 times
        apiserver: {extraOpts: --tls-min-version=1.2} => Error invalid-value .. VersionTLS12
        apiserver: {extraOpts: --help} => Error invalid-value .. stops
        apiserver: {enableAdmissionPlugins: [NodeRestriction, PodSecurityPolicy]} => Error admission-plugin apiserver.enableAdmissionPlugins[1] .. in 1.25
        apiserver: {enableAdmissionPlugins: [NodeRestriction, EventRateLimit]} => Error missing-value .. admission-control-config-file
        apiserver: {disableAdmissionPlugins: LimitRange} => Error admission-plugin .. `LimitRanger`
        apiserver: {runtimeConfig: "authentication.k8s.io/v1beta1=true,batch/v1/cronjobs=false"} => fine
        apiserver: {runtimeConfig: batch/v2alpha1=true} => Error runtime-config
        kubernetesVersion: 1.34.3, apiserver: {runtimeConfig: api/all=false}, featureGates: {DynamicResourceAllocation: false} => Error runtime-config .. no cluster works
    "#,
    );
}

#[test]
fn options_follow_the_release_and_the_sandbox() {
    assert_cases(
        r#"
        kubernetesVersion: 1.33.4, serviceCidr: 10.0.0.0/9 => Error service-range-size
        kubernetesVersion: 1.33.4, serviceCidr: 10.0.0.0/9, featureGates: [DisableAllocatorDualWrite] => fine
        kubernetesVersion: 1.34.3, serviceCidr: 10.0.0.0/9 => fine
        kubernetesVersion: 1.34.3, serviceCidr: 10.0.0.0/9, featureGates: {DisableAllocatorDualWrite: false} => Error service-range-size
        kubernetesVersion: 1.35, proxy: {mode: ipvs} => Warning deprecated-field .. nftables
        etcd: {version: 3.9.0} => Warning unknown-release
        etcd: {dataDir: /tmp/etcd} => Error invalid-value
        apiserverAddress: 10.96.3.3 => Error cidr-overlap apiserverAddress
    "#,
    );
}

#[test]
fn values_with_a_syntax_of_their_own() {
    assert_cases(
        r#"
        apiserver: {extraOpts: --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384} => Error missing-value .. AES_128_GCM_SHA256
        apiserver: {extraOpts: --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256} => fine
        apiserver: {extraOpts: --cors-allowed-origins=*} => Error invalid-value .. pinned
        apiserver: {extraOpts: --emulated-version=1.20} => Error invalid-value
        apiserver: {extraOpts: --watch-cache-sizes=pods=100} => Error invalid-value .. pods#1000
        apiserver: {extraOpts: "--etcd-servers-overrides=/events=https://a:2379"} => Error invalid-value
        apiserver: {extraOpts: "--etcd-servers-overrides=/events#https://a:2379 --watch-cache-sizes=pods#0 --cors-allowed-origins=^a$ --emulated-version=kube=1.34"} => fine
        apiserver: {extraOpts: {egress-selector-config-file: }} => Error missing-value .. needs a value
        apiserver: {extraOpts: --authorization-config=/etc/authorizers.yaml} => fine
        apiserver: {authorizationMode: [ABAC]} => Error conflicting-options
        apiserver: {audit: {enable: true, policy: {rules: [{level: All}]}}} => Error invalid-value apiserver.audit.policy.rules[0]
        apiserver: {audit: {enable: true, policy: {rules: []}}} => Error invalid-value .. no rules
        apiserver: {audit: {enable: true, policy: {apiVersion: audit.k8s.io/v1beta1}}} => Error invalid-value .. audit.k8s.io/v1
        kubelet: {extraConfig: {cpuManagerPolicy: static, reservedSystemCPUs: "0"}} => fine
        proxy: {extraConfig: {iptables: {syncPeriod: 0s, minSyncPeriod: 1s}}} => fine
        proxy: {extraOpts: --log-flush-frequency=0s} => Error invalid-value .. 1ms or more
        proxy: {extraConfig: {logging: {flushFrequency: -1s}}} => Error invalid-value .. 0s or more
        kubelet: {extraOpts: --kube-api-burst=0}, checks: {ignore: deprecated-flag} => Error invalid-value .. 1 or more
        kubelet: {extraConfig: {kubeAPIBurst: 0}} => fine
        kubelet: {extraOpts: --help=false} => Error invalid-value .. stops
        etcd: {extraOpts: --enable-log-rotation} => Error missing-value .. log-outputs
        etcd: {version: 3.5.16, extraOpts: --v2-deprecation=write-only-skip-check} => Error invalid-value
        etcd: {version: 3.6.18, extraOpts: --v2-deprecation=write-only-skip-check}, checks: {ignore: deprecated-flag} => fine
        kubelet: {extraConfig: {userNamespaces: {idsPerPod: 100000}}} => Error invalid-value .. multiple of 65536
        dns: {corefile: ".:53 {\n}"} => Error conflicting-options .. `.:10053 {`
        dns: {corefile: ". {\n}", port: 53} => fine
        dns: {clusterIp: 10.96.0.10}, kubelet: {clusterDns: 10.96.0.11} => Warning dns-address
        kubelet: {resolvConf: /run/systemd/resolve/stub-resolv.conf} => Error dns-address
    "#,
    );
}

#[test]
fn ports_and_folders_are_the_services_to_take() {
    assert_cases(
        r#"
        etcd: {extraOpts: "--listen-metrics-urls=http://0.0.0.0:2379"} => Error port-clash .. etcd.clientPort
        apiserver: {extraOpts: --kubernetes-service-node-port=443} => Error invalid-value .. 30000 to 32767
        etcd: {extraOpts: --wal-dir=/mnt/wal} => Error managed-flag .. etcd.dataDir
        etcd: {extraOpts: --wal-dir=/var/lib/etcd/wal --log-outputs=stderr} => fine
        etcd: {dataDir: /var/lib} => Error invalid-value .. take over /var/lib
        apiserver: {audit: {enable: true, directory: /var/log}} => Error invalid-value .. take over /var/log
        dataDir: /data, etcd: {dataDir: /data/etcd} => Error conflicting-options etcd.dataDir
        secretsPath: /var/lib/kubernetes/secrets => Error conflicting-options secretsPath
        dataDir: /data, kubelet: {rootDir: /data/kubelet}, apiserver: {audit: {enable: true, directory: /data/audit}} => fine
        keepalived: {virtualAddress: 192.168.1.99}, apiserverAddress: "192.168.1.99:8443" => Warning conflicting-options .. 6443
    "#,
    );
}

#[test]
fn containerd_is_spared_the_usual_pasted_mistakes() {
    assert_cases(
        r#"
        containerd: {extraConfig: {disabled_plugins: [cri]}} => Error missing-component
        containerd: {extraConfig: {plugins: {cri: {a: b}}}} => Error invalid-value .. full name
        kubernetesVersion: 1.34.3, containerd: {version: 2.1.4, extraConfig: {version: 2}} => Error managed-flag
        kubernetesVersion: 1.34.3, containerd: {version: 2.1.4, extraConfig: {plugins: {io.containerd.grpc.v1.cri: {sandbox_image: a}}}} => Warning ineffective-option
        kubernetesVersion: 1.34.3, containerd: {version: 2.1.4, extraConfig: {plugins: {io.containerd.grpc.v1.cri: {stream_server_port: "0"}}}} => fine
        kubernetesVersion: 1.34.3, containerd: {version: 1.7.24, extraConfig: {plugins: {io.containerd.grpc.v1.cri: {registry: {mirrors: {docker.io: {}}}}}}} => Error managed-flag .. registryMirrors
        kubernetesVersion: 1.34.3, containerd: {version: 1.7.24, extraConfig: {plugins: {io.containerd.grpc.v1.cri: {containerd: {runtimes: {runc: {options: {SystemdCgroup: false}}}}}}}} => Error managed-flag .. cgroupDriver
    "#,
    );
}

#[test]
fn certain_remedies_come_as_fixes() {
    let fix = |options: &str| {
        let mut found = analyse(&format!("{NODES}\n{options}")).diagnostics;
        found.remove(0).fix.map(|fix| fix.edit)
    };
    let path = |text: &str| text.parse().unwrap();
    let renamed = Edit::Rename(path("kubelet.extraConfig.maxPod"), "maxPods".into());
    assert_eq!(fix("kubelet: {extraConfig: {maxPod: 5}}"), Some(renamed));
    let removed = Edit::Remove(path("featureGates.NodeSwap"));
    assert_eq!(fix("featureGates: {NodeSwap: false}"), Some(removed));
}

#[test]
fn a_flood_of_flags_is_refused_once() {
    let flags: String = (0..5000)
        .map(|number| format!("--flag-{number} "))
        .collect();
    assert_cases(&format!(
        "scheduler: {{extraOpts: {flags}}} => Error too-large"
    ));
}

#[test]
fn text_pasted_from_a_page_is_named_as_such() {
    let first = |text: String| analyse(&text).diagnostics.remove(0);
    let fenced = first(format!("```yaml\nname: a\n{NODES}\n```"));
    assert!(fenced.message.contains("Markdown fence"), "{fenced:?}");
    let spaced = first(format!("name:\u{a0}a\n{NODES}"));
    assert!(spaced.message.contains("non-breaking"), "{spaced:?}");
    assert_eq!(spaced.line, Some(1));
}

#[test]
fn a_long_number_survives_being_written_and_read() {
    use shared::{syntax::yaml, text};
    let value = text::parse("555555455555555555555545555555555555")
        .unwrap()
        .to_json();
    assert_eq!(text::parse(&yaml::inline(&value)).unwrap().to_json(), value);
}

#[test]
fn fields_typed_loosely_give_the_same_files() {
    let files = |config: &str| {
        let analysis = analyse(&format!("{NODES}\nkubelet: {{extraConfig: {config}}}"));
        bundle::files(analysis.accepted().unwrap())
            .map(|file| file.contents)
            .collect::<String>()
    };
    assert_eq!(
        files(
            r#"{podPidsLimit: "99", seccompDefault: "yes", kubeReserved: {cpu: 1}, allowedUnsafeSysctls: net.core.somaxconn}"#
        ),
        files(
            r#"{podPidsLimit: 99, seccompDefault: true, kubeReserved: {cpu: "1"}, allowedUnsafeSysctls: [net.core.somaxconn]}"#
        ),
    );
}
