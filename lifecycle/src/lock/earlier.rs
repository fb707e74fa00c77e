use super::Lock;
use crate::pki::Authorities;
use shared::{cluster::Cluster, diagnostic::Diagnostic};

/// What a folder or zip says of the cluster that was last rendered into it.
#[derive(Default)]
pub struct Earlier {
    pub lock: Option<Lock>,
    /// As much as can be read of it. It may be rendered again only if it has no `errors`.
    pub cluster: Option<Cluster>,
    /// A newer kubeloom's checks may refuse what an older one rendered.
    pub errors: Vec<Diagnostic>,
}

impl Earlier {
    pub fn authorities(&self) -> Option<&Authorities> {
        self.lock.as_ref().map(|lock| &lock.authorities)
    }

    /// From the contents of `cluster.lock` and `cluster.yaml`, where they exist.
    pub fn read(lock: Option<&str>, description: Option<&str>) -> Result<Self, String> {
        let lock = lock.map(Lock::read).transpose()?;
        let rendered = lock.as_ref().map(|lock| lock.rendered.as_str());
        let Some(text) = rendered.or(description) else {
            return Ok(Self::default());
        };
        let mut analysis = shared::analyse_rendered(text);
        analysis.diagnostics.retain(Diagnostic::is_error);
        Ok(Self {
            lock,
            cluster: analysis.cluster.filter(Cluster::has_sound_nodes),
            errors: analysis.diagnostics,
        })
    }
}
