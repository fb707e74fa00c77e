//! Writes a bundle in the place of the stored one, for `render` and `secrets` alike.

use crate::{
    event::{Event, tell},
    failure::Outcome,
    input::Input,
    render, store,
    store::{Draft, Stored},
};
use lifecycle::{
    bundle::{
        Described, Job, {self},
    },
    lock::Earlier,
    pki::Issuer,
};
use shared::{cluster::Cluster, components::ClusterExt};

/// Without an issuer, the keys stay as they are.
pub fn write(
    stored: &Stored,
    cluster: &Cluster,
    description: Described,
    earlier: &Earlier,
    issuer: Option<&Issuer>,
) -> Outcome {
    let mut draft = Draft::new(stored, description, &cluster.name(), issuer.is_some())?;
    let common = bundle::common_files(cluster, description.pinned.to_owned()).into_iter();
    let common = Vec::from_iter(common.map(|file| stored.contents.with_users_lines(file)));
    let hosts = cluster.nodes.len();
    let progress = |done| tell(Event::Rendering { done, hosts });
    let job = Job::new(cluster, earlier, issuer);
    let missing = render::stream(&job, &common, true, |file| draft.write(file), progress)
        .inspect_err(|_| progress(hosts))?;
    draft.commit()?;
    for name in missing {
        tell(Event::MissingFile(
            &stored.secrets_path().join("user").join(name),
        ));
    }
    Ok(())
}

/// A cluster.yaml that is a link to the description stays one.
pub fn pin_linked_description(stored: &Stored, input: &Input, pinned: &str) -> Outcome {
    let link = stored.path.join(bundle::DESCRIPTION);
    if link.is_symlink()
        && stored.is_described_by(input.path.as_deref())
        && input.text != pinned
        && bundle::keeps_comments(&input.text, pinned)
    {
        store::write_through(&link, pinned)?;
    }
    Ok(())
}
