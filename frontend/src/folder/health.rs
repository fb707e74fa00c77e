//! The running cluster in the topology: each host's health, and the buttons that look after the whole.

use super::{Folder, server};
use crate::{
    browser, findings,
    store::{Store, part},
    ui::{self, Tone},
};
use engine::{snapshot::Machines, words::sentence};
use leptos::prelude::*;
use lifecycle::views::scene::{Errand, Finding, NodeHealth};

/// A pile of hosts shows so many of their problems.
const MOST_ON_CARD: usize = 3;

pub fn overview(folder: Folder) -> AnyView {
    let scene = folder.store.scene;
    let verdict = part(scene, |scene| {
        let (Some(health), None) = (&scene.health, &scene.obstacle) else {
            let reason = scene.obstacle.as_deref().map(sentence);
            return reason.map(|reason| {
                (
                    Tone::Warning,
                    format!("The hosts are not being watched. {reason}"),
                )
            });
        };
        let ready = health.nodes.iter().filter(|node| node.is_ready).count();
        let nodes = format!("{ready} of {} ready", ui::count(health.nodes.len(), "node"));
        Some(match health.findings.len() {
            0 => (Tone::Good, format!("{nodes}, no problems")),
            found => {
                let (found, places) = (ui::count(found, "problem"), places(&health.findings));
                (Tone::Error, format!("{nodes}, {found}{places}"))
            }
        })
    });
    let is_running = part(verdict, Option::is_some);
    let time = part(scene, |scene| {
        scene.health.as_ref().map(|health| health.time)
    });
    let time = move || {
        let date = js_sys::Date::new(&(time.get()? as f64 * 1000.0).into());
        Some(format!(
            "as of {}",
            String::from(date.to_locale_time_string("default"))
        ))
    };
    let details = part(scene, |scene| {
        let health = scene.health.as_ref()?;
        let of_cluster = health.findings.iter().filter(|it| it.node.is_none());
        Some((health.facts.join(" "), Vec::from_iter(of_cluster.cloned())))
    });
    let kubeconfig = move || {
        folder.attempt("Nothing was downloaded", async {
            let text: String = server::post("kubeconfig", &()).await?;
            browser::save("admin.kubeconfig", &text.as_bytes().into())
        })
    };
    let errands = [
        ("Look now", Errand::Status),
        ("Doctor", Errand::Doctor),
        ("Back up", Errand::Backup),
        ("Rotate keys", Errand::Rotate),
    ];
    let buttons =
        errands.map(|(label, errand)| ui::button("", label, move || folder.order(errand)));
    let buttons = buttons
        .into_iter()
        .chain([ui::button("", "Get kubeconfig", kubeconfig)]);
    view! {
        <div class="overview stack" hidden=move || !is_running.get()>
            <div class="row">
                <div class="spacer" role="status">{ui::live(move || verdict.get().map(|(tone, text)| ui::note(tone, &text)).into_any())}</div>
                <span class="muted">{time}</span>
            </div>
            {ui::group("row", buttons.collect())}
            {ui::live(move || {
                let shown = |(facts, found): (String, Vec<Finding>)| vec![findings::list(&found, false), ui::paragraph("muted", &facts)];
                details.get().map(shown).into_any()
            })}
        </div>
    }
    .into_any()
}

/// Names the hosts to look at, whose cards may be out of sight.
fn places(findings: &[Finding]) -> String {
    let mut names = Vec::new();
    for name in findings.iter().filter_map(|it| it.node.as_deref()) {
        if names.len() <= MOST_ON_CARD && !names.contains(&name) {
            names.push(name);
        }
    }
    match names.len() {
        1..=MOST_ON_CARD => format!(": see {}", names.join(", ")),
        _ => String::new(),
    }
}

/// How the hosts of one card are.
#[derive(Clone, PartialEq)]
pub struct Condition {
    pub tone: Tone,
    tags: Vec<(Tone, String)>,
    findings: Vec<Finding>,
}

/// None where nothing is known of them.
pub fn condition(store: Store, machines: &Machines) -> Memo<Option<Condition>> {
    let (names, pool) = (machines.names.clone(), machines.pool.clone());
    part(store.scene, move |scene| {
        let health = scene.health.as_ref()?;
        let is_here = |node: &&NodeHealth| {
            node.pool == pool && (pool.is_some() || names.contains(&node.name))
        };
        let nodes = Vec::from_iter(health.nodes.iter().filter(is_here));
        let is_theirs = |finding: &&Finding| {
            nodes
                .iter()
                .any(|node| finding.node.as_ref() == Some(&node.name))
        };
        let findings = Vec::from_iter(
            health
                .findings
                .iter()
                .filter(is_theirs)
                .take(MOST_ON_CARD)
                .cloned(),
        );
        let tags = tags(&nodes)?;
        let tone = match tags[0].0 {
            Tone::Good if !findings.is_empty() => Tone::Warning,
            tone => tone,
        };
        Some(Condition {
            tone,
            tags,
            findings,
        })
    })
}

fn tags(nodes: &[&NodeHealth]) -> Option<Vec<(Tone, String)>> {
    let ready = nodes.iter().filter(|node| node.is_ready).count();
    let state = match nodes {
        [] => return None,
        [node] if !node.is_reachable => "unreachable".to_owned(),
        [node] if node.version.is_empty() => "not installed".to_owned(),
        [node] if !node.is_ready => "not ready".to_owned(),
        [_] => "ready".to_owned(),
        _ => format!("{ready} of {} ready", nodes.len()),
    };
    let mut tags = vec![(
        if ready == nodes.len() {
            Tone::Good
        } else {
            Tone::Error
        },
        state,
    )];
    let installed = || nodes.iter().filter(|node| !node.version.is_empty());
    for version in installed().map(|node| (Tone::Plain, node.version.clone())) {
        if !tags.contains(&version) {
            tags.push(version);
        }
    }
    let differs = installed().any(|node| !node.is_up_to_date);
    tags.extend(differs.then(|| (Tone::Warning, "differs".to_owned())));
    let expiry = nodes.iter().filter_map(|node| node.expiry.as_ref()).min();
    tags.extend(expiry.map(|date| (Tone::Plain, format!("certificates to {date}"))));
    Some(tags)
}

pub fn on_card(Condition { tags, findings, .. }: Condition, is_many: bool) -> AnyView {
    let tags = tags.into_iter().map(|(tone, text)| ui::tag(tone, text));
    vec![
        ui::group("row condition", tags.collect()),
        findings::list(&findings, is_many),
    ]
    .into_any()
}
