//! Where a chart is pulled from. Mirrors, CAs and logins are those that containerd has for the same server.

use crate::components::{containerd, prelude::*};

#[derive(Clone)]
pub struct Pull {
    /// For `helm pull`. A repository is added as `source` before.
    pub reference: String,
    /// Empty where the reference is one archive's.
    pub version: String,
    /// A registry's name or a repository's URL, to log in to.
    pub server: String,
    pub login: Option<Credential>,
    files: BTreeMap<String, Credential>,
    is_plain_registry: bool,
}

impl Pull {
    /// `place` says where a file is.
    pub fn flags(&self, mut place: impl FnMut(&Credential) -> String) -> Vec<String> {
        let files = [("caFile", "ca"), ("certFile", "cert"), ("keyFile", "key")];
        let flag = |(field, flag)| Some(format!("--{flag}-file={}", place(self.files.get(field)?)));
        let plain = self.is_plain_registry.then(|| "--plain-http".to_owned());
        files.into_iter().filter_map(flag).chain(plain).collect()
    }
}

/// In the order in which they are tried.
pub fn pulls(host: Host, origin: &Origin) -> Vec<Pull> {
    let from = |url: &Url, reference: String, version: &str, server: String| {
        let mut files = containerd::files_for(host, &url.authority());
        Pull {
            reference,
            version: version.to_owned(),
            login: files.remove("loginFile").filter(|_| !server.is_empty()),
            server,
            files,
            is_plain_registry: false,
        }
    };
    match origin {
        Origin::Registry { url, version } => {
            let on = |server: Url| {
                let reference = format!("oci://{}{}{}", server.authority(), server.path, url.path);
                Pull {
                    is_plain_registry: server.scheme == "http",
                    ..from(&server, reference, version, server.authority())
                }
            };
            let servers = containerd::servers_for(host, &url.authority());
            servers.into_iter().map(on).collect()
        }
        Origin::Repository {
            url,
            chart,
            version,
        } => vec![from(
            url,
            format!("source/{chart}"),
            version,
            url.to_string(),
        )],
        Origin::Download(url) => vec![from(url, url.to_string(), "", String::new())],
        Origin::Bundle(_) | Origin::Objects => Vec::new(),
    }
}
