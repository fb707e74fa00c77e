//! The CAs, the service-account key and the encryption key: made once, and never again.

use super::{
    Authorities, DAY, Entropy, Error, Secrets,
    x509::{Ca, Cert, Key},
};
use crate::digest;
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::json;
use shared::{
    artifact::{Authority, ROOT_FILES},
    cluster::{Cluster, Settings},
    components::{ClusterExt, pki::CA_DAYS},
    syntax::yaml,
    text,
};
use std::collections::BTreeMap;

const FOLDER: &str = "ca";

pub(super) struct Roots {
    authorities: BTreeMap<Authority, Ca>,
    /// Each of `ROOT_FILES`, by its name.
    pub files: BTreeMap<&'static str, String>,
    pub fingerprints: Authorities,
}

fn path(name: &str) -> String {
    format!("{FOLDER}/{name}")
}

impl Roots {
    /// Creates them only for a cluster that shows no sign of having had any.
    pub fn open_or_create(
        cluster: &Cluster,
        secrets: &Secrets,
        lock: Option<&Authorities>,
        entropy: &Entropy,
    ) -> Result<Self, Error> {
        if lock.is_none() && !super::has_keys(secrets) {
            Self::open(&create(cluster, entropy)?, None)
        } else {
            Self::open(secrets, lock)
        }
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
        let files: BTreeMap<_, _> = ROOT_FILES
            .into_iter()
            .map(|name| (name, secrets[&path(name)].clone()))
            .collect();
        let damaged = |name: &str| Error::Damaged(path(name));
        let key = |name: &str| Key::read(&files[name]).ok_or_else(|| damaged(name));

        let (mut authorities, mut prints) = (BTreeMap::new(), Vec::new());
        for authority in Authority::ALL {
            let (key, name) = (
                key(&format!("{}.key", authority.name()))?,
                format!("{}.crt", authority.name()),
            );
            let cert = Cert::read(&files[name.as_str()])
                .filter(|cert| cert.is_for(&key))
                .ok_or_else(|| damaged(&name))?;
            prints.push((name, cert.fingerprint()?));
            authorities.insert(authority, Ca { cert, key });
        }
        let public = key("service-account.key")?.public_pem()?;
        // The file may also hold older keys, during a rotation by hand.
        if !files["service-account.pub"]
            .replace('\r', "")
            .contains(&public)
        {
            return Err(damaged("service-account.pub"));
        }
        prints.push(("service-account.key".to_owned(), digest(public.as_bytes())));
        let secret = encryption_secret(&files["encryption.yaml"])
            .ok_or_else(|| damaged("encryption.yaml"))?;
        prints.push(("encryption.yaml".to_owned(), digest(&secret)));

        let mut fingerprints = BTreeMap::new();
        for (file, print) in prints {
            let name = file.split('.').next().unwrap_or_default();
            let trusted = match lock.and_then(|lock| lock.get(name)) {
                Some(trusted) if trusted.contains(&print) => trusted.clone(),
                Some(_) => return Err(Error::Foreign(path(&file))),
                None => vec![print],
            };
            fingerprints.insert(name.to_owned(), trusted);
        }
        Ok(Self {
            authorities,
            files,
            fingerprints,
        })
    }

    pub fn authority(&self, authority: Authority) -> &Ca {
        &self.authorities[&authority]
    }

    pub fn secrets(&self) -> impl Iterator<Item = (String, String)> {
        self.files
            .iter()
            .map(|(name, contents)| (path(name), contents.clone()))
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

fn create(cluster: &Cluster, entropy: &Entropy) -> Result<Secrets, Error> {
    let mut secrets = Secrets::new();
    let until = entropy.now + u64::from(cluster.get(&CA_DAYS)) * DAY;
    for name in Authority::ALL.map(Authority::name) {
        // A common name has at most 64 characters.
        let common_name = format!("{:.45} {name}", cluster.name());
        let ca = Ca::create(&common_name, Key::derive(entropy, name), entropy, until)?;
        secrets.insert(path(&format!("{name}.crt")), ca.cert.pem()?);
        secrets.insert(path(&format!("{name}.key")), ca.key.pem()?);
    }
    let tokens = Key::derive(entropy, "service-account");
    secrets.insert(path("service-account.key"), tokens.pem()?);
    secrets.insert(path("service-account.pub"), tokens.public_pem()?);
    let key = json!({"name": "key1", "secret": STANDARD.encode(entropy.derive("encryption"))});
    let encryption = json!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "EncryptionConfiguration",
        "resources": [{"resources": ["secrets"], "providers": [{"secretbox": {"keys": [key]}}, {"identity": {}}]}],
    });
    secrets.insert(path("encryption.yaml"), yaml::document(&encryption));
    Ok(secrets)
}

/// The oldest key, so that newer ones can be put before it by hand.
fn encryption_secret(configuration: &str) -> Option<Vec<u8>> {
    let root = text::parse(configuration).ok()?;
    let providers = root
        .get("resources")?
        .items()
        .first()?
        .get("providers")?
        .items();
    let keys = providers
        .iter()
        .find_map(|provider| provider.get("secretbox"))?
        .get("keys")?;
    let secret = STANDARD
        .decode(keys.items().last()?.get("secret")?.text()?)
        .ok()?;
    (secret.len() == 32).then_some(secret)
}

/// The root files of `secrets/`, from a control plane's files by their names.
pub fn recover(
    host_files: &BTreeMap<String, String>,
    lock: Option<&Authorities>,
) -> Result<Secrets, Error> {
    let found = ROOT_FILES
        .into_iter()
        .filter_map(|name| Some((path(name), host_files.get(name)?.clone())));
    Ok(Roots::open(&found.collect(), lock)?.secrets().collect())
}

/// Whether `secrets` holds a sound key that `roots` would replace with another.
pub fn holds_other_keys(secrets: &Secrets, roots: &Secrets) -> bool {
    let public = |pem: &str| Key::read(pem)?.public_pem().ok().map(String::into_bytes);
    let print = |text: &String| public(text).or_else(|| encryption_secret(text));
    roots.iter().any(|(path, ours)| {
        let theirs = secrets.get(path).and_then(print);
        theirs.is_some() && theirs != print(ours)
    })
}

/// For each CA, a file name and the request that an organisation's CA can sign.
pub fn signing_requests(
    secrets: &Secrets,
    lock: Option<&Authorities>,
) -> Result<Vec<(String, String)>, Error> {
    let roots = Roots::open(secrets, lock)?;
    let request = |authority: Authority| {
        Ok((
            format!("{}.csr", authority.name()),
            roots.authority(authority).signing_request()?,
        ))
    };
    Authority::ALL.into_iter().map(request).collect()
}

/// Puts a signed certificate in place of the CA whose key it is for, and says which that was.
/// The rest of its chain is left out: hosts trust this CA, and nothing else that its parent signs.
pub fn adopt(secrets: &mut Secrets, lock: &mut Authorities, pem: &str) -> Result<Authority, Error> {
    let roots = Roots::open(secrets, Some(lock))?;
    Cert::read(pem).ok_or(Error::Unfit("it is not a PEM certificate"))?;
    let mut chain = pem
        .split_inclusive("-----END CERTIFICATE-----")
        .filter_map(Cert::read);
    let ours = chain.find_map(|cert| {
        let is_for = |authority: &Authority| cert.is_for(&roots.authority(*authority).key);
        Some((Authority::ALL.into_iter().find(is_for)?, cert))
    });
    let (authority, cert) = ours.ok_or(Error::Unfit(
        "it was not made from one of this cluster's requests",
    ))?;
    if !cert.is_ca() {
        return Err(Error::Unfit(
            "it lacks `CA:TRUE`, or may not sign certificates",
        ));
    }
    secrets.insert(path(&format!("{}.crt", authority.name())), cert.pem()?);
    lock.insert(authority.name().to_owned(), vec![cert.fingerprint()?]);
    Ok(authority)
}

/// Whether the root files are all there, sound, and the ones that the lock names.
pub fn verify(secrets: &Secrets, lock: Option<&Authorities>) -> Result<(), Error> {
    Roots::open(secrets, lock).map(drop)
}
