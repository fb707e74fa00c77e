//! Pulls the charts with Helm, and has it render each to learn its images.

use super::{
    Job, mentions,
    programs::{self, Release},
};
use crate::failure::{At, Failure, Outcome};
use shared::{
    artifact::{CHARTS_FOLDER, Chart},
    cluster::Settings,
    components::{
        charts::{self, Pull},
        general::KUBERNETES_VERSION,
    },
    syntax::yaml,
};
use std::{
    collections::BTreeSet,
    env::consts,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// Helm for the machine that packs.
const OWN_HELM: &str = ".helm";

/// Gives their images.
pub(super) async fn gather(job: &mut Job<'_>) -> Outcome<BTreeSet<String>> {
    let mut images = BTreeSet::new();
    for chart in charts::all(job.cluster) {
        let Some(archive) = chart.origin.archive() else {
            continue;
        };
        let helm = Helm::get(job).await?;
        let mut path = job.stored.path.join(CHARTS_FOLDER).join(archive);
        if let Some(packed) = chart.origin.packed().filter(|_| !path.exists()) {
            let name = format!("{CHARTS_FOLDER}/{packed}");
            pull(job, &helm, &chart, &name)?;
            path = job.shelf.path(&name);
        }
        images.extend(mentions::of_manifests(
            &helm.render(job, &chart, &path)?,
            &chart.name,
        )?);
    }
    Ok(images)
}

fn pull(job: &mut Job, helm: &Helm, chart: &Chart, name: &str) -> Outcome {
    if !job.shelf.lacks(name, name) {
        return Ok(());
    }
    let mut reasons = String::new();
    for pull in charts::pulls(job.host, &chart.origin) {
        job.say(name, &format!("pulling {}", pull.reference));
        match helm.pull(job, &pull) {
            Ok(file) => {
                let arrived = job.shelf.scratch(name);
                fs::copy(file, &arrived).at(&arrived)?;
                return job.shelf.put(name, name, &arrived);
            }
            Err(Failure::Refused(reason)) => reasons += &format!("\n{reason}"),
            Err(other) => return Err(other),
        }
    }
    Err(Failure::Refused(format!(
        "cannot get {name}, for the chart `{}`.{reasons}",
        chart.name
    )))
}

/// Logins and secret values are only in its home, which goes with it.
struct Helm {
    program: PathBuf,
    home: tempfile::TempDir,
}

impl Helm {
    async fn get(job: &mut Job<'_>) -> Outcome<Self> {
        let arch = if consts::ARCH == "aarch64" {
            "arm64"
        } else {
            "amd64"
        };
        // The description's checksums are of Linux's.
        let (system, listed_as) = if consts::OS == "macos" {
            ("darwin", "")
        } else {
            (consts::OS, "helm")
        };
        let release = Release::new(
            job.host,
            listed_as,
            &charts::helm(job.cluster, system),
            arch,
        );
        programs::get(job, OWN_HELM, &release).await?;
        Ok(Self {
            program: job.shelf.path(OWN_HELM),
            home: tempfile::tempdir()?,
        })
    }

    fn file(&self, name: &str, text: &str) -> Outcome<String> {
        let path = self.home.path().join(name.replace('/', "-"));
        fs::write(&path, text).at(&path)?;
        Ok(path.to_string_lossy().into_owned())
    }

    fn run(&self, arguments: &[&str], input: &str) -> Outcome<String> {
        let mut command = Command::new(&self.program);
        command.args(arguments).env("KUBECONFIG", "/dev/null");
        command.envs(
            ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"]
                .map(|name| (name, self.home.path())),
        );
        // Nor is a login handed to the user's own keychain.
        command.env("DOCKER_CONFIG", self.home.path());
        let command = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut helm = command.spawn().at(&self.program)?;
        let _ = helm
            .stdin
            .take()
            .map(|mut pipe| pipe.write_all(input.as_bytes()));
        let output = helm.wait_with_output()?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        match output.status.success() {
            true => Ok(text(&output.stdout)),
            false => Err(Failure::Refused(text(&output.stderr))),
        }
    }

    fn pull(&self, job: &Job, pull: &Pull) -> Outcome<PathBuf> {
        let mut failure = None;
        let flags = pull.flags(|file| {
            let copy = |text: Option<&str>| {
                text.map(|text| self.file(&file.path_in_bundle().unwrap_or_default(), text))
                    .transpose()
            };
            job.secret(file)
                .and_then(copy)
                .map_err(|it| failure = Some(it))
                .ok()
                .flatten()
                .unwrap_or_default()
        });
        failure.map_or(Ok(()), Err)?;
        let flags = Vec::from_iter(flags.iter().map(String::as_str));
        let login = job.login(pull.login.as_ref())?;
        let (user, password) = login.unwrap_or_default();
        let as_user: &[&str] = if login.is_some() {
            &["--username", user, "--password-stdin"]
        } else {
            &[]
        };
        if pull.server.contains("://") {
            self.run(
                &[
                    &["repo", "add", "source", &pull.server, "--force-update"],
                    as_user,
                    &flags,
                ]
                .concat(),
                password,
            )?;
        } else if login.is_some() {
            self.file("config.json", r#"{"auths": {"none": {}}}"#)?;
            self.run(
                &[&["registry", "login", &pull.server], as_user, &flags].concat(),
                password,
            )?;
        }
        let folder = tempfile::tempdir_in(self.home.path())?.keep();
        let arguments = [
            "pull",
            &pull.reference,
            "--version",
            &pull.version,
            "--destination",
            &folder.to_string_lossy(),
        ];
        self.run(&[&arguments, &flags[..]].concat(), "")?;
        let file = fs::read_dir(&folder)?.next().transpose()?;
        file.map(|it| it.path())
            .ok_or_else(|| Failure::Refused("Helm wrote no archive".to_owned()))
    }

    fn render(&self, job: &Job, chart: &Chart, archive: &Path) -> Outcome<String> {
        let secret = chart
            .values_file
            .as_ref()
            .map(|file| job.secret(file))
            .transpose()?
            .flatten();
        let (version, values) = (
            job.cluster.get(&KUBERNETES_VERSION).to_string(),
            self.file("values.yaml", &yaml::document(&chart.values))?,
        );
        let arguments = [
            "template",
            &chart.name,
            &archive.to_string_lossy(),
            "--namespace",
            &chart.namespace,
            "--skip-tests",
            "--kube-version",
            &version,
            "--values",
            &values,
            "--values",
            &self.file("secret.yaml", secret.unwrap_or_default())?,
        ];
        self.run(&arguments, "").map_err(|failure| match failure {
            Failure::Refused(said) => Failure::Refused(format!(
                "Helm cannot render the chart `{}`. {}",
                chart.name,
                if secret.is_some() {
                    "Its words may quote the `valuesFile`: run `helm template` to see them."
                } else {
                    &said
                }
            )),
            other => other,
        })
    }
}
