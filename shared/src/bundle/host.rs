//! One host's folder: its files at their real paths, and the list that the installer follows.

use super::File;
use crate::{
    artifact::{
        ARCHITECTURES, Artifacts, Binary, Credential, Port, Protocol, Source, User, archive_of,
    },
    cluster::{
        Host, Role, Settings,
        network::LOOPBACK,
        options::{CHECKSUMS, MIRROR},
    },
    components::{etcd, firewall},
    pki,
    syntax::table::row,
    value,
};
use std::collections::{BTreeMap, BTreeSet};

pub fn host_files(host: Host) -> Vec<File> {
    files_of(&Artifacts::of(host))
}

pub fn files_of(artifacts: &Artifacts) -> Vec<File> {
    let host = artifacts.host;
    let ports = firewall::ports(host);
    let folder = format!("nodes/{}", host.node.name);
    let mut files = vec![
        File::new(
            format!("{folder}/install.tsv"),
            install_list(artifacts, &ports),
        ),
        File::new(
            format!("{folder}/firewall.md"),
            firewall::page(host, &ports),
        ),
        File::new(
            format!("{folder}/firewall.nft"),
            firewall::nftables(host, &ports),
        ),
    ];
    for (path, file) in &artifacts.files {
        if let Source::Own(body) = &file.source {
            files.push(File::new(format!("{folder}/rootfs{path}"), body.write()));
        }
    }
    files
}

/// For each file and program on a host, the units that restart when it changes.
pub fn restarts<'a>(artifacts: &'a Artifacts) -> BTreeMap<&'a str, &'a BTreeSet<String>> {
    let files = artifacts
        .files
        .iter()
        .map(|(path, file)| (path.as_str(), &file.restarts));
    let secrets = artifacts
        .secrets
        .iter()
        .map(|(path, file)| (path.as_str(), &file.restarts));
    let binaries = artifacts
        .binaries
        .iter()
        .map(|(path, binary)| (path.as_str(), &binary.restarts));
    files.chain(secrets).chain(binaries).collect()
}

fn install_list(artifacts: &Artifacts, ports: &[Port]) -> String {
    let host = artifacts.host;
    let mut list = String::from(
        "# What install.sh puts on this host. Render the bundle again rather than editing it.\n",
    );
    list.extend(
        artifacts
            .facts
            .iter()
            .map(|(key, value)| row(["fact", key, value])),
    );
    list.extend(
        host.node
            .addresses
            .iter()
            .map(|address| row(["address", &address.to_string()])),
    );
    let has = |role: &Role| {
        if *role == Role::Etcd {
            host.get(&etcd::ENABLE)
        } else {
            host.node.has(*role)
        }
    };
    list.extend(
        Role::ALL
            .into_iter()
            .filter(has)
            .map(|role| row(["role", role.as_str()])),
    );
    list.extend(file_rows(artifacts));
    list.extend(
        artifacts
            .needs
            .iter()
            .map(|(unit, path)| row(["needs", unit, path])),
    );
    list.extend(artifacts.units.iter().map(|unit| row(["unit", unit])));
    list.extend(
        artifacts
            .binaries
            .iter()
            .map(|(path, binary)| binary_row(host, path, binary)),
    );
    list.extend(
        artifacts
            .optional_binaries
            .iter()
            .map(|path| row(["optional", path])),
    );
    list.extend(
        artifacts
            .links
            .iter()
            .map(|(path, target)| row(["link", path, target])),
    );
    list.extend(artifacts.late_files.iter().map(|path| row(["late", path])));
    list.extend(
        artifacts
            .upgrades
            .iter()
            .map(|(path, versions)| row(["follows", path, &value::joined(versions, " ")])),
    );
    let expectations = artifacts.expectations.iter();
    list.extend(expectations.map(|((need, value), who)| row(["expects", need.name(), value, who])));
    list.extend(
        artifacts
            .programs
            .iter()
            .map(|p| row(["program", p.name, p.debian_package, p.rhel_package])),
    );
    list.extend(ports.iter().map(port_row));
    list.extend(hosts_entries(host).map(|[address, name]| row(["hosts", &address, &name])));
    list
}

/// The addresses and names that the installer keeps in `/etc/hosts`.
pub fn hosts_entries(host: Host) -> impl Iterator<Item = [String; 2]> {
    let local = host
        .get(&etcd::ENABLE)
        .then(|| [LOOPBACK.to_string(), etcd::LOCAL_NAME.to_owned()]);
    let servers = host.cluster.apiservers().into_iter();
    local
        .into_iter()
        .chain(servers.map(|server| [server.address().to_string(), server.node.name.clone()]))
}

fn file_rows(artifacts: &Artifacts) -> impl Iterator<Item = String> {
    let node = &artifacts.host.node.name;
    let file_row = |path: &str,
                    mode: u32,
                    owner: User,
                    source: &str,
                    kind: &str,
                    restarts: &BTreeSet<String>| {
        row([
            "file",
            path,
            &format!("{mode:04o}"),
            owner.name(),
            source,
            kind,
            &value::joined(restarts, " "),
        ])
    };
    let plain = artifacts.files.iter().map(move |(path, file)| {
        let source = match &file.source {
            Source::Own(_) => &format!("nodes/{node}/rootfs{path}"),
            Source::Common(source) => source,
        };
        file_row(path, file.mode, User::Root, source, "plain", &file.restarts)
    });
    let secrets = artifacts.secrets.iter().filter_map(move |(path, file)| {
        let name = file.credential.path_in_bundle()?;
        let is_public = matches!(file.credential, Credential::Issued(_)) && pki::is_public(&name);
        let (mode, owner) = if is_public {
            (0o644, User::Root)
        } else {
            (0o600, file.owner)
        };
        let kind = if pki::ROOT_FILES.contains(&name.as_str()) {
            "authority"
        } else {
            "secret"
        };
        Some(file_row(
            path,
            mode,
            owner,
            &format!("secrets/nodes/{node}/{name}"),
            kind,
            &file.restarts,
        ))
    });
    plain.chain(secrets)
}

fn binary_row(host: Host, path: &str, binary: &Binary) -> String {
    let restarts = value::joined(&binary.restarts, " ");
    let Some(download) = &binary.download else {
        return row(["binary", path, "", "", "", "", &restarts]);
    };
    let base = host.get(&MIRROR).map_or("https:/".to_owned(), |mirror| {
        mirror.trim_end_matches('/').to_owned()
    });
    let url = |location: &String| format!("{base}/{location}");
    let (name, checksums) = (
        path.rsplit('/').next().unwrap_or(path),
        host.get(&CHECKSUMS),
    );
    // The installer takes its architecture's checksum, or else the one that is published.
    let given = ARCHITECTURES.iter().filter_map(|arch| {
        let sum = archive_of(name).find_map(|name| checksums.get(&format!("{name}-{arch}")))?;
        Some(format!("{arch}={sum}"))
    });
    let checksum = value::joined(
        given.chain(download.checksum_location.as_ref().map(url)),
        " ",
    );
    let member = download.member.as_deref().unwrap_or_default();
    row([
        "binary",
        path,
        &download.version,
        &url(&download.location),
        &checksum,
        member,
        &restarts,
    ])
}

fn port_row(port: &Port) -> String {
    let numbers = if port.protocol == Protocol::Vrrp {
        String::new()
    } else {
        port.numbers_text('-')
    };
    let unit = if port.service.is_empty() {
        String::new()
    } else {
        format!("{}.service", port.service)
    };
    let (bind, open) = (
        value::joined(port.bind, ""),
        if port.is_open() { "yes" } else { "no" },
    );
    row([
        "port",
        port.protocol.as_str(),
        &numbers,
        &bind,
        &unit,
        open,
        port.purpose,
    ])
}
