use crate::host_flags::{Access, OnHost};
use crate::{console::Console, terminal};
use operations::{
    failure::Outcome,
    pools::{
        Format,
        tokens::{self, Invitation, Token},
    },
};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").required(true).args(["pool", "list", "revoke"])))]
pub struct Options {
    dir: PathBuf,
    /// Make a token for this pool, and print the user data that holds it
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    #[arg(long, value_enum, default_value = "cloud-init", conflicts_with_all = ["list", "revoke"])]
    format: Format,
    /// For how long machines can join with it
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u32).range(1..=8760), conflicts_with_all = ["list", "revoke"])]
    hours: u32,
    /// List the tokens
    #[arg(long)]
    list: bool,
    /// End a token. The machines that have joined with it stay
    #[arg(long, value_name = "ID")]
    revoke: Option<String>,
    #[command(flatten)]
    on_host: OnHost,
    #[command(flatten)]
    access: Access,
}

pub fn run(options: &Options) -> Outcome {
    let (place, is_json) = (
        options.access.place(&options.dir),
        options.access.reach.json,
    );
    // Standard output is the result's alone.
    let console = Console {
        is_json: false,
        ..options.access.reach.console(false, false)
    };
    if let Some(id) = &options.revoke {
        return tokens::revoke(&place, id, &console);
    }
    let Some(pool) = &options.pool else {
        let tokens = tokens::list(&place, &console)?;
        return match is_json {
            true => terminal::print_json(&tokens),
            false if tokens.is_empty() => terminal::print("There is no token.\n"),
            false => terminal::print(String::from_iter(
                tokens.iter().map(|token| describe(token) + "\n"),
            )),
        };
    };
    let invitation = Invitation {
        pool,
        hours: options.hours,
        format: options.format,
        arguments: options.on_host.arguments(),
    };
    let (token, text) = tokens::invite(&place, &invitation, &console)?;
    if is_json {
        let mut json = serde_json::json!(token);
        json["userData"] = text.into();
        return terminal::print_json(&json);
    }
    terminal::say(format_args!(
        "{}. Until then, whoever has this text can add machines to that pool.",
        describe(&token)
    ));
    terminal::print(text)
}

fn describe(token: &Token) -> String {
    let verb = if token.has_expired() {
        "expired"
    } else {
        "expires"
    };
    format!(
        "{}, for the pool {}, {verb} on {}",
        token.id,
        token.pool,
        token.expires.escape_default()
    )
}
