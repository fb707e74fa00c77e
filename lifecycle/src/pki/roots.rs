//! The CAs, the service-account key and the encryption key together, as the lock has hosts trust them.

use super::{
    Authorities, Entropy, Error, Root, Secrets, encryption,
    root::{CURRENT, Held, NEXT},
    x509::{Ca, Cert, Key},
};
use shared::{
    artifact::{Authority, ROOT_FILES, SIGNING_CA},
    cluster::Cluster,
};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Roots {
    /// Those that sign.
    authorities: BTreeMap<Authority, Ca>,
    /// As hosts get them, by their names.
    pub files: BTreeMap<String, String>,
    /// As they lie in `secrets/`.
    pub stored: Secrets,
    pub fingerprints: Authorities,
}

fn path(name: &str) -> String {
    format!("{CURRENT}{name}")
}

impl Roots {
    /// Creates them only for a cluster that shows no sign of having had any.
    pub fn open_or_create(
        cluster: &Cluster,
        secrets: &Secrets,
        lock: Option<&Authorities>,
        entropy: &Entropy,
    ) -> Result<Self, Error> {
        if lock.is_some() || super::has_keys(secrets) {
            return Self::open(secrets, lock);
        }
        let mut created = Secrets::new();
        for root in Root::ALL {
            created.extend(root.create(cluster, CURRENT, entropy)?);
        }
        Self::open(&created, None)
    }

    pub fn open(secrets: &Secrets, lock: Option<&Authorities>) -> Result<Self, Error> {
        let missing: Vec<String> = ROOT_FILES
            .into_iter()
            .map(path)
            .filter(|path| !secrets.contains_key(path))
            .collect();
        if !missing.is_empty() {
            return Err(Error::Missing(missing));
        }
        let mut roots = Self::default();
        for root in Root::ALL {
            let current = root.read(secrets, CURRENT)?;
            let trusted = match lock.and_then(|lock| lock.get(&root.to_string())) {
                Some(trusted) if trusted.contains(&current.fingerprint) => trusted.clone(),
                Some(_) if root == Root::ServiceAccount => {
                    return Err(Error::Foreign(path("service-account.key")));
                }
                Some(_) => return Err(Error::Foreign(path(&root.public_file()))),
                None => vec![current.fingerprint.clone()],
            };
            roots.add(root, with_successor(root, current, &trusted, secrets)?);
            roots.fingerprints.insert(root.to_string(), trusted);
            let paths = root
                .files()
                .flat_map(|name| [path(&name), format!("{NEXT}{name}")]);
            roots
                .stored
                .extend(paths.filter_map(|path| Some((path.clone(), secrets.get(&path)?.clone()))));
        }
        Ok(roots)
    }

    fn add(&mut self, root: Root, held: Held) {
        if root == Root::Ca {
            let second = held.public.match_indices("-----BEGIN").nth(1);
            let first = &held.public[..second.map_or(held.public.len(), |(at, _)| at)];
            self.files.insert(SIGNING_CA.to_owned(), first.to_owned());
        }
        self.files.extend(
            root.files()
                .zip([held.public].into_iter().chain(held.private)),
        );
        self.authorities.extend(root.authority().zip(held.ca));
    }

    pub fn authority(&self, authority: Authority) -> &Ca {
        &self.authorities[&authority]
    }

    pub fn refuse_expired(&self, now: u64) -> Result<(), Error> {
        match self
            .authorities
            .iter()
            .find(|(_, ca)| ca.cert.not_after() <= now)
        {
            Some((authority, _)) => Err(Error::Expired(path(&format!("{}.crt", authority.name())))),
            None => Ok(()),
        }
    }
}

/// The one that signs, with a public file that trusts both where a rotation is under way.
fn with_successor(
    root: Root,
    current: Held,
    trusted: &[String],
    secrets: &Secrets,
) -> Result<Held, Error> {
    let next = match root.read(secrets, NEXT) {
        _ if trusted.len() == 1 => return Ok(current),
        // It was recovered from a host, whose file had both.
        Err(Error::Missing(_)) if current.has_company => return Ok(current),
        next => next?,
    };
    if !trusted.contains(&next.fingerprint) {
        return Err(Error::Foreign(format!("{NEXT}{}", root.public_file())));
    }
    let (first, second) = match trusted.first() == Some(&next.fingerprint) {
        true => (next, current),
        false => (current, next),
    };
    Ok(Held {
        public: root.trusting(&first.public, &second.public)?,
        ..first
    })
}

/// The root files of `secrets/`, from a control plane's files by their names.
pub fn recover(
    host_files: &BTreeMap<String, String>,
    lock: Option<&Authorities>,
) -> Result<Secrets, Error> {
    let found = ROOT_FILES
        .into_iter()
        .filter_map(|name| Some((path(name), host_files.get(name)?.clone())));
    Ok(Roots::open(&found.collect(), lock)?.stored)
}

/// Whether `secrets` holds a sound key that `roots` would replace with another.
pub fn holds_other_keys(secrets: &Secrets, roots: &Secrets) -> bool {
    let public = |pem: &str| Key::read(pem)?.public_pem().ok().map(String::into_bytes);
    let print = |text: &String| public(text).or_else(|| encryption::secret(text));
    roots.iter().any(|(path, ours)| {
        let theirs = secrets.get(path).and_then(print);
        theirs.is_some() && theirs != print(ours)
    })
}

/// The CAs that an organisation's may sign now: the cluster's, or with `is_next` those that a rotation has made.
fn signable(
    secrets: &Secrets,
    lock: Option<&Authorities>,
    is_next: bool,
) -> Result<Vec<(String, Root, Ca)>, Error> {
    Roots::open(secrets, lock)?;
    let folder = if is_next { NEXT } else { CURRENT };
    let of_root = |root: Root| {
        Some((
            format!("{folder}{}", root.public_file()),
            root,
            root.read(secrets, folder).ok()?.ca?,
        ))
    };
    Ok(Root::ALL.into_iter().filter_map(of_root).collect())
}

/// For each CA, a file name and the request that an organisation's CA can sign.
pub fn signing_requests(
    secrets: &Secrets,
    lock: Option<&Authorities>,
    is_next: bool,
) -> Result<Vec<(String, String)>, Error> {
    let request = |(_, root, ca): (_, Root, Ca)| Ok((format!("{root}.csr"), ca.signing_request()?));
    signable(secrets, lock, is_next)?
        .into_iter()
        .map(request)
        .collect()
}

/// Puts a signed certificate in place of the CA whose key it is for, and says which that was.
/// The rest of its chain is left out: hosts trust this CA, and nothing else that its parent signs.
pub fn adopt(
    secrets: &mut Secrets,
    lock: &mut Authorities,
    is_next: bool,
    pem: &str,
) -> Result<Root, Error> {
    let ours = signable(secrets, Some(lock), is_next)?;
    Cert::read(pem).ok_or(Error::Unfit("it is not a PEM certificate"))?;
    let mut chain = pem
        .split_inclusive("-----END CERTIFICATE-----")
        .filter_map(Cert::read);
    let found =
        chain.find_map(|cert| Some((ours.iter().find(|(.., ca)| cert.is_for(&ca.key))?, cert)));
    let ((path, root, _), cert) = found.ok_or(Error::Unfit(
        "it was not made from one of this cluster's requests",
    ))?;
    if !cert.is_ca() {
        return Err(Error::Unfit(
            "it lacks `CA:TRUE`, or may not sign certificates",
        ));
    }
    secrets.insert(path.clone(), cert.pem()?);
    if !is_next {
        lock.insert(root.to_string(), vec![cert.fingerprint()?]);
    }
    Ok(*root)
}

/// Whether the root files are all there, sound, and the ones that the lock names.
pub fn verify(secrets: &Secrets, lock: Option<&Authorities>) -> Result<(), Error> {
    Roots::open(secrets, lock).map(drop)
}
