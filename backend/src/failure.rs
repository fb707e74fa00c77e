//! Why a command ends early, and with which exit status.

use lifecycle::pki;
use std::{fmt::Display, io, path::Path};

#[derive(Debug)]
pub enum Failure {
    /// The input has errors, and they have been shown. Status 1.
    Reported,
    /// The change is refused. Status 1.
    Refused(String),
    /// A wrong call or an I/O failure. Status 2.
    Broken(String),
    /// A signal came before anything was changed. Status 130.
    Interrupted,
    /// Whoever read our output, such as `head`, has had enough.
    ClosedPipe,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl From<pki::Error> for Failure {
    fn from(error: pki::Error) -> Self {
        let remedy = match &error {
            pki::Error::Missing(_) => {
                "\nRestore them from a backup, name their folder with `--secrets DIR`, or run `kubeloom secrets recover`.\n\
                 `render --no-secrets` leaves the keys out, and `render --new-secrets` starts another cluster."
            }
            pki::Error::Damaged(path) if !path.starts_with("ca/") => {
                "\nRestore it from a backup, or delete it to have it issued again."
            }
            pki::Error::Damaged(_) => {
                "\nRestore it from a backup, or run `kubeloom secrets recover`."
            }
            pki::Error::Foreign(_) => {
                "\nMove that cluster's keys away. Then restore this one's from a backup, or run `kubeloom secrets recover`."
            }
            _ => "",
        };
        Self::Refused(format!("{error}{remedy}"))
    }
}

/// Adds the path to an I/O error.
pub trait At<T> {
    fn at(self, path: &Path) -> Outcome<T>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Outcome<T> {
        self.map_err(|cause| Failure::Broken(format!("{}: {cause}", path.display())))
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::Broken(cause.to_string())
    }
}
