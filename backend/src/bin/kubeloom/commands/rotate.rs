//! `secrets rotate` and `secrets old-keys`.

use crate::host_flags::{Install, Reach};
use crate::terminal::{self, say};
use crate::words::count;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lifecycle::pki::Root;
use operations::{apply::Request, failure::Outcome, rotate, target::Place};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    pub dir: PathBuf,
    /// Replace only these, with commas between them
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = root())]
    only: Vec<Root>,
    /// Go on, and restart the pods, without asking
    #[arg(long, short)]
    yes: bool,
    /// Reach no host: print the commands of the bundle's round
    #[arg(long, conflicts_with = "json")]
    by_hand: bool,
    /// With --by-hand: all commands of this round have succeeded, so write the next
    #[arg(long, value_name = "ROUND", requires = "by_hand", value_parser = clap::value_parser!(u8).range(1..=3))]
    done: Option<u8>,
    #[command(flatten)]
    install: Install,
    #[command(flatten)]
    reach: Reach,
}

pub fn root() -> impl TypedValueParser<Value = Root> {
    PossibleValuesParser::new(Root::NAMES).try_map(|name| name.parse::<Root>())
}

pub fn run(options: &Options, place: Place) -> Outcome {
    let console = options.reach.console(options.yes, false);
    if !options.by_hand {
        let request = Request {
            place,
            nodes: Vec::new(),
            is_dry_run: false,
            is_forced: false,
            options: options.install.options()?,
        };
        return rotate::rotate(&request, &options.only, &console);
    }
    let Some((round, steps)) = rotate::by_hand(&place, &options.only, options.done, &console)?
    else {
        return terminal::print(
            "The rotation is over. Back up secrets/ and commit cluster.lock now.\n",
        );
    };
    terminal::print(format_args!(
        "{}\nSteps, from the bundle's folder:\n{}\nWhen all of these have succeeded, run this command with `--done {}`.\n",
        round.title(),
        terminal::steps(&steps),
        round.number()
    ))
}

pub fn old_keys(place: &Place) -> Outcome {
    let added = rotate::recall_encryption_keys(place)?;
    say(format_args!(
        "The API servers are to read with {} too. Apply or install the bundle, and restore the snapshot. Then drop them again: kubeloom secrets rotate {}",
        count(added, "old key"),
        place.folder.display()
    ));
    Ok(())
}
