//! The formats of text that the catalogue's rules name.

use crate::{
    catalogue::{Scalar, float, number},
    kind::{Format, Url},
    release::Version,
};
use ipnet::IpNet;

/// What to write instead, where `text` does not have the format. Empty text leaves a value unset.
pub fn refusal(format: &str, text: &str, version: &Version) -> Option<String> {
    let of = |scalar: Scalar| (scalar.takes(text), scalar.describe());
    let is_count = |text: &str| text.parse::<u32>().is_ok();
    let is_range = text.parse::<IpNet>().is_ok();
    let is_quantity = Scalar::Quantity.takes(text) && !text.starts_with('-');
    let previous = format!("{}.{}", version.major, version.minor.saturating_sub(1));
    let (is_taken, wanted) = match format {
        "ip" => of(Scalar::Address),
        "ipport" => of(Scalar::AddressAndPort),
        "duration" => (
            Scalar::Duration.takes(text) && !text.starts_with('-'),
            Scalar::Duration.describe(),
        ),
        "quantity" => (is_quantity, Scalar::Quantity.describe()),
        "threshold" => {
            let share = text.strip_suffix('%').and_then(float);
            (
                is_quantity || share.is_some_and(|share| (0.0..=100.0).contains(&share)),
                "a quantity or a share, such as `500Mi` or `10%`",
            )
        }
        "cidr" => (is_range, "a range, such as `10.0.0.0/8`"),
        "cidr-or-primary" => (
            is_range || text == "primary",
            "ranges such as `10.0.0.0/8`, or `primary`",
        ),
        "cidr-or-keyword" => (
            is_range || ["primary", "localhost", "all"].contains(&text),
            "ranges such as `10.0.0.0/8`, or `primary`, `localhost` or `all`",
        ),
        "cpus" => (
            text.split(',').all(is_cpu_span),
            "numbers of CPUs, such as `0-1,4`",
        ),
        "https" => (
            text.parse::<Url>().is_ok_and(|url| url.scheme == "https"),
            "a URL that starts with `https://`",
        ),
        "path" => (
            text.is_ascii() && Format::File.read(text).is_ok_and(|path| path == text),
            "an absolute path, with no slash at its end",
        ),
        "previous-release" => (
            text == previous,
            &*format!("the release before this one, `\"{previous}\"`"),
        ),
        "recent-release" => (
            is_recent_release(text, version),
            &*format!(
                "a release from `1.{}` to `1.{}`",
                oldest_emulated(version),
                version.minor
            ),
        ),
        "id-blocks" => (
            text.parse::<i64>().is_ok_and(|ids| ids % 65536 == 0),
            "a multiple of 65536",
        ),
        "origin" => (
            (text.contains('^') || text.contains("//")) && text.contains(['$', ':']),
            r"a pattern that is pinned at both ends, such as `//example\.com$`",
        ),
        "etcd-override" => (
            text.split_once('#')
                .is_some_and(|(resource, servers)| resource.contains('/') && !servers.is_empty()),
            "`group/resource#servers`, such as `/events#https://10.0.0.5:2379`",
        ),
        "cache-size" => (
            text.split_once('#').is_some_and(|(_, size)| is_count(size)),
            "`resource#size`, such as `pods#1000`",
        ),
        "retention" => (
            number(text).is_some_and(|n| n >= 0.0)
                && (is_count(text) || Scalar::Duration.takes(text)),
            "a whole number or a duration, such as `8` or `30m`",
        ),
        "sysctl" => (
            is_namespaced_sysctl(text, version),
            "a sysctl that pods have their own of: `net.*`, `kernel.shm*`, `kernel.msg*`, `kernel.sem` or `fs.mqueue.*`",
        ),
        "vmodule" => (
            text.split(',').all(|item| {
                item.split_once('=')
                    .is_some_and(|(_, level)| is_count(level))
            }),
            "`pattern=level`, such as `httplog=3`",
        ),
        _ => (false, "nothing here"),
    };
    (!is_taken && !text.is_empty()).then(|| format!("Write {wanted}."))
}

/// Programs emulate three releases back, but none before 1.31.
fn oldest_emulated(version: &Version) -> u16 {
    version.minor.saturating_sub(3).max(31)
}

fn is_recent_release(text: &str, version: &Version) -> bool {
    let minor = text
        .trim_start_matches("kube=")
        .trim_start_matches('v')
        .strip_prefix("1.");
    let minor = minor.and_then(|minor| minor.parse::<u16>().ok());
    minor.is_some_and(|minor| (oldest_emulated(version)..=version.minor).contains(&minor))
}

fn is_cpu_span(text: &str) -> bool {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    matches!((first.parse::<u32>(), last.parse::<u32>()), (Ok(first), Ok(last)) if first <= last)
}

fn is_namespaced_sysctl(text: &str, version: &Version) -> bool {
    let name = text.replace('/', ".");
    let is_in = |groups: &[&str]| groups.iter().any(|group| name.starts_with(group));
    is_in(&[
        "net.",
        "kernel.shm",
        "kernel.msg",
        "kernel.sem",
        "fs.mqueue.",
    ]) || version.is_at_least(1, 37) && is_in(&["kernel.domainname", "user."])
}
