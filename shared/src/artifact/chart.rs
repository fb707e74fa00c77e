//! A Helm release that the control planes keep installed.

use super::{Credential, Download};
use crate::kind::Url;
use serde_json::{Value, json};

/// The folder of a bundle, and of a pack, whose archives are taken in place of a download.
pub const CHARTS_FOLDER: &str = "charts";

#[derive(Clone, Debug)]
pub struct Chart {
    pub name: String,
    pub namespace: String,
    pub origin: Origin,
    pub values: Value,
    /// More values, which win over those.
    pub values_file: Option<Credential>,
    /// The name and the download of a file of CRDs, which the chart needs and does not bring.
    pub crds: Option<(&'static str, Download)>,
    /// The release that brings the kinds of its objects.
    pub after: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Registry {
        url: Url,
        version: String,
    },
    Repository {
        url: Url,
        chart: String,
        version: String,
    },
    Download(Url),
    /// By its name in [`CHARTS_FOLDER`].
    Bundle(String),
    /// kubeloom's own chart, which makes the `objects` of its values.
    Objects,
}

impl Chart {
    pub fn new(name: &str, namespace: &str, origin: Origin, values: Value) -> Self {
        Self {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            origin,
            values,
            values_file: None,
            crds: None,
            after: None,
        }
    }

    pub fn of_objects(name: &str, namespace: &str, objects: Vec<Value>) -> Self {
        Self::new(
            name,
            namespace,
            Origin::Objects,
            json!({"objects": objects}),
        )
    }
}

impl Origin {
    pub fn registry(url: &str, version: impl ToString) -> Self {
        Self::Registry {
            url: url.parse().unwrap_or_default(),
            version: version.to_string(),
        }
    }

    pub fn url(&self) -> Option<&Url> {
        match self {
            Self::Registry { url, .. } | Self::Repository { url, .. } | Self::Download(url) => {
                Some(url)
            }
            Self::Bundle(_) | Self::Objects => None,
        }
    }

    /// Its file's name in a pack, which tells it from a chart of that name and version elsewhere.
    pub fn packed(&self) -> Option<String> {
        let checksum = miniz_oxide::mz_adler32_oxide(1, self.url()?.to_string().as_bytes());
        Some(format!("packed-{checksum:08x}-{}", self.archive()?))
    }

    /// The name that `helm pull` gives its file.
    pub fn archive(&self) -> Option<String> {
        let last = |url: &Url| url.path.rsplit('/').next().unwrap_or_default().to_owned();
        Some(match self {
            Self::Registry { url, version } => format!("{}-{version}.tgz", last(url)),
            Self::Repository { chart, version, .. } => format!("{chart}-{version}.tgz"),
            Self::Download(url) => last(url),
            Self::Bundle(name) => name.clone(),
            Self::Objects => return None,
        })
    }
}
