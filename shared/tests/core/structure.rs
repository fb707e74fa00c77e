//! Which module imports which, in every crate.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The first name of each path in a tree such as `{a::{b, c}, d}`, or of one path.
fn first_names(tree: &str) -> Vec<String> {
    let name = |rest: &str| {
        rest.trim_start()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    };
    let (mut names, mut depth) = (vec![name(tree)], 0);
    for (at, c) in tree.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (depth, c) {
            (0, _) => break,
            (1, '{' | ',') if c == ',' || at == 0 => names.push(name(&tree[at + 1..])),
            _ => {}
        }
    }
    names
}

/// For each file and folder at the top of a crate, those that it imports.
fn imports(source: &str) -> BTreeMap<String, BTreeSet<String>> {
    let (source, mut all) = (
        Path::new(ROOT).join(source),
        BTreeMap::<String, BTreeSet<String>>::new(),
    );
    for entry in walkdir::WalkDir::new(&source)
        .into_iter()
        .map(Result::unwrap)
    {
        let path = entry.path().strip_prefix(&source).unwrap();
        if path.extension().is_some_and(|it| it == "rs") && !path.starts_with("bin") {
            let module = path
                .iter()
                .next()
                .unwrap()
                .to_str()
                .unwrap()
                .trim_end_matches(".rs");
            let text = fs::read_to_string(entry.path()).unwrap();
            let names = text
                .split("crate::")
                .skip(1)
                .flat_map(first_names)
                .filter(|name| name != module);
            all.entry(module.to_owned()).or_default().extend(names);
        }
    }
    let modules: BTreeSet<String> = all.keys().cloned().collect();
    all.values_mut()
        .for_each(|names| names.retain(|name| modules.contains(name)));
    all
}

#[test]
fn each_layer_imports_only_those_that_the_architecture_lists_before_it() {
    let page = fs::read_to_string(format!("{ROOT}/ARCHITECTURE.md")).unwrap();
    for name in ["shared", "lifecycle"] {
        let section = page
            .split(&format!("### `{name}/src/`"))
            .nth(1)
            .unwrap()
            .split("\n#")
            .next()
            .unwrap();
        let cells = section
            .lines()
            .filter_map(|row| row.strip_prefix("| `")?.split(" |").next());
        let listed: Vec<&str> = cells
            .flat_map(|cell| cell.split(", "))
            .map(|it| it.trim_matches(['`', '/']))
            .collect();
        let place = |module: &str| {
            listed
                .iter()
                .position(|it| it.trim_end_matches(".rs") == module)
                .unwrap_or_else(|| panic!("{module} is not listed"))
        };
        for (module, used) in imports(&format!("{name}/src"))
            .iter()
            .filter(|(module, _)| *module != "lib")
        {
            let upward = Vec::from_iter(used.iter().filter(|used| place(used) > place(module)));
            assert!(
                place(module) < listed.len() && upward.is_empty(),
                "{module} imports {upward:?}"
            );
        }
    }
}

#[test]
fn no_circle_of_imports_passes_through_a_folder() {
    let mut circles = Vec::new();
    for source in [
        "import/src",
        "backend/src",
        "backend/src/bin/kubeloom",
        "frontend/src",
        "frontend/engine/src",
    ] {
        let all = imports(source);
        for folder in all
            .keys()
            .filter(|module| Path::new(ROOT).join(source).join(module).is_dir())
        {
            let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(&all[folder]));
            while let Some(module) = next.pop() {
                next.extend(all[module].iter().filter(|used| reached.insert(*used)));
            }
            circles.extend(
                reached
                    .contains(folder)
                    .then(|| format!("{source}/{folder}")),
            );
        }
    }
    assert_eq!(circles, [""; 0]);
}
