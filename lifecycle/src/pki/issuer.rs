use super::{
    ADMIN_KUBECONFIG, Authorities, DAY, Entropy, Error, Secrets, kubeconfig,
    roots::Roots,
    x509::{Cert, Key},
};
use crate::digest;
use shared::{
    artifact::{Artifacts, Authority, Credential, Request},
    cluster::Cluster,
    components::pki::lifetime,
    render::File,
};
use std::collections::BTreeSet;

/// Issues one host at a time, so that a caller can spread the hosts over threads, or stream them.
pub struct Issuer<'a> {
    cluster: &'a Cluster,
    before: &'a Secrets,
    entropy: Entropy,
    roots: Roots,
    renews_all: bool,
}

/// Files of the bundle, at their paths there.
#[derive(Default)]
pub struct Issued {
    pub files: Vec<File>,
    /// Entries of `secrets/user/` that the description names, and that are not there yet.
    pub missing: BTreeSet<String>,
    /// Of one host's files, what the lock says.
    pub summary: Option<String>,
}

/// What `secrets/` would hold after a render.
pub fn issue(
    cluster: &Cluster,
    before: &Secrets,
    lock: Option<&Authorities>,
    entropy: Entropy,
) -> Result<Secrets, Error> {
    let issuer = Issuer::open(cluster, before, lock, entropy)?;
    let mut files = issuer.common()?;
    for host in cluster.hosts() {
        files.extend(issuer.host(&shared::components::artifacts(host))?.files);
    }
    let entry = |file: File| {
        Some((
            file.path.strip_prefix("secrets/")?.to_owned(),
            file.contents,
        ))
    };
    Ok(files.into_iter().filter_map(entry).collect())
}

fn secret(path: &str, contents: String) -> File {
    File {
        path: format!("secrets/{path}"),
        mode: 0o600,
        contents,
    }
}

/// What lets a host tell whether it has these files. Without a private key among them, it would let others guess a password.
fn summary(files: &Secrets, missing: &BTreeSet<String>) -> Option<String> {
    let line = |contents: &String| digest(contents.as_bytes()) + "\n";
    let lines: BTreeSet<String> = files.values().map(line).collect();
    let mut summary = format!("{:.32}", digest(String::from_iter(lines).as_bytes()));
    summary.extend(missing.iter().map(|name| format!(" user/{name}")));
    let has_key = files
        .values()
        .any(|contents| contents.contains("PRIVATE KEY"));
    has_key.then_some(summary)
}

impl<'a> Issuer<'a> {
    pub fn open(
        cluster: &'a Cluster,
        before: &'a Secrets,
        lock: Option<&Authorities>,
        entropy: Entropy,
    ) -> Result<Self, Error> {
        let roots = Roots::open_or_create(cluster, before, lock, &entropy)?;
        roots.refuse_expired(entropy.now)?;
        Ok(Self {
            cluster,
            before,
            entropy,
            roots,
            renews_all: false,
        })
    }

    /// Reissues every certificate but the CAs', however long it still has.
    pub fn renewing(self) -> Self {
        Self {
            renews_all: true,
            ..self
        }
    }

    /// The host's folder in `secrets/nodes/`: what it needs, and no more.
    pub fn host(&self, artifacts: &Artifacts) -> Result<Issued, Error> {
        let folder = format!("nodes/{}", artifacts.host.node.name);
        let (mut files, mut missing) = (Secrets::new(), BTreeSet::new());
        for credential in artifacts.secrets.values().map(|file| &file.credential) {
            match credential {
                Credential::User(name) => match self.before.get(&format!("user/{name}")) {
                    Some(contents) => {
                        drop(files.insert(format!("{folder}/user/{name}"), contents.clone()))
                    }
                    None => drop(missing.insert(name.clone())),
                },
                Credential::Issued(name) => {
                    if let Some(contents) = self.roots.files.get(name.as_str()) {
                        files.insert(format!("{folder}/{name}"), contents.clone());
                    } else if let Some(request) = artifacts
                        .requests
                        .iter()
                        .find(|r| name.strip_suffix(".crt") == Some(r.name))
                    {
                        let [cert_path, key_path] =
                            ["crt", "key"].map(|end| format!("{folder}/{}.{end}", request.name));
                        let before = [&cert_path, &key_path]
                            .map(|path| (path.as_str(), self.before.get(path).map(String::as_str)));
                        let (cert, key) = self.leaf(request, before)?;
                        files.extend([(cert_path, cert), (key_path, key)]);
                    }
                }
                Credential::OnHost(_) => {}
            }
        }
        let summary = summary(&files, &missing);
        let files = files
            .into_iter()
            .map(|(path, contents)| secret(&path, contents))
            .collect();
        Ok(Issued {
            files,
            missing,
            summary,
        })
    }

    pub fn authorities(&self) -> &Authorities {
        &self.roots.fingerprints
    }

    /// Everything outside `secrets/nodes/`.
    pub fn common(&self) -> Result<Vec<File>, Error> {
        let mut secrets: Secrets = super::users_files(self.before).collect();
        secrets.extend(self.roots.stored.clone());
        secrets.insert(ADMIN_KUBECONFIG.to_owned(), self.admin_kubeconfig()?);
        Ok(secrets
            .into_iter()
            .map(|(path, contents)| secret(&path, contents))
            .collect())
    }

    /// A kubeconfig for one person, valid for so many seconds. It cannot be revoked, only outlived.
    pub fn kubeconfig(&self, user: &str, groups: &[String], seconds: u64) -> Result<String, Error> {
        let request = Request {
            groups: groups.to_vec(),
            ..Request::client("person", user)
        };
        let key = Key::derive(&self.entropy, "person");
        let until = self.entropy.now.saturating_add(seconds);
        let cert =
            self.roots
                .authority(Authority::Cluster)
                .issue(&request, &key, &self.entropy, until)?;
        Ok(kubeconfig::write(
            self.cluster,
            user,
            [&self.roots.files["ca.crt"], &cert.pem()?, &key.pem()?],
        ))
    }

    fn admin_kubeconfig(&self) -> Result<String, Error> {
        let read = |text: &String| {
            kubeconfig::credentials(text).ok_or(Error::Damaged(ADMIN_KUBECONFIG.to_owned()))
        };
        let (cert, key) = self
            .before
            .get(ADMIN_KUBECONFIG)
            .map(read)
            .transpose()?
            .unzip();
        let request = Request::client("admin", "kubernetes-admin").in_group("system:masters");
        let (cert, key) = self.leaf(
            &request,
            [
                (ADMIN_KUBECONFIG, cert.as_deref()),
                (ADMIN_KUBECONFIG, key.as_deref()),
            ],
        )?;
        Ok(kubeconfig::write(
            self.cluster,
            "admin",
            [&self.roots.files["ca.crt"], &cert, &key],
        ))
    }

    /// A certificate and its key as PEM, given the path and the earlier contents of each.
    fn leaf(
        &self,
        request: &Request,
        before: [(&str, Option<&str>); 2],
    ) -> Result<(String, String), Error> {
        let [(cert_path, cert_pem), (key_path, key_pem)] = before;
        let damaged = |path: &str| Error::Damaged(path.to_owned());
        let read = |pem| Key::read(pem).ok_or_else(|| damaged(key_path));
        let old_key = key_pem.map(read).transpose()?;
        let ca = self.roots.authority(request.authority);
        if let (Some(cert_pem), Some(key_pem), Some(key)) = (cert_pem, key_pem, old_key) {
            let cert = Cert::read(cert_pem).ok_or_else(|| damaged(cert_path))?;
            if !self.is_due(&cert) && cert.is_for(&key) && ca.has_issued(&cert, request) {
                return Ok((cert_pem.to_owned(), key_pem.to_owned()));
            }
        }
        // A key lives no longer than its certificate.
        let key = Key::derive(&self.entropy, key_path);
        let until = self.entropy.now + lifetime(self.cluster);
        Ok((
            ca.issue(request, &key, &self.entropy, until)?.pem()?,
            key.pem()?,
        ))
    }

    /// In its last 30 days, or the last third of a short life.
    fn is_due(&self, cert: &Cert) -> bool {
        let margin = (lifetime(self.cluster) / 3).min(30 * DAY);
        self.renews_all || cert.not_after() < self.entropy.now + margin
    }
}
