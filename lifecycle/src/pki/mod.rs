//! The one issuer of certificates and keys. It creates what is missing, reissues what no longer
//! fits the description, and keeps everything else. Its caller gives it the time and randomness.

mod encryption;
mod inventory;
mod issuer;
mod kubeconfig;
mod root;
mod roots;
mod succession;
mod x509;

pub use inventory::{Expiry, date, day, expiries};
pub use issuer::{Issued, Issuer, issue};
pub use root::{NEXT, Root};
pub use roots::{adopt, holds_other_keys, recover, signing_requests, verify};
pub use succession::Succession;

use shared::artifact::ROOT_FILES;
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

/// The files below `secrets/`, by their path there.
pub type Secrets = BTreeMap<String, String>;

/// For each CA, the service-account key and the encryption key: the SHA-256 of every one that the cluster trusts.
/// There are several only while one takes another's place.
pub type Authorities = BTreeMap<String, Vec<String>>;

/// Paths below `secrets/`.
pub type Replaced = BTreeSet<String>;

/// The files that are new in `after`, or have other contents there.
pub fn replaced(before: &Secrets, after: &Secrets) -> Replaced {
    let differs = |(path, contents): &(&String, &String)| before.get(*path) != Some(contents);
    after
        .iter()
        .filter(differs)
        .map(|(path, _)| path.clone())
        .collect()
}

pub const ADMIN_KUBECONFIG: &str = "admin.kubeconfig";
/// Where a render puts what it replaces and did not write itself, in the bundle and in `secrets/` alike.
pub const REPLACED: &str = "replaced/";
pub const DAY: u64 = 24 * 60 * 60;

/// Whether kubeloom would have made a file at this path. A folder of keys may hold others of the user's.
fn is_issued(path: &str) -> bool {
    ["ca/", "nodes/", ADMIN_KUBECONFIG]
        .iter()
        .any(|start| path.starts_with(start))
}

/// Those of `secrets/user/`.
pub fn users_files(secrets: &Secrets) -> impl Iterator<Item = (String, String)> {
    let files = secrets.iter().filter(|(path, _)| path.starts_with("user/"));
    files.map(|(path, contents)| (path.clone(), contents.clone()))
}

/// Whether anything there is a sign of a cluster's keys.
pub fn has_keys(secrets: &Secrets) -> bool {
    secrets.keys().any(|path| is_issued(path))
}

/// What the issuer cannot know by itself.
#[derive(Clone, Copy)]
pub struct Entropy {
    /// Seconds since 1970.
    pub now: u64,
    /// From a secure source, and never used twice: every new key is derived from it.
    pub seed: [u8; 32],
}

impl Entropy {
    fn derive(&self, label: &str) -> [u8; 32] {
        use sha2::Digest;
        sha2::Sha256::new()
            .chain_update(self.seed)
            .chain_update(label)
            .finalize()
            .into()
    }
}

/// No variant holds any part of a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The cluster has had keys, and these are not at hand.
    Missing(Vec<String>),
    Damaged(String),
    /// The file is sound, but the lock names another.
    Foreign(String),
    Expired(String),
    /// A certificate that was offered as one of our CAs.
    Unfit(&'static str),
    /// The encryption configuration says more than its keys.
    Edited,
    Encoding(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(paths) if paths.len() == ROOT_FILES.len() => {
                f.write_str("this cluster has keys, and secrets/ca/ with its CAs is missing")
            }
            Self::Missing(paths) => write!(
                f,
                "this cluster has keys, and these are missing: secrets/{}",
                paths.join(", secrets/")
            ),
            Self::Damaged(path) => write!(
                f,
                "secrets/{path} is damaged, or does not belong to the file beside it"
            ),
            Self::Foreign(path) => write!(
                f,
                "secrets/{path} belongs to another cluster than cluster.lock"
            ),
            Self::Expired(path) => write!(
                f,
                "secrets/{path} has expired, or this machine's clock is wrong"
            ),
            Self::Unfit(reason) => write!(
                f,
                "this certificate cannot be one of the cluster's CAs: {reason}"
            ),
            Self::Edited => f.write_str(
                "secrets/ca/encryption.yaml was edited to cover more than kubeloom's does, so its key is yours to replace. Name the others with `--only`",
            ),
            Self::Encoding(cause) => write!(f, "a certificate could not be written: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

fn encoding(cause: impl fmt::Display) -> Error {
    Error::Encoding(cause.to_string())
}
