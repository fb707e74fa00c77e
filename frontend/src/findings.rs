//! What the hosts' checks found: in a list, beside a node's row, and on the links between nodes.

use crate::{
    store::{Store, part},
    ui::{self, Tone},
};
use engine::words::sentence;
use leptos::prelude::*;
use lifecycle::views::scene::{Finding, MOST_HOSTS, Scene};

pub fn of_run(scene: &Scene) -> impl Iterator<Item = &Finding> {
    scene.run.iter().flat_map(|run| &run.findings)
}

pub fn list(findings: &[Finding], names_nodes: bool) -> AnyView {
    let item = |finding: &Finding| {
        let node = finding.node.as_ref().filter(|_| names_nodes);
        view! {
            <li class=Tone::of_problem(finding.is_error).class("problem note")>
                <p>
                    <b>{node.map(|node| format!("{node}: "))}</b>
                    {ui::prose(&sentence(&finding.message))}
                    <span class="advice">{ui::prose(&finding.help)}</span>
                </p>
            </li>
        }
        .into_any()
    };
    let errors = findings.iter().filter(|it| it.is_error);
    let ordered = errors.chain(findings.iter().filter(|it| !it.is_error));
    let mut items = Vec::from_iter(ordered.take(MOST_HOSTS).map(item));
    items.extend((findings.len() > MOST_HOSTS).then(|| {
        view! { <li class="muted">{format!("And {} more.", findings.len() - MOST_HOSTS)}</li> }
            .into_any()
    }));
    view! { <ul class="field-problems findings">{items}</ul> }.into_any()
}

pub fn beside_row(store: Store, name: Memo<String>) -> AnyView {
    let own = part(store.scene, move |scene| {
        let own = of_run(scene).filter(|it| it.node.as_ref() == Some(&*name.read()));
        Vec::from_iter(own.cloned())
    });
    ui::live(move || own.with(|own| (!own.is_empty()).then(|| list(own, false)).into_any()))
}

pub fn links(store: Store) -> AnyView {
    let broken = part(store.scene, |scene| {
        Vec::from_iter(
            of_run(scene)
                .filter(|it| !it.from.is_empty())
                .take(MOST_HOSTS)
                .cloned(),
        )
    });
    let link = |finding: &Finding| {
        view! {
            <div class="link-ends">
                <code>{finding.from.join(", ")}</code>
                <span class="cut" role="img" aria-label="does not reach">{ui::icon(ui::icons::CLOSE)}</span>
                <code>{finding.node.clone()}</code>
            </div>
            {list(std::slice::from_ref(finding), true)}
        }
        .into_any()
    };
    ui::live(move || {
        let links = Vec::from_iter(broken.read().iter().map(link));
        let tier = |links| {
            ui::group(
                "tier",
                vec![ui::heading("Broken links"), ui::group("stack", links)],
            )
        };
        (!links.is_empty()).then(|| tier(links)).into_any()
    })
}
