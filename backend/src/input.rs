//! Where a description comes from: a file, a bundle, standard input or a share link.

use crate::{
    failure::{At, Failure, Outcome},
    render::now,
    store::{self, Stored, read_limited},
};
use lifecycle::{bundle, pki};
use shared::{Analysis, Context, cluster::Cluster, diagnostic::Diagnostic, link, text};
use std::{
    fs, io,
    path::{Path, PathBuf},
};

pub struct Input {
    /// What messages call it.
    pub name: String,
    pub path: Option<PathBuf>,
    pub text: String,
    /// The bundle whose description this is.
    pub bundle: Option<PathBuf>,
    /// Whether that bundle was named, and not only its cluster.yaml.
    pub is_whole_bundle: bool,
    /// Why the bytes are no text, if they are not.
    refusal: Option<Diagnostic>,
}

impl Input {
    pub fn read(argument: &Path) -> Outcome<Self> {
        if argument == Path::new("-") {
            return Ok(Self::from_bytes(
                "standard input",
                None,
                &read_limited(io::stdin().lock())?,
            ));
        }
        if let Some(link) = argument
            .to_str()
            .filter(|link| link::is_link(link) && !argument.exists())
        {
            let text = link::decode(link).map_err(|cause| Failure::Refused(cause.to_string()))?;
            return Ok(Self::from_bytes("the link", None, text.as_bytes()));
        }
        if store::is_zip(argument) {
            let description = Stored::open(argument, None)?.contents.description;
            let description = description.ok_or("this is not a bundle").at(argument)?;
            return Ok(Self {
                bundle: Some(argument.to_owned()),
                is_whole_bundle: true,
                ..Self::from_bytes(
                    &argument.display().to_string(),
                    None,
                    description.as_bytes(),
                )
            });
        }
        let path = if argument.is_dir() {
            argument.join(bundle::DESCRIPTION)
        } else {
            argument.to_owned()
        };
        let folder = path
            .ends_with(bundle::DESCRIPTION)
            .then(|| store::folder_of(&path).to_owned());
        let _lock = folder.as_deref().map(store::settle).transpose()?;
        let bytes = fs::File::open(&path).and_then(read_limited).at(&path)?;
        Ok(Self {
            bundle: folder.filter(|folder| store::was_rendered(folder)),
            is_whole_bundle: argument.is_dir(),
            ..Self::from_bytes(&path.display().to_string(), Some(path), &bytes)
        })
    }

    pub fn from_bytes(name: &str, path: Option<PathBuf>, bytes: &[u8]) -> Self {
        let (text, refusal) = match text::decode(bytes) {
            Ok(text) => (text, None),
            Err(refusal) => (String::new(), Some(refusal)),
        };
        Self {
            name: name.to_owned(),
            path,
            text,
            bundle: None,
            is_whole_bundle: false,
            refusal,
        }
    }

    pub fn analyse(&self) -> Analysis {
        self.analyse_after(None, false)
    }

    /// See [`Context`] for what an earlier cluster keeps.
    pub fn analyse_after(&self, earlier: Option<&Cluster>, moves_subnets: bool) -> Analysis {
        let today = &pki::date(now());
        match &self.refusal {
            Some(refusal) => refusal.clone().into(),
            None => shared::analyse_in(
                &self.text,
                Context {
                    today,
                    earlier,
                    moves_subnets,
                },
            ),
        }
    }
}
