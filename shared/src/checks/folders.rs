//! Folders that would not outlast a reboot, that a sandboxed service cannot see, or that are not ours to take.

use crate::{
    cluster::{Host, Opt, Settings},
    components::{
        apiserver,
        apiserver::AUDIT_DIRECTORY,
        etcd,
        general::{BIN_DIR, DATA_DIR, SECRETS_PATH},
        kubelet,
    },
    diagnostic::{Code, Diagnostic},
    report::Report,
};

type Folder = &'static Opt<String>;

static USED_IN_SANDBOXES: [Folder; 5] = [
    &BIN_DIR,
    &DATA_DIR,
    &SECRETS_PATH,
    &etcd::DATA_DIR,
    &AUDIT_DIRECTORY,
];

const OF_THE_SYSTEM: &str = "/ /bin /boot /etc /etc/kubernetes /home /lib /media /mnt /opt /root /sbin /srv /usr \
    /usr/bin /usr/lib /usr/local /usr/local/bin /usr/share /var /var/backups /var/cache /var/lib /var/log /var/opt";

/// Whether other software keeps its files in this folder, so that no service can have it to itself.
pub fn is_system_folder(folder: &str) -> bool {
    OF_THE_SYSTEM.split(' ').any(|shared| shared == folder)
}

fn is_within(folder: &str, parent: &str) -> bool {
    let rest = folder.strip_prefix(parent);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn check(host: Host, report: &mut Report) {
    for option in USED_IN_SANDBOXES {
        if host.is_set(option) {
            lasts(host, option, report);
        }
    }
    let is_apiserver = host.get(&apiserver::ENABLE);
    let owned: [(Folder, &str, bool); 4] = [
        (&DATA_DIR, "kubernetes", is_apiserver),
        (
            &AUDIT_DIRECTORY,
            "kubernetes",
            is_apiserver && host.get(&apiserver::AUDIT),
        ),
        (&etcd::DATA_DIR, "etcd", host.get(&etcd::ENABLE)),
        (&kubelet::ROOT_DIR, "root", host.get(&kubelet::ENABLE)),
    ];
    let owned = || owned.into_iter().filter(|(.., is_used)| *is_used);
    let for_all: [(Folder, &str, bool); 2] = [(&BIN_DIR, "", true), (&SECRETS_PATH, "", true)];
    for (option, owner, _) in owned() {
        let folder = host.get(option);
        if is_system_folder(&folder) {
            let own = format!(
                "{}/{}",
                folder.trim_end_matches('/'),
                option.spec.key.replace('.', "-")
            );
            let message =
                format!("the service would take over {folder}, which the rest of the system uses");
            report.error(
                Code::InvalidValue,
                host.path(option),
                message,
                format!("Give it a folder of its own, such as {own}."),
            );
        } else if owner != "root" {
            // Root enters any folder.
            let others = owned()
                .chain(for_all)
                .filter(|(_, user, _)| ![owner, "root"].contains(user));
            for (inner, ..) in others.filter(|(inner, ..)| is_within(&host.get(inner), &folder)) {
                let message = format!(
                    "`{}` lies in `{}`, which only the user `{owner}` may enter",
                    inner.spec.key, option.spec.key
                );
                let blamed = if host.is_set(inner) { inner } else { option };
                report.error(
                    Code::ConflictingOptions,
                    host.path(blamed),
                    message,
                    "Put the two folders side by side.",
                );
            }
        }
    }
}

fn lasts(host: Host, option: Folder, report: &mut Report) {
    let folder = host.get(option);
    let within = |parents: &[&'static str]| {
        let mut parents = parents.iter().copied();
        parents.find(|parent| is_within(&folder, parent))
    };
    let problem = if let Some(parent) = within(&["/tmp", "/var/tmp", "/dev", "/proc", "/sys"]) {
        let message =
            format!("the services have a {parent} of their own, and would not find this folder");
        Diagnostic::error(Code::InvalidValue, message)
    } else if let Some(parent) = within(&["/run", "/var/run"]) {
        let message = format!("all that is in {parent} is lost at each reboot");
        Diagnostic::warning(Code::InvalidValue, message)
    } else {
        return;
    };
    report.add(
        problem
            .at(host.path(option))
            .help("Choose a folder under /var/lib, /srv or /opt."),
    );
}
