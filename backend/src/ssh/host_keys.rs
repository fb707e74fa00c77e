//! Keys that ssh does not know yet are shown together, and go into the user's own known_hosts once they agree.

use super::{route::Route, session::Refusal};
use crate::{
    operator::{Operator, Question},
    parallel,
};
use std::{
    collections::BTreeSet,
    env, fs,
    io::{
        Write, {self},
    },
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
    process::Command,
};

/// It ends after the exchange of keys, with no login.
const NO_LOGIN: [&str; 3] = [
    "-oBatchMode=yes",
    "-oPreferredAuthentications=none",
    "-oControlPath=none",
];

/// ssh gives its options to no jump host, so each is looked at by itself first.
pub fn check_jump_hosts(routes: &[Route], operator: &dyn Operator) -> Result<(), Refusal> {
    for depth in 0..routes
        .iter()
        .map(|route| route.jumps.len())
        .max()
        .unwrap_or(0)
    {
        let hops = BTreeSet::from_iter(routes.iter().filter_map(|route| route.hop(depth)));
        let mut unknown = Vec::new();
        for hop in &hops {
            let said = hop
                .command(&NO_LOGIN)
                .arg("true")
                .output()
                .map(|output| output.stderr);
            match Refusal::of(&String::from_utf8_lossy(&said.unwrap_or_default())) {
                Refusal::UnknownKey => unknown.push(hop),
                changed @ Refusal::ChangedKey(_) => return Err(changed),
                _ => {}
            }
        }
        if !unknown.is_empty() && !learn(&unknown, 1, operator) {
            return Err(Refusal::UnknownKey);
        }
    }
    Ok(())
}

/// Whether any were added.
pub fn learn(routes: &[&Route], at_once: usize, operator: &dyn Operator) -> bool {
    let keys = parallel::map(routes, at_once, |route| fetch(route).ok());
    let found = Vec::from_iter(
        routes
            .iter()
            .zip(keys)
            .filter_map(|(route, key)| Some((*route, key?))),
    );
    let shown = Vec::from_iter(
        found
            .iter()
            .map(|(route, key)| (route.name.clone(), key.fingerprint.clone())),
    );
    !found.is_empty()
        && operator.agrees(Question::TrustHostKeys(&shown))
        && found
            .iter()
            .all(|(route, key)| remember(route, key).is_ok())
}

struct Key {
    /// As in known_hosts.
    line: String,
    fingerprint: String,
}

fn fetch(route: &Route) -> io::Result<Key> {
    let file = tempfile::NamedTempFile::new()?;
    let into_file = format!("-oUserKnownHostsFile=\"{}\"", file.path().display());
    let options = [
        &NO_LOGIN[..],
        &["-oStrictHostKeyChecking=accept-new", &into_file],
    ]
    .concat();
    route.command(&options).arg("true").output()?;
    let listed = Command::new("ssh-keygen")
        .arg("-lf")
        .arg(file.path())
        .output()?
        .stdout;
    match String::from_utf8_lossy(&listed)
        .split_whitespace()
        .collect::<Vec<_>>()[..]
    {
        [_, fingerprint, _, kind, ..] => Ok(Key {
            line: fs::read_to_string(file)?,
            fingerprint: format!("{fingerprint} {kind}"),
        }),
        _ => Err(io::ErrorKind::NotFound.into()),
    }
}

fn remember(route: &Route, key: &Key) -> io::Result<()> {
    let settings = String::from_utf8_lossy(&route.command(&["-G"]).output()?.stdout).into_owned();
    let mut files = settings
        .lines()
        .filter_map(|line| line.strip_prefix("userknownhostsfile "));
    let first = files
        .next()
        .and_then(|files| files.split(' ').next())
        .ok_or(io::ErrorKind::NotFound)?;
    let path = match first.strip_prefix("~/").zip(env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => PathBuf::from(first),
    };
    if let Some(folder) = path.parent() {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
    }
    let is_unended = fs::read(&path).is_ok_and(|old| old.last().is_some_and(|last| *last != b'\n'));
    let mut file = fs::File::options().append(true).create(true).open(path)?;
    write!(file, "{}{}", if is_unended { "\n" } else { "" }, key.line)
}
