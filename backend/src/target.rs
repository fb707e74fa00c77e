//! The bundle that a command on hosts goes by, and each host's part of it. Nothing is written until [`Wanted::save`].

use crate::{
    archives::{self, Archives},
    failure::{At, Failure, Outcome},
    fleet::RawFile,
    input::Input,
    operator::{Operator, Progress},
    render::entropy,
    save,
    store::{
        Stored, {self},
    },
};
use lifecycle::{
    assets,
    bundle::{
        Described, {self},
    },
    lock::{LOCK, Lock},
    pki::{
        Entropy, Issuer, Secrets, {self},
    },
    plan::{
        NodeChange, {self},
    },
};
use shared::{
    cluster::{Cluster, Host, Settings},
    components::{self, addons, apiserver, renewal},
    description,
    diagnostic::Diagnostic,
    render::{
        File, {self},
    },
};
use std::path::PathBuf;

/// Where a bundle is, or is to be.
#[derive(Clone)]
pub struct Place {
    pub folder: PathBuf,
    /// Of the keys, if not its `secrets/`.
    pub secrets: Option<PathBuf>,
}

impl Place {
    pub fn open(&self) -> Outcome<Stored> {
        if !self.folder.join(bundle::DESCRIPTION).is_file() {
            return Err("this is not a folder with a cluster.yaml").at(&self.folder);
        }
        Stored::open(&self.folder, self.secrets.as_deref())
    }

    pub(crate) fn claim(&self) -> Outcome<Stored> {
        Stored::claim(&self.folder, self.secrets.as_deref())
    }

    pub fn note_whether_it_runs(&self, ran: bool) -> Outcome {
        let mut stored = self.claim()?;
        let Some(lock) = stored
            .contents
            .earlier
            .lock
            .as_mut()
            .filter(|lock| lock.ran != ran)
        else {
            return Ok(());
        };
        lock.ran = ran;
        store::write_through(&self.folder.join(LOCK), &lock.file().contents)
    }
}

/// What was last rendered, for commands that look at a cluster or take it down.
pub fn rendered(stored: &Stored) -> Outcome<(&Cluster, &Lock)> {
    let earlier = &stored.contents.earlier;
    let never = || {
        format!(
            "{} has never been applied, or rendered with keys",
            stored.path.display()
        )
    };
    earlier
        .cluster
        .as_ref()
        .zip(earlier.lock.as_ref())
        .ok_or_else(|| Failure::Refused(never()))
}

/// `install.sh` and its helpers.
pub fn scripts() -> Vec<File> {
    let mut files = assets::files();
    files.retain(|file| file.path == bundle::INSTALLER || file.path.starts_with("common/"));
    files
}

/// The folder's description as it would be rendered now.
pub struct Wanted {
    place: Place,
    input: Input,
    pub stored: Stored,
    pub cluster: Cluster,
    pub lock: Lock,
    /// Against the folder, which has the old texts.
    pub changes: Vec<NodeChange>,
    secrets: Secrets,
    /// When those were issued. None must come due between the plan and the save.
    now: u64,
    common: Vec<File>,
    archives: Archives,
}

impl Wanted {
    /// Unless `is_forced`, it refuses what would break the cluster that was last rendered.
    pub fn read(place: &Place, is_forced: bool, operator: &dyn Operator) -> Outcome<Self> {
        let (stored, input) = (place.open()?, Input::read(&place.folder)?);
        let (earlier, before) = (&stored.contents.earlier, &stored.contents.secrets);
        let mut analysis = input.analyse_after(earlier.cluster.as_ref(), false);
        if let Some(old) = earlier.cluster.as_ref().filter(|_| !is_forced) {
            let refusals = plan::refusals(old, &analysis, &input.text);
            analysis.diagnostics.extend(refusals);
        }
        if !analysis.diagnostics.is_empty() {
            operator.tell(Progress::Diagnostics {
                input: &input,
                diagnostics: &analysis.diagnostics,
            });
        }
        let is_sound = !analysis.diagnostics.iter().any(Diagnostic::is_error);
        let cluster = analysis
            .cluster
            .filter(|_| is_sound)
            .ok_or(Failure::Reported)?;

        let entropy = entropy()?;
        let mut files = bundle::keys_and_lock(&cluster, before, earlier, entropy)?.files;
        let lock = Lock::read(&files.pop().map(|file| file.contents).unwrap_or_default())
            .map_err(Failure::Broken)?;
        let secret = |file: File| {
            Some((
                file.path.strip_prefix("secrets/")?.to_owned(),
                file.contents,
            ))
        };
        let secrets: Secrets = files.into_iter().filter_map(secret).collect();
        let changes = stored
            .running()?
            .map(|mut old| plan::changes(&mut old, &cluster, &pki::replaced(before, &secrets)));
        Ok(Self {
            place: place.clone(),
            common: render::component_files(&cluster).collect(),
            archives: archives::read(&place.folder, &cluster)?,
            changes: changes.unwrap_or_default(),
            input,
            stored,
            cluster,
            lock,
            secrets,
            now: entropy.now,
        })
    }

    /// All of a host's part but its keys and charts.
    pub fn part(&self, host: Host) -> Vec<File> {
        let is_for_it = |file: &&File| match file.path.as_str() {
            renewal::GRANTS => host.get(&apiserver::ENABLE),
            path => path.starts_with("common/") || host.get(&addons::ENABLE),
        };
        let common = self.common.iter().filter(is_for_it).cloned();
        scripts()
            .into_iter()
            .chain(common)
            .chain(render::host_files(host))
            .chain([self.lock.excerpt(&host.node.name)])
            .collect()
    }

    pub(crate) fn archives(&self, host: Host) -> Vec<RawFile<'_>> {
        let all = self.archives.iter().filter(|_| host.get(&addons::ENABLE));
        all.map(|(path, bytes)| (&**path, 0o644, &**bytes))
            .collect()
    }

    /// The bundle has none for a pool's member. Those are made afresh, and it keeps its own while they serve.
    pub fn keys(&self, host: Host) -> Outcome<Vec<File>> {
        if host.node.pool.is_some() {
            return Ok(self.issuer()?.host(&components::artifacts(host))?.files);
        }
        let folder = format!("nodes/{}/", host.node.name);
        let own = self
            .secrets
            .range(folder.clone()..)
            .take_while(|(path, _)| path.starts_with(&folder));
        let file = |(path, contents)| File {
            mode: 0o600,
            ..File::new(format!("secrets/{path}"), contents)
        };
        Ok(own.map(file).collect())
    }

    fn issuer(&self) -> Outcome<Issuer<'_>> {
        let entropy = Entropy {
            now: self.now,
            ..entropy()?
        };
        Ok(Issuer::open(
            &self.cluster,
            &self.secrets,
            Some(&self.lock.authorities),
            entropy,
        )?)
    }

    /// Renders into the folder, with the very keys that the hosts are to get.
    pub fn save(&self) -> Outcome {
        let stored = self.place.claim()?;
        let (now, then) = (&stored.contents, &self.stored.contents);
        if (&now.description, &now.earlier.lock, &now.secrets)
            != (&then.description, &then.earlier.lock, &then.secrets)
        {
            return Err(Failure::Refused(format!(
                "{} has changed since the plan was made. Run this again.",
                stored.path.display()
            )));
        }
        let pinned = &description::pinned_text(&self.input.text, &self.cluster)
            .map_err(|problem| Failure::Refused(problem.message))?;
        save::pin_linked_description(&stored, &self.input, pinned)?;
        save::write(
            &stored,
            &self.cluster,
            Described {
                source: &self.input.text,
                pinned,
            },
            &now.earlier,
            Some(&self.issuer()?),
        )
    }
}
