//! Writes a bundle in the place of the stored one, for `render` and `secrets` alike.

use crate::{
    event::{Event, tell},
    failure::{Failure, Outcome},
    input::Input,
    render, store,
    store::{Draft, Stored},
};
use lifecycle::{
    bundle::{
        Contents, Described, Job, {self},
    },
    lock::Earlier,
    pki::Issuer,
};
use shared::{cluster::Cluster, components::ClusterExt, description, diagnostic::Diagnostic};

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

/// Writes what was last rendered again. Edits to cluster.yaml since then are kept, and not applied.
pub fn again(stored: &Stored, renews: bool) -> Outcome {
    let Contents {
        earlier,
        secrets,
        description,
        ..
    } = &stored.contents;
    let cluster = stored.cluster()?;
    refuse_errors(stored)?;
    let issuer = Issuer::open(cluster, secrets, earlier.authorities(), render::entropy()?)?;
    let issuer = if renews { issuer.renewing() } else { issuer };
    let text = &description
        .clone()
        .unwrap_or_else(|| description::pinned(cluster));
    let unchanged = Described {
        source: text,
        pinned: text,
    };
    write(stored, cluster, unchanged, earlier, Some(&issuer))
}

/// A value that cannot be read would be rendered as its default.
fn refuse_errors(stored: &Stored) -> Outcome {
    let errors = &stored.contents.earlier.errors;
    let line = |error: &Diagnostic| {
        format!(
            "\nerror[{}]: {}: {}. {}",
            error.code.as_str(),
            error.path,
            error.message,
            error.help
        )
    };
    let keys = if stored.has_keys() {
        ""
    } else {
        " --no-secrets"
    };
    errors.is_empty().then_some(()).ok_or_else(|| {
        Failure::Refused(format!(
            "this would render the bundle's description again, and that has errors. Mend its cluster.yaml, run `kubeloom render {0} -o {0}{keys}`, and then this again.{1}",
            stored.path.display(),
            String::from_iter(errors.iter().take(10).map(line))
        ))
    })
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
