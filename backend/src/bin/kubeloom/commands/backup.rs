//! `backup` and `restore`.

use crate::host_flags::{Access, Install};
use crate::{console, terminal};
use age::{Encryptor, Identity, IdentityFile, Recipient, secrecy::SecretString};
use indicatif::HumanBytes;
use operations::{
    backup::{
        Backup, {self},
    },
    failure::{At, Failure, Outcome},
};
use std::{fs, path::PathBuf};

const VARIABLE: &str = "KUBELOOM_PASSPHRASE";

#[derive(clap::Args)]
pub struct Options {
    dir: PathBuf,
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Encrypt to this public key of age, and not with a passphrase; repeat it for more
    #[arg(long = "recipient", value_name = "age1...")]
    recipients: Vec<String>,
    #[command(flatten)]
    access: Access,
}

#[derive(clap::Args)]
pub struct RestoreOptions {
    file: PathBuf,
    /// The bundle's folder. A cluster.yaml that is there already says where the machines are now
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The file of age's private key, for a backup that was made with --recipient
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,
    /// Go on without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    install: Install,
    #[command(flatten)]
    access: Access,
}

fn passphrase(prompt: &str) -> Outcome<String> {
    let missing = || {
        Failure::Broken(format!(
            "a backup needs a passphrase. Run this in a terminal, or set {VARIABLE}."
        ))
    };
    console::secret(VARIABLE, prompt)
        .filter(|it| !it.is_empty())
        .ok_or_else(missing)
}

/// The text is not repeated, since it may be the private half.
#[expect(
    deprecated,
    reason = "X25519 keys are what age-keygen makes by default"
)]
fn recipient(text: &str) -> Outcome<Box<dyn Recipient>> {
    match (
        text.parse::<age::pq::Recipient>(),
        text.parse::<age::x25519::Recipient>(),
    ) {
        (Ok(key), _) => Ok(Box::new(key)),
        (_, Ok(key)) => Ok(Box::new(key)),
        _ => Err(Failure::Broken(
            "`--recipient` takes a public key of age, which begins with `age1`.".to_owned(),
        )),
    }
}

pub fn backup(
    Options {
        dir,
        output,
        recipients,
        access,
    }: &Options,
) -> Outcome {
    let place = access.place(dir);
    place.open()?;
    let encryptor = if recipients.is_empty() {
        let first = passphrase("A passphrase for the backup: ")?;
        if first != passphrase("The same again: ")? {
            return Err(Failure::Refused("the two passphrases differ.".to_owned()));
        }
        Encryptor::with_user_passphrase(SecretString::from(first))
    } else {
        let keys: Vec<_> = recipients
            .iter()
            .map(|text| recipient(text))
            .collect::<Outcome<_>>()?;
        Encryptor::with_recipients(keys.iter().map(AsRef::as_ref)).at(output)?
    };
    let bytes = backup::backup(
        &place,
        output,
        encryptor,
        &access.reach.console(false, false),
    )?;
    terminal::say(format_args!(
        "{} holds the description, the keys and {} of data. Keep it away from these hosts.",
        output.display(),
        HumanBytes(bytes)
    ));
    Ok(())
}

pub fn restore(options: &RestoreOptions) -> Outcome {
    let backup = Backup::open(&options.file, |wants_passphrase| match &options.identity {
        _ if wants_passphrase => {
            let identity =
                age::scrypt::Identity::new(passphrase("The backup's passphrase: ")?.into());
            Ok(vec![Box::new(identity) as Box<dyn Identity>])
        }
        Some(path) => {
            let text = shared::text::decode(&fs::read(path).at(path)?)
                .map_err(|problem| problem.message)
                .at(path)?;
            let file = IdentityFile::from_buffer(text.as_bytes()).at(path)?;
            Ok(file
                .into_identities()
                .at(path)?
                .into_iter()
                .map(|it| it as Box<dyn Identity>)
                .collect())
        }
        None => Err(Failure::Broken(
            "this backup was made for a key. Name its file with `--identity`.".to_owned(),
        )),
    })?;
    let access = &options.access;
    backup::restore(
        &backup,
        &access.place(&options.output),
        &options.install.options()?,
        &access.reach.console(options.yes, false),
    )
}
