//! The picker of Kubernetes releases, beside the field that takes any version.

use super::input::{Binding, menu_entries};
use leptos::prelude::*;
use shared::release::{RELEASES, Release};

pub fn with_picker(binding: Binding, line: AnyView, effective: Memo<String>) -> AnyView {
    let today = String::from(js_sys::Date::new_0().to_iso_string());
    let entry = |release: &Release| {
        let life = if *release.end_of_life < *today {
            "ended"
        } else {
            "ends"
        };
        let label = format!("1.{}: life {life} {}", release.minor, release.end_of_life);
        (release.booted.to_owned(), label)
    };
    let mut entries: Vec<_> = RELEASES.iter().rev().map(entry).collect();
    let versions: Vec<String> = entries.iter().map(|(version, _)| version.clone()).collect();
    entries.push((String::new(), "Another release".to_owned()));
    let chosen = Signal::derive(move || {
        let minor = |version: &str| version.split('.').take(2).collect::<String>();
        let wanted = minor(&effective.read());
        versions
            .iter()
            .find(|version| minor(version) == wanted)
            .cloned()
            .unwrap_or_default()
    });
    let pick = move |event| match event_target_value(&event) {
        version if version.is_empty() => {
            crate::browser::focus(crate::browser::control(&binding.name.read_value()))
        }
        version => binding.chosen(version.into()),
    };
    view! {
        <div class="version">
            {line}
            <select aria-label="Kubernetes release" title="Each release that the tests boot, and its end of life" on:change=pick>
                {menu_entries(entries, chosen)}
            </select>
        </div>
    }
    .into_any()
}
