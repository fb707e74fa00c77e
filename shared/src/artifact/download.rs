//! Where programs come from. `{arch}` stands for amd64 or arm64, which only the host knows.

use crate::release::Version;
use std::collections::BTreeSet;

pub const ARCHITECTURES: [&str; 2] = ["amd64", "arm64"];
pub struct Binary {
    pub download: Option<Download>,
    pub restarts: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct Download {
    pub version: Version,
    /// Without the scheme, so that a mirror's address can stand before it.
    pub location: String,
    pub checksum_location: Option<String>,
    /// The program's path inside the archive, if it is one.
    pub member: Option<String>,
}

impl Download {
    pub fn kubernetes(name: &str, version: &Version) -> Self {
        Self::new(
            version,
            format!("dl.k8s.io/release/v{version}/bin/linux/{{arch}}/{name}"),
        )
        .checked_by_suffix(".sha256")
    }

    pub fn github(repository: &str, version: &Version, asset: &str) -> Self {
        Self::new(
            version,
            format!("github.com/{repository}/releases/download/v{version}/{asset}"),
        )
    }

    pub fn new(version: &Version, location: String) -> Self {
        Self {
            version: version.clone(),
            location,
            checksum_location: None,
            member: None,
        }
    }

    pub fn checked_by_suffix(self, suffix: &str) -> Self {
        let checksum_location = Some(format!("{}{suffix}", self.location));
        Self {
            checksum_location,
            ..self
        }
    }

    /// The checksum is in a list beside the asset.
    pub fn checked_by_list(self, name: &str) -> Self {
        let checksum_location = self
            .location
            .rsplit_once('/')
            .map(|(folder, _)| format!("{folder}/{name}"));
        Self {
            checksum_location,
            ..self
        }
    }

    /// For a project that publishes none: the checksum that GitHub recorded when the asset was uploaded.
    pub fn checked_by_github(self, repository: &str) -> Self {
        let release = format!(
            "api.github.com/repos/{repository}/releases/tags/v{}",
            self.version
        );
        Self {
            checksum_location: Some(release),
            ..self
        }
    }

    pub fn member(self, path: impl Into<String>) -> Self {
        let member = Some(path.into());
        Self { member, ..self }
    }
}

/// A program that the distribution provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Program {
    pub name: &'static str,
    pub debian_package: &'static str,
    pub rhel_package: &'static str,
}

impl Program {
    pub const IPTABLES: Self = Self::new("iptables", "iptables", "iptables-nft");
    pub const NFT: Self = Self::new("nft", "nftables", "nftables");

    pub const fn new(
        name: &'static str,
        debian_package: &'static str,
        rhel_package: &'static str,
    ) -> Self {
        Self {
            name,
            debian_package,
            rhel_package,
        }
    }
}
