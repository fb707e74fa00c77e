//! A host's artifacts as the rows that its installer follows.

use crate::{
    artifact::{ARCHITECTURES, Artifacts, Binary, Port, Protocol, ROOT_FILES, Source, User},
    cluster::{Host, Role, Settings},
    components::{
        ClusterExt, HostExt, archive_of, etcd, firewall,
        general::{CHECKSUMS, official_url},
    },
    contract::{Care, FileKind, Row},
    network::LOOPBACK,
    value,
};

pub fn write(out: &Artifacts, ports: &[Port]) -> String {
    let host = out.host;
    let mut list = String::from(
        "# What install.sh puts on this host. Render the bundle again rather than editing it.\n",
    );
    let mut add = |row: Row| list += &row.write();
    for (name, value) in out.facts.entries() {
        if let Some(value) = value {
            add(Row::Fact { name, value });
        }
    }
    for (name, value) in &out.fixed {
        add(Row::Fixed {
            name: name.to_string(),
            value: value.clone(),
        });
    }
    for &address in &host.node.addresses {
        add(Row::Address { address });
    }
    let has = |role: &Role| match role {
        Role::Etcd => host.get(&etcd::ENABLE),
        _ => host.node.has(*role),
    };
    for role in Role::ALL.into_iter().filter(has) {
        add(Row::Role {
            role: role.as_str().to_owned(),
        });
    }
    files(out).for_each(&mut add);
    for (unit, path) in out.needs.iter().cloned() {
        add(Row::Needs { unit, path });
    }
    for name in out.units.iter().cloned() {
        add(Row::Unit { name });
    }
    for (path, binary) in &out.binaries {
        add(binary_row(host, path, binary));
    }
    for path in out.optional_binaries.iter().cloned() {
        add(Row::Optional { path });
    }
    handovers(out).for_each(&mut add);
    for (item, &phase) in &out.phases {
        add(Row::Phase {
            item: item.clone(),
            phase,
        });
    }
    for (path, target) in &out.links {
        add(Row::Link {
            path: path.to_string(),
            target: target.clone(),
        });
    }
    for path in out.late_files.iter().cloned() {
        add(Row::Late { path });
    }
    for ((need, value), who) in &out.expectations {
        add(Row::Expects {
            need: *need,
            value: value.clone(),
            who: who.to_string(),
        });
    }
    for program in &out.programs {
        let names = [program.name, program.debian_package, program.rhel_package];
        let [name, debian_package, rhel_package] = names.map(str::to_owned);
        add(Row::Program {
            name,
            debian_package,
            rhel_package,
        });
    }
    ports.iter().map(port_row).for_each(&mut add);
    for (firewall, arguments) in firewall::rules(host, ports) {
        add(Row::Rule {
            firewall,
            arguments,
        });
    }
    let local = host
        .get(&etcd::ENABLE)
        .then(|| (LOOPBACK, etcd::LOCAL_NAME.to_owned()));
    let servers = host.cluster.apiservers().into_iter();
    for (address, name) in local
        .into_iter()
        .chain(servers.map(|it| (it.address(), it.node.name.clone())))
    {
        add(Row::Hosts { address, name });
    }
    list
}

fn files(out: &Artifacts) -> impl Iterator<Item = Row> {
    let node = &out.host.node.name;
    let plain = out.files.iter().map(move |(path, file)| {
        let source = match &file.source {
            Source::Own(_) => format!("nodes/{node}/rootfs{path}"),
            Source::Common(source) => source.clone(),
        };
        (
            path,
            (file.mode, User::Root),
            source,
            FileKind::Plain,
            &file.restarts,
        )
    });
    let secrets = out.secrets.iter().filter_map(move |(path, file)| {
        let name = file.credential.path_in_bundle()?;
        let access = match file.credential.is_public() {
            true => (0o644, User::Root),
            false => (0o600, file.owner),
        };
        let kind = match ROOT_FILES.contains(&name.as_str()) {
            true => FileKind::Authority,
            false => FileKind::Secret,
        };
        Some((
            path,
            access,
            format!("secrets/nodes/{node}/{name}"),
            kind,
            &file.restarts,
        ))
    });
    plain
        .chain(secrets)
        .map(|(path, (mode, owner), source, kind, restarts)| Row::File {
            path: path.clone(),
            mode: format!("{mode:04o}"),
            owner: owner.name().to_owned(),
            source,
            kind,
            restarts: value::joined(restarts, " "),
        })
}

fn binary_row(host: Host, path: &str, binary: &Binary) -> Row {
    let [version, url, checksum, member] =
        binary
            .download
            .as_ref()
            .map_or_else(Default::default, |download| {
                let url = |location: &String| official_url(&host, location);
                let (name, checksums) = (
                    path.rsplit('/').next().unwrap_or(path),
                    host.get(&CHECKSUMS),
                );
                let given = ARCHITECTURES
                    .iter()
                    .filter(|_| !checksums.is_empty())
                    .filter_map(|arch| {
                        let sum = archive_of(name)
                            .find_map(|name| checksums.get(&format!("{name}-{arch}")))?;
                        Some(format!("{arch}={sum}"))
                    });
                [
                    download.version.to_string(),
                    url(&download.location),
                    value::joined(
                        given.chain(download.checksum_location.as_ref().map(url)),
                        " ",
                    ),
                    download.member.clone().unwrap_or_default(),
                ]
            });
    Row::Binary {
        path: path.to_owned(),
        version,
        url,
        checksum,
        member,
        restarts: value::joined(&binary.restarts, " "),
    }
}

fn handovers(out: &Artifacts) -> impl Iterator<Item = Row> {
    out.handovers.iter().filter_map(|(path, handover)| {
        let version = &out.binaries.get(path)?.download.as_ref()?.version;
        Some(Row::Follows {
            path: path.clone(),
            versions: value::joined(&handover.from, " "),
            care: handover.care,
            alike: match handover.care {
                Care::Upgrade => version.bare().to_string(),
                Care::Drain => format!("{}.{}", version.major, version.minor),
            },
        })
    })
}

fn port_row(port: &Port) -> Row {
    let numbers = (port.protocol != Protocol::Vrrp).then(|| port.numbers_text('-'));
    let unit = (!port.service.is_empty()).then(|| format!("{}.service", port.service));
    Row::Port {
        protocol: port.protocol.to_string(),
        numbers: numbers.unwrap_or_default(),
        bind: value::joined(port.bind, ""),
        unit: unit.unwrap_or_default(),
        open: if port.is_open() { "yes" } else { "no" }.to_owned(),
        purpose: port.purpose.to_owned(),
    }
}
