//! The hosts that a command has reached, and the problems that it has met.

use crate::{
    failure::{Failure, Outcome},
    operator::{Operator, Problem, Progress},
    parallel::{
        MOST_AT_ONCE, {self},
    },
    render::now,
    ssh::{
        Password, Session, {self},
    },
};
use lifecycle::pki;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use shared::{
    cluster::Host, contract::Event, diagnostic::Code, render::File, syntax::shell, value,
};
use std::{
    collections::BTreeMap,
    env,
    io::{
        Read, {self},
    },
    sync::{Mutex, MutexGuard, PoisonError},
};

pub struct Fleet<'a> {
    pub operator: &'a dyn Operator,
    sessions: BTreeMap<String, Mutex<Session>>,
    password: Password,
    problems: Mutex<Vec<Problem>>,
}

/// A path, a mode and the contents.
pub type RawFile<'a> = (&'a str, u32, &'a [u8]);

/// What a script said.
#[derive(Default)]
pub struct Answer {
    pub ok: bool,
    pub events: Vec<Event>,
    /// All else.
    pub lines: Vec<String>,
}

fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Fleet<'a> {
    pub fn new(operator: &'a dyn Operator) -> Self {
        // Each connection takes three open files.
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(
            Resource::Nofile,
            Rlimit {
                current: maximum.or(Some(10_240)),
                maximum,
            },
        );
        Self {
            operator,
            sessions: BTreeMap::new(),
            password: Password::default(),
            problems: Mutex::default(),
        }
    }

    /// Gives the problems of those that were not reached.
    pub fn connect(&mut self, hosts: &[Host]) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (host, session) in hosts
            .iter()
            .zip(ssh::connect(hosts, &self.password, self.operator))
        {
            match session {
                Ok(session) => drop(
                    self.sessions
                        .insert(host.node.name.clone(), Mutex::new(session)),
                ),
                Err(problem) => problems.push(problem),
            }
        }
        problems
    }

    /// Those that are not reached are reported.
    pub fn reach(&mut self, hosts: &[Host]) {
        for problem in self.connect(hosts) {
            self.report(problem);
        }
    }

    pub fn let_go(&mut self, node: &str) {
        self.sessions.remove(node);
    }

    pub fn has(&self, node: &str) -> bool {
        self.sessions
            .get(node)
            .is_some_and(|session| held(session).is_open())
    }

    /// For those of the hosts that are connected, side by side.
    pub fn each<R: Send + Sync>(
        &self,
        hosts: &[Host],
        work: impl Fn(Host) -> R + Sync,
    ) -> BTreeMap<String, R> {
        let hosts = Vec::from_iter(
            hosts
                .iter()
                .copied()
                .filter(|host| self.has(&host.node.name)),
        );
        parallel::map(&hosts, MOST_AT_ONCE, |host| {
            (host.node.name.clone(), work(*host))
        })
        .into_iter()
        .collect()
    }

    /// Keeps other operators out until the command ends, however it does.
    pub fn lock(&self, hosts: &[Host]) -> Outcome {
        let (user, machine) = (
            env::var("USER").unwrap_or_else(|_| "someone".to_owned()),
            rustix::system::uname(),
        );
        let who = format!(
            "{user} on {} (process {}) since {}",
            machine.nodename().to_string_lossy(),
            std::process::id(),
            pki::date(now())
        );
        let holders = self.each(hosts, |host| {
            held(self.sessions.get(&host.node.name)?).lock(&who).ok()?
        });
        let Some((node, holder)) = holders
            .into_iter()
            .find_map(|(node, holder)| Some((node, holder?)))
        else {
            return Ok(());
        };
        self.report(Problem::on(
            &node,
            Code::HostBusy,
            format!("the cluster is being changed by {holder}"),
            "Wait until they are done, and fetch their changes.",
        ));
        Err(Failure::Reported)
    }

    pub fn report(&self, problem: Problem) {
        self.operator.tell(Progress::Problem(&problem));
        held(&self.problems).push(problem);
    }

    pub fn problems(&self) -> Vec<Problem> {
        held(&self.problems).clone()
    }

    /// Fails if any problem was reported.
    pub fn verdict(&self) -> Outcome {
        held(&self.problems)
            .is_empty()
            .then_some(())
            .ok_or(Failure::Reported)
    }

    /// The script runs as root, in the folder that `send` fills. A connection that breaks is reported once.
    pub fn stream(
        &self,
        node: &str,
        script: &str,
        input: (&mut dyn Read, u64),
        on_line: &mut dyn FnMut(&str),
    ) -> bool {
        let Some(mut session) = self
            .sessions
            .get(node)
            .map(held)
            .filter(|session| session.is_open())
        else {
            return false;
        };
        session.run(script, input, on_line).unwrap_or_else(|_| {
            self.report(Problem::on(
                node,
                Code::HostUnreachable,
                "the connection broke",
                "Run this again when the host is back.",
            ));
            false
        })
    }

    pub fn run(&self, node: &str, script: &str) -> Answer {
        self.watch(node, script, |_| {})
    }

    pub fn watch(&self, node: &str, script: &str, mut on_event: impl FnMut(&Event)) -> Answer {
        let (mut events, mut lines) = (Vec::new(), Vec::new());
        let ok =
            self.stream(
                node,
                script,
                (&mut io::empty(), 0),
                &mut |line| match serde_json::from_str(line) {
                    Ok(event) => {
                        on_event(&event);
                        events.push(event);
                    }
                    Err(_) => lines.push(line.to_owned()),
                },
            );
        Answer { ok, events, lines }
    }

    /// A failure is reported.
    pub fn send(&self, node: &str, files: &[File]) -> bool {
        self.send_bytes(
            node,
            files
                .iter()
                .map(|it| (&*it.path, it.mode, it.contents.as_bytes()))
                .collect(),
        )
    }

    pub fn send_bytes(&self, node: &str, files: Vec<RawFile>) -> bool {
        let mut said = String::new();
        let archive = tar(files).unwrap_or_default();
        let ok = self.stream(
            node,
            "tar -xmo",
            (&mut archive.as_slice(), archive.len() as u64),
            &mut |line| said += line,
        );
        if !ok && self.has(node) {
            self.report(Problem::on(
                node,
                Code::HostUnfit,
                format!("its part cannot be unpacked: {said}"),
                "The host needs tar, and room in /run.",
            ));
        }
        ok
    }
}

impl Drop for Fleet<'_> {
    /// All hosts clear up at the same time.
    fn drop(&mut self) {
        self.sessions
            .values()
            .for_each(|session| held(session).end());
    }
}

fn tar(files: Vec<RawFile>) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, mode, bytes) in files {
        archive.append_data(&mut header(mode, bytes.len() as u64), path, bytes)?;
    }
    archive.into_inner()
}

pub fn header(mode: u32, bytes: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_mode(mode);
    header.set_size(bytes);
    header.set_mtime(now());
    header
}

pub fn command<S: AsRef<str>>(program: &str, arguments: impl IntoIterator<Item = S>) -> String {
    arguments
        .into_iter()
        .fold(program.to_owned(), |line, word| {
            format!("{line} {}", shell::word(word.as_ref()))
        })
}

pub fn installer<S: AsRef<str>>(node: &str, arguments: impl IntoIterator<Item = S>) -> String {
    command(
        &format!("bash install.sh --json {}", shell::word(node)),
        arguments,
    )
}

impl Answer {
    /// Why the installer failed. Each error comes with the probes that were failing then.
    pub fn problems(&self, node: &str, code: Code) -> Vec<Problem> {
        let (mut problems, mut failing) = (Vec::new(), BTreeMap::new());
        for event in &self.events {
            match event {
                Event::Probe {
                    name,
                    healthy: false,
                    message,
                } => drop(failing.insert(name, format!("\n{name}: {message}"))),
                Event::Probe { name, .. } => drop(failing.remove(name)),
                Event::Error { message, help } => problems.push(Problem::on(
                    node,
                    code,
                    message.clone() + &value::joined(failing.values(), ""),
                    help,
                )),
                _ => {}
            }
        }
        let last_lines = self.lines[self.lines.len().saturating_sub(5)..].join("\n");
        match problems.last_mut() {
            _ if self.ok => {}
            Some(last) => last.help = format!("{}\n{last_lines}", last.help).trim().to_owned(),
            None => problems.push(Problem::on(node, code, "the installer failed", last_lines)),
        }
        problems
    }
}
