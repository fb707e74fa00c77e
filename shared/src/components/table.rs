//! Every component's options, as one table.

use crate::cluster::Spec;
use std::{collections::BTreeMap, sync::LazyLock};

pub fn all() -> impl Iterator<Item = &'static Spec> {
    let options = super::ALL.iter().flat_map(|component| component.options);
    options.copied()
}

static BY_KEY: LazyLock<BTreeMap<&str, &Spec>> =
    LazyLock::new(|| all().map(|spec| (spec.key, spec)).collect());

pub fn find(key: &str) -> Option<&'static Spec> {
    BY_KEY.get(key).copied()
}

/// The options below a prefix such as `kubelet.healthz.`.
pub fn below(prefix: &str) -> impl Iterator<Item = &'static Spec> {
    use std::ops::Bound::{Included, Unbounded};
    BY_KEY
        .range::<str, _>((Included(prefix), Unbounded))
        .map(|(_, spec)| *spec)
        .take_while(move |spec| spec.key.starts_with(prefix))
}
