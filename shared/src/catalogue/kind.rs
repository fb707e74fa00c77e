//! The types of flags and fields, and the text that Go takes for each.

use std::net::{IpAddr, SocketAddr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    One(Scalar),
    /// The name of the items' kind.
    List(&'static str),
    /// The name of the values' kind.
    Map(&'static str),
    /// A struct, whose fields have rows of their own.
    Object,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Text,
    Bool,
    Integer { bits: u32, is_signed: bool },
    Float,
    Duration,
    Quantity,
    Address,
    AddressAndPort,
    Ports,
    Url,
}

impl Kind {
    pub fn named(name: &'static str) -> Self {
        let integer = |bits, is_signed| Scalar::Integer { bits, is_signed };
        Self::One(match name {
            _ if name.starts_with("[]") => return Self::List(&name[2..]),
            _ if name.starts_with("{}") => return Self::Map(&name[2..]),
            "object" => return Self::Object,
            "string" | "time" => Scalar::Text,
            "bool" => Scalar::Bool,
            "int32" => integer(31, true),
            "int64" => integer(63, true),
            "uint31" => integer(31, false),
            "uint32" => integer(32, false),
            "uint64" => integer(64, false),
            "float" => Scalar::Float,
            "duration" => Scalar::Duration,
            "quantity" => Scalar::Quantity,
            "ip" => Scalar::Address,
            "ipport" => Scalar::AddressAndPort,
            "ports" => Scalar::Ports,
            "url" => Scalar::Url,
            // Such as `period`, which is a duration or a number of nanoseconds.
            _ => return Self::Any,
        })
    }
}

impl Scalar {
    pub fn takes(self, text: &str) -> bool {
        match self {
            Self::Text => true,
            Self::Bool => boolean(text).is_some(),
            Self::Integer { bits, is_signed } => {
                let least = if is_signed { -(1 << bits) } else { 0 };
                integer(text).is_some_and(|value| (least..1 << bits).contains(&value))
            }
            Self::Float => float(text).is_some_and(|value| value.abs() <= f32::MAX.into()),
            Self::Duration => seconds(text).is_some(),
            Self::Quantity => quantity(text).is_some(),
            Self::Address => text.parse::<IpAddr>().is_ok(),
            Self::AddressAndPort => text.parse::<SocketAddr>().is_ok() || Self::Address.takes(text),
            Self::Ports => is_port_range(text),
            Self::Url => {
                text.parse::<crate::kind::Url>().is_ok_and(|url| {
                    ["http", "https"].contains(&url.scheme.as_str())
                        && url.port.is_some()
                        && url.path.is_empty()
                }) || text.starts_with("unix")
            }
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Bool => "`true` or `false`",
            Self::Integer {
                bits: 31,
                is_signed: true,
            } => "a whole number below 2,147,483,648",
            Self::Integer {
                is_signed: true, ..
            } => "a whole number",
            Self::Integer { .. } => "a whole number, from 0",
            Self::Float => "a number",
            Self::Duration => "a duration in h, m, s or ms, such as `1h30m`",
            Self::Quantity => "a quantity, such as `500m` or `1Gi`",
            Self::Address => "an IP address",
            Self::AddressAndPort => "an address and a port, such as `127.0.0.1:10249`",
            Self::Ports => "a range of ports, such as `30000-32767`",
            Self::Url => "a URL with a port and no path, such as `http://127.0.0.1:2381`",
        }
    }

    /// One spelling for each value, so that two can be compared.
    pub fn normal_form(self, text: &str) -> String {
        let normal = match self {
            Self::Bool => boolean(text).map(|value| value.to_string()),
            Self::Integer { .. } => integer(text).map(|value| value.to_string()),
            _ => None,
        };
        normal.unwrap_or_else(|| text.to_owned())
    }
}

fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// Go's flags take a prefix for the base, and a leading zero as octal.
fn integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (digits, base) = match digits.split_at_checked(2) {
        Some(("0x" | "0X", rest)) => (rest, 16),
        Some(("0o" | "0O", rest)) => (rest, 8),
        Some(("0b" | "0B", rest)) => (rest, 2),
        _ if digits.starts_with('0') => (digits, 8),
        _ => (digits, 10),
    };
    let is_grouped = digits
        .split('_')
        .all(|group| !group.is_empty() && !group.starts_with('+'));
    let value = i128::from(
        u64::from_str_radix(&digits.replace('_', ""), base)
            .ok()
            .filter(|_| is_grouped)?,
    );
    Some(if text.starts_with('-') { -value } else { value })
}

/// The decimal number that opens a text, and the rest.
fn decimal(text: &str) -> Option<(f64, &str)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (number, rest) = text.split_at(end.unwrap_or(text.len()));
    Some((number.parse().ok()?, rest))
}

pub fn float(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

fn seconds(text: &str) -> Option<f64> {
    const UNITS: [(&str, f64); 8] = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("µs", 1e-6),
        ("μs", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
    ];
    /// Go counts nanoseconds in 63 bits.
    const LONGEST: f64 = 9_223_372_036.0;
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0.0);
    }
    let mut sum = 0.0;
    loop {
        let (number, after) = decimal(rest)?;
        let (unit, size) = UNITS.iter().find(|(unit, _)| after.starts_with(unit))?;
        (sum, rest) = (sum + number * size, &after[unit.len()..]);
        if rest.is_empty() {
            return (sum <= LONGEST).then_some(if text.starts_with('-') { -sum } else { sum });
        }
    }
}

/// A number, or a duration in seconds.
pub fn number(text: &str) -> Option<f64> {
    float(text).or_else(|| seconds(text))
}

/// A quantity of Kubernetes, such as `500m` or `2Gi`, without its sign.
pub fn quantity(text: &str) -> Option<f64> {
    let (number, suffix) = decimal(text.strip_prefix(['-', '+']).unwrap_or(text))?;
    let power = |suffixes: &str| {
        let position = suffixes.split(' ').position(|known| known == suffix)?;
        i32::try_from(position).ok()
    };
    let factor = (power("n u m  k M G T P E").map(|power| 1000_f64.powi(power - 3)))
        .or_else(|| power("Ki Mi Gi Ti Pi Ei").map(|power| 1024_f64.powi(power + 1)))
        .or_else(|| Some(10_f64.powi(suffix.strip_prefix(['e', 'E'])?.parse().ok()?)))?;
    Some(number * factor)
}

fn is_port_range(text: &str) -> bool {
    let port = |text: &str| text.parse::<u16>().ok();
    match (text.split_once('-'), text.split_once('+')) {
        (Some((low, high)), None) => port(low)
            .zip(port(high))
            .is_some_and(|(low, high)| low <= high),
        (None, Some((low, more))) => port(low)
            .zip(port(more))
            .is_some_and(|(low, more)| low.checked_add(more).is_some()),
        _ => port(text).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_go_reads_them() {
        let cases = [
            (
                "duration",
                "0 1h30m 1.5h -2s 300ms .5s",
                "5 1d 1H h 1h30 1.2.3s 9999999h",
            ),
            (
                "int32",
                "0 -5 0x10 1_000 010 2147483647",
                "08 1.5 1e3 2147483648 _1 --1 1k",
            ),
            (
                "uint64",
                "0 18446744073709551615",
                "-1 18446744073709551616",
            ),
            ("bool", "true True 1 f", "yes on tRUE"),
            ("quantity", "1 500m 1.5Gi 1e3 2k", "1GB 1K 1gi Mi 1e"),
            ("ports", "80 30000-32767 80+10", "2-1 1-70000 a-b 1:2"),
        ];
        for (name, good, bad) in cases {
            let Kind::One(scalar) = Kind::named(name) else {
                panic!()
            };
            good.split(' ')
                .for_each(|text| assert!(scalar.takes(text), "{name} {text}"));
            bad.split(' ')
                .chain([""])
                .for_each(|text| assert!(!scalar.takes(text), "{name} {text}"));
        }
        assert_eq!(number("1h30m"), Some(5400.0));
    }
}
