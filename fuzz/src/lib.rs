//! What the targets that make whole descriptions assert.

use shared::{analyse, description};

pub fn analyse_and_render(text: &str) {
    let analysis = analyse(text);
    for span in analysis
        .diagnostics
        .iter()
        .filter_map(|problem| problem.span.clone())
    {
        assert!(text.get(span).is_some());
    }
    let Some(cluster) = analysis.accepted() else {
        return;
    };
    let pinned = description::pinned(cluster);
    let again = analyse(&pinned);
    let again = again
        .accepted()
        .unwrap_or_else(|| panic!("{pinned}{:?}", again.diagnostics));
    for (host, same) in cluster.hosts().zip(again.hosts()) {
        let files = shared::render::host_files(host);
        let is_inside = |path: &str| path.split('/').all(|part| !["", ".", ".."].contains(&part));
        assert!(files.iter().all(|file| is_inside(&file.path)));
        assert!(files == shared::render::host_files(same), "{pinned}");
    }
}
