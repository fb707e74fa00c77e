//! Seeded descriptions across the whole option table. It reads the table, so a new option needs nothing here.

mod dice;
mod extras;
mod values;

pub use dice::Dice;
pub use values::{Sampler, Versions};

use serde_json::{Value, json};
use shared::{
    cluster::{Scope, Spec},
    components::table,
    kind, value,
};

/// Options that the trials cannot follow: they pick the programs, or switch the checks off.
const FIXED: [&str; 3] = ["kubernetesVersion", "etcd.version", "checks.force"];

pub fn is_accepted(description: &Value) -> bool {
    shared::analyse(&description.to_string())
        .accepted()
        .is_some()
}

/// A description that kubeloom accepts. Options are drawn at random, and each stays unless it is refused.
pub fn generate(seed: u64, versions: Versions) -> Value {
    draw(seed, versions, false)
}

/// As `generate`, for a control plane that can run alone: one host, and no file or server of the user's own.
pub fn generate_bootable(seed: u64, versions: Versions) -> Value {
    draw(seed, versions, true)
}

fn needs_others(spec: &Spec) -> bool {
    const ELSEWHERE: [&str; 7] = [
        "Address",
        "server",
        "servers",
        "enable",
        "authorizationMode",
        "issuerUrl",
        "clientId",
    ];
    spec.kind == kind::Kind::CREDENTIAL || ELSEWHERE.iter().any(|ending| spec.key.ends_with(ending))
}

fn draw(seed: u64, versions: Versions, is_bootable: bool) -> Value {
    let mut sampler = Sampler::new(seed, versions);
    let mut description = skeleton(&mut sampler.dice, versions, is_bootable);
    // Whether the kubelet starts with this one depends on the host, whose cgroups the installer checks.
    let is_barred = |spec: &Spec| {
        FIXED.contains(&spec.key)
            || spec.key == "kubelet.allowCgroupV1"
            || is_bootable && needs_others(spec)
    };
    let options: Vec<&Spec> = table::all().filter(|spec| !is_barred(spec)).collect();
    let passed_on: Vec<&Spec> = options
        .iter()
        .copied()
        .filter(|spec| values::is_passed_on(spec))
        .collect();
    for _ in 0..sampler.dice.count(10, 50) {
        let pool = if sampler.dice.one_in(3) {
            &passed_on
        } else {
            &options
        };
        let spec = sampler.dice.pick(pool);
        let nodes = description["nodes"].as_array().map_or(1, Vec::len);
        let place = match sampler.dice.count(1, 6) {
            1 if spec.scope == Scope::Host => "/groups/some".to_owned(),
            2 if spec.scope == Scope::Host => {
                format!("/nodes/{}", sampler.dice.count(0, 99) as usize % nodes)
            }
            _ => String::new(),
        };
        if let Some(changed) = with_option(&description, &place, spec, &options, &mut sampler) {
            description = changed;
        }
    }
    description
}

/// The description with a value for the option at `place`, a JSON pointer, if that is accepted.
/// An option that cannot stand alone, such as a certificate without its key, is tried with its neighbours.
pub fn with_option(
    description: &Value,
    place: &str,
    spec: &Spec,
    options: &[&Spec],
    sampler: &mut Sampler,
) -> Option<Value> {
    let position = options.iter().position(|other| other.key == spec.key)?;
    let mut with = |steps: &[isize]| {
        let mut changed = description.clone();
        for step in steps {
            let added = options.get(position.checked_add_signed(*step)?)?;
            value::set(changed.pointer_mut(place)?, added.key, sampler.value(added));
        }
        is_accepted(&changed).then_some(changed)
    };
    if values::is_passed_on(spec) {
        return with(&[0]);
    }
    with(&[0])
        .or_else(|| with(&[0, 1]))
        .or_else(|| with(&[0, -1]))
}

/// Nodes and address families, with nothing else set.
fn skeleton(dice: &mut Dice, versions: Versions, is_bootable: bool) -> Value {
    let families = dice.pick(&[&[4][..], &[4], &[4], &[6], &[4, 6], &[6, 4]]);
    let of_families = |ipv4: &str, ipv6: &str| -> Value {
        families
            .iter()
            .map(|family| if *family == 4 { ipv4 } else { ipv6 })
            .collect()
    };
    let layouts = [
        &["control-plane,worker"][..],
        &["control-plane", "worker"],
        &["control-plane", "worker", "worker"],
        &["control-plane", "control-plane", "control-plane", "worker"],
        &["control-plane", "etcd", "worker"],
    ];
    let roles = dice.pick(&layouts[..if is_bootable { 3 } else { layouts.len() }]);
    let nodes = roles.iter().zip(10..).map(|(roles, number)| {
        json!({
            "name": format!("node{number}"),
            "address": of_families(&format!("192.168.1.{number}"), &format!("fd00:1::{number}")),
            "roles": roles,
            "groups": if dice.one_in(2) { json!(["some"]) } else { json!([]) },
        })
    });
    json!({
        "kubernetesVersion": versions.kubernetes,
        "etcd": {"version": versions.etcd},
        "nodes": nodes.collect::<Value>(),
        "clusterCidr": of_families("10.244.0.0/16", "fd00:10:244::/56"),
        "groups": {"some": {}},
    })
}
