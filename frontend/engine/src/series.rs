//! Names and addresses that count up: `worker-[01-20]` from 10.0.0.21, and a new node's next free ones.

use shared::{limits, network};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Each name of the pattern with its address. The first may be a dual-stack pair.
pub fn expand(pattern: &str, first_address: &str) -> Result<Vec<(String, String)>, String> {
    let parts = pattern.trim().split_once('[').and_then(|(prefix, rest)| {
        let (range, suffix) = rest.split_once(']')?;
        let (from, to) = range.split_once(['-', ':'])?;
        Some((
            prefix,
            from.len(),
            from.parse::<u32>().ok()?,
            to.parse::<u32>().ok()?,
            suffix,
        ))
    });
    let (prefix, width, from, to, suffix) =
        parts.ok_or("Give the names a range of numbers, as in worker-[01-20].")?;
    let last = to
        .checked_sub(from)
        .ok_or("The range must count upwards.")?;
    if last as usize >= limits::NODES {
        return Err(format!("A cluster holds at most {} nodes.", limits::NODES));
    }
    (0..=last)
        .map(|step| {
            let address = address_after(first_address, step)
                .ok_or("The first address must be an IP address, such as 10.0.0.21.")?;
            if let Some(edge) = address.split(", ").find(|part| part.parse().is_ok_and(network::is_at_edge)) {
                return Err(format!("The addresses would run over {edge}, which no host of a /24 network can have. Start lower, or add two ranges."));
            }
            Ok((format!("{prefix}{:0width$}{suffix}", from + step), address))
        })
        .collect()
}

/// `w09.example.net` gives `w10.example.net`, and a name without a number gets one.
pub fn name_after(name: &str, steps: u32) -> String {
    let (label, domain) = name.split_at(name.find('.').unwrap_or(name.len()));
    let stem = label.trim_end_matches(|c: char| c.is_ascii_digit());
    let width = label.len() - stem.len();
    let number = label[stem.len()..].parse::<u32>().unwrap_or(1);
    format!(
        "{stem}{:0width$}{domain}",
        u64::from(number) + u64::from(steps)
    )
}

/// Advances each address of a comma-separated list.
pub fn address_after(addresses: &str, steps: u32) -> Option<String> {
    let advance = |address: &str| {
        Some(match address.trim().parse().ok()? {
            IpAddr::V4(ip) => Ipv4Addr::from(ip.to_bits().checked_add(steps)?).to_string(),
            IpAddr::V6(ip) => Ipv6Addr::from(ip.to_bits().checked_add(steps.into())?).to_string(),
        })
    };
    let advanced: Option<Vec<String>> = addresses.split(',').map(advance).collect();
    Some(advanced?.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_keeps_its_padding() {
        let nodes = expand("w-[09-10].lan", "10.0.0.9,fd00::ff").unwrap();
        assert_eq!(nodes[0], ("w-09.lan".into(), "10.0.0.9, fd00::ff".into()));
        assert_eq!(nodes[1], ("w-10.lan".into(), "10.0.0.10, fd00::100".into()));
    }

    #[test]
    fn a_bad_range_is_refused() {
        for pattern in ["w", "w[2-1]", "w[a-c]", "w[0-4000000000]"] {
            assert!(expand(pattern, "10.0.0.1").is_err(), "{pattern}");
        }
        assert!(
            expand("w[1-20]", "10.0.0.250")
                .unwrap_err()
                .contains("10.0.0.255")
        );
        assert!(expand("w[1-2]", "255.255.255.255").is_err());
    }

    #[test]
    fn names_count_on() {
        assert_eq!(name_after("w09.rack1.lan", 1), "w10.rack1.lan");
        assert_eq!(name_after("solo", 1), "solo2");
    }
}
