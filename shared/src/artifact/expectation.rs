//! What a setting needs of its host and a bundle cannot bring. The installer checks each, and names its remedy.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// One of the host's own.
    Address,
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
    /// By its name.
    Interface,
    Ipv6,
    /// The oldest version of Linux that will do.
    Kernel,
    KernelLog,
    /// A file of `USER:PASSWORD`.
    Login,
    /// In bytes.
    Memory,
    Millicores,
    Module,
    /// The oldest version of nft that will do.
    Nft,
    NumaNode,
    /// The most NUMA nodes that the host may have.
    NumaNodesAtMost,
    /// As [`Need::Executable`], for a runtime that only some pods ask for.
    OptionalRuntime,
    /// A state file of the kubelet's, and the policy that it must name.
    Policy,
    /// A user, and a file that this user can read once it is there.
    Readable,
    /// The ids for one pod, and the number of pods, should the host have a user `kubelet`.
    SubordinateIds,
    /// `KEY=VALUE`, which root can set and no later file undoes.
    Sysctl,
    /// `KEY=VALUE`, which a program sets by itself.
    WritableSysctl,
}

impl Need {
    /// The installer has a function `expect_NAME`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Address => "address",
            Self::Cgroups => "cgroups",
            Self::CgroupV2 => "cgroup_v2",
            Self::Cpus => "cpus",
            Self::Disk => "disk",
            Self::Executable => "executable",
            Self::File => "file",
            Self::FileSystem => "file_system",
            Self::Interface => "interface",
            Self::Ipv6 => "ipv6",
            Self::Kernel => "kernel",
            Self::KernelLog => "kernel_log",
            Self::Login => "login",
            Self::Memory => "memory",
            Self::Millicores => "millicores",
            Self::Module => "module",
            Self::Nft => "nft",
            Self::NumaNode => "numa_node",
            Self::NumaNodesAtMost => "numa_nodes_at_most",
            Self::OptionalRuntime => "optional_runtime",
            Self::Policy => "policy",
            Self::Readable => "readable",
            Self::SubordinateIds => "subordinate_ids",
            Self::Sysctl => "sysctl",
            Self::WritableSysctl => "writable_sysctl",
        }
    }
}

/// By the need and its value, the setting or program that has it.
pub type Expectations = std::collections::BTreeMap<(Need, String), &'static str>;
