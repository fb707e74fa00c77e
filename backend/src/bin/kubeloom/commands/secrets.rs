use super::rotate;
use crate::terminal::{
    say, {self},
};
use crate::words::count;
use lifecycle::{
    bundle::Contents,
    lock::Round,
    pki::{
        DAY, Issuer, {self},
    },
    plan,
    plan::Running,
};
use operations::{
    failure::{At, Failure, Outcome},
    render::{entropy, now},
    save,
    store::{
        Stored, {self},
    },
    target::Place,
};
use serde_json::{Value, json};
use shared::{
    cluster::Settings,
    components::{general::SECRETS_PATH, pki::lifetime},
};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    command: Command,
    /// The folder of the keys, if not the bundle's secrets/
    #[arg(long, value_name = "DIR", global = true)]
    secrets: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show when each certificate expires
    List {
        dir: PathBuf,
        /// Fail if any expires within so many days
        #[arg(long, value_name = "DAYS")]
        fail_within: Option<u32>,
        /// Print the list as JSON
        #[arg(long)]
        json: bool,
    },
    /// Reissue every certificate, with a new key, under the same CAs
    Renew { dir: PathBuf },
    /// Replace the CAs, the service-account key and the encryption key of a running cluster
    Rotate(rotate::Options),
    /// Take back the encryption keys that rotations replaced, to restore a snapshot from before
    OldKeys { dir: PathBuf },
    /// Rebuild a lost secrets/ from a control plane's files
    Recover {
        dir: PathBuf,
        /// A copy of a control plane's /etc/kubernetes/pki, or of its whole root
        #[arg(long, value_name = "DIR", default_value = "/")]
        from: PathBuf,
    },
    /// Print a kubeconfig for one person
    Kubeconfig {
        dir: PathBuf,
        /// The person's user name in Kubernetes
        #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
        name: String,
        /// A group that they belong to; repeat it for more
        #[arg(long = "group", value_name = "GROUP", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        groups: Vec<String>,
        /// For how long it works. Kubernetes cannot revoke it
        #[arg(long, default_value_t = 24, value_parser = clap::value_parser!(u32).range(1..=8760))]
        hours: u32,
    },
    /// Write requests that your organisation's CA can sign, to make the three CAs its intermediates
    Request {
        dir: PathBuf,
        /// The folder for the requests
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
    /// Take the signed certificates as the cluster's CAs
    Adopt {
        dir: PathBuf,
        #[arg(required = true)]
        certificates: Vec<PathBuf>,
    },
}

pub fn run(options: &Options) -> Outcome {
    let open = |dir: &Path| {
        fs::metadata(dir).at(dir)?;
        Stored::open(dir, options.secrets.as_deref())
    };
    let claim = |dir: &Path| {
        fs::metadata(dir).at(dir)?;
        Stored::claim(dir, options.secrets.as_deref())
    };
    let place = |dir: &Path| Place {
        folder: dir.to_owned(),
        secrets: options.secrets.clone(),
    };
    match &options.command {
        Command::List {
            dir,
            fail_within,
            json,
        } => list(&open(dir)?, *fail_within, *json),
        Command::Renew { dir } => {
            let stored = claim(dir)?;
            rewrite(&stored, true)?;
            announce_restarts(&stored.release(), &open(dir)?)?;
            say(
                "Reissued every certificate. Install the bundle again on each host, one control plane at a time.",
            );
            Ok(())
        }
        Command::Rotate(rotation) => rotate::run(rotation, place(&rotation.dir)),
        Command::OldKeys { dir } => rotate::old_keys(&place(dir)),
        Command::Recover { dir, from } => recover(claim(dir)?, from),
        Command::Kubeconfig {
            dir,
            name,
            groups,
            hours,
        } => {
            let stored = open(dir)?;
            terminal::print(issuer(&stored)?.kubeconfig(name, groups, u64::from(*hours) * 3600)?)
        }
        Command::Request { dir, output } => {
            let stored = open(dir)?;
            for (name, request) in pki::signing_requests(
                &stored.contents.secrets,
                stored.contents.earlier.authorities(),
                is_for_rotation(&stored)?,
            )? {
                store::write_private(&output.join(&name), &request)?;
                terminal::print(format_args!("{}\n", output.join(name).display()))?;
            }
            Ok(())
        }
        Command::Adopt { dir, certificates } => adopt(claim(dir)?, certificates),
    }
}

/// These commands only ever use a cluster's keys. Making them is for `render`.
fn issuer(stored: &Stored) -> Outcome<Issuer<'_>> {
    verify(stored)?;
    Ok(Issuer::open(
        stored.cluster()?,
        &stored.contents.secrets,
        stored.contents.earlier.authorities(),
        entropy()?,
    )?)
}

/// Whether it is a rotation's new CAs that an organisation's is to sign.
fn is_for_rotation(stored: &Stored) -> Outcome<bool> {
    let lock = stored.contents.earlier.lock.as_ref();
    match lock.and_then(|lock| lock.rotation.as_ref()) {
        Some(rotation) if rotation.round != Round::Unsigned => Err(Failure::Refused(
            "a rotation is under way. Finish it first.".to_owned(),
        )),
        rotation => Ok(rotation.is_some()),
    }
}

fn rewrite(stored: &Stored, renews: bool) -> Outcome {
    verify(stored)?;
    save::again(stored, renews)?;
    let wanted = now() + lifetime(stored.cluster()?);
    let expiries = pki::expiries(&stored.contents.secrets).unwrap_or_default();
    for ca in expiries
        .iter()
        .filter(|expiry| is_authority(expiry) && expiry.not_after < wanted)
    {
        say(format_args!(
            "warning: secrets/{} ends on {}, and so does all that it signs. {LONGER_CA}",
            ca.path,
            pki::date(ca.not_after)
        ));
    }
    Ok(())
}

const LONGER_CA: &str = "Replace it with `kubeloom secrets rotate`, or have it signed for longer with `request` and `adopt`.";

fn is_authority(expiry: &pki::Expiry) -> bool {
    expiry.path.starts_with("ca/")
}

fn verify(stored: &Stored) -> Outcome {
    stored.cluster()?;
    if stored.contents.earlier.lock.is_none() && !stored.has_keys() {
        return Err(no_keys_yet());
    }
    Ok(pki::verify(
        &stored.contents.secrets,
        stored.contents.earlier.authorities(),
    )?)
}

fn no_keys_yet() -> Failure {
    Failure::Refused("this bundle has no keys yet: render it without `--no-secrets`".to_owned())
}

/// What a render would issue because it is not there.
fn refuse_missing(stored: &Stored) -> Outcome {
    let lock = stored.contents.earlier.authorities();
    let issued = pki::issue(
        stored.cluster()?,
        &stored.contents.secrets,
        lock,
        entropy()?,
    )?;
    let mut missing = issued
        .keys()
        .filter(|path| !stored.contents.secrets.contains_key(*path));
    missing.next().map_or(Ok(()), |first| {
        Err(Failure::Refused(format!(
            "{} missing, such as secrets/{first}. Restore them from a backup, or render again to have them issued anew.",
            count(missing.count() + 1, "file")
        )))
    })
}

fn announce_restarts(before: &Contents, after: &Stored) -> Outcome {
    let cluster = after.cluster()?;
    let replaced = pki::replaced(&before.secrets, &after.contents.secrets);
    let mut running = Running::new(cluster, before.earlier.lock.as_ref(), Box::new(|_| None));
    for host in plan::changes(&mut running, cluster, &replaced) {
        terminal::print(format_args!(
            "{} will restart: {}\n",
            host.name,
            host.restarts.join(", ")
        ))?;
    }
    Ok(())
}

fn list(stored: &Stored, fail_within: Option<u32>, as_json: bool) -> Outcome {
    verify(stored)?;
    let (expiries, now) = (pki::expiries(&stored.contents.secrets)?, now());
    let days_left = |expiry: &pki::Expiry| {
        (expiry.not_after.cast_signed() - now.cast_signed()).div_euclid(DAY.cast_signed())
    };
    if as_json {
        let entry = |e: &pki::Expiry| json!({"path": e.path, "subject": e.subject, "expires": pki::date(e.not_after), "days": days_left(e)});
        terminal::print_json(
            &json!({"certificates": expiries.iter().map(entry).collect::<Value>()}),
        )?;
    } else {
        let width = expiries
            .iter()
            .map(|expiry| expiry.path.len())
            .max()
            .unwrap_or(0);
        terminal::print(format_args!(
            "{:<20} {:>5}  {:<width$}  SUBJECT\n",
            "EXPIRES", "DAYS", "FILE"
        ))?;
        for e in &expiries {
            terminal::print(format_args!(
                "{} {:>5}  {:<width$}  {}\n",
                pki::date(e.not_after),
                days_left(e),
                e.path,
                e.subject
            ))?;
        }
    }
    let days = fail_within.unwrap_or(0);
    let due: Vec<_> = expiries
        .iter()
        .filter(|expiry| days_left(expiry) < days.into())
        .collect();
    let remedy = match due.iter().find(|expiry| is_authority(expiry)) {
        _ if due.is_empty() => return refuse_missing(stored),
        Some(ca) => format!("One is the CA {}. {LONGER_CA}", ca.path),
        None => "Run `kubeloom secrets renew`.".to_owned(),
    };
    Err(Failure::Refused(format!(
        "{} expired, or will within {}. {remedy}",
        count(due.len(), "certificate"),
        count(days as usize, "day")
    )))
}

fn recover(mut stored: Stored, from: &Path) -> Outcome {
    let on_host = stored.cluster()?.get(&SECRETS_PATH);
    let places = [
        from.to_owned(),
        from.join(on_host.trim_start_matches('/')),
        from.join("pki"),
    ];
    let folder = places.iter().find(|folder| folder.join("ca.crt").is_file()).ok_or_else(|| {
        Failure::Refused(format!("{} holds no ca.crt. Copy a control plane's {on_host} here, and name the copy with `--from`.", from.display()))
    })?;
    let files: BTreeMap<String, String> = store::read_texts(folder)?;
    let roots = pki::recover(&files, stored.contents.earlier.authorities()).map_err(|cause| {
        Failure::Refused(format!(
            "the keys cannot be recovered from {}: {}",
            folder.display(),
            cause.to_string().replace("secrets/ca/", "")
        ))
    })?;
    if pki::holds_other_keys(&stored.contents.secrets, &roots) {
        return Err(Failure::Refused(format!(
            "{} holds another cluster's keys. Move it away first.",
            stored.secrets_path().display()
        )));
    }
    stored.contents.secrets.extend(roots);
    // A host has only one half of a rotation's keys, so that begins anew.
    if let Some(lock) = &mut stored.contents.earlier.lock {
        lock.rotation = None;
    }
    // On a host, the user's own files are under user/<owner>/.
    for (path, contents) in files.iter().filter(|(path, _)| path.starts_with("user/")) {
        let name = path.rsplit('/').next().unwrap_or(path);
        stored
            .contents
            .secrets
            .entry(format!("user/{name}"))
            .or_insert_with(|| contents.clone());
    }
    rewrite(&stored, false)?;
    say(
        "Recovered the cluster's keys. Missing certificates were issued anew, and each host takes them at its next install.",
    );
    Ok(())
}

fn adopt(mut stored: Stored, certificates: &[PathBuf]) -> Outcome {
    let is_next = is_for_rotation(&stored)?;
    let lock = stored
        .contents
        .earlier
        .lock
        .as_mut()
        .ok_or_else(no_keys_yet)?;
    let mut options = String::new();
    for path in certificates {
        let pem = String::from_utf8_lossy(&fs::read(path).at(path)?).into_owned();
        let authority = pki::adopt(
            &mut stored.contents.secrets,
            &mut lock.authorities,
            is_next,
            &pem,
        )
        .map_err(|cause| Failure::Refused(format!("{}: {cause}", path.display())))?;
        options += &format!(" --replace-authority {authority}");
    }
    rewrite(&stored, false)?;
    say(match is_next {
        true => "Adopted. Go on with `kubeloom secrets rotate`.".to_owned(),
        false => {
            format!("Adopted. On hosts that are already installed, run install.sh with:{options}")
        }
    });
    Ok(())
}
