//! One connection to a host, with root's bash at its end. Scripts, keys and the password all travel on its input, so none
//! shows in a command line.

use super::route::Route;
use shared::syntax::shell;
use std::{
    io::{
        BufRead, BufReader, Read, Write, {self},
    },
    process::{Child, ChildStdin, ChildStdout, Stdio},
};

/// Lines that begin so are ours.
const MARK: &str = "@kubeloom";

/// Any login shell can run this. It has one line and no `!`.
const BECOME_ROOT: &str = r#"exec 2>&1; export LC_ALL=C; start="echo; echo @kubeloom root; exec bash --norc -s"; [ "$(id -u)" = 0 ] && exec bash --norc -c "$start"; sudo -kn bash -c : 2>/dev/null && exec sudo -n bash --norc -c "$start"; command -v sudo >/dev/null || exec echo "this user is not root, and the host has no sudo"; echo; echo @kubeloom password; exec sudo -kSp "" bash --norc -c "$start""#;

/// The session's folder is in memory, and goes with it, also when the connection breaks.
const PREPARE: &str = r#"part=$(mktemp -d /run/kubeloom-part.XXXXXX) && cd "$part" && beat='' && trap '[ -z "$beat" ] || kill "$beat"; [ ! -f on-exit ] || bash on-exit >/dev/null 2>&1; rm -rf "$part"' EXIT"#;

/// Its holder writes a NUL each second, and so ends soon after the connection does.
const TAKE_LOCK: &str = r#"lock=/run/kubeloom-operator.lock; if { flock -w 4 7 && echo "$who" >$lock && { while printf '\0'; do sleep 1 7>&- >/dev/null 2>&1; done </dev/null & }; } 7>>$lock; then beat=$!; else cat $lock; false; fi"#;

#[derive(Clone)]
pub enum Refusal {
    UnknownKey,
    ChangedKey(String),
    Password,
    Other(String),
}

impl Refusal {
    pub fn of(said: &str) -> Self {
        let line_with = |words: &str| said.lines().find(|line| line.contains(words));
        if line_with("host key is known for").is_some() {
            Self::UnknownKey
        } else if let Some(line) =
            line_with("has changed and you").or(line_with("IDENTIFICATION HAS CHANGED"))
        {
            Self::ChangedKey(line.trim().to_owned())
        } else {
            let lines = said.lines().map(str::trim).filter(|line| !line.is_empty());
            Self::Other(shared::value::joined(lines, " "))
        }
    }
}

pub enum Start {
    Root(Session),
    WantsPassword(Session),
}

pub struct Session {
    ssh: Child,
    /// None once the session has ended.
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl Start {
    pub fn new(route: &Route, may_ask: bool) -> Result<Self, Refusal> {
        let mut command = route.command(if may_ask { &[] } else { &["-oBatchMode=yes"] });
        command.arg(format!("sh -c '{BECOME_ROOT}'"));
        let ssh = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut ssh = ssh.map_err(|cause| Refusal::Other(format!("ssh cannot be run: {cause}")))?;
        let output = ssh
            .stdout
            .take()
            .map(BufReader::new)
            .ok_or(Refusal::Other(String::new()))?;
        let mut session = Session {
            input: ssh.stdin.take(),
            ssh,
            output,
        };
        match session.greeting()?.as_str() {
            "password" => Ok(Self::WantsPassword(session)),
            _ => session.prepared().map(Self::Root),
        }
    }
}

impl Session {
    pub fn with_password(mut self, password: &str) -> Result<Self, Refusal> {
        self.send(format!("{password}\n").as_bytes())
            .map_err(|_| Refusal::Password)?;
        self.greeting()?;
        self.prepared()
    }

    fn greeting(&mut self) -> Result<String, Refusal> {
        let mut said = String::new();
        while let Ok(line) = self.line() {
            match line.strip_prefix(MARK) {
                Some(word) => return Ok(word.trim().to_owned()),
                None if line.contains("try again") => return Err(Refusal::Password),
                None => said += &(line + "\n"),
            }
        }
        self.input = None;
        self.ssh
            .stderr
            .take()
            .map(|mut errors| errors.read_to_string(&mut said));
        Err(Refusal::of(&said))
    }

    fn prepared(mut self) -> Result<Self, Refusal> {
        let mut said = String::new();
        match self.ask(PREPARE, "$?", &mut io::empty(), &mut |line| said += line) {
            Ok(true) => Ok(self),
            _ => Err(Refusal::Other(format!(
                "root's shell does not work there. {said}"
            ))),
        }
    }

    /// For as long as the session lasts. Gives the holder, if that is someone else.
    pub fn lock(&mut self, who: &str) -> io::Result<Option<String>> {
        let (script, mut holder) = (
            format!("who={}; {TAKE_LOCK}", shell::word(who)),
            String::new(),
        );
        let is_ours = self.ask(&script, "$?", &mut io::empty(), &mut |line| holder += line)?;
        Ok((!is_ours).then_some(holder))
    }

    /// Whether the script succeeded. It gets `bytes` of `input`, and runs to its end even if the connection breaks.
    pub fn run(
        &mut self,
        script: &str,
        (input, bytes): (&mut dyn Read, u64),
        on_line: &mut dyn FnMut(&str),
    ) -> io::Result<bool> {
        let script = format!(
            "head -c {bytes} | (trap 'cat >/dev/null' EXIT; set -e\n{script}\n) 2>&1 | tee -p /dev/null"
        );
        self.ask(&script, "${PIPESTATUS[1]}", &mut input.take(bytes), on_line)
    }

    fn ask(
        &mut self,
        script: &str,
        status: &str,
        input: &mut dyn Read,
        on_line: &mut dyn FnMut(&str),
    ) -> io::Result<bool> {
        let exchange = || {
            self.send(
                format!("{script}; printf '\\n{MARK} %s\\n' {status}\n")
                    .as_bytes()
                    .chain(input),
            )?;
            loop {
                let line = self.line()?;
                match line.strip_prefix(MARK) {
                    Some(status) => return Ok(status == " 0"),
                    None if line.is_empty() => {}
                    None => on_line(&line),
                }
            }
        };
        let result = exchange();
        result.inspect_err(|_: &io::Error| self.end())
    }

    fn send(&mut self, mut bytes: impl Read) -> io::Result<()> {
        let input = self.input.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        io::copy(&mut bytes, input)?;
        input.flush()
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        if self.output.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        line.retain(|byte| !b"\0\n\r".contains(byte));
        Ok(String::from_utf8_lossy(&line).into_owned())
    }

    pub fn is_open(&self) -> bool {
        self.input.is_some()
    }

    /// The shell clears up by itself, and dropping the session waits for that.
    pub fn end(&mut self) {
        self.input = None;
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.end();
        let _ = io::copy(&mut self.output, &mut io::sink());
        let _ = self.ssh.wait();
    }
}
