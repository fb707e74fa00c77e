//! Every diagnostic code. Users' scripts rely on these names: add freely, never rename.

macro_rules! codes {
    ($($variant:ident = $name:literal: $explanation:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            /// The code's entry in the reference.
            pub fn explanation(self) -> &'static str {
                match self { $(Code::$variant => $explanation,)* }
            }
        }
    };
}

codes! {
    // Reading the text
    Encoding = "encoding": "The file is not UTF-8 or UTF-16 text. Save it as UTF-8.",
    Syntax = "syntax": "The text is not one YAML or JSON document. Tabs, curly quotes, Markdown fences and invisible characters are the usual causes.",
    DuplicateKey = "duplicate-key": "A map has one key twice, so one value would be lost. Keep one.",
    TooLarge = "too-large": "A limit is passed: 8 MiB or a million values of description, 10,000 nodes, 100 control planes, 100 pools, nesting 64 deep, or 2 GiB of rendered files.",
    TooManyProblems = "too-many-problems": "Only the first 10,000 problems are listed. Mend them and check again.",
    WrongFile = "wrong-file": "The file belongs to another tool, such as kubeadm. `kubeloom import` converts it.",
    UnsupportedSchema = "unsupported-schema": "The description was written for a newer kubeloom. Upgrade kubeloom.",

    // Options
    UnknownOption = "unknown-option": "No option has this name. The message names the nearest one.",
    RenamedOption = "renamed-option": "This name comes from the NixOS module or another tool. The message names what replaces it, or why nothing does.",
    MisplacedOption = "misplaced-option": "The option is a fact of the whole cluster, and cannot differ by group or node. Move it to the top level.",
    WrongType = "wrong-type": "The value has another shape than the option takes, such as a list in place of one value.",
    InvalidValue = "invalid-value": "The value has the right shape but is not one that the option takes.",
    InvalidName = "invalid-name": "Names of nodes, groups and domains are DNS names: letters, digits, hyphens and dots. They also name files, so Windows' device names are out.",
    InvalidAddress = "invalid-address": "This is not an IP address, or is an ambiguous one such as 010.0.0.1.",
    InvalidCidr = "invalid-cidr": "A range is an address and a prefix length, such as 10.244.0.0/16.",
    CidrHostBits = "cidr-host-bits": "The range's address is not its first, as in 192.168.5.0/16. Write the network that you mean.",
    InvalidFlags = "invalid-flags": "`extraOpts` could not be read as flags. Write each as `--name=value`.",
    MissingValue = "missing-value": "A required value is absent, or one option is set without another that it needs.",
    ConflictingOptions = "conflicting-options": "Two options cannot hold together. Change or remove one.",
    IneffectiveOption = "ineffective-option": "The option is set, but nothing that runs would use it.",
    UnknownGroup = "unknown-group": "A node names a group that `groups` does not define.",
    GroupConflict = "group-conflict": "Two groups of one node give an option different values. Set it on the node, or make them agree.",

    // Nodes and roles
    DuplicateName = "duplicate-name": "Two nodes have one name. Names are compared in lower case, as the kubelet does.",
    DuplicateAddress = "duplicate-address": "Two nodes have one address or one SSH login, or a virtual address is also a node's.",
    UnusableAddress = "unusable-address": "Other hosts cannot reach a loopback, link-local, multicast or unspecified address.",
    DoubtfulAddress = "doubtful-address": "On a network of the usual size, /24 or /64, this address would not work. Ignore the warning if yours is wider.",
    MissingComponent = "missing-component": "The cluster lacks something that it needs, such as a control plane or a container runtime.",
    NoWorkers = "no-workers": "No node takes ordinary pods. Give one the role `worker`.",
    EtcdEvenMembers = "etcd-even-members": "An even number of etcd members survives no more failures than one member fewer. Run one, three or five.",
    UnfitPool = "unfit-pool": "Machines could not join this pool by themselves, or a setting of it fits only one machine.",
    PortClash = "port-clash": "Two listeners want one port of one host. Move one.",

    // Networks
    CidrOverlap = "cidr-overlap": "Pod, service and host addresses must not overlap, also where one of them is a default.",
    AddressFamily = "address-family": "Ranges and nodes must agree on IPv4, IPv6 or both, in the same order, with at most one of each.",
    PodRangeCapacity = "pod-range-capacity": "The pod range cannot be cut into a subnet for every node. Widen it, or make the subnets smaller.",
    ServiceRangeSize = "service-range-size": "The service range is smaller or larger than Kubernetes takes.",
    PodNet = "pod-net": "A node's `podNet` must lie in the pod range, apart from every other node's.",
    MaxPods = "max-pods": "A node may run more pods than its subnet has addresses.",
    DnsAddress = "dns-address": "The cluster's DNS address must be a free address of the service range, or a link-local node cache.",
    NoRouteToPods = "no-route-to-pods": "An apiserver cannot reach pods or Services, so webhooks and metrics-server will not work.",
    DockerOverlap = "docker-overlap": "Docker and the pod network would hand out the same addresses.",

    // Releases
    UnsupportedVersion = "unsupported-version": "kubeloom cannot render for this version, or it does not work with the cluster's other versions.",
    UnknownRelease = "unknown-release": "The release is newer than any that kubeloom knows, and is rendered as the newest known.",
    EndOfLife = "end-of-life": "Upstream no longer fixes this release of Kubernetes, etcd or containerd. Upgrade it.",
    KeptVersion = "kept-version": "The description leaves a version open, so the bundle keeps the one that it has. Name another to upgrade.",
    VersionSkew = "version-skew": "A kubelet may be up to three minor releases older than the apiserver, and never newer.",

    // What is passed on to the programs
    UnknownFlag = "unknown-flag": "The program has no such flag in this release. For a custom build, list it in `checks.force`.",
    RemovedFlag = "removed-flag": "The flag was removed, and the program would exit. The message names the release and what replaces it.",
    DeprecatedFlag = "deprecated-flag": "The flag works, but a later release will drop it. Most of the kubelet's belong in `kubelet.extraConfig`.",
    NotExpanded = "not-expanded": "A flag holds `$(command)` or `$VARIABLE`. No shell reads it, so the program gets those very characters.",
    ManagedFlag = "managed-flag": "kubeloom sets this flag or field itself, since certificates, ports or other components follow from it. Use the option that the message names.",
    RedundantFlag = "redundant-flag": "The flag repeats a value that kubeloom already sets. Remove it.",
    UnknownField = "unknown-field": "The program's configuration has no such field in this release, so the value would be ignored.",
    RemovedField = "removed-field": "The field was removed from the program's configuration. Remove it.",
    DeprecatedField = "deprecated-field": "The field or its value no longer has an effect, or soon will not. The message says what to use.",
    UnknownGate = "unknown-gate": "The release has no such feature gate, and every program given it would exit.",
    RemovedGate = "removed-gate": "The feature gate was removed, mostly because its feature is always on. Remove it.",
    DeprecatedGate = "deprecated-gate": "The feature gate is deprecated or locked, and a later release will refuse its name.",
    LockedGate = "locked-gate": "The feature gate can no longer be changed in this release. Remove it.",
    GateDependency = "gate-dependency": "A feature gate is on while one that it depends on is off.",
    AdmissionPlugin = "admission-plugin": "The release has no such admission plugin, and the apiserver would exit.",
    RuntimeConfig = "runtime-config": "`apiserver.runtimeConfig` names an API that the release lacks, or leaves off one that the cluster or a feature gate needs.",

    // Changing a running cluster
    Immutable = "immutable": "A running cluster depends on this value. `--force` renders it anyway, for a cluster that was never installed.",
    SubnetMoved = "subnet-moved": "A running node's pods have addresses of its subnet. Remove the node and add it again.",
    SkippedRelease = "skipped-release": "Kubernetes, etcd and containerd are upgraded one minor release at a time, etcd from a late patch. containerd may also go from one long-term release to the next.",
    Downgrade = "downgrade": "An older release may not read what the running one has stored.",
    EtcdQuorum = "etcd-quorum": "The change would leave none of etcd's members, or stop one that still counts. Add members first, and remove one at a time.",

    // Hosts, and clusters that run
    HostUnreachable = "host-unreachable": "SSH does not get to the host as root, or the connection broke. The message has what ssh or sudo said.",
    HostKey = "host-key": "The host's SSH key is unknown and was not accepted, or is not the one that it had.",
    HostBusy = "host-busy": "Someone else is changing this cluster.",
    HostUnfit = "host-unfit": "The installer's check of the host found something in the way.",
    WrongHost = "wrong-host": "The machine is another node, belongs to another cluster, or has another's machine id.",
    HostUnhealthy = "host-unhealthy": "A service of the host, its API server or its node is failing, or an install is unfinished.",
    Drift = "drift": "The host does not run what the description says: a change was not applied, or a file was edited by hand.",
    StrayNode = "stray-node": "Kubernetes has a node that is neither listed nor a member of a pool, so nothing updates it or renews its certificates.",
    ClockSkew = "clock-skew": "The host's clock is more than 30 seconds from the others'. Certificates and leases depend on it.",
    PortClosed = "port-closed": "A firewall between two hosts stops a port that the cluster needs.",
    TunnelClosed = "tunnel-closed": "Hosts reach each other, but the pod network's packets between them are stopped, as by a closed VXLAN port.",
    ForwardingDropped = "forwarding-dropped": "A host does not forward packets to its pods. Docker and most firewalls set that up.",
    WrongMtu = "wrong-mtu": "Small packets pass between pods, and full ones vanish.",
    PodNetwork = "pod-network": "A node cannot start a pod with a network, or pods do not reach each other over a network of your own.",
    ClusterDns = "cluster-dns": "Pods get no answer for the cluster's own names.",
    UpstreamDns = "upstream-dns": "The cluster's DNS gets no answer for outside names.",
    DiskFull = "disk-full": "A file system that the node needs has less than a twentieth left.",
    CertificateExpired = "certificate-expired": "A certificate on the host has expired.",
    CertificateExpiring = "certificate-expiring": "A certificate on the host ends soon, and nothing has renewed it.",
    RotationUnfinished = "rotation-unfinished": "`kubeloom secrets rotate` has begun to replace keys, and the old ones are still trusted.",
    EtcdMemberLost = "etcd-member-lost": "A member of etcd is down or has lost its data, or no host has the cluster's data.",
    EtcdAlarm = "etcd-alarm": "etcd is at its quota, or has found corrupt data, and refuses requests.",
    AddonFailing = "addon-failing": "A chart cannot be installed or removed, or its pods do not become ready. The nodes and the other charts go on.",
    PolicyUnenforced = "policy-unenforced": "The API accepts NetworkPolicies, and nothing enforces them, in the cluster or on one node.",
    ImagePull = "image-pull": "A pod's image cannot be pulled.",

    // Importing
    NotImported = "not-imported": "A setting of an imported file is not in the description. The message says why.",
    ImportConflict = "import-conflict": "Two imported settings disagree. The description has the first, and the message names both.",
    ImportAssumed = "import-assumed": "The description holds something that the imported files imply but do not spell out, such as a default of NixOS. Check it.",

    // Security
    Insecure = "insecure": "The setting works, but opens the cluster to more than it should.",
    SecretData = "secret-data": "The description holds a Secret's data, a login or a private key, and goes into git, links and the lock. Move it into a file of the bundle's `secrets/user/`, and name that file.",
    OwnAuthority = "own-authority": "A CA file of your own must also trust the certificates that kubeloom still issues.",
    InvalidManifest = "invalid-manifest": "A manifest lacks what Kubernetes needs to accept it.",
}

impl serde::Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
