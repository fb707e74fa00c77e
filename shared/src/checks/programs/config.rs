//! `extraConfig`: each field is known and has a value of its type.

use super::{
    demands::Setting,
    names::{FIELD, Name},
    subject::{Subject, Values},
};
use crate::{
    catalogue::{Kind, Scalar, View, below},
    diagnostic::{Code, Diagnostic, quoted},
    path::{Path, Segment},
    report::Report,
    value::flag_text,
};
use serde_json::Value;

/// The fields of `extraConfig` that the program knows, and whose values are of their types.
pub fn read(subject: &Subject, view: View, config: &Value, report: &mut Report) -> Values {
    let mut walk = Walk {
        subject,
        view,
        report,
        refused: Vec::new(),
    };
    walk.value(Kind::Object, "", config, &Path::root());
    let mut fields = flatten(view, config);
    fields.retain(|name, _| !subject.is_forced(name) && !walk.refused.contains(name));
    for (name, setting) in &mut fields {
        setting.path = Some(subject.config_path(&Path::of(name)));
    }
    fields
}

/// Each known field that is not a struct, by its dotted name.
pub fn flatten(view: View, config: &Value) -> Values {
    let mut fields = Values::new();
    let mut pending = vec![("", config)];
    while let Some((field, value)) = pending.pop() {
        for (key, inner) in value.as_object().into_iter().flatten() {
            match view
                .get(&below(field, key))
                .filter(|_| !key.contains('.') && !inner.is_null())
            {
                Some(row) if row.kind() == Kind::Object => pending.push((row.name, inner)),
                Some(row) => drop(fields.insert(row.name, setting(inner))),
                None => {}
            }
        }
    }
    fields
}

fn setting(value: &Value) -> Setting {
    let (keys, items) = match value {
        Value::Array(items) => (Vec::new(), items.iter().map(item_text).collect()),
        Value::Object(entries) => {
            let present = entries.iter().filter(|(_, value)| !value.is_null());
            present
                .map(|(key, value)| (key.clone(), flag_text(value)))
                .unzip()
        }
        one => (Vec::new(), vec![flag_text(one)]),
    };
    Setting {
        items,
        keys,
        path: None,
    }
}

/// A taint is given the form that it has in a flag.
fn item_text(item: &Value) -> String {
    let part = |name| item[name].as_str().unwrap_or_default();
    match item.get("effect").or(item.get("key")) {
        Some(_) => format!("{}={}:{}", part("key"), part("value"), part("effect")),
        None => flag_text(item),
    }
}

struct Walk<'a> {
    subject: &'a Subject<'a>,
    view: View,
    report: &'a mut Report,
    refused: Vec<&'static str>,
}

impl Walk<'_> {
    /// `at` is the value's place within `extraConfig`.
    fn value(&mut self, kind: Kind, field: &'static str, value: &Value, at: &Path) {
        match (kind, value) {
            (Kind::Any, _) | (_, Value::Null) => {}
            _ if self.report.is_full() => {}
            (Kind::Object, Value::Object(entries)) => {
                for (key, inner) in entries {
                    self.member(&below(field, key), inner, &at.key(key));
                }
            }
            (Kind::Map(inner), Value::Object(entries)) => {
                for (key, entry) in entries {
                    self.value(Kind::named(inner), field, entry, &at.key(key));
                }
            }
            (Kind::List(inner), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.value(Kind::named(inner), field, item, &at.index(index));
                }
            }
            (Kind::One(scalar), _) if takes(scalar, value) => {}
            _ => {
                let wanted = match kind {
                    Kind::One(scalar) => scalar.describe(),
                    Kind::List(_) => "a list",
                    _ => "a map",
                };
                let found = match value {
                    Value::Array(_) => "a list".to_owned(),
                    Value::Object(_) => "a map".to_owned(),
                    one => quoted(&flag_text(one)),
                };
                let problem = Diagnostic::error(
                    Code::WrongType,
                    format!("`{field}` takes {wanted}, not {found}"),
                );
                self.report.add(
                    problem
                        .at(self.subject.config_path(at))
                        .help(format!("Write {wanted}.")),
                );
                self.refused.push(field);
            }
        }
    }

    fn member(&mut self, field: &str, value: &Value, at: &Path) {
        if self.subject.is_forced(field) {
            return;
        }
        let path = &self.subject.config_path(at);
        let name = Name {
            sort: &FIELD,
            view: self.view,
            text: field,
            path,
        };
        let Some(row) = self.view.get(field) else {
            self.report.add(name.absent_key());
            return;
        };
        if matches!(at.segments().last(), Some(Segment::Key(key)) if key.contains('.')) {
            let problem = Diagnostic::error(
                Code::UnknownField,
                format!("{} is one key with dots in it", name.shown()),
            );
            self.report.add(
                problem
                    .at(path.clone())
                    .help("Nest the parts, as in `logging: {format: json}`."),
            );
            return;
        }
        if self.view.is_deprecated(field) {
            self.report.add(name.deprecated().fix_by_removing());
        }
        self.value(row.kind(), row.name, value, at);
    }
}

fn takes(scalar: Scalar, value: &Value) -> bool {
    let is_number = matches!(scalar, Scalar::Integer { .. } | Scalar::Float);
    match value {
        Value::Bool(_) => scalar == Scalar::Bool,
        Value::Number(number) => {
            (is_number || scalar == Scalar::Quantity) && scalar.takes(&number.to_string())
        }
        Value::String(text) => !is_number && scalar != Scalar::Bool && scalar.takes(text),
        _ => false,
    }
}
