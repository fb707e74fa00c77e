//! A checksum that guards nothing, or that contradicts another, must not pass for a safeguard.

use crate::{
    artifact::ARCHITECTURES,
    cluster::{Host, Settings},
    components,
    components::{archive_of, general::CHECKSUMS},
    diagnostic::{Code, nearest, quoted},
    report::Report,
};

pub fn check(host: Host, report: &mut Report) {
    let checksums = host.get(&CHECKSUMS);
    if checksums.is_empty() {
        return;
    }
    let names = components::downloads().flat_map(str::split_whitespace);
    let keys: Vec<String> = names
        .flat_map(|name| ARCHITECTURES.map(|arch| format!("{name}-{arch}")))
        .collect();
    for (key, sum) in &checksums {
        let path = host.entry_path(&CHECKSUMS, key);
        let Some((name, arch)) = key.rsplit_once('-').filter(|_| keys.contains(key)) else {
            report.warning(
                Code::IneffectiveOption,
                path,
                format!("no download is called {}", quoted(key)),
                match nearest(key, keys.iter().map(String::as_str)) {
                    Some(meant) => format!("Did you mean `{meant}`?"),
                    None => {
                        "Name the program and the architecture, as in `flanneld-amd64`.".to_owned()
                    }
                },
            );
            continue;
        };
        let earlier = archive_of(name)
            .take_while(|other| *other != name)
            .map(|other| format!("{other}-{arch}"));
        for other in earlier.filter(|other| checksums.get(other).is_some_and(|other| other != sum))
        {
            let message =
                format!("`{key}` and `{other}` come in one archive, which has one checksum");
            report.error(
                Code::ConflictingOptions,
                path.clone(),
                message,
                "Give the archive's SHA-256, under either name.",
            );
        }
    }
}
