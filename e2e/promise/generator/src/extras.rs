//! Values for what the catalogue describes: feature gates, `extraOpts` and `extraConfig`.
//! They are drawn by type alone, right or wrong: the checks must tell which.

use crate::Dice;
use serde_json::{Map, Value, json};
use shared::{
    catalogue::{ETCD, ETCD_GATES, Kind, Row, Scalar, View, rules::Demand},
    value,
};

pub fn gates(dice: &mut Dice, view: View) -> Value {
    let all = view.table.rows();
    let mut gates = Map::new();
    for _ in 0..dice.count(1, 3) {
        let current: Vec<&Row> = view.rows().collect();
        let gate = if dice.one_in(8) {
            dice.pick_ref(all)
        } else {
            dice.pick(&current)
        };
        gates.insert(gate.name.into(), dice.one_in(2).into());
    }
    gates.into()
}

pub fn flags(dice: &mut Dice, view: View) -> Value {
    let mut flags = Map::new();
    let rows: Vec<&Row> = view
        .rows()
        .filter(|row| !NEED_THE_WORLD.contains(&row.name))
        .collect();
    for _ in 0..dice.count(1, 2) {
        let row = dice.pick(&rows);
        if let Some(value) = of_row(dice, view, row).filter(|_| !BEYOND_A_TRIAL.contains(&row.name))
        {
            flags.insert(row.name.into(), value::flag_text(&value).into());
        }
    }
    flags.into()
}

pub fn config(dice: &mut Dice, view: View) -> Value {
    let mut config = json!({});
    let is_in_list = |row: &Row| {
        let parent = row
            .name
            .rsplit_once('.')
            .and_then(|(parent, _)| view.get(parent));
        parent.is_some_and(|parent| parent.kind() != Kind::Object)
    };
    let rows: Vec<&Row> = view
        .rows()
        .filter(|row| !is_in_list(row) && !NEED_THE_WORLD.contains(&row.name))
        .collect();
    for _ in 0..dice.count(1, 2) {
        let row = dice.pick(&rows);
        if let Some(value) = of_row(dice, view, row) {
            value::set(&mut config, row.name, value);
        }
    }
    config
}

/// Whether these start depends on the host's cgroups.
const NEED_THE_WORLD: [&str; 3] = ["failCgroupV1", "fail-cgroupv1", "singleProcessOOMKill"];
/// These work in a unit, but a trial may not lock memory, nor wait for hours.
const BEYOND_A_TRIAL: [&str; 3] = [
    "experimental-memory-mlock",
    "memory-mlock",
    "controller-start-interval",
];

/// None for free text that no rule speaks of, which mostly names a file that would have to exist.
fn of_row(dice: &mut Dice, view: View, row: &Row) -> Option<Value> {
    match row.kind() {
        Kind::One(Scalar::Bool) => Some(dice.one_in(2).into()),
        Kind::One(Scalar::Integer { .. }) => Some(
            dice.pick(&[-1, 0, 1, 2, 5, 50, 90, 100, 1000, 65536, 1_000_000])
                .into(),
        ),
        Kind::One(Scalar::Float) => Some(dice.pick(&[-1.0, 0.0, 0.01, 0.5, 1.0, 50.5]).into()),
        Kind::One(Scalar::Duration) => Some(
            dice.pick(&["-1s", "0s", "500ms", "2s", "10s", "45s", "5m", "2h", "1d"])
                .into(),
        ),
        Kind::One(Scalar::Quantity) => Some(dice.pick(&["0", "64Ki", "1MB"]).into()),
        Kind::One(Scalar::Ports) => Some(dice.pick(&["20000-22767", "31000+100", "9-1"]).into()),
        Kind::One(Scalar::Text) => text(dice, view, row, Demand::In).map(Value::from),
        Kind::List("string") => text(dice, view, row, Demand::In).map(|item| json!([item])),
        Kind::List("int32") => Some(json!([dice.pick(&[0, 23, 29, 30, 4588])])),
        // Only etcd takes its gates as a flag alone.
        Kind::Map("bool") if view.table.name == ETCD.name => {
            let gate = dice.pick_ref(ETCD_GATES.rows());
            Some(format!("{}={}", gate.name, dice.one_in(2)).into())
        }
        Kind::Map("string") => {
            let key = text(dice, view, row, Demand::Keys)?;
            Some(json!({key: dice.pick(&["100Mi", "10%", "1", "30s", "1GB"])}))
        }
        _ => None,
    }
}

fn text(dice: &mut Dice, view: View, row: &Row, demand: Demand) -> Option<&'static str> {
    let rule = view
        .rules()
        .find(|rule| rule.subject == row.name && rule.demand == demand)?;
    let choices: Vec<&str> = rule.object.split(',').chain(["wrong"]).collect();
    Some(dice.pick(&choices))
}
