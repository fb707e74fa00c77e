//! Kubernetes' bootstrap tokens, each for one pool. Only the API and the user data have them.

use super::{Format, offers, user_data};
use crate::{
    api::Api,
    failure::{Failure, Outcome},
    fleet::{self, Fleet},
    operator::Operator,
    render::{entropy, now},
    report,
    target::{self, Place},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use lifecycle::{
    lock::Lock,
    pki::{self, Root},
};
use serde::Serialize;
use serde_json::json;
use shared::{
    cluster::{Host, Settings},
    components::{ClusterExt, general::SECRETS_PATH, pools},
    diagnostic::quoted,
    value,
};

/// It has the pool's name.
const LABEL: &str = "kubeloom/pool";
const PREFIX: &str = "bootstrap-token-";

#[derive(Serialize)]
pub struct Token {
    /// The public half.
    pub id: String,
    pub pool: String,
    /// As `2027-01-31T12:00:00Z`.
    pub expires: String,
}

impl Token {
    pub fn has_expired(&self) -> bool {
        self.expires <= pki::date(now())
    }
}

pub struct Invitation<'a> {
    pub pool: &'a str,
    pub hours: u32,
    pub format: Format,
    /// For the machines' installer.
    pub arguments: Vec<String>,
}

/// Gives the new token, and the user data that holds it.
pub fn invite(
    place: &Place,
    invitation: &Invitation,
    operator: &dyn Operator,
) -> Outcome<(Token, String)> {
    let (stored, name) = (place.open()?, invitation.pool);
    let (cluster, lock) = target::rendered(&stored)?;
    let pool = cluster.pool(name).ok_or_else(|| {
        let help = match cluster.pools.is_empty() {
            true => "Add it to `pools` in cluster.yaml, and run `kubeloom apply`".to_owned(),
            false => format!(
                "It has: {}",
                value::joined(cluster.pools.iter().map(|it| &it.name), ", ")
            ),
        };
        Failure::Refused(format!("the cluster has no pool {}. {help}.", quoted(name)))
    })?;
    if lock
        .rotation
        .as_ref()
        .is_some_and(|it| it.only.contains(&Root::Ca))
    {
        return Err(Failure::Refused(
            "the CA is being replaced. First finish `kubeloom secrets rotate`.".to_owned(),
        ));
    }
    with_api(&cluster.apiservers(), lock, operator, |api| {
        if !offers::standing(api)?.contains_key(name) {
            return Err(Failure::Refused(format!(
                "the pool `{name}` is not open yet. Run `kubeloom apply` first."
            )));
        }
        let letter = |byte: &u8| char::from_digit(u32::from(byte % 36), 36);
        let letters = String::from_iter(entropy()?.seed.iter().filter_map(letter).take(22));
        let (id, secret) = letters.split_at(6);
        let expires = pki::date(now() + u64::from(invitation.hours) * 3600);
        let host = Host {
            cluster,
            node: &pool.node,
        };
        let text = user_data::write(
            invitation,
            &pools::endpoints(host),
            &authority(api)?,
            &format!("{id}.{secret}"),
        )?;
        revoke_those(api, Token::has_expired)?;
        api.apply(vec![json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "bootstrap.kubernetes.io/token",
            "metadata": {"name": format!("{PREFIX}{id}"), "labels": {LABEL: name}},
            "stringData": {
                "token-id": id,
                "token-secret": secret,
                "expiration": expires,
                "usage-bootstrap-authentication": "true",
                "auth-extra-groups": pools::token_group(name),
            },
        })])?;
        Ok((
            Token {
                id: id.to_owned(),
                pool: name.to_owned(),
                expires,
            },
            text,
        ))
    })
}

/// The CA that the cluster runs with.
fn authority(api: &Api) -> Outcome<String> {
    let path = format!("{}/ca.crt", api.host.get(&SECRETS_PATH));
    let answer = api
        .fleet
        .run(&api.host.node.name, &fleet::command("cat", [&path]));
    let unreadable = || Failure::Refused(format!("{} cannot read its {path}.", api.host.node.name));
    answer
        .ok
        .then(|| answer.lines.join("\n") + "\n")
        .ok_or_else(unreadable)
}

pub fn list(place: &Place, operator: &dyn Operator) -> Outcome<Vec<Token>> {
    let stored = place.open()?;
    let (cluster, lock) = target::rendered(&stored)?;
    with_api(&cluster.apiservers(), lock, operator, all)
}

/// The whole token will do for its `id`.
pub fn revoke(place: &Place, id: &str, operator: &dyn Operator) -> Outcome {
    let (stored, id) = (place.open()?, id.split('.').next().unwrap_or_default());
    let (cluster, lock) = target::rendered(&stored)?;
    match with_api(&cluster.apiservers(), lock, operator, |api| {
        revoke_those(api, |token| token.id == id)
    })? {
        0 => Err(Failure::Refused(format!(
            "there is no token {}. `--list` shows them.",
            quoted(id)
        ))),
        _ => Ok(()),
    }
}

/// Gives their number.
pub(crate) fn revoke_those(api: &Api, is_meant: impl Fn(&Token) -> bool) -> Outcome<usize> {
    let tokens = Vec::from_iter(all(api)?.into_iter().filter(is_meant));
    for token in &tokens {
        api.must(&[
            "delete",
            "secret",
            "--ignore-not-found",
            &format!("{PREFIX}{}", token.id),
        ])?;
    }
    Ok(tokens.len())
}

fn all(api: &Api) -> Outcome<Vec<Token>> {
    let fields = [
        ".metadata.name",
        &format!(".metadata.labels.{LABEL}"),
        ".data.expiration",
    ];
    let token = |[name, pool, expires]: [String; 3]| {
        Some(Token {
            id: name.strip_prefix(PREFIX)?.to_owned(),
            pool,
            expires: String::from_utf8(STANDARD.decode(expires).ok()?).ok()?,
        })
    };
    Ok(api
        .table(&["secrets", "--selector", LABEL], fields)?
        .into_iter()
        .filter_map(token)
        .collect())
}

/// The first control plane that answers will do.
fn with_api<T>(
    servers: &[Host],
    lock: &Lock,
    operator: &dyn Operator,
    work: impl FnOnce(&Api) -> Outcome<T>,
) -> Outcome<T> {
    let (mut fleet, mut problems) = (Fleet::new(operator), Vec::new());
    for server in servers.chunks(1) {
        problems.extend(fleet.connect(server));
        for (name, report) in report::gather(&fleet, server, false, |_| target::scripts()) {
            if let Some(problem) = report.mistaken(&name, lock) {
                problems.push(problem);
            } else if let Some(api) = Api::among(&fleet, server) {
                return work(&api);
            }
        }
    }
    problems
        .into_iter()
        .for_each(|problem| fleet.report(problem));
    Err(Failure::Refused(
        "no API server answers. `kubeloom status` says why.".to_owned(),
    ))
}
