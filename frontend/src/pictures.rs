//! The topology and the address map, drawn in HTML so that they wrap, and read aloud.

use crate::{
    findings,
    folder::health,
    store::Store,
    ui::{self, Tone},
};
use engine::snapshot::{AddressMap, AddressRange, Machines, Topology, Verdict};
use leptos::prelude::*;

pub fn topology(store: Store, topology: &Topology) -> AnyView {
    let verdict = |verdict: &Verdict| {
        let tone = if verdict.is_good {
            Tone::Good
        } else {
            Tone::Plain
        };
        view! { <div class=tone.class("note")><dt>{verdict.subject.clone()}</dt><dd>{verdict.finding.clone()}</dd></div> }
            .into_any()
    };
    let tier = |(title, hosts): &(String, Vec<Machines>)| {
        let hosts = ui::group(
            "hosts",
            hosts.iter().map(|it| machines(store, it)).collect(),
        );
        ui::group("tier", vec![ui::heading(title), hosts])
    };
    let tags = topology
        .addons
        .iter()
        .map(|name| ui::tag(Tone::Plain, name.clone()));
    let addons = ui::group(
        "tier",
        vec![ui::heading("In pods"), ui::group("row", tags.collect())],
    );
    let addons = (!topology.addons.is_empty()).then_some(addons);
    view! {
        <div class="picture stack">
            <dl class="verdicts">{topology.verdicts.iter().map(verdict).collect::<Vec<_>>()}</dl>
            <div class="topology">
                <code class="endpoint">{topology.endpoint.clone()}</code>
                {findings::links(store)}
                {topology.tiers.iter().map(tier).collect::<Vec<_>>()}
                {addons}
            </div>
        </div>
    }
    .into_any()
}

fn machines(store: Store, machines: &Machines) -> AnyView {
    let (condition, is_many) = (health::condition(store, machines), machines.is_many);
    let class = move || {
        let tone = condition.read().as_ref().map_or(Tone::Plain, |it| it.tone);
        tone.class(if is_many { "host many" } else { "host" })
    };
    let component = |name: &String| {
        let tone = match name.as_str() {
            "etcd" => Tone::Warning,
            "kube-apiserver" | "kube-controller-manager" | "kube-scheduler" => Tone::Accent,
            _ => Tone::Plain,
        };
        view! { <li class=tone.class("tag")>{name.clone()}</li> }.into_any()
    };
    view! {
        <div class=class>
            <h4>{machines.title.clone()}</h4>
            <code>{machines.detail.clone()}</code>
            {ui::live(move || condition.get().map(|it| health::on_card(it, is_many)).into_any())}
            <ul class="row">{machines.components.iter().map(component).collect::<Vec<_>>()}</ul>
        </div>
    }
    .into_any()
}

pub fn addresses(maps: &[AddressMap]) -> AnyView {
    let map = |map: &AddressMap| {
        let axis = view! { <div class="axis"><span>{map.first.clone()}</span><span>{map.last.clone()}</span></div> };
        let mut parts = vec![ui::heading(&map.family)];
        parts.extend(map.ranges.iter().map(range).chain([axis.into_any()]));
        ui::group("stack", parts)
    };
    let legend = "The axis keeps the order of addresses, not their distances. The solid part of a range is in use.";
    let parts = maps.iter().map(map).chain([ui::paragraph("muted", legend)]);
    ui::group("picture stack", parts.collect())
}

fn range(range: &AddressRange) -> AnyView {
    let bar = |class: &'static str, (start, width): (f32, f32), content: AnyView| {
        let percent = |fraction: f32| format!("{}%", (fraction * 100.0).round() as u8);
        view! { <div class=class style:left=percent(start) style:width=percent(width)>{content}</div> }.into_any()
    };
    let clashes = range.clashes.iter();
    let tags = clashes.clone().map(|(other, _)| {
        ui::tag(
            Tone::Error,
            format!("overlaps {}", other.to_ascii_lowercase()),
        )
    });
    let mut bars = vec![bar(
        "extent",
        range.stretch,
        bar("used", (0.0, range.used), ui::nothing()),
    )];
    bars.extend(clashes.map(|(_, stretch)| bar("clash", *stretch, ui::nothing())));
    view! {
        <div class=format!("range {}-range", range.title.to_ascii_lowercase())>
            <div class="row">
                <h4>{range.title.clone()}</h4><code>{range.addresses.clone()}</code>{tags.collect::<Vec<_>>()}
            </div>
            {ui::group("track", bars)}
            {ui::paragraph("muted", &range.capacity)}
        </div>
    }
    .into_any()
}
