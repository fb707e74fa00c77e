//! When each certificate expires, those inside kubeconfigs too.

use super::{Error, REPLACED, Secrets, is_issued, kubeconfig, x509::Cert};
use x509_cert::der::DateTime;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expiry {
    /// Below `secrets/`.
    pub path: String,
    pub subject: String,
    /// Seconds since 1970.
    pub not_after: u64,
}

/// Soonest first.
pub fn expiries(secrets: &Secrets) -> Result<Vec<Expiry>, Error> {
    let mut expiries = Vec::new();
    for (path, contents) in secrets
        .iter()
        .filter(|(path, _)| !path.starts_with(REPLACED))
    {
        let embedded = path
            .ends_with(".kubeconfig")
            .then(|| kubeconfig::credentials(contents))
            .flatten();
        let is_ours = is_issued(path) && !path.split('/').any(|part| part == "user");
        match Cert::read(embedded.as_ref().map_or(contents, |(cert, _)| cert)) {
            Some(cert) => expiries.push(Expiry {
                path: path.clone(),
                subject: cert.subject(),
                not_after: cert.not_after(),
            }),
            None if is_ours && (path.ends_with(".crt") || path == super::ADMIN_KUBECONFIG) => {
                return Err(Error::Damaged(path.clone()));
            }
            None => {}
        }
    }
    expiries.sort_by_key(|expiry| expiry.not_after);
    Ok(expiries)
}

/// As in `2027-01-31`.
pub fn day(seconds: u64) -> String {
    date(seconds).chars().take_while(|it| *it != 'T').collect()
}

/// As in `2027-01-31T12:00:00Z`.
pub fn date(seconds: u64) -> String {
    DateTime::from_unix_duration(std::time::Duration::from_secs(seconds))
        .map(|date| date.to_string())
        .unwrap_or_default()
}
