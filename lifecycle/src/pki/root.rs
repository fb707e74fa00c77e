//! One of the five things that all trust in a cluster rests on, and the two files or one that hold it.

use super::{
    DAY, Entropy, Error, Secrets, encryption,
    x509::{Ca, Cert, Key},
};
use crate::digest;
use serde::{Deserialize, Serialize};
use shared::{
    artifact::Authority,
    cluster::{Cluster, Settings},
    components::{ClusterExt, pki::CA_DAYS},
};
use strum::{Display, EnumString, VariantNames};

/// Below `secrets/`.
pub(super) const CURRENT: &str = "ca/";
/// Those that a rotation is bringing in.
pub const NEXT: &str = "ca/next/";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames, Serialize, Deserialize,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Root {
    Ca,
    EtcdCa,
    FrontProxyCa,
    ServiceAccount,
    Encryption,
}

/// A root's files, found sound.
pub(super) struct Held {
    pub public: String,
    /// The encryption key has only one file.
    pub private: Option<String>,
    pub fingerprint: String,
    /// Whether the public file has several.
    pub has_company: bool,
    pub ca: Option<Ca>,
}

impl Root {
    pub const NAMES: &[&str] = Self::VARIANTS;
    pub const ALL: [Self; 5] = [
        Self::Ca,
        Self::EtcdCa,
        Self::FrontProxyCa,
        Self::ServiceAccount,
        Self::Encryption,
    ];

    pub fn authority(self) -> Option<Authority> {
        Authority::ALL
            .into_iter()
            .find(|it| it.name() == self.to_string())
    }

    /// The file that says what is trusted.
    pub fn public_file(self) -> String {
        match self {
            Self::ServiceAccount => format!("{self}.pub"),
            Self::Encryption => format!("{self}.yaml"),
            _ => format!("{self}.crt"),
        }
    }

    pub(super) fn private_file(self) -> Option<String> {
        (self != Self::Encryption).then(|| format!("{self}.key"))
    }

    pub fn files(self) -> impl Iterator<Item = String> {
        [self.public_file()].into_iter().chain(self.private_file())
    }

    pub(super) fn read(self, secrets: &Secrets, folder: &str) -> Result<Held, Error> {
        let file = |name: &String| {
            let path = format!("{folder}{name}");
            secrets
                .get(&path)
                .cloned()
                .ok_or(Error::Missing(vec![path]))
        };
        let public = file(&self.public_file())?;
        let private = self.private_file().as_ref().map(file).transpose()?;
        let damaged = || Error::Damaged(format!("{folder}{}", self.public_file()));
        let key = |pem: &String| {
            Key::read(pem).ok_or_else(|| Error::Damaged(format!("{folder}{self}.key")))
        };
        let mut count = public.matches("-----BEGIN").count();
        let (fingerprint, ca) = match private.as_ref().map(key).transpose()? {
            None => {
                count = encryption::count(&public);
                (
                    digest(&encryption::secret(&public).ok_or_else(damaged)?),
                    None,
                )
            }
            Some(key) if self == Self::ServiceAccount => {
                let own = key.public_pem()?;
                // The file may also hold older keys.
                public
                    .replace('\r', "")
                    .contains(&own)
                    .then_some(())
                    .ok_or_else(damaged)?;
                (digest(own.as_bytes()), None)
            }
            Some(key) => {
                let cert = Cert::read(&public)
                    .filter(|cert| cert.is_for(&key))
                    .ok_or_else(damaged)?;
                (cert.fingerprint()?, Some(Ca { cert, key }))
            }
        };
        Ok(Held {
            public,
            private,
            fingerprint,
            has_company: count > 1,
            ca,
        })
    }

    /// Its files, at their paths in `folder`. A successor's name tells it from what it replaces.
    pub(super) fn create(
        self,
        cluster: &Cluster,
        folder: &str,
        entropy: &Entropy,
    ) -> Result<Secrets, Error> {
        let (name, is_first) = (self.to_string(), folder == CURRENT);
        let (key, mark) = (Key::derive(entropy, &name), digest(&entropy.derive("mark")));
        let public = match self {
            Self::Encryption if is_first => encryption::create("key1", &entropy.derive(&name)),
            Self::Encryption => {
                encryption::create(&format!("key-{mark:.8}"), &entropy.derive(&name))
            }
            Self::ServiceAccount => key.public_pem()?,
            _ => {
                // A common name has at most 64 characters.
                let common_name = match is_first {
                    true => format!("{:.45} {name}", cluster.name()),
                    false => format!("{:.40} {name} {mark:.8}", cluster.name()),
                };
                let until = entropy.now + u64::from(cluster.get(&CA_DAYS)) * DAY;
                Ca::create(&common_name, key.clone(), entropy, until)?
                    .cert
                    .pem()?
            }
        };
        let paths = self.files().map(|file| format!("{folder}{file}"));
        Ok(paths.zip([public, key.pem()?]).collect())
    }

    /// The public file that trusts both, and signs or encrypts with the first.
    pub(super) fn trusting(self, first: &str, second: &str) -> Result<String, Error> {
        match self {
            Self::Encryption => encryption::joined(first, [second])
                .ok_or(Error::Damaged(format!("{CURRENT}{}", self.public_file()))),
            _ => Ok(format!("{}\n{second}", first.trim_end())),
        }
    }
}
