//! Pulls images into OCI archives, one for each architecture, with the digests that their registries give them.

use super::{
    Job,
    programs::{PATIENCE, unavailable},
};
use crate::{
    failure::{At, Failure, Outcome},
    fleet::header,
    supply::{self, IMAGES_FOLDER},
};
use oci_client::{
    Client, Reference,
    client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol},
    manifest::{
        IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
        OCI_IMAGE_MEDIA_TYPE, OciManifest,
    },
    secrets::RegistryAuth,
};
use serde_json::{Value, json};
use shared::{components::containerd, kind::Url};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
};

const MANIFESTS: [&str; 4] = [
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
];

pub(super) async fn gather(job: &mut Job<'_>, images: &BTreeSet<String>) -> Outcome {
    for text in images {
        let image: Reference = text
            .parse()
            .map_err(|cause| Failure::Broken(format!("`{text}` names no image: {cause}")))?;
        if image.tag() == Some("latest") && image.digest().is_none() {
            job.say(text, "has no version, so its pods need `imagePullPolicy: IfNotPresent` to start without a registry.");
        }
        let origin = image.whole();
        let stem = origin
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .split('@')
            .next()
            .unwrap_or_default()
            .replace(':', "-");
        for arch in job.architectures {
            let name = format!(
                "{arch}/{IMAGES_FOLDER}/{stem}-{:.8}.tar",
                lifecycle::digest(origin.as_bytes())
            );
            if job.shelf.lacks(&name, &origin) {
                job.say(
                    &format!("{arch}/{IMAGES_FOLDER}"),
                    &format!("pulling {origin}"),
                );
                let (pulled, archive) = (pull(job, &image, arch).await?, job.shelf.scratch(&name));
                pulled.write(&image, &archive).at(&archive)?;
                job.shelf.put(&name, &origin, &archive)?;
            }
        }
    }
    Ok(())
}

async fn pull(job: &Job<'_>, image: &Reference, arch: &str) -> Outcome<Pulled> {
    let mut reasons = Vec::new();
    for server in containerd::servers_for(job.host, image.registry()) {
        match Source::new(job, &server, image)?.pull(job, arch).await {
            Err(Failure::Refused(reason)) => reasons.push(reason),
            other => return other,
        }
    }
    Err(Failure::Refused(reasons.join("\n")))
}

/// An image on its registry, or on a mirror.
struct Source {
    client: Client,
    login: RegistryAuth,
    image: Reference,
}

struct Pulled {
    /// The descriptor of what the name stands for.
    top: Value,
    /// By digest.
    blobs: BTreeMap<String, PathBuf>,
}

impl Source {
    fn new(job: &Job, server: &Url, image: &Reference) -> Outcome<Self> {
        let files = containerd::files_for(job.host, &server.authority());
        let authority = files
            .get("caFile")
            .map(|file| job.secret(file))
            .transpose()?
            .flatten();
        let authority = authority.map(|pem| Certificate {
            encoding: CertificateEncoding::Pem,
            data: pem.trim_start_matches('\u{feff}').into(),
        });
        let config = ClientConfig {
            protocol: if server.scheme == "http" {
                ClientProtocol::Http
            } else {
                ClientProtocol::Https
            },
            extra_root_certificates: Vec::from_iter(authority),
            connect_timeout: Some(PATIENCE),
            read_timeout: Some(PATIENCE),
            ..ClientConfig::default()
        };
        let login = job.login(files.get("loginFile"))?;
        let repository = format!("{}/{}", server.path, image.repository())
            .trim_start_matches('/')
            .to_owned();
        let tagged = Reference::with_tag(
            server.authority(),
            repository,
            image.tag().unwrap_or("latest").to_owned(),
        );
        Ok(Self {
            client: Client::try_from(config)
                .map_err(|cause| unavailable(&server.authority(), &cause))?,
            login: login.map_or(RegistryAuth::Anonymous, |(user, password)| {
                RegistryAuth::Basic(user.to_owned(), password.to_owned())
            }),
            image: image.digest().map_or(tagged.clone(), |digest| {
                tagged.clone_with_digest(digest.to_owned())
            }),
        })
    }

    fn failure(&self, cause: &dyn std::error::Error) -> Failure {
        unavailable(&self.image.whole(), cause)
    }

    /// The client holds manifests and blobs to their digests.
    async fn pull(&self, job: &Job<'_>, arch: &str) -> Outcome<Pulled> {
        let lacks_arch = || self.failure(&io::Error::other(format!("it is not built for {arch}")));
        let mut pulled = Pulled {
            top: Value::Null,
            blobs: BTreeMap::new(),
        };
        let mut manifest = self.manifest(job, &self.image, &mut pulled).await?;
        if let OciManifest::ImageIndex(index) = &manifest {
            let fitting = index.manifests.iter().find(|entry| {
                let platform = entry.platform.as_ref();
                platform.is_some_and(|it| {
                    it.os.to_string() == "linux" && it.architecture.to_string() == arch
                })
            });
            let image = self
                .image
                .clone_with_digest(fitting.ok_or_else(lacks_arch)?.digest.clone());
            manifest = self.manifest(job, &image, &mut pulled).await?;
        }
        let OciManifest::Image(manifest) = manifest else {
            return Err(lacks_arch());
        };
        let config = self.blob(job, &manifest.config.digest, &mut pulled).await?;
        let config: Value =
            serde_json::from_slice(&fs::read(&config).at(&config)?).unwrap_or_default();
        if config["architecture"] != arch {
            return Err(lacks_arch());
        }
        for layer in &manifest.layers {
            self.blob(job, &layer.digest, &mut pulled).await?;
        }
        Ok(pulled)
    }

    async fn manifest(
        &self,
        job: &Job<'_>,
        image: &Reference,
        pulled: &mut Pulled,
    ) -> Outcome<OciManifest> {
        let raw = self
            .client
            .pull_manifest_raw(image, &self.login, &MANIFESTS)
            .await;
        let (bytes, digest) = raw.map_err(|cause| self.failure(&cause))?;
        let manifest: OciManifest =
            serde_json::from_slice(&bytes).map_err(|cause| self.failure(&cause))?;
        if pulled.top.is_null() {
            pulled.top = json!({"mediaType": manifest.content_type(), "digest": digest, "size": bytes.len()});
        }
        let path = job.shelf.scratch(&digest);
        fs::write(&path, bytes).at(&path)?;
        pulled.blobs.insert(digest, path);
        Ok(manifest)
    }

    async fn blob(&self, job: &Job<'_>, digest: &str, pulled: &mut Pulled) -> Outcome<PathBuf> {
        let path = job.shelf.scratch(digest);
        if !supply::digest_of(&path).is_ok_and(|found| digest == format!("sha256:{found}")) {
            let file = tokio::fs::File::create(&path).await.at(&path)?;
            self.client
                .pull_blob(&self.image, digest, file)
                .await
                .map_err(|cause| self.failure(&cause))?;
        }
        pulled.blobs.insert(digest.to_owned(), path.clone());
        Ok(path)
    }
}

impl Pulled {
    /// containerd knows an image that a pod names by both by its digest alone.
    fn write(&self, image: &Reference, path: &Path) -> io::Result<()> {
        let repository = format!("{}/{}", image.registry(), image.repository());
        let by_tag = image
            .tag()
            .filter(|_| image.digest().is_none())
            .map(|tag| format!("{repository}:{tag}"));
        let mut top = self.top.clone();
        top["annotations"] = json!({"io.containerd.image.name": by_tag.unwrap_or(format!("{repository}@{}", image.digest().unwrap_or_default()))});
        let texts = [
            ("oci-layout", json!({"imageLayoutVersion": "1.0.0"})),
            (
                "index.json",
                json!({"schemaVersion": 2, "manifests": [top]}),
            ),
        ];
        // With no time in it, the same image gives the same archive, which hosts need not be sent again.
        let timeless = |bytes| {
            let mut header = header(0o644, bytes);
            header.set_mtime(0);
            header
        };
        let mut archive = tar::Builder::new(io::BufWriter::new(fs::File::create(path)?));
        for (name, value) in texts {
            let text = value.to_string();
            archive.append_data(&mut timeless(text.len() as u64), name, text.as_bytes())?;
        }
        for (digest, blob) in &self.blobs {
            let file = fs::File::open(blob)?;
            let name = format!("blobs/{}", digest.replace(':', "/"));
            archive.append_data(&mut timeless(file.metadata()?.len()), name, file)?;
        }
        io::Write::flush(&mut archive.into_inner()?)
    }
}
