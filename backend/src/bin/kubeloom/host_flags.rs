//! The flags that the commands on hosts share.

use crate::console::{Consent, Console};
use operations::{failure::Outcome, rollout::InstallOptions, supply::Supply, target::Place};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

#[derive(clap::Args)]
pub struct Access {
    /// The folder of the keys, if not the bundle's secrets/
    #[arg(long, value_name = "DIR")]
    secrets: Option<PathBuf>,
    #[command(flatten)]
    pub reach: Reach,
}

#[derive(clap::Args)]
pub struct Reach {
    /// Trust the SSH keys of hosts that are not known yet. A key that has changed is never trusted
    #[arg(long)]
    accept_new_host_keys: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Access {
    pub fn place(&self, folder: &Path) -> Place {
        Place {
            folder: folder.to_owned(),
            secrets: self.secrets.clone(),
        }
    }
}

impl Reach {
    pub fn console(&self, goes_on: bool, removes: bool) -> Console {
        let consent = Consent {
            goes_on,
            removes,
            trusts_new_keys: self.accept_new_host_keys,
        };
        Console {
            consent,
            is_json: self.json,
            ..Console::default()
        }
    }
}

#[derive(clap::Args)]
#[cfg_attr(test, derive(Default))]
pub struct Install {
    /// Send each host the programs, charts and images that it lacks from this folder, and download nothing
    #[arg(long, value_name = "DIR", conflicts_with = "binaries_on_hosts")]
    binaries: Option<PathBuf>,
    #[command(flatten)]
    on_host: OnHost,
    /// How long a drain, or a host's way to health, may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..=86_400))]
    timeout: u32,
}

/// What each host's installer is told.
#[derive(clap::Args)]
#[cfg_attr(test, derive(Default))]
pub struct OnHost {
    /// Take the programs, charts and images from this folder, which each host has, and download nothing
    #[arg(long, value_name = "DIR")]
    binaries_on_hosts: Option<String>,
    /// Open each host's ports with this firewall
    #[arg(long, value_name = "KIND", value_parser = ["nftables", "firewalld", "ufw"])]
    firewall: Option<String>,
    /// Install none of the distribution's packages
    #[arg(long)]
    no_packages: bool,
}

impl OnHost {
    pub fn arguments(&self) -> Vec<String> {
        let valued = [
            ("--binaries", &self.binaries_on_hosts),
            ("--firewall", &self.firewall),
        ];
        let valued = valued
            .into_iter()
            .filter_map(|(flag, value)| Some([flag, value.as_ref()?]))
            .flatten();
        valued
            .chain(self.no_packages.then_some("--no-packages"))
            .map(str::to_owned)
            .collect()
    }
}

impl Install {
    pub fn options(&self) -> Outcome<InstallOptions> {
        Ok(InstallOptions {
            arguments: self.on_host.arguments(),
            timeout_seconds: self.timeout,
            supply: self
                .binaries
                .as_deref()
                .map(Supply::open)
                .transpose()?
                .map(Arc::new),
        })
    }
}
