//! Root shells on hosts, through the system's `ssh`.

mod host_keys;
mod route;
mod session;

pub use route::Route;
pub use session::Session;

use crate::{
    operator::{Operator, Problem},
    parallel::{
        MOST_AT_ONCE, {self},
    },
};
use session::{Refusal, Start};
use shared::{cluster::Host, diagnostic::Code};
use std::sync::OnceLock;

/// By default, sshd turns away some of more than ten logins that are under way.
const AT_ONCE_THROUGH_JUMP_HOST: usize = 8;

/// Kept for all connections of one command: it is asked for once, and tried once.
#[derive(Default)]
pub struct Password(OnceLock<Option<String>>);

pub fn connect(
    hosts: &[Host],
    password: &Password,
    operator: &dyn Operator,
) -> Vec<Result<Session, Problem>> {
    let routes = Vec::from_iter(hosts.iter().map(|host| Route::to(*host)));
    let is_direct = routes.iter().all(|route| route.jumps.is_empty());
    let at_once = if is_direct {
        MOST_AT_ONCE
    } else {
        AT_ONCE_THROUGH_JUMP_HOST
    };
    let hops = host_keys::check_jump_hosts(&routes, operator);
    let start = |route: &Route| {
        hops.clone()
            .and_then(|()| Start::new(route, operator.is_present()))
    };
    // What ssh asks of a person, it asks while the first host is reached alone.
    let (first, rest) = routes.split_at(usize::from(operator.is_present()).min(routes.len()));
    let mut starts = Vec::from_iter(first.iter().map(start));
    starts.extend(parallel::map(rest, at_once, start));

    let unknown = Vec::from_iter(
        (0..routes.len()).filter(|at| matches!(starts[*at], Err(Refusal::UnknownKey))),
    );
    if hops.is_ok()
        && host_keys::learn(
            &Vec::from_iter(unknown.iter().map(|at| &routes[*at])),
            at_once,
            operator,
        )
    {
        for (at, again) in unknown
            .iter()
            .zip(parallel::map(&unknown, at_once, |at| start(&routes[*at])))
        {
            starts[*at] = again;
        }
    }
    let finish = |(start, host): (Result<Start, Refusal>, &Host)| {
        let session = start.and_then(|start| match start {
            // Whoever has a token can put a machine there, and that would learn the control planes' password.
            Start::WantsPassword(_) if host.node.pool.is_some() => Err(Refusal::Other(
                "sudo wants a password, and a pool's members are given none".to_owned(),
            )),
            _ => become_root(start, password, operator),
        });
        if matches!(session, Err(Refusal::Password)) {
            operator.password_was_refused();
        }
        session.map_err(|refusal| explain(&host.node.name, refusal))
    };
    starts.into_iter().zip(hosts).map(finish).collect()
}

fn become_root(
    start: Start,
    Password(known): &Password,
    operator: &dyn Operator,
) -> Result<Session, Refusal> {
    let waiting = match start {
        Start::Root(session) => return Ok(session),
        Start::WantsPassword(waiting) => waiting,
    };
    match known.get() {
        Some(Some(password)) => waiting.with_password(password),
        Some(None) => Err(Refusal::Password),
        // A wrong one would otherwise count against the user on every host.
        None => {
            let password = operator.sudo_password();
            let session = password
                .as_ref()
                .map_or(Err(Refusal::Password), |it| waiting.with_password(it));
            known.get_or_init(|| password.filter(|_| !matches!(session, Err(Refusal::Password))));
            session
        }
    }
}

fn explain(node: &str, refusal: Refusal) -> Problem {
    let (code, message, help) = match refusal {
        Refusal::UnknownKey => (
            Code::HostKey,
            "ssh does not know the key of this host, or of its jump host".to_owned(),
            "A terminal and the page ask whether to trust it. Elsewhere, pass `--accept-new-host-keys`.",
        ),
        Refusal::ChangedKey(said) => (
            Code::HostKey,
            format!("this is not the key that ssh knows: {said}"),
            "If the machine was installed anew, forget its old key with `ssh-keygen -R`. Otherwise someone may stand between you and it.",
        ),
        Refusal::Password => (
            Code::HostUnreachable,
            "sudo wants a password, and has not got the right one".to_owned(),
            "A terminal and the page ask for it. Elsewhere, set KUBELOOM_SUDO_PASSWORD.",
        ),
        Refusal::Other(said) => (
            Code::HostUnreachable,
            format!("no root shell there: {said}"),
            "Check that the host is up, and its `ssh` options in cluster.yaml.",
        ),
    };
    Problem::on(node, code, message, help)
}
