use super::*;
use shared::{components::table, value::joined};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/from-nixos.md");
const MARK: &str = "<!-- The rest is written from import/src/nixos/table.rs. -->\n";

fn listed(names: &str) -> String {
    joined(
        names.split_whitespace().map(|name| format!("`{name}`")),
        ", ",
    )
}

fn section(group: &Group) -> String {
    let mut text = format!("\n## `{}`\n", group.prefix);
    if !group.same.is_empty() {
        let place = match group.section.strip_suffix('.') {
            Some(section) => format!("under `{section}`"),
            None => "at the top level".to_owned(),
        };
        text += &format!("\nThe same name, {place}: {}.\n", listed(group.same));
    }
    if !group.others.is_empty() {
        text += "\n| NixOS | kubeloom |\n|---|---|\n";
    }
    for (names, fate) in group.others {
        let counterpart = match fate {
            Becomes(key, "") => format!("`{key}`"),
            Becomes(key, note) => format!("`{key}`: {note}"),
            ByHand(key, note) => format!("`{key}`, not imported: {note}"),
            Implied(note) | Needless(note) | OfHost(note) => format!("None: {note}"),
        };
        text += &format!("| {} | {counterpart} |\n", listed(names));
    }
    text
}

#[test]
fn the_page_has_every_option() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (introduction, _) = page.split_once(MARK).unwrap();
    let expected = format!(
        "{introduction}{MARK}{}",
        joined(GROUPS.iter().map(section), "")
    );
    if std::env::var_os("KUBELOOM_WRITE").is_some() {
        std::fs::write(PAGE, &expected).unwrap();
    } else {
        assert!(page == expected, "run this test with KUBELOOM_WRITE=1");
    }
}

#[test]
fn every_counterpart_is_an_option() {
    for name in options() {
        match fate(&name) {
            Some(Becomes(key, _) | ByHand(key, _)) => {
                assert!(key == ROLES || table::find(key).is_some(), "{name}: {key}")
            }
            Some(Implied(_) | Needless(_) | OfHost(_)) => {}
            None => panic!("{name} has no namesake"),
        }
    }
}
