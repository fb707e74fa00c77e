//! What to tell someone whose key is no option.

use super::renamed::{
    Successor, {self},
};
use crate::{
    components::table,
    diagnostic::{Code, Diagnostic, Edit, nearest, quoted},
    path::Path,
};

/// Other words for a node's own fields.
const NODE_SYNONYMS: [(&str, &str); 6] = [
    ("ip", "address"),
    ("addresses", "address"),
    ("host", "address"),
    ("hostname", "name"),
    ("podCidr", "podNet"),
    ("podCIDR", "podNet"),
];

/// `name` was found below `prefix`, where `fields` are allowed beside the options.
pub(super) fn explain(
    prefix: &str,
    name: &str,
    fields: &[&'static str],
    path: &Path,
) -> Diagnostic {
    let key = format!("{prefix}{name}");
    let problem = |code, message: String| Diagnostic::error(code, message).at(path.clone());
    let rename = |problem: Diagnostic, to: &str| {
        problem.fix(
            format!("Rename to {to}"),
            Edit::Rename(path.clone(), to.to_owned()),
        )
    };
    let unknown = problem(
        Code::UnknownOption,
        format!("there is no option {}", quoted(&key)),
    );

    if table::find(&key).is_some() {
        let nested = name.split('.').rev().fold("…".to_owned(), |inner, part| {
            format!("{{{part}: {inner}}}")
        });
        return unknown.help(format!("Nest its parts: `{nested}`."));
    }
    if let Some((_, field)) = NODE_SYNONYMS
        .iter()
        .find(|(other, field)| *other == name && fields.contains(field))
    {
        return rename(unknown.help(format!("A node calls this `{field}`.")), field);
    }
    match renamed::successor(&key) {
        Some(Successor::Option(new)) => {
            let renamed = problem(
                Code::RenamedOption,
                format!("{} is called `{new}` here", quoted(&key)),
            )
            .help(format!("Use `{new}`."));
            return match new.strip_prefix(prefix).filter(|rest| !rest.contains('.')) {
                Some(sibling) => rename(renamed, sibling),
                None => renamed,
            };
        }
        Some(Successor::Advice(advice)) => {
            return problem(
                Code::RenamedOption,
                format!("{} is not an option here", quoted(&key)),
            )
            .help(advice);
        }
        None => {}
    }

    let siblings =
        table::below(prefix).filter_map(|spec| spec.key[prefix.len()..].split('.').next());
    if let Some(meant) = nearest(name, fields.iter().copied().chain(siblings)) {
        return rename(unknown.help(format!("Did you mean `{meant}`?")), meant);
    }
    let elsewhere: Vec<String> = table::all()
        .filter(|spec| spec.key.rsplit('.').next() == Some(name))
        .take(4)
        .map(|spec| format!("`{}`", spec.key))
        .collect();
    unknown.help(if !elsewhere.is_empty() {
        format!("Did you mean {}? Check its indentation.", elsewhere.join(" or "))
    } else if name.contains(':') {
        "Put a space after the colon.".to_owned()
    } else {
        "`kubeloom explain` lists the options. A component's other flags go in its `extraOpts`, and keys that only hold anchors start with `x-`.".to_owned()
    })
}
