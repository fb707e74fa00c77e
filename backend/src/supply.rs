//! A folder of programs, images and charts on the operator's machine, from which each host is sent what it lacks.

use crate::{
    failure::{At, Outcome},
    fleet::{self, Fleet},
    operator::{Problem, Progress},
};
use sha2::{Digest, Sha256};
use shared::{
    artifact::{Artifacts, CHARTS_FOLDER, STATE_DIR},
    cluster::{Host, Settings},
    components::{self, charts, kubelet},
    diagnostic::Code,
    syntax::shell::word,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

/// What `kubeloom pack` put there, in the form of `sha256sum`.
pub const SUMS: &str = "SHA256SUMS";
pub const IMAGES_FOLDER: &str = "images";
/// On the host's disk, so that a run which is cut short need not send them again.
const RECEIVED: &str = "/var/cache/kubeloom";
/// In the host's part, links to what it has. A dry run gets an empty file for each that it lacks.
pub(crate) const OFFERED: &str = "offered";
pub(crate) const DELIVERED: &str = "delivered";

pub struct Supply {
    folder: PathBuf,
    /// By each file's path below the folder, its digest once it was needed.
    files: BTreeMap<String, OnceLock<Result<String, String>>>,
    listed: BTreeMap<String, String>,
    served: Mutex<BTreeSet<String>>,
}

struct Item<'a> {
    local: &'a str,
    /// Below the folder that the installer is given.
    name: String,
    installed: String,
}

pub fn digest_of(path: &Path) -> io::Result<String> {
    let (mut file, mut hash) = (fs::File::open(path)?, Sha256::new());
    let mut buffer = vec![0; 1 << 20];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(base16ct::lower::encode_string(&hash.finalize())),
            bytes => hash.update(&buffer[..bytes]),
        }
    }
}

/// By path. A folder that was filled by hand has none.
pub fn listed_sums(folder: &Path) -> Outcome<BTreeMap<String, String>> {
    let path = folder.join(SUMS);
    if !path.exists() {
        return Ok(BTreeMap::new());
    }
    let text = shared::text::decode(&fs::read(&path).at(&path)?)
        .map_err(|it| it.message)
        .at(&path)?;
    let lines = text
        .lines()
        .filter_map(|line| line.trim().split_once(char::is_whitespace));
    Ok(lines
        .map(|(sum, name)| {
            (
                name.trim_start_matches([' ', '\t', '*']).to_owned(),
                sum.to_lowercase(),
            )
        })
        .collect())
}

/// A program's place below an architecture's folder.
pub fn offline_name(artifacts: &Artifacts, path: &str) -> String {
    match path.rsplit_once('/').unwrap_or(("", path)) {
        (folder, name) if Some(folder) == artifacts.facts.cni_bin_dir => format!("cni/{name}"),
        (_, name) => name.to_owned(),
    }
}

impl Supply {
    pub fn open(folder: &Path) -> Outcome<Self> {
        fs::read_dir(folder).at(folder)?;
        let mut files = BTreeMap::new();
        let walk = walkdir::WalkDir::new(folder)
            .follow_links(true)
            .min_depth(1)
            .max_depth(3);
        for entry in walk.into_iter().filter_entry(|it| {
            it.depth() == 0 || !it.file_name().to_string_lossy().starts_with('.')
        }) {
            let entry = entry.at(folder)?;
            if let Ok(path) = entry.path().strip_prefix(folder)
                && entry.file_type().is_file()
            {
                files.insert(path.to_string_lossy().into_owned(), OnceLock::new());
            }
        }
        Ok(Self {
            folder: folder.to_owned(),
            files,
            listed: listed_sums(folder)?,
            served: Mutex::default(),
        })
    }

    fn digest(&self, local: &str) -> Result<String, String> {
        let path = self.folder.join(local);
        let read = || match digest_of(&path) {
            Ok(sum) if self.listed.get(local).is_none_or(|listed| *listed == sum) => Ok(sum),
            Ok(_) => Err(format!(
                "{} does not match its line in {SUMS}",
                path.display()
            )),
            Err(cause) => Err(format!("{}: {cause}", path.display())),
        };
        self.files
            .get(local)
            .map_or_else(read, |sum| sum.get_or_init(read).clone())
    }

    /// As the installer would look for them, were the folder on the host.
    fn items(&self, host: Host, arch: &str) -> Vec<Item<'_>> {
        let artifacts = components::artifacts(host);
        let item = |name: String, version: String, installed: String| {
            let places = [
                format!("{arch}/{name}-{version}"),
                format!("{arch}/{name}"),
                name.clone(),
            ];
            let (local, _) = places
                .iter()
                .find_map(|place| self.files.get_key_value(place))?;
            Some(Item {
                local,
                name,
                installed,
            })
        };
        let programs = artifacts.binaries.iter().filter_map(|(path, binary)| {
            let version = binary.download.as_ref().map(|it| it.version.to_string());
            item(
                offline_name(&artifacts, path),
                version.unwrap_or_default(),
                path.clone(),
            )
        });
        let below_arch = self
            .files
            .keys()
            .map(|path| path.strip_prefix(&format!("{arch}/")).unwrap_or(path));
        let is_image =
            |name: &&str| name.starts_with(&format!("{IMAGES_FOLDER}/")) && name.ends_with(".tar");
        let images = below_arch
            .filter(is_image)
            .filter(|_| host.get(&kubelet::ENABLE))
            .map(str::to_owned);
        let wanted = (charts::COMPONENT.runs_on)(host).then(|| charts::all(host.cluster));
        let charts = wanted
            .into_iter()
            .flatten()
            .filter_map(|chart| Some(format!("{CHARTS_FOLDER}/{}", chart.origin.packed()?)));
        let archives = BTreeSet::from_iter(images.chain(charts)).into_iter();
        let archives = archives
            .filter_map(|name| item(name.clone(), String::new(), format!("{STATE_DIR}/{name}")));
        programs.chain(archives).collect()
    }

    /// Fills [`OFFERED`], and changes nothing on the host's disk.
    pub(crate) fn offer(&self, fleet: &Fleet, host: Host) -> bool {
        self.provide(fleet, host, OFFERED)
    }

    /// Fills [`DELIVERED`].
    pub(crate) fn deliver(&self, fleet: &Fleet, host: Host) -> bool {
        let served = || self.served.lock().unwrap_or_else(PoisonError::into_inner);
        let was_served = served().contains(&host.node.name);
        was_served
            || self.provide(fleet, host, DELIVERED) && served().insert(host.node.name.clone())
    }

    /// For a host that has installed it all.
    pub(crate) fn clear(&self, fleet: &Fleet, node: &str) {
        self.served
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(node);
        fleet.run(node, &format!("rm -rf {RECEIVED} {DELIVERED}"));
    }

    fn provide(&self, fleet: &Fleet, host: Host, links: &str) -> bool {
        let node = &host.node.name;
        let provided = self.try_to_provide(fleet, host, links);
        if let Err(message) = &provided
            && fleet.has(node)
        {
            let help =
                format!("`kubeloom pack` mends the folder. The host needs room in {RECEIVED}.");
            fleet.report(Problem::on(node, Code::HostUnfit, message, help));
        }
        provided.is_ok()
    }

    fn try_to_provide(&self, fleet: &Fleet, host: Host, links: &str) -> Result<(), String> {
        let node = &host.node.name;
        let arch = match fleet.run(node, "uname -m").lines.concat().as_str() {
            "aarch64" | "arm64" => "arm64",
            _ => "amd64",
        };
        let items = self.items(host, arch);
        let received = |item: &Item| format!("{RECEIVED}/{}", item.name);
        let places = items
            .iter()
            .flat_map(|item| [item.installed.clone(), received(item)]);
        let sums = fleet
            .run(
                node,
                &(fleet::command("sha256sum /dev/null", places) + " 2>/dev/null"),
            )
            .lines;
        let mut script =
            format!("rm -rf {links}; mkdir -p {links}/{{cni,{IMAGES_FOLDER},{CHARTS_FOLDER}}}\n");
        for item in &items {
            let sum = self.digest(item.local)?;
            let places = [item.installed.clone(), received(item)];
            let mut found = places
                .into_iter()
                .find(|place| sums.contains(&format!("{sum}  {place}")));
            if found.is_none() && links == DELIVERED {
                self.send(fleet, node, item.local, &received(item))?;
                found = Some(received(item));
            }
            let link = word(&format!("{links}/{}", item.name));
            script += &found.map_or(format!(": >{link}\n"), |place| {
                format!("ln -s {} {link}\n", word(&place))
            });
        }
        let answer = fleet.run(node, &script);
        answer
            .ok
            .then_some(())
            .ok_or_else(|| answer.lines.join(" "))
    }

    fn send(&self, fleet: &Fleet, node: &str, local: &str, place: &str) -> Result<(), String> {
        let unreadable = |cause: io::Error| format!("{local}: {cause}");
        let mut file = fs::File::open(self.folder.join(local)).map_err(unreadable)?;
        let bytes = file.metadata().map_err(unreadable)?.len();
        let message = &format!("sending {local} ({})", indicatif::HumanBytes(bytes));
        fleet.operator.tell(Progress::Note { node, message });
        let (script, mut said) = (
            format!("install -D /dev/stdin {}", word(place)),
            String::new(),
        );
        let is_sent = fleet.stream(node, &script, (&mut file, bytes), &mut |line| said += line);
        is_sent
            .then_some(())
            .ok_or(format!("{local} did not get there. {said}"))
    }
}
