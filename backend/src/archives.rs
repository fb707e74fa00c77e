//! The charts that a user has put into a bundle's `charts/`.

use crate::failure::{At, Failure, Outcome};
use shared::{
    artifact::{CHARTS_FOLDER, Origin},
    cluster::Cluster,
    components::charts,
};
use std::{collections::BTreeMap, fs, path::Path};

/// By path in the bundle.
pub type Archives = BTreeMap<String, Vec<u8>>;

/// They pass through a host's memory. Kubernetes stores no release of more than one.
const MOST_MEGABYTES: u64 = 20;

/// Those that the cluster uses. One that it cannot get elsewhere must be there.
pub fn read(bundle: &Path, cluster: &Cluster) -> Outcome<Archives> {
    let mut archives = Archives::new();
    for chart in charts::all(cluster) {
        let name = format!(
            "{CHARTS_FOLDER}/{}",
            chart.origin.archive().unwrap_or_default()
        );
        let path = bundle.join(&name);
        let refuse = |why: &str| {
            Err(Failure::Refused(format!(
                "{}, for the chart `{}`, {why}",
                path.display(),
                chart.name
            )))
        };
        if !path.is_file() {
            match chart.origin {
                Origin::Bundle(_) => {
                    return refuse(
                        "is not there. `helm pull` or `helm package` makes such a file.",
                    );
                }
                _ => continue,
            }
        }
        if fs::metadata(&path).at(&path)?.len() > MOST_MEGABYTES << 20 {
            return refuse(&format!("is larger than {MOST_MEGABYTES} MiB."));
        }
        let bytes = fs::read(&path).at(&path)?;
        if std::io::copy(
            &mut flate2::read::GzDecoder::new(&bytes[..]),
            &mut std::io::sink(),
        )
        .is_err()
        {
            return refuse("is not a whole gzip archive. Pull it again, or fetch it from Git LFS.");
        }
        archives.insert(name, bytes);
    }
    Ok(archives)
}
