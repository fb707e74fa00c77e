//! The releases of Kubernetes that kubeloom knows, and the versions of what runs beside them.

use semver::{BuildMetadata, Prerelease};
use std::{fmt, str::FromStr};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
    pub patch: u16,
    /// Such as `rc.1`. A version with one comes before the same without.
    pub pre: Prerelease,
    pub build: BuildMetadata,
}

impl Version {
    pub fn new(major: u16, minor: u16, patch: u16) -> Self {
        Self {
            major,
            minor,
            patch,
            ..Self::default()
        }
    }

    pub fn is_at_least(&self, major: u16, minor: u16) -> bool {
        (self.major, self.minor) >= (major, minor)
    }

    /// The three numbers alone.
    pub fn bare(&self) -> Self {
        Self::new(self.major, self.minor, self.patch)
    }
}

impl FromStr for Version {
    type Err = ();

    /// People also write a `v` before it, and zeros before its numbers.
    fn from_str(text: &str) -> Result<Self, ()> {
        let text = text.strip_prefix(['v', 'V']).unwrap_or(text);
        let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let numbers: Result<Vec<u16>, _> = numbers.split('.').map(str::parse).collect();
        match (numbers.as_deref(), format!("0.0.0{suffix}").parse()) {
            (Ok(&[major, minor, patch]), Ok(semver::Version { pre, build, .. }))
                if suffix.len() < 64 =>
            {
                Ok(Self {
                    major,
                    minor,
                    patch,
                    pre,
                    build,
                })
            }
            _ => Err(()),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = [self.major, self.minor, self.patch].map(u64::from);
        let (pre, build) = (self.pre.clone(), self.build.clone());
        semver::Version {
            major,
            minor,
            patch,
            pre,
            build,
        }
        .fmt(f)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Release {
    pub minor: u16,
    pub newest_patch: u16,
    pub end_of_life: &'static str,
    /// The version of this release that the tests boot.
    pub booted: &'static str,
}

const fn release(
    minor: u16,
    newest_patch: u16,
    end_of_life: &'static str,
    booted: &'static str,
) -> Release {
    Release {
        minor,
        newest_patch,
        end_of_life,
        booted,
    }
}

/// Oldest first.
pub const RELEASES: [Release; 7] = [
    release(31, 14, "2025-11-11", "1.31.4"),
    release(32, 13, "2026-02-28", "1.32.3"),
    release(33, 13, "2026-06-28", "1.33.4"),
    release(34, 13, "2026-10-27", "1.34.3"),
    release(35, 12, "2027-02-28", "1.35.12"),
    release(36, 8, "2027-06-28", "1.36.8"),
    release(37, 3, "2027-10-28", "1.37.3"),
];
pub const OLDEST: &Release = &RELEASES[0];
pub const NEWEST: &Release = &RELEASES[RELEASES.len() - 1];

/// The newest release that the tests boot.
pub const DEFAULT_KUBERNETES: &str = "1.37.3";
pub const DEFAULT_ETCD: &str = "3.7.5";
pub const DEFAULT_RUNC: &str = "1.5.4";
pub const DEFAULT_CNI_PLUGINS: &str = "1.10.0";
pub const DEFAULT_FLANNEL: &str = "0.28.9";
pub const DEFAULT_FLANNEL_PLUGIN: &str = "1.9.1-flannel3";
pub const DEFAULT_COREDNS: &str = "1.14.7";
pub const DEFAULT_CONTAINERD: &str = "2.3.7";
pub const DEFAULT_PAUSE_IMAGE: &str = "registry.k8s.io/pause:3.10.2";
pub const DEFAULT_HELM: &str = "4.2.0";
// Each of these add-ons suits all the releases above.
pub const DEFAULT_NETWORK_POLICY_IMAGE: &str =
    "registry.k8s.io/networking/kube-network-policies:v0.8.0";
pub const DEFAULT_METRICS_CHART: &str = "3.13.1";
pub const DEFAULT_STORAGE_CHART: &str = "0.0.37";
pub const DEFAULT_LOAD_BALANCER_CHART: &str = "0.16.1";
pub const DEFAULT_GATEWAY_CHART: &str = "41.3.0";
pub const DEFAULT_GATEWAY_API: &str = "1.5.1";

/// The programs that keep state, and whose upstream says how long each release lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Project {
    Kubernetes,
    Etcd,
    Containerd,
}

impl Project {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kubernetes => "Kubernetes",
            Self::Etcd => "etcd",
            Self::Containerd => "containerd",
        }
    }

    pub fn default_version(self) -> Version {
        let text = match self {
            Self::Kubernetes => DEFAULT_KUBERNETES,
            Self::Etcd => DEFAULT_ETCD,
            Self::Containerd => DEFAULT_CONTAINERD,
        };
        text.parse().unwrap_or_default()
    }

    /// None where upstream has named no date.
    pub fn end_of_life(self, version: &Version) -> Option<&'static str> {
        Some(match (self, version.major, version.minor) {
            (Self::Kubernetes, 1, minor) => {
                RELEASES
                    .iter()
                    .find(|release| release.minor == minor)?
                    .end_of_life
            }
            (Self::Etcd, 3, 5) => "2027-07-08",
            (Self::Containerd, 1, 6) => "2025-08-23",
            (Self::Containerd, 1, 7) => "2026-09-30",
            (Self::Containerd, 2, 0) => "2027-03-31",
            (Self::Containerd, 2, 1) => "2026-07-03",
            (Self::Containerd, 2, 2) => "2026-11-06",
            (Self::Containerd, 2, 3) => "2028-04-30",
            (Self::Containerd, 2, 4) => "2027-04-26",
            _ => return None,
        })
    }

    /// For each release from which a host may come to this version, its oldest patch that will do.
    pub fn predecessors(self, version: &Version) -> Vec<Version> {
        let this = (version.major, version.minor);
        let first_of = |(major, minor)| Version::new(major, minor, 0);
        let before = [
            (version.major, version.minor.saturating_sub(1)),
            (1, 6),
            (1, 7),
            (2, 0),
        ];
        let mut found = vec![first_of(this)];
        for mut earlier in before.map(first_of) {
            if self.successors(&earlier).contains(&this) && !found.contains(&earlier) {
                if self == Self::Etcd {
                    earlier.patch = last_patch_needed_of_etcd(&earlier);
                }
                found.push(earlier);
            }
        }
        found
    }

    /// The releases that may follow one, oldest first: the next, and for containerd also the next with long-term support.
    pub fn successors(self, version: &Version) -> Vec<(u16, u16)> {
        match (self, version.major, version.minor) {
            (Self::Containerd, 1, 6) => vec![(1, 7), (2, 0)],
            (Self::Containerd, 1, 7) => vec![(2, 0), (2, 3)],
            (Self::Containerd, 2, 0) => vec![(2, 1), (2, 3)],
            (_, major, minor) => vec![(major, minor.saturating_add(1))],
        }
    }
}

/// Completes `1.34` to a version. Anything else is left as it is.
pub fn with_newest_patch(text: &str) -> String {
    let Ok(version) = format!("{text}.0").parse::<Version>() else {
        return text.to_owned();
    };
    if version != version.bare() {
        return text.to_owned();
    }
    let known = RELEASES
        .iter()
        .find(|release| release.minor == version.minor);
    format!("{text}.{}", known.map_or(0, |release| release.newest_patch))
}

// Where releases differ, the difference has a name here.

/// The oldest containerd that its own table lists for a release, where that rules out some that kubeloom runs.
pub fn oldest_containerd(kubernetes: &Version) -> (u16, u16) {
    match kubernetes.minor {
        ..=34 => (1, 6),
        35 => (1, 7),
        36 => (2, 2),
        _ => (2, 3),
    }
}

/// A kubelet may catch up with the API in one step.
pub fn kubelet_predecessors(kubelet: &Version) -> Vec<Version> {
    (kubelet.minor.saturating_sub(4)..=kubelet.minor)
        .rev()
        .map(|minor| Version::new(1, minor, 0))
        .collect()
}

/// cri-tools has a release for each of Kubernetes.
pub fn crictl_for(kubernetes: &Version) -> String {
    format!("1.{}.0", kubernetes.minor.min(NEWEST.minor))
}

/// The patch that every member must run before the next minor release.
pub fn last_patch_needed_of_etcd(etcd: &Version) -> u16 {
    match etcd.minor {
        5 => 32,
        6 => 11,
        _ => 0,
    }
}

/// A restore moves the revision ahead, which earlier patches cannot.
pub fn can_restore(etcd: &Version) -> bool {
    (etcd.major, etcd.minor, etcd.patch) >= (3, 5, 10)
}

/// Later patches send VXLAN from the public address, which a host behind NAT does not have.
pub fn has_vxlan_behind_nat(flannel: &Version) -> bool {
    (flannel.major, flannel.minor, flannel.patch) < (0, 27, 4)
}

pub fn refuses_cgroup_v1(kubernetes: &Version) -> bool {
    kubernetes.is_at_least(1, 35)
}

/// By default, the kubelet then does without the kernel settings that it cannot make.
pub fn runs_in_user_namespaces(kubernetes: &Version) -> bool {
    kubernetes.is_at_least(1, 37)
}

/// Earlier kubelets run such a pod as far as they can.
pub fn drops_static_pods_with_references(kubernetes: &Version) -> bool {
    kubernetes.is_at_least(1, 34)
}

pub fn deprecates_ipvs(kubernetes: &Version) -> bool {
    kubernetes.is_at_least(1, 35)
}

pub fn has_config_version_3(containerd: &Version) -> bool {
    containerd.is_at_least(2, 0)
}

pub fn pulls_by_transfer_service(containerd: &Version) -> bool {
    containerd.is_at_least(2, 1)
}

pub fn has_cni_bin_dirs(containerd: &Version) -> bool {
    containerd.is_at_least(2, 1)
}

/// Later releases clear connections through netlink.
pub fn proxy_runs_conntrack(kubernetes: &Version) -> bool {
    !kubernetes.is_at_least(1, 32)
}
