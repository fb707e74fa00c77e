//! What a machine is given so that it joins: a token, the CA, and a unit that fetches the rest until it is a member.

use super::tokens::Invitation;
use crate::failure::{Failure, Outcome};
use lifecycle::assets;
use serde_json::{Value, json};
use shared::{
    artifact::{UNIT_DIR, command},
    kind::Url,
    render::File,
    syntax::{
        systemd::{Section, Unit},
        yaml,
    },
    value,
};

/// The smallest common limit on user data.
const MOST_BYTES: usize = 16_000;
/// `host/helpers/pool-join` removes both.
const FOLDER: &str = "/var/lib/kubeloom-join";
const UNIT: &str = "kubeloom-join.service";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    CloudInit,
    /// To run as root
    Script,
}

pub(super) fn write(
    invitation: &Invitation,
    endpoints: &[Url],
    authority: &str,
    token: &str,
) -> Outcome<String> {
    let fetch = assets::files()
        .into_iter()
        .find(|file| file.path.ends_with("/pool-fetch"));
    let private = |name: &str, contents: String| File {
        mode: 0o600,
        ..File::new(format!("{FOLDER}/{name}"), contents)
    };
    let files = [
        private("token", format!("Authorization: Bearer {token}\n")),
        private("ca.crt", authority.to_owned()),
        private("fetch", fetch.map(|file| file.contents).unwrap_or_default()),
        File::new(
            format!("{UNIT_DIR}/{UNIT}"),
            unit(invitation, endpoints).write(),
        ),
    ];
    let start = [
        format!("rm -f {FOLDER}/kubelet.crt"),
        format!("systemctl enable {UNIT}"),
        "sync".to_owned(),
        format!("systemctl restart --no-block {UNIT}"),
    ];
    let text = match invitation.format {
        Format::CloudInit => cloud_config(&files, &start),
        Format::Script => script(&files, &start),
    };
    let too_large = || {
        Failure::Refused("the user data would be larger than 16 kB: the cluster's ca.crt, or the options, are too long.".to_owned())
    };
    Some(text)
        .filter(|text| text.len() <= MOST_BYTES)
        .ok_or_else(too_large)
}

fn unit(invitation: &Invitation, endpoints: &[Url]) -> Unit {
    let words = [
        "/bin/bash",
        "fetch",
        invitation.pool,
        &value::joined(endpoints, ","),
    ]
    .map(str::to_owned);
    let mut unit = Unit::new(UNIT, "Join a Kubernetes cluster");
    unit.set(Section::Unit, "Wants", "network-online.target")
        .set(Section::Unit, "After", "network-online.target")
        .set(Section::Unit, "StartLimitIntervalSec", "0")
        .set(Section::Service, "WorkingDirectory", FOLDER)
        .add(
            Section::Service,
            "ExecStart",
            command("", words.iter().chain(&invitation.arguments)),
        )
        .set(Section::Service, "Restart", "on-failure")
        .set(Section::Service, "RestartSec", "10")
        .set(Section::Install, "WantedBy", "multi-user.target");
    unit
}

fn cloud_config(files: &[File], commands: &[String]) -> String {
    let entry = |file: &File| json!({"path": file.path, "permissions": format!("{:04o}", file.mode), "content": file.contents});
    let config =
        json!({"write_files": files.iter().map(entry).collect::<Value>(), "runcmd": commands});
    format!("#cloud-config\n{}", yaml::document(&config))
}

fn script(files: &[File], commands: &[String]) -> String {
    let write = |file: &File| {
        format!(
            "install -Dm {:o} /dev/stdin {} <<'END'\n{}END\n",
            file.mode, file.path, file.contents
        )
    };
    format!(
        "#!/bin/sh
set -eu
[ \"$(id -u)\" = 0 ] || {{ echo 'Run this as root.' >&2; exit 2; }}
{}{}
echo 'This machine is joining. To follow it: journalctl -fu {UNIT}'
",
        String::from_iter(files.iter().map(write)),
        commands.join("\n")
    )
}
