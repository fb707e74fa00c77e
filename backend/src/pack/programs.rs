//! Downloads releases, holds each to its checksum, and takes the programs out of them.

use super::Job;
use crate::{
    failure::{At, Failure, Outcome},
    supply,
};
use reqwest::{Client, StatusCode, header::RANGE};
use serde_json::Value;
use shared::{
    artifact::Download,
    cluster::{Host, Settings},
    components::{self, archive_of, general},
};
use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

pub(super) const PATIENCE: Duration = Duration::from_secs(60);

/// One program for one architecture.
pub(super) struct Release {
    url: String,
    /// The description's own, or else where the published one is.
    checksum: Result<String, String>,
    member: Option<String>,
}

impl Release {
    pub fn new(host: Host, program: &str, download: &Download, arch: &str) -> Self {
        let url =
            |location: &String| general::official_url(&host, location).replace("{arch}", arch);
        let mut given = host.get(&general::CHECKSUMS);
        let given = archive_of(program).find_map(|name| given.remove(&format!("{name}-{arch}")));
        Self {
            url: url(&download.location),
            checksum: given.ok_or_else(|| {
                download
                    .checksum_location
                    .as_ref()
                    .map(url)
                    .unwrap_or_default()
            }),
            member: download
                .member
                .as_ref()
                .map(|it| it.replace("{arch}", arch)),
        }
    }
}

pub(super) async fn gather(job: &mut Job<'_>) -> Outcome {
    let mut wanted: BTreeMap<String, BTreeMap<String, (Host, Download)>> = BTreeMap::new();
    for host in job.cluster.hosts_and_pools() {
        let artifacts = components::artifacts(host);
        for (path, binary) in &artifacts.binaries {
            let versions = wanted
                .entry(supply::offline_name(&artifacts, path))
                .or_default();
            versions.extend(
                binary
                    .download
                    .clone()
                    .map(|it| (it.version.to_string(), (host, it))),
            );
        }
    }
    for (name, versions) in wanted {
        if versions.is_empty() {
            job.say(&name, "has no download. Put it into the folder yourself.");
        }
        for ((version, (host, download)), arch) in versions
            .iter()
            .flat_map(|it| job.architectures.iter().map(move |arch| (it, arch)))
        {
            let suffix = if versions.len() > 1 {
                format!("-{version}")
            } else {
                String::new()
            };
            let release = Release::new(*host, name.trim_start_matches("cni/"), download, arch);
            get(job, &format!("{arch}/{name}{suffix}"), &release).await?;
        }
    }
    Ok(())
}

pub(super) async fn get(job: &mut Job<'_>, name: &str, release: &Release) -> Outcome {
    let origin = format!(
        "{} {}",
        release.url,
        release.checksum.as_deref().unwrap_or_default()
    );
    if !job.shelf.lacks(name, &origin) {
        return Ok(());
    }
    let (download, program) = (verified(job, name, release).await?, job.shelf.scratch(name));
    match &release.member {
        Some(member) => unpack(&download, member, &program)
            .map_err(|cause| unavailable(&release.url, &cause))?,
        None => drop(fs::copy(&download, &program).at(&program)?),
    }
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).at(&program)?;
    job.shelf.put(name, &origin, &program)
}

/// With its causes, since the outermost says little.
pub(super) fn unavailable(what: &str, error: &dyn std::error::Error) -> Failure {
    let causes = std::iter::successors(Some(error), |it| it.source());
    let causes = shared::value::joined(causes, ": ");
    Failure::Refused(format!(
        "cannot get {what}: {causes}\nRun this again to go on from here."
    ))
}

/// Several programs may come in one archive, which is downloaded once.
async fn verified(
    job: &Job<'_>,
    name: &str,
    Release { url, checksum, .. }: &Release,
) -> Outcome<PathBuf> {
    let client = Client::builder()
        .user_agent("kubeloom")
        .connect_timeout(PATIENCE)
        .read_timeout(PATIENCE);
    let client = client.build().map_err(|cause| unavailable(url, &cause))?;
    let expected = match checksum {
        Ok(sum) => sum.clone(),
        Err(place) => {
            let text = async {
                client
                    .get(place)
                    .send()
                    .await?
                    .error_for_status()?
                    .text()
                    .await
            };
            let text = text.await.map_err(|cause| unavailable(place, &cause))?;
            let unlisted = || {
                Failure::Refused(format!(
                    "{place} holds no SHA-256 for {url}. Give one in `downloads.checksums`."
                ))
            };
            published(&text, url.rsplit('/').next().unwrap_or_default()).ok_or_else(unlisted)?
        }
    };
    let path = job.shelf.scratch(&expected);
    if supply::digest_of(&path).is_ok_and(|found| found == expected) {
        return Ok(path);
    }
    job.say(name, &format!("downloading {url}"));
    resume(&client, url, &path)
        .await
        .map_err(|cause| unavailable(url, &*cause))?;
    let found = supply::digest_of(&path).at(&path)?;
    if found == expected {
        return Ok(path);
    }
    fs::remove_file(&path).at(&path)?;
    Err(Failure::Refused(format!(
        "{url} does not match its checksum: expected {expected}, got {found}. Try again, or check the mirror or proxy."
    )))
}

async fn resume(client: &Client, url: &str, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let mut file = fs::File::options().create(true).append(true).open(path)?;
    let mut request = client.get(url);
    if let have @ 1.. = file.metadata()?.len() {
        request = request.header(RANGE, format!("bytes={have}-"));
    }
    let response = request.send().await?;
    if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
        return Ok(());
    }
    let mut response = response.error_for_status()?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        file.set_len(0)?;
    }
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk)?;
    }
    Ok(())
}

/// From GitHub's record of a release, a list as `sha256sum` prints it, or a checksum alone.
fn published(text: &str, file: &str) -> Option<String> {
    let sum = if let Ok(Value::Object(release)) = serde_json::from_str(text) {
        let asset = release
            .get("assets")?
            .as_array()?
            .iter()
            .find(|asset| asset["name"] == file)?;
        asset["digest"]
            .as_str()?
            .strip_prefix("sha256:")?
            .to_owned()
    } else {
        let is_alone = text.trim().lines().count() == 1;
        let line = text.trim().lines().find(|line| {
            is_alone || line.trim_end().rsplit([' ', '*', '/']).next() == Some(file)
        })?;
        line.split_whitespace().next()?.to_owned()
    };
    shared::kind::Format::Sha256.read(&sum).ok()
}

fn unpack(archive: &Path, member: &str, target: &Path) -> io::Result<()> {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(fs::File::open(archive)?));
    for entry in archive.entries()? {
        let mut entry = entry?;
        if entry.path()?.to_string_lossy().trim_start_matches("./")
            == member.trim_start_matches("./")
        {
            return io::copy(&mut entry, &mut fs::File::create(target)?).map(drop);
        }
    }
    Err(io::Error::other(format!("it holds no {member}")))
}

#[cfg(test)]
mod tests {
    use super::published;

    #[test]
    fn a_checksum_is_found_in_each_form_and_never_taken_from_another_file() {
        let (ours, other) = ("ab".repeat(32), "cd".repeat(32));
        for text in [
            ours.to_uppercase(),
            format!("{ours}  any-name\n"),
            format!(
                "-----BEGIN PGP SIGNED MESSAGE-----\r\n{other}  not-a.tgz\r\n{ours} *dist/a.tgz\r\n"
            ),
            format!(
                r#"{{"assets": [{{"name": "b", "digest": "sha256:{other}"}}, {{"name": "a.tgz", "digest": "sha256:{ours}"}}]}}"#
            ),
        ] {
            assert_eq!(published(&text, "a.tgz"), Some(ours.clone()), "{text}");
        }
        for text in [
            format!("{other}  b\n{other}  c\n"),
            "<html>".to_owned(),
            r#"{"assets": [{"name": "a.tgz", "digest": null}]}"#.to_owned(),
        ] {
            assert_eq!(published(&text, "a.tgz"), None, "{text}");
        }
    }
}
