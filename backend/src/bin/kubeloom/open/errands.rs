//! Each button's command, on a thread of its own, so that it outlives the tab.

use super::{
    attendant::{Attendant, finding, question},
    desk::Desk,
    watch,
};
use crate::words::count;
use age::Encryptor;
use indicatif::HumanBytes;
use lifecycle::{
    pki,
    views::scene::{Errand, Order, Question, Run},
};
use operations::{
    apply::{self, Request},
    backup, doctor,
    failure::{Failure, Outcome},
    render::now,
    rotate,
    status::{self, Status},
    store::{description, real_path},
};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

pub fn start(
    desk: Arc<Desk>,
    &Order {
        errand,
        ref revision,
    }: &Order,
) -> Outcome {
    if matches!(errand, Errand::Check | Errand::Apply) {
        description::refuse_if_changed(&desk.place.folder, revision)?;
    }
    let mut state = desk.state();
    state.refuse_if_busy()?;
    state.run = Some(Run {
        errand,
        ..Run::default()
    });
    state.runs += 1;
    state.lacks_password = false;
    drop(state);
    thread::spawn(move || {
        let ending = carry_out(&desk, errand)
            .map_or_else(|failure| (false, reason(failure)), |said| (true, said));
        desk.record(|run| run.ending = Some(ending));
    });
    Ok(())
}

pub fn reason(failure: Failure) -> String {
    match failure {
        Failure::Refused(text) | Failure::Broken(text) => text,
        Failure::Reported => "not all is in order.".to_owned(),
        Failure::Interrupted | Failure::ClosedPipe => "it was interrupted.".to_owned(),
    }
}

fn carry_out(desk: &Desk, errand: Errand) -> Outcome<String> {
    let (place, operator) = (&desk.place, &Attendant(desk));
    let request = || {
        desk.install.options().map(|options| Request {
            place: place.clone(),
            nodes: Vec::new(),
            is_dry_run: errand == Errand::Check,
            is_forced: false,
            options,
        })
    };
    let said = match errand {
        Errand::Check => apply::apply(&request()?, operator).map(|()| "Every host is fit."),
        Errand::Apply => {
            apply::apply(&request()?, operator).map(|()| "The hosts run what cluster.yaml says.")
        }
        Errand::Rotate => rotate::rotate(&request()?, &[], operator)
            .map(|()| "The keys are replaced. Make a backup, and commit cluster.lock."),
        Errand::Doctor => verdict(desk, &doctor::doctor(place, None, operator)?),
        Errand::Status => {
            let status = status::status(place, operator)?;
            let mut state = desk.state();
            (state.health, state.obstacle) = (Some(watch::health(&status)), None);
            drop(state);
            verdict(desk, &status)
        }
        Errand::Backup => return back_up(desk),
    };
    said.map(str::to_owned)
}

fn verdict(desk: &Desk, status: &Status) -> Outcome<&'static str> {
    desk.record(|run| run.findings = status.problems.iter().map(finding).collect());
    match status.problems.len() {
        0 => Ok("No problems."),
        found => Err(Failure::Refused(format!(
            "found {}.",
            count(found, "problem")
        ))),
    }
}

/// It holds the keys, so it is no download.
fn back_up(desk: &Desk) -> Outcome<String> {
    let output = free_name_beside(&real_path(&desk.place.folder));
    let text = format!(
        "The description, the keys and a fresh snapshot go into `{}`, encrypted. Nothing opens it without the passphrase.",
        output.display()
    );
    let typed = desk.ask(Question {
        fields: vec!["Passphrase".to_owned(), "The same again".to_owned()],
        is_secret: true,
        ..question(text, "Write the backup")
    });
    let passphrase = match typed.as_deref() {
        Some([first, second]) if first == second && !first.is_empty() => first.as_str(),
        Some(_) => {
            return Err(Failure::Refused(
                "the two passphrases differ, or are empty.".to_owned(),
            ));
        }
        None => return Err(Failure::Refused("no backup was made.".to_owned())),
    };
    let encryptor = Encryptor::with_user_passphrase(passphrase.into());
    let bytes = backup::backup(&desk.place, &output, encryptor, &Attendant(desk))?;
    Ok(format!(
        "The backup is `{}`, with {} of data. Keep it away from these hosts.",
        output.display(),
        HumanBytes(bytes)
    ))
}

fn free_name_beside(folder: &Path) -> PathBuf {
    let name = |number| {
        PathBuf::from(format!(
            "{}-{}-{number}.age",
            folder.display(),
            pki::day(now())
        ))
    };
    (1..u32::MAX)
        .map(name)
        .find(|path| !path.exists())
        .unwrap_or_default()
}
