//! Files that are made from the code and kept in the repository.
//! `UPDATE_EXPECT=1 cargo test --test core generated` writes them; otherwise they are checked.

use expect_test::expect_file;
use lifecycle::bundle;
use shared::{
    cluster::{Scope, Spec, node, pool},
    diagnostic::Code,
    examples,
};
use std::{collections::BTreeMap, fmt::Write};

fn assert_file(path: &str, contents: &str) {
    expect_file![format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))].assert_eq(contents);
}

/// Shows only that the output did not change unawares. Real programs judge it in e2e/.
#[test]
fn examples_render_as_pinned() {
    let scripts: Vec<String> = bundle::static_files().map(|file| file.path).collect();
    for example in examples::ALL {
        let (mut text, mut first_with) = (String::new(), BTreeMap::new());
        for file in bundle::files(&crate::support::cluster(example.text))
            .filter(|file| !scripts.contains(&file.path))
        {
            match first_with.get(&file.contents) {
                Some(same) => writeln!(text, "==> {} is {same}", file.path),
                None => write!(text, "==> {}\n{}", file.path, file.contents),
            }
            .unwrap();
            first_with.entry(file.contents).or_insert(file.path);
        }
        assert_file(&format!("shared/tests/pinned/{}.txt", example.name), &text);
    }
}

fn option_row(spec: &Spec) -> String {
    let marks = [(spec.scope == Scope::Cluster, " C"), (spec.sensitive, " S")];
    let marks: String = marks
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, mark)| *mark)
        .collect();
    let cells = [
        spec.kind.describe(),
        spec.describe_default().unwrap_or_default(),
        spec.becomes.describe().unwrap_or_default(),
        spec.help.to_owned(),
    ];
    format!("| `{}`{marks} | {} |\n", spec.key, cells.join(" | "))
}

#[test]
fn option_reference() {
    let mut page = String::from(
        "# Options

This page is generated from the option table. `kubeloom explain OPTION` shows one entry, and
[the description](description.md) explains the layers.

An option can be set at the top level, in a group, in a pool or on a node, unless it is marked **C**: it is then a fact of the whole
cluster. **S** marks a sensitive option, which runs code, grants access or redirects a download.
",
    );
    for (title, fields) in [("Nodes", node::OPTIONS), ("Pools", pool::OPTIONS)] {
        write!(
            page,
            "\n## {title}\n\n| Field | Type | Meaning |\n|---|---|---|\n"
        )
        .unwrap();
        for spec in fields {
            writeln!(
                page,
                "| `{}` | {} | {} |",
                spec.key,
                spec.kind.describe(),
                spec.help
            )
            .unwrap();
        }
    }
    for section in shared::components::ALL
        .iter()
        .filter(|section| !section.options.is_empty())
    {
        write!(
            page,
            "\n## {}\n\n| Option | Type | Default | Becomes | Meaning |\n|---|---|---|---|---|\n",
            section.title
        )
        .unwrap();
        page.extend(section.options.iter().map(|spec| option_row(spec)));
    }
    assert_file("docs/options.md", &page);
}

#[test]
fn diagnostic_reference() {
    let mut page = String::from(
        "# Diagnostics

This page is generated from the table of codes. Codes are stable. An error stops a render; a warning does not, and
`checks.ignore` silences it by its code.

| Code | Meaning |
|---|---|
",
    );
    page.extend(
        Code::ALL
            .iter()
            .map(|code| format!("| `{}` | {} |\n", code.as_str(), code.explanation())),
    );
    assert_file("docs/diagnostics.md", &page);
}
