//! The rows of a host's `install.tsv`. Hosts keep theirs for years, so a kind of row only ever gains columns, at its end.

use super::{Care, Need, Phase};
use crate::syntax::table;
use std::net::IpAddr;
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum FileKind {
    Plain,
    Secret,
    /// One of the cluster's own keys, which a host never gives up unasked.
    Authority,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Firewall {
    Firewalld,
    /// A setting of firewalld's policy `kubeloom`.
    Policy,
    Ufw,
}

macro_rules! rows {
    ($($(#[doc = $doc:literal])* $variant:ident = $name:literal { $($field:ident: $type:ty),* })*) => {
        /// A list within a column has spaces between its items.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Row {
            $($(#[doc = $doc])* $variant { $($field: $type),* },)*
        }

        impl Row {
            pub const KINDS: &[&str] = &[$($name),*];

            pub fn write(&self) -> String {
                match self {
                    $(Self::$variant { $($field),* } => table::row([$name, $(&$field.to_string()),*]),)*
                }
            }

            /// None for a comment, and for a row that lacks a column.
            pub fn read(line: &str) -> Option<Self> {
                let mut fields = table::fields(line);
                Some(match fields.next()? {
                    $($name => Self::$variant { $($field: fields.next()?.parse().ok()?),* },)*
                    _ => return None,
                })
            }
        }
    };
}

rows! {
    Fact = "fact" { name: String, value: String }
    /// The host refuses a bundle in which this has another value than it runs with.
    Fixed = "fixed" { name: String, value: String }
    Address = "address" { address: IpAddr }
    Role = "role" { role: String }
    /// `source` is a path in the bundle.
    File = "file" { path: String, mode: String, owner: String, source: String, kind: FileKind, restarts: String }
    /// The unit waits for this credential.
    Needs = "needs" { unit: String, path: String }
    /// In the order in which they start.
    Unit = "unit" { name: String }
    /// `checksum` has any `ARCH=HASH` of the description, and then the URL of the published one.
    Binary = "binary" { path: String, version: String, url: String, checksum: String, member: String, restarts: String }
    /// The node runs without this binary.
    Optional = "optional" { path: String }
    /// A binary takes over from these versions. It takes `care` unless the one that runs begins with `alike`.
    Follows = "follows" { path: String, versions: String, care: Care, alike: String }
    /// A path or a unit that comes before the last phase.
    Phase = "phase" { item: String, phase: Phase }
    Link = "link" { path: String, target: String }
    /// A service puts this file in place.
    Late = "late" { path: String }
    Expects = "expects" { need: Need, value: String, who: String }
    Program = "program" { name: String, debian_package: String, rhel_package: String }
    /// `open` is `yes` or `no`.
    Port = "port" { protocol: String, numbers: String, bind: String, unit: String, open: String, purpose: String }
    /// The arguments that add one rule.
    Rule = "rule" { firewall: Firewall, arguments: String }
    /// A line of `/etc/hosts`.
    Hosts = "hosts" { address: IpAddr, name: String }
}
