//! What a setting needs of its host and a bundle cannot bring. The installer checks each, and names its remedy.

use strum::{Display, EnumString, VariantNames};

/// The installer has a function `expect_NAME` for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Need {
    /// One of the host's own.
    Address,
    /// The megabytes below which the installer warns.
    AdvisedMemory,
    /// Its parser, if the kernel has it.
    Apparmor,
    /// Controllers, with spaces between them.
    Cgroups,
    CgroupV2,
    /// A list of CPUs that are online, as `0-1,4`.
    Cpus,
    /// A folder, and the bytes that its file system must exceed.
    Disk,
    /// A path, or a name on the services' PATH.
    Executable,
    File,
    /// containerd's snapshotter, and the folder whose file system must suit it.
    FileSystem,
    /// A CNI configuration, before which no other file of its folder sorts.
    FirstCni,
    /// No firewall stops packets of these ranges.
    Forwarding,
    /// The same of iptables' FORWARD chain, to which flannel adds its own exceptions.
    IptablesForwarding,
    /// The default route outlasts the forwarding of IPv6.
    Ipv6Route,
    /// By its name.
    Interface,
    Ipv6,
    /// The oldest version of Linux that will do.
    Kernel,
    /// `excused` where a kubelet in a user namespace does without.
    KernelLog,
    /// A file of `USER:PASSWORD`.
    Login,
    /// In bytes.
    Memory,
    Millicores,
    Module,
    NameServer,
    /// The oldest version of nft that will do.
    Nft,
    /// By the release of Kubernetes that refuses it.
    NoCgroupV1,
    NoPackagedContainerd,
    NoSwap,
    NumaNode,
    /// The most NUMA nodes that the host may have.
    NumaNodesAtMost,
    /// As [`Need::Executable`], for a runtime that only some pods ask for.
    OptionalRuntime,
    /// The module by which nftables hands packets to a program. The node runs without it.
    PacketQueue,
    /// A state file of the kubelet's, and the policy that it must name.
    Policy,
    /// A user, and a file that this user can read once it is there.
    Readable,
    /// A program that SELinux must let connect to any port.
    SelinuxConnect,
    /// The ids for one pod, and the number of pods, should the host have a user `kubelet`.
    SubordinateIds,
    /// `KEY=VALUE`, which root can set and no later file undoes.
    Sysctl,
    /// `KEY=VALUE`, which a program sets by itself, and then `excused` as for [`Need::KernelLog`].
    WritableSysctl,
}
