//! Each pool's part of the bundle waits in a Secret that only its tokens may read. It has no key of the cluster's.

use crate::{
    api::Api,
    failure::Outcome,
    fleet,
    target::{self, Wanted},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, write::GzEncoder};
use lifecycle::plan::{Kind, NodeChange};
use serde_json::json;
use sha2::{Digest, Sha256};
use shared::{
    cluster::{Host, pool::STAND_IN},
    components::pools::offer_name,
    render::{self, File},
};
use std::collections::BTreeMap;

/// It has the pool's name.
const LABEL: &str = "kubeloom/offer";
const DIGEST: &str = "kubeloom/digest";

/// By pool, the packed part that the cluster lacks, or none where it has one too many.
pub struct Outdated(BTreeMap<String, Option<Vec<u8>>>);

/// By pool, a digest of what the cluster offers.
pub fn standing(api: &Api) -> Outcome<BTreeMap<String, String>> {
    let fields = [
        format!(".metadata.labels.{LABEL}"),
        format!(".metadata.annotations.{DIGEST}"),
    ];
    let rows = api.table(
        &["secrets", "--selector", LABEL],
        fields.each_ref().map(String::as_str),
    )?;
    Ok(rows.into_iter().map(<(_, _)>::from).collect())
}

fn digest(part: &[u8]) -> String {
    base16ct::lower::encode_string(&Sha256::digest(part))
}

fn pack(wanted: &Wanted, host: Host) -> Outcome<Vec<u8>> {
    let host = Host {
        node: &host.node.stand_in(),
        ..host
    };
    let is_for_all = |file: &File| {
        let name = file
            .path
            .strip_prefix(&format!("secrets/nodes/{STAND_IN}/"));
        name.is_some_and(|name| name == "ca.crt" || name.starts_with("user/"))
    };
    let secrets = wanted.keys(host)?.into_iter().filter(is_for_all);
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for file in target::scripts()
        .into_iter()
        .chain(render::host_files(host))
        .chain(secrets)
    {
        let mut header = fleet::header(file.mode, file.contents.len() as u64);
        header.set_mtime(0);
        archive.append_data(&mut header, file.path, file.contents.as_bytes())?;
    }
    Ok(archive.into_inner()?.finish()?)
}

impl Outdated {
    pub fn find(wanted: &Wanted, mut standing: BTreeMap<String, String>) -> Outcome<Self> {
        let mut parts = BTreeMap::new();
        for (pool, host) in wanted.cluster.pools.iter().zip(wanted.cluster.pool_hosts()) {
            let part = pack(wanted, host)?;
            if standing.remove(&pool.name) != Some(digest(&part)) {
                parts.insert(pool.name.clone(), Some(part));
            }
        }
        parts.extend(standing.into_keys().map(|pool| (pool, None)));
        Ok(Self(parts))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn changes(&self, wanted: &Wanted) -> Vec<NodeChange> {
        let change = |pool: &String| {
            let name = format!("pools.{pool}");
            let rendered = wanted
                .changes
                .iter()
                .find(|it| it.name == name && it.action == Kind::Change);
            rendered.cloned().unwrap_or(NodeChange {
                name,
                is_pool: true,
                ..NodeChange::default()
            })
        };
        self.0.keys().map(change).collect()
    }

    /// Closes the pools that have left the description.
    pub fn withdraw(&self, api: &Api) -> Outcome {
        for (pool, _) in self.0.iter().filter(|(_, part)| part.is_none()) {
            super::tokens::revoke_those(api, |token| token.pool == *pool)?;
            api.must(&["delete", "secret", "--ignore-not-found", &offer_name(pool)])?;
        }
        Ok(())
    }

    pub fn publish(&self, api: &Api) -> Outcome {
        for (pool, part) in self
            .0
            .iter()
            .filter_map(|(pool, part)| Some((pool, part.as_ref()?)))
        {
            let name = offer_name(pool);
            let metadata = json!({"name": name, "labels": {LABEL: pool}, "annotations": {DIGEST: digest(part)}});
            api.apply(vec![json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"part": STANDARD.encode(part)}})])?;
        }
        Ok(())
    }
}
