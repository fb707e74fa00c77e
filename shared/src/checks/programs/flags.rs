//! `extraOpts`: each flag is known, has a value of its type, and leaves alone what kubeloom manages.

use super::{
    Subject,
    demands::Setting,
    names::{FLAG, Name},
};
use crate::{
    catalogue::{Kind, Row, Scalar},
    diagnostic::{Code, Diagnostic, quoted},
    path::Path,
    report::Report,
};

/// A flag from `extraOpts` that the program knows, and whose values are of its type.
pub struct Extra {
    pub row: &'static Row,
    pub setting: Setting,
    pub path: Path,
}

pub fn read(subject: &Subject, report: &mut Report) -> Vec<Extra> {
    let view = subject.flags();
    let mut extras = Vec::new();
    for (written, values, path) in subject.extra_flags() {
        // Kubernetes' programs read `_` as `-`; etcd does not.
        let text = &if subject.is_etcd() {
            written
        } else {
            written.replace('_', "-")
        };
        let name = Name {
            sort: &FLAG,
            view,
            text,
            path: &path,
        };
        if subject.is_forced(text) || report.is_full() {
            continue;
        }
        let Some(row) = view.get(text) else {
            report.add(name.absent_key());
            continue;
        };
        // A flag without a value was read as `=true`.
        if values == ["true"]
            && matches!(row.kind(), Kind::One(Scalar::Text) | Kind::List("string"))
        {
            report.error(
                Code::MissingValue,
                path.clone(),
                format!("{} needs a value", name.shown()),
                format!("Write `--{text}=` and then the value."),
            );
            continue;
        }
        match split(row, &values) {
            Ok(mut setting) => {
                if matches!(row.kind(), Kind::One(_))
                    && values.iter().any(|value| *value != values[0])
                {
                    let message = format!(
                        "{} is given more than once, and only the last value counts",
                        name.shown()
                    );
                    report.warning(Code::DuplicateKey, path.clone(), message, "Keep one.");
                }
                setting.path = Some(path.clone());
                extras.push(Extra { row, setting, path });
            }
            Err((value, wanted)) => {
                let message = format!("{} takes {wanted}, not {}", name.shown(), quoted(&value));
                let problem = Diagnostic::error(Code::WrongType, message).at(path.clone());
                let meant =
                    crate::text::boolean(&value).filter(|_| row.kind() == Kind::One(Scalar::Bool));
                report.add(match meant {
                    Some(meant) => problem
                        .help(format!("Write `--{text}={meant}`."))
                        .fix_with(meant),
                    None => problem.help(format!("Write `--{text}=` and then {wanted}.")),
                });
            }
        }
    }
    extras
}

/// A flag's values as the program takes them apart, or else the value at fault and what was wanted.
pub fn split(row: &Row, values: &[String]) -> Result<Setting, (String, &'static str)> {
    let typed = |kind: Kind, text: &str| match kind {
        Kind::One(scalar) if scalar.takes(text) => Ok(scalar.normal_form(text)),
        Kind::One(scalar) => Err((text.to_owned(), scalar.describe())),
        _ => Ok(text.to_owned()),
    };
    let pieces = || {
        values
            .iter()
            .flat_map(|value| value.split(','))
            .filter(|piece| !piece.is_empty())
    };
    let mut setting = Setting::default();
    match row.kind() {
        Kind::List(inner) => {
            setting.items = pieces()
                .map(|item| typed(Kind::named(inner), item))
                .collect::<Result<_, _>>()?;
        }
        Kind::Map(inner) => {
            for piece in pieces() {
                let (key, value) = entry(row.name, piece)
                    .ok_or_else(|| (piece.to_owned(), entry_form(row.name)))?;
                setting.keys.push(key.trim().to_owned());
                setting.items.push(typed(Kind::named(inner), value.trim())?);
            }
        }
        kind => {
            for value in values {
                setting.items = vec![typed(kind, value)?];
            }
        }
    }
    // etcd's flags have no type for lists, so its one list of names is split here.
    if row.name == "cipher-suites" {
        setting.items = pieces().map(str::to_owned).collect();
    }
    Ok(setting)
}

fn is_threshold(flag: &str) -> bool {
    ["eviction-hard", "eviction-soft"].contains(&flag)
}

fn entry<'a>(flag: &str, piece: &'a str) -> Option<(&'a str, &'a str)> {
    let may_be_bare = [
        "runtime-config",
        "allow-metric-labels",
        "oidc-required-claim",
    ]
    .contains(&flag);
    let separator = if is_threshold(flag) { '<' } else { '=' };
    piece
        .split_once(separator)
        .or(may_be_bare.then_some((piece, "")))
}

fn entry_form(flag: &str) -> &'static str {
    if is_threshold(flag) {
        "pairs such as `memory.available<500Mi`"
    } else {
        "pairs such as `key=value`"
    }
}
