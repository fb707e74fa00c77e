//! All that kubeloom's page computes, free of any browser: a [`Job`] goes in and a [`Snapshot`] comes out.
//!
//! The page runs it itself for a small description. The `worker` binary runs it for a large one,
//! and alone holds the code that makes keys, assembles zips, plans and imports.

mod addresses;
pub mod bundles;
mod change;
mod form;
pub mod highlight;
pub mod history;
pub mod imports;
pub mod nodes;
pub mod options;
pub mod presets;
mod preview;
mod problems;
pub mod registries;
pub mod sensitive;
pub mod series;
pub mod shelf;
pub mod snapshot;
mod style;
pub mod task;
#[cfg(test)]
mod tests;
mod topology;
pub mod upstream;
pub mod widget;
pub mod words;

use shared::{
    Analysis, Context,
    cluster::Cluster,
    diagnostic::{Code, Diagnostic},
    link,
    text::Node,
};
use snapshot::{Change, Job, Problem, Snapshot, Tab};
use std::rc::Rc;

#[derive(Default)]
pub struct Engine {
    /// Kept so that scrolling, or picking another file, analyses nothing again.
    reading: Option<Reading>,
    editor: change::Editor,
    previewer: preview::Previewer,
}

/// All that follows from the text alone.
struct Reading {
    text: String,
    fragment: Option<String>,
    has_secret: bool,
    problems: Vec<Problem>,
    understood: Option<(Node, Rc<Cluster>)>,
}

impl Engine {
    pub fn run(
        &mut self,
        Job {
            text,
            changes,
            view,
            today,
            work,
            edit,
        }: Job,
    ) -> Snapshot {
        let context = Context {
            today: &today,
            ..Context::default()
        };
        let mut snapshot = Snapshot::default();
        let mut known = self.reading.take().filter(|reading| reading.text == text);
        if !changes.is_empty() {
            let root = known
                .as_ref()
                .and_then(|known| Some(known.understood.as_ref()?.0.clone()));
            match self.editor.apply(&text, root, &changes) {
                Ok((changed, _)) if changed == text => {}
                Ok((changed, root)) => {
                    let analysis = shared::analyse_parsed(&changed, vec![root], context);
                    snapshot.text = Some(changed.clone());
                    known = Some(self.read(changed, analysis, (work, edit)));
                }
                Err(Diagnostic { message, help, .. }) => {
                    snapshot.refusal = Some(format!("That change was not made: {message}. {help}"));
                }
            }
        }
        let reading = known.unwrap_or_else(|| {
            self.read(
                text.clone(),
                shared::analyse_in(&text, context),
                (work, edit),
            )
        });
        (snapshot.fragment, snapshot.has_secret) = (reading.fragment.clone(), reading.has_secret);
        snapshot.problems = problems::summary(&reading.problems);
        if let Some((root, cluster)) = &reading.understood {
            let source = form::Source {
                text: &reading.text,
                root,
                cluster,
                problems: &reading.problems,
            };
            snapshot.form = Some(source.form(&view));
            match view.tab {
                Tab::Files => {}
                Tab::Topology => snapshot.topology = Some(topology::of(cluster)),
                Tab::Addresses => snapshot.addresses = Some(addresses::of(cluster)),
            }
        }
        if view.tab == Tab::Files {
            snapshot.preview = self.previewer.preview(&view);
        }
        self.reading = Some(reading);
        snapshot
    }

    fn read(&mut self, text: String, analysis: Analysis, stamp: (u64, u64)) -> Reading {
        let Analysis {
            diagnostics,
            root,
            cluster,
        } = analysis;
        let problems = problems::all(&diagnostics, root.as_ref());
        let cluster = cluster.map(Rc::new);
        if let Some(cluster) = cluster
            .as_ref()
            .filter(|_| !problems.iter().any(|p| p.is_error))
        {
            self.previewer.advance(cluster.clone(), &text, stamp);
        }
        let has_secret = diagnostics
            .iter()
            .any(|problem| problem.code == Code::SecretData);
        Reading {
            fragment: (!has_secret)
                .then(|| link::encode(&text))
                .filter(|fragment| fragment.len() <= link::MAX_LENGTH),
            has_secret,
            text,
            problems,
            understood: root.zip(cluster),
        }
    }
}

/// The text after these changes. If one is refused, it is left as it is.
pub fn changed(text: &str, changes: &[Change]) -> String {
    if changes.is_empty() {
        return text.to_owned();
    }
    change::Editor::default()
        .apply(text, None, changes)
        .map_or_else(|_| text.to_owned(), |(changed, _)| changed)
}

/// The text with its defaults pinned, so that it means the same next year. None where it has errors, or takes no edits.
/// `earlier` is the description of its last bundle, whose nodes keep their subnets.
pub fn pinned(text: &str, earlier: Option<&str>) -> Option<String> {
    let earlier = earlier.and_then(|earlier| shared::analyse(earlier).cluster);
    let context = Context {
        earlier: earlier.as_ref(),
        ..Context::default()
    };
    shared::description::with_pins(text, shared::analyse_in(text, context).accepted()?).ok()
}

/// The text of a file that is a description, sound or not. Any other file is for the importers.
pub fn description_in(name: &str, bytes: &[u8]) -> Option<String> {
    let text = shared::text::decode(bytes).ok()?;
    let is_ours = match shared::text::parse_all(&text).as_deref() {
        Ok([root]) => {
            let is_known = |key: &str| {
                ["nodes", "groups", "pools"].contains(&key)
                    || shared::components::table::below(key).next().is_some()
            };
            let has_nodes = root
                .get("nodes")
                .is_some_and(|nodes| nodes.get("hosts").is_none());
            root.get("kind").is_none()
                && (has_nodes
                    || root.entries().first().is_some_and(|_| {
                        root.entries()
                            .iter()
                            .all(|entry| is_known(&entry.key) && entry.value.get("hosts").is_none())
                    }))
        }
        Ok(_) => false,
        // A broken description opens in the editor, where it can be mended.
        Err(_) => name.ends_with(".json") || text.lines().any(|line| line.starts_with("nodes:")),
    };
    is_ours.then_some(text)
}
