//! How new roots take the place of the old. The lock's fingerprints say which are trusted, and the first of them signs.

use super::{
    Authorities, Entropy, Error, REPLACED, Root, Secrets, encryption,
    root::{CURRENT, NEXT},
    roots::Roots,
};
use crate::digest;
use shared::cluster::Cluster;

/// The keys of one cluster, while they change.
pub struct Succession<'a> {
    pub secrets: &'a mut Secrets,
    pub trusted: &'a mut Authorities,
}

impl Succession<'_> {
    pub fn prepare(
        &mut self,
        root: Root,
        cluster: &Cluster,
        entropy: &Entropy,
    ) -> Result<(), Error> {
        self.secrets.extend(root.create(cluster, NEXT, entropy)?);
        // Keys that were recovered in the middle of a rotation count as one from here on.
        self.trust(root, &[CURRENT])
    }

    /// Whether an organisation's CA signed this one, and has yet to sign its successor.
    pub fn awaits_signature(&self, root: Root) -> Result<bool, Error> {
        let is_own = |folder| {
            Ok(root
                .read(self.secrets, folder)?
                .ca
                .is_none_or(|ca| ca.cert.is_self_issued()))
        };
        Ok::<_, Error>(!is_own(CURRENT)? && is_own(NEXT)?)
    }

    /// Whether a person has made more of the encryption configuration than a list of keys.
    pub fn is_encryption_edited(&self) -> Result<bool, Error> {
        Ok(!encryption::is_usual(
            &Root::Encryption.read(self.secrets, CURRENT)?.public,
        ))
    }

    /// The SHA-256 of each file that hosts have of it now.
    pub fn digests(&self, root: Root) -> Result<Vec<String>, Error> {
        let roots = Roots::open(self.secrets, Some(self.trusted))?;
        Ok(root
            .files()
            .map(|name| digest(roots.files[&name].as_bytes()))
            .collect())
    }

    pub fn trust_both(&mut self, root: Root) -> Result<(), Error> {
        self.trust(root, &[CURRENT, NEXT])
    }

    pub fn switch(&mut self, root: Root) -> Result<(), Error> {
        self.trust(root, &[NEXT, CURRENT])
    }

    pub fn drop_old(&mut self, root: Root) -> Result<(), Error> {
        self.trust(root, &[NEXT])?;
        for name in root.files() {
            let next = self.secrets.remove(&format!("{NEXT}{name}"));
            self.secrets
                .extend(next.map(|file| (format!("{CURRENT}{name}"), file)));
        }
        Ok(())
    }

    /// Puts the encryption keys that were set aside behind the current one, and says how many that adds.
    pub fn recall_encryption_keys(&mut self) -> Result<usize, Error> {
        let path = format!("{CURRENT}{}", Root::Encryption.public_file());
        let current = Root::Encryption.read(self.secrets, CURRENT)?.public;
        let retired = self
            .secrets
            .iter()
            .filter(|(other, _)| other.starts_with(&format!("{REPLACED}{path}")));
        let all = encryption::joined(&current, retired.map(|(_, file)| file.as_str()))
            .ok_or(Error::Damaged(path.clone()))?;
        let added = encryption::count(&all) - encryption::count(&current);
        self.secrets.insert(path, all);
        self.trust(Root::Encryption, &[CURRENT])?;
        Ok(added)
    }

    fn trust(&mut self, root: Root, folders: &[&str]) -> Result<(), Error> {
        let fingerprint = |folder: &&str| Ok(root.read(self.secrets, folder)?.fingerprint);
        let all = folders
            .iter()
            .map(fingerprint)
            .collect::<Result<_, Error>>()?;
        self.trusted.insert(root.to_string(), all);
        Ok(())
    }
}
