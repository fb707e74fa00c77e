//! What an option is. Each is declared once, beside its component; the decoder, the form,
//! the JSON Schema, `explain` and the reference page all read these declarations.

use super::{Cluster, Host};
use crate::kind::{Kind, Typed};
use serde_json::Value;
use std::{marker::PhantomData, sync::OnceLock};

pub struct Spec {
    /// The dotted path below the top level, a group or a node.
    pub key: &'static str,
    pub help: &'static str,
    pub kind: Kind,
    pub scope: Scope,
    pub default: Fallback,
    pub becomes: Becomes,
    /// It runs code, grants access or redirects a download.
    pub sensitive: bool,
    /// One of the few that the form shows first.
    pub basic: bool,
    /// When saved descriptions spell it out, so that a new default cannot change their meaning.
    pub pinned: Option<fn(&Cluster) -> bool>,
    /// Clients reach any of the hosts that run its component, so all of those need the same value.
    pub alike: bool,
    /// Whether it has an effect on a host that does not run its component.
    pub also_used: fn(Host) -> bool,
    /// A running cluster cannot change it: what would happen, and what to do instead.
    pub fixed: Option<(&'static str, &'static str)>,
    read_default: OnceLock<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// A fact of the whole cluster.
    Cluster,
    /// Groups and nodes may override it.
    Host,
}

#[derive(Clone, Copy)]
pub enum Fallback {
    None,
    /// Written as a user would type it.
    Fixed(&'static str),
    /// Another option's value.
    Inherited(&'static Spec),
    /// A file of this name that kubeloom issues.
    Issued(&'static str),
    /// Computed, with the rule in words.
    OfCluster(&'static str, fn(&Cluster) -> Value),
    OfHost(&'static str, fn(Host) -> Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Becomes {
    /// The component's own code decides.
    Other,
    /// `--name=value` on the component's command line.
    Flag(&'static str),
    /// A dotted field of the component's configuration file.
    Field(&'static str),
}

impl Becomes {
    pub fn describe(self) -> Option<String> {
        match self {
            Self::Other => None,
            Self::Flag(name) => Some(format!("`--{name}`")),
            Self::Field(name) => Some(format!("`{name}`")),
        }
    }
}

impl Spec {
    pub fn is_pinned_in(&self, cluster: &Cluster) -> bool {
        self.pinned.is_some_and(|is_used| is_used(cluster))
    }

    /// The value of a [`Fallback::Fixed`], which is asked for too often to be read each time.
    pub(crate) fn fixed_default(&self, text: &str) -> Value {
        let read = || self.kind.read_text(text).unwrap_or_default();
        self.read_default.get_or_init(read).clone()
    }

    /// The default in words, where there is one.
    pub fn describe_default(&self) -> Option<String> {
        match self.default {
            Fallback::None => None,
            Fallback::Fixed(text) => Some(format!("`{text}`")),
            Fallback::Inherited(other) => Some(format!("as `{}`", other.key)),
            Fallback::Issued(name) => Some(format!("`{name}`, issued by kubeloom")),
            Fallback::OfCluster(rule, _) | Fallback::OfHost(rule, _) => Some(rule.to_owned()),
        }
    }
}

/// An option whose values read as `T`.
pub struct Opt<T> {
    pub spec: Spec,
    value: PhantomData<fn() -> T>,
}

impl<T: Typed> Opt<T> {
    pub const fn new(key: &'static str, kind: Kind, help: &'static str) -> Self {
        let spec = Spec {
            key,
            help,
            kind,
            scope: Scope::Host,
            default: Fallback::None,
            becomes: Becomes::Other,
            sensitive: false,
            basic: false,
            pinned: None,
            alike: false,
            also_used: |_| false,
            fixed: None,
            read_default: OnceLock::new(),
        };
        let value = PhantomData;
        Self { spec, value }
    }

    pub const fn default(self, text: &'static str) -> Self {
        self.falling_back(Fallback::Fixed(text))
    }

    pub const fn inherits<U>(self, other: &'static Opt<U>) -> Self {
        self.falling_back(Fallback::Inherited(&other.spec))
    }

    pub const fn issued(self, name: &'static str) -> Self {
        self.falling_back(Fallback::Issued(name))
    }

    pub const fn of_cluster(self, rule: &'static str, derive: fn(&Cluster) -> Value) -> Self {
        self.falling_back(Fallback::OfCluster(rule, derive))
    }

    pub const fn of_host(self, rule: &'static str, derive: fn(Host) -> Value) -> Self {
        self.falling_back(Fallback::OfHost(rule, derive))
    }

    const fn falling_back(mut self, default: Fallback) -> Self {
        self.spec.default = default;
        self
    }

    pub const fn flag(mut self, name: &'static str) -> Self {
        self.spec.becomes = Becomes::Flag(name);
        self
    }

    pub const fn field(mut self, name: &'static str) -> Self {
        self.spec.becomes = Becomes::Field(name);
        self
    }

    pub const fn cluster_wide(mut self) -> Self {
        self.spec.scope = Scope::Cluster;
        self
    }

    pub const fn sensitive(mut self) -> Self {
        self.spec.sensitive = true;
        self
    }

    pub const fn basic(mut self) -> Self {
        self.spec.basic = true;
        self
    }

    pub const fn alike(mut self) -> Self {
        self.spec.alike = true;
        self
    }

    pub const fn also_used(mut self, on: fn(Host) -> bool) -> Self {
        self.spec.also_used = on;
        self
    }

    pub const fn pinned(self) -> Self {
        self.pinned_if(|_| true)
    }

    pub const fn pinned_if(mut self, is_used: fn(&Cluster) -> bool) -> Self {
        self.spec.pinned = Some(is_used);
        self
    }

    pub const fn fixed(mut self, harm: &'static str, help: &'static str) -> Self {
        self.spec.fixed = Some((harm, help));
        self
    }

    /// It runs in the compiler, so a declaration whose type cannot hold its values does not build.
    pub const fn checked(self) -> Self {
        assert!(
            T::SHAPE.fits(self.spec.kind),
            "the type does not fit the kind"
        );
        let has_default = !matches!(self.spec.default, Fallback::None);
        assert!(
            has_default || T::MAY_BE_UNSET,
            "it needs a default, or an `Option`"
        );
        self
    }
}

/// Declares options as statics, and lists them in `OPTIONS`. The doc comment is the help text.
macro_rules! options {
    ($(
        $(#[doc = $help:literal])+
        $name:ident: $type:ty = ($key:expr, $kind:expr) $(.$setting:ident($($argument:expr),*))*;
    )*) => {
        $(
            $(#[doc = $help])+
            pub static $name: $crate::cluster::Opt<$type> =
                $crate::cluster::Opt::new($key, $kind, concat!($($help),+).trim_ascii())
                    $(.$setting($($argument),*))*.checked();
        )*
        pub static OPTIONS: &[&$crate::cluster::Spec] = &[$(&$name.spec),*];
    };
}
pub(crate) use options;
