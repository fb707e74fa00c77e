//! The kinds of text that options take. Each is read into one normal form, or rejected with the cause.

use super::{Url, chart, ssh};
use crate::{
    diagnostic::{Code, quoted},
    release::{
        Version, {self},
    },
    text::invisible,
    value,
};
use ipnet::IpNet;
use std::net::IpAddr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Any one line.
    Line,
    /// One line, in which a space at either end counts.
    Prefix,
    /// Any number of lines.
    Lines,
    /// `KEY=VALUE` with commas between them, which may also be written as a map.
    Pairs,
    /// Letters, digits, `-`, `_` and `.`.
    Word,
    /// A DNS name that also names a file, in lower case.
    Name,
    /// A DNS name, a wildcard or an address.
    San,
    Address,
    Range,
    /// `FIRST-LAST`, a range, or one address.
    Span,
    /// An absolute path in portable characters, since it is written into many syntaxes.
    Folder,
    /// An absolute path on the host.
    File,
    /// A file on the host, or an entry of `secrets/user/`.
    Credential,
    /// An HTTP or HTTPS URL.
    Url,
    /// An HTTP or HTTPS URL that is compared letter for letter, and so stays as it is written.
    Issuer,
    /// An HTTP proxy, whose scheme may be left out.
    Proxy,
    /// Names and ranges with commas or spaces between them, as in `no_proxy`.
    Bypass,
    /// A folder of the host, or `[user@]host:folder`.
    Destination,
    /// A server, with HTTPS and this port unless it says otherwise.
    Endpoint(u16),
    /// A Unix socket, as `unix:///path`.
    Socket,
    Version,
    /// A version of Kubernetes, where `1.34` is its newest known patch.
    Release,
    Image,
    /// Where a Helm chart is, or its name in a repository.
    Chart,
    /// A version that stays as it is written, since registries know `v1.2.3` from `1.2.3`.
    ChartVersion,
    /// An image registry's host and port, or `_default` for all.
    Registry,
    LabelKey,
    LabelValue,
    Sha256,
    /// A user of a host.
    User,
    /// An address, a name, or an alias of the user's `~/.ssh/config`.
    SshHost,
    /// `[user@]host[:port]`.
    JumpHost,
}

/// Why a value was not taken.
#[derive(Debug)]
pub struct Rejection {
    pub code: Code,
    pub message: String,
    pub help: String,
    /// What was certainly meant.
    pub correction: Option<String>,
}

impl Rejection {
    pub fn new(code: Code, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            help: help.into(),
            correction: None,
        }
    }

    pub fn invalid(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::new(Code::InvalidValue, message, help)
    }

    pub fn corrected(self, correction: Option<String>) -> Self {
        Self { correction, ..self }
    }
}

type Read = Result<String, Rejection>;

const CURLY_QUOTES: [char; 4] = ['“', '”', '‘', '’'];

pub(super) fn refuse_curly_quotes(text: &str) -> Result<(), Rejection> {
    if !text.starts_with(CURLY_QUOTES) {
        return Ok(());
    }
    let rejection = Rejection::invalid(
        format!(
            "{} is in curly quotes, which YAML takes as part of the value",
            quoted(text)
        ),
        "Use straight quotes, or none.",
    );
    Err(rejection.corrected(Some(text.trim_matches(CURLY_QUOTES).to_owned())))
}

pub(super) fn refuse_zero_width(text: &str) -> Result<(), Rejection> {
    let Some(name) = text
        .chars()
        .filter(|c| invisible::has_no_width(*c))
        .find_map(invisible::name)
    else {
        return Ok(());
    };
    let rejection = Rejection::invalid(format!("this holds {name}"), invisible::ADVICE);
    Err(rejection.corrected(Some(text.replace(invisible::has_no_width, ""))))
}

impl Format {
    pub fn read(self, text: &str) -> Read {
        let text = match self {
            Self::Lines | Self::Prefix => text,
            _ => text.trim(),
        };
        refuse_curly_quotes(text)?;
        if self != Self::Lines {
            refuse_zero_width(text)?;
        }
        let is_layout = |c: char| self == Self::Lines && "\n\t".contains(c);
        if text.contains(|c: char| c.is_control() && !is_layout(c)) {
            let message = format!(
                "{} holds a line break or another control character",
                quoted(text)
            );
            return Err(Rejection::invalid(message, "Remove it."));
        }
        let require = |is_valid: bool, what: &str, help: &str| match is_valid {
            true => Ok(text.to_owned()),
            false => Err(Rejection::invalid(
                format!("{} is not {what}", quoted(text)),
                help,
            )),
        };
        match self {
            Self::Line | Self::Prefix | Self::Lines | Self::Pairs => Ok(text.to_owned()),
            Self::Word => require(
                is_word(text, 253),
                "one word",
                "Use letters, digits, `-`, `_` and `.`.",
            ),
            Self::Name => name(text),
            Self::San => san(text),
            Self::Address => address(text).map(|address| address.to_string()),
            Self::Range => range(text),
            Self::Span => span(text),
            Self::Folder => folder(text),
            Self::File => file(text),
            Self::Credential => credential(text),
            Self::Url => url(text, None),
            Self::Issuer => url(text, None).map(|_| text.to_owned()),
            Self::Proxy if text.contains("://") => url(text, None),
            Self::Proxy => url(&format!("http://{text}"), None),
            Self::Bypass => {
                let entries = text.split(|c: char| c.is_whitespace() || ",;".contains(c));
                Ok(value::joined(
                    entries.filter(|entry| !entry.is_empty()),
                    ",",
                ))
            }
            Self::Destination if text.starts_with('/') => file(text),
            Self::Destination => ssh::folder(text),
            Self::Endpoint(port) => url(text, Some(port)),
            Self::Socket => folder(text.strip_prefix("unix://").unwrap_or(text))
                .map(|path| format!("unix://{path}")),
            Self::Version => version(text).map(|version| version.to_string()),
            Self::Release => {
                version(&release::with_newest_patch(text)).map(|version| version.to_string())
            }
            Self::Chart => chart::read(text),
            Self::ChartVersion => version(text).map(|_| text.to_owned()),
            Self::Image => require(
                is_image(text),
                "the name of an image",
                "Write it as `registry.example.net/pause:3.10`, in lower case.",
            ),
            Self::Registry => require(
                text == "_default" || is_registry(text),
                "the name of a registry",
                "Write it as `docker.io` or `registry.example.net:5000`, or `_default` for all.",
            ),
            Self::LabelKey => require(
                is_label_key(text),
                "the key of a label or taint",
                "Use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end, after an optional `example.net/`.",
            ),
            Self::LabelValue => require(
                text.is_empty() || is_word(text, 63),
                "the value of a label or taint",
                "Use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end.",
            ),
            Self::Sha256 => require(
                text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit()),
                "a SHA-256 checksum",
                "Give the 64 hexadecimal digits that `sha256sum` prints.",
            )
            .map(|sum| sum.to_ascii_lowercase()),
            Self::User => ssh::user(text),
            Self::SshHost => ssh::host(text),
            Self::JumpHost => ssh::jump_host(text),
        }
    }

    /// Whether a comma can only separate two of these.
    pub fn splits_at_commas(self) -> bool {
        !matches!(
            self,
            Self::Line | Self::Lines | Self::File | Self::Credential
        )
    }
}

fn is_word(text: &str, longest: usize) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.len() <= longest
        && text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text
            .chars()
            .all(|c| is_alphanumeric(c) || "-_.".contains(c))
}

fn is_dns_name(text: &str) -> bool {
    text.len() <= 253
        && !text.contains(|c: char| c == '_' || c.is_ascii_uppercase())
        && text.split('.').all(|label| is_word(label, 63))
}

fn is_label_key(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_dns_name(prefix) && is_word(name, 63),
        None => is_word(text, 63),
    }
}

fn is_registry(text: &str) -> bool {
    let is_bare =
        |url: Url| url.authority() == text && is_dns_name(&url.host) && !is_device_name(&url.host);
    text.parse().is_ok_and(is_bare)
}

fn is_image(text: &str) -> bool {
    let (name, digest) = text
        .split_once("@sha256:")
        .map_or((text, None), |(n, d)| (n, Some(d)));
    let (registry, rest) = name.split_once('/').unwrap_or(("none", name));
    let (repository, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
    is_registry(registry)
        && !repository.contains(|c: char| c.is_ascii_uppercase())
        && repository.split('/').all(|part| is_word(part, 255))
        && is_word(tag, 128)
        && digest.is_none_or(|digest| Format::Sha256.read(digest).is_ok())
}

/// Windows has no file `aux` or `aux.yaml`, and a bundle must unpack there.
fn is_device_name(name: &str) -> bool {
    let stem = name
        .split('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let is_numbered = |device| {
        stem.strip_prefix(device)
            .is_some_and(|n| n.len() == 1 && n.parse::<u8>().is_ok())
    };
    ["con", "prn", "aux", "nul"].contains(&stem.as_str())
        || is_numbered("com")
        || is_numbered("lpt")
}

fn name(text: &str) -> Read {
    let name = text.to_ascii_lowercase();
    if is_device_name(&name) {
        return Err(Rejection::new(
            Code::InvalidName,
            format!(
                "{} cannot name a file on Windows, where a bundle must unpack too",
                quoted(text)
            ),
            "Choose another name.",
        ));
    }
    if is_dns_name(&name) {
        return Ok(name);
    }
    let mended = name.trim_end_matches('.').replace(['_', ' '], "-");
    let rejection = Rejection::new(
        Code::InvalidName,
        format!("{} is not a DNS name", quoted(text)),
        "Use letters, digits and hyphens, with a letter or digit at each end and dots between parts of up to 63 characters.",
    );
    Err(rejection.corrected(is_dns_name(&mended).then_some(mended)))
}

fn host(text: &str) -> Read {
    let name = text.trim_end_matches('.').to_ascii_lowercase();
    if name.contains(':') || name.chars().all(|c| c.is_ascii_digit() || c == '.') {
        address(text).map(|address| address.to_string())
    } else if is_dns_name(&name) {
        Ok(name)
    } else {
        let message = format!("{} is not a host's name or address", quoted(text));
        Err(Rejection::new(
            Code::InvalidName,
            message,
            "Write it as `k8s.example.net` or `192.168.1.10`.",
        ))
    }
}

fn san(text: &str) -> Read {
    match text.strip_prefix("*.") {
        Some(domain) if is_dns_name(&domain.to_ascii_lowercase()) => Ok(text.to_ascii_lowercase()),
        _ => host(text),
    }
}

fn address(text: &str) -> Result<IpAddr, Rejection> {
    if let Ok(address) = text.parse::<IpAddr>() {
        return Ok(address.to_canonical());
    }
    let rejection = |reason: &str, help: &str| {
        Rejection::new(
            Code::InvalidAddress,
            format!("{} {reason}", quoted(text)),
            help,
        )
    };
    if let Some(decimal) = without_leading_zeros(text) {
        let reason = "has a leading zero, which some programs read as octal";
        return Err(rejection(
            reason,
            &format!("Write `{decimal}` if you mean that."),
        ));
    }
    if let Ok(net) = text.parse::<IpNet>() {
        let rejection = rejection(
            "is a range, not one address",
            "Leave out the prefix length.",
        );
        return Err(rejection.corrected(Some(net.addr().to_string())));
    }
    Err(rejection(
        "is not an IP address",
        "Write it as `192.168.1.10` or `fd00::10`.",
    ))
}

fn without_leading_zeros(text: &str) -> Option<IpAddr> {
    let octets: Option<Vec<u8>> = text.split('.').map(|octet| octet.parse().ok()).collect();
    <[u8; 4]>::try_from(octets?).ok().map(IpAddr::from)
}

fn range(text: &str) -> Read {
    let not_a_range = || {
        let message = format!("{} is not an address range", quoted(text));
        Rejection::new(
            Code::InvalidCidr,
            message,
            "Write an address and a prefix length, as in `10.244.0.0/16`.",
        )
    };
    let (first, length) = text.split_once('/').ok_or_else(not_a_range)?;
    let first = address(first).map_err(|cause| match without_leading_zeros(first) {
        Some(_) => cause,
        None => not_a_range(),
    })?;
    let net = length
        .parse()
        .ok()
        .and_then(|length| IpNet::new(first, length).ok());
    let net = net.ok_or_else(not_a_range)?;
    if net == net.trunc() {
        return Ok(net.to_string());
    }
    let (meant, first, last) = (net.trunc(), net.network(), net.broadcast());
    let rejection = Rejection::new(
        Code::CidrHostBits,
        format!("`{net}` has host bits set: it would really mean {meant}, from {first} to {last}"),
        format!("Write `{meant}`, or a longer prefix if you meant a smaller range."),
    );
    Err(rejection.corrected(Some(meant.to_string())))
}

fn span(text: &str) -> Read {
    let Some((first, last)) = text
        .split_once(['-', '–'])
        .map(|(a, b)| (a.trim(), b.trim()))
    else {
        return if text.contains('/') {
            range(text)
        } else {
            Format::Address.read(text)
        };
    };
    // People leave out what the last address shares with the first.
    let last = match first.rsplit_once('.') {
        Some((start, _)) if last.parse::<u8>().is_ok() => &format!("{start}.{last}"),
        _ => last,
    };
    let (first, last) = (address(first)?, address(last)?);
    if first.is_ipv6() == last.is_ipv6() && first <= last {
        return Ok(format!("{first}-{last}"));
    }
    Err(Rejection::new(
        Code::InvalidCidr,
        format!("no addresses lie from {first} to {last}"),
        "Write the lower address first, and two of one family.",
    ))
}

fn file(text: &str) -> Read {
    let parts: Vec<&str> = text.split('/').filter(|part| !part.is_empty()).collect();
    let is_odd =
        |part: &&str| [".", ".."].contains(part) || part.len() > 255 || part.ends_with(['\\', ' ']);
    if text.starts_with('/') && !parts.is_empty() && !parts.iter().any(is_odd) && text.len() < 1024
    {
        return Ok(format!("/{}", parts.join("/")));
    }
    Err(Rejection::invalid(
        format!("{} is not an absolute path", quoted(text)),
        "Give the whole path on the host, from `/` and without `..`.",
    ))
}

fn folder(text: &str) -> Read {
    let path = file(text)?;
    let is_portable =
        |part: &str| is_word(part.trim_start_matches(['.', '_']), 255) && !is_device_name(part);
    if path.split('/').skip(1).all(is_portable) {
        return Ok(path);
    }
    Err(Rejection::invalid(
        format!(
            "{} holds characters that not every program on a host can take in this path",
            quoted(text)
        ),
        "Use letters, digits, `-`, `_` and `.` between the slashes.",
    ))
}

fn credential(text: &str) -> Read {
    match text.strip_prefix("secrets/user/") {
        Some(name) if is_word(name, 255) && !is_device_name(name) => Ok(text.to_owned()),
        // The text is left out of the message: it may be the very secret.
        _ => file(text).map_err(|_| {
            Rejection::invalid(
                "this is not the path of a file",
                "Give an absolute path on the host, or `secrets/user/NAME` for a file that you put in the bundle. A description never holds the secret itself.",
            )
        }),
    }
}

fn url(text: &str, default_port: Option<u16>) -> Read {
    let rejection = |reason: &str| {
        let example = if default_port.is_some() {
            "https://k8s.example.net:6443"
        } else {
            "https://example.net/path"
        };
        Rejection::invalid(
            format!("this URL cannot be used: {reason}"),
            format!("Write it as `{example}`."),
        )
    };
    let mut url: Url = text.parse().map_err(rejection)?;
    url.host = host(&url.host)?;
    if let Some(default_port) = default_port {
        if !["", "/"].contains(&url.path.as_str()) {
            return Err(rejection("it has a path"));
        }
        url.path.clear();
        url.port = url.port.or(Some(default_port));
        if url.scheme.is_empty() {
            url.scheme.push_str("https");
        }
    }
    if !["http", "https"].contains(&url.scheme.as_str()) {
        return Err(rejection("it does not start with `https://` or `http://`"));
    }
    Ok(url.to_string())
}

fn version(text: &str) -> Result<Version, Rejection> {
    text.parse().map_err(|()| {
        let message = format!("{} is not a version", quoted(text));
        Rejection::invalid(message, "Write all three numbers, as in `1.2.3`.")
    })
}
