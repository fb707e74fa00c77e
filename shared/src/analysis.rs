//! The front door: text in, a cluster and its problems out.

use crate::{
    checks,
    cluster::{Cluster, Settings},
    components::general::{IGNORED_WARNINGS, subnets},
    description,
    diagnostic::Diagnostic,
    limits::Room,
    report::Report,
    text,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    pub diagnostics: Vec<Diagnostic>,
    /// None where the text is no description at all.
    pub root: Option<text::Node>,
    /// As much as could be read. It may be rendered only through [`Analysis::accepted`].
    pub cluster: Option<Cluster>,
}

impl Analysis {
    pub fn accepted(&self) -> Option<&Cluster> {
        let has_errors = self.diagnostics.iter().any(Diagnostic::is_error);
        self.cluster.as_ref().filter(|_| !has_errors)
    }
}

impl From<Diagnostic> for Analysis {
    fn from(refusal: Diagnostic) -> Self {
        Self {
            diagnostics: vec![refusal],
            root: None,
            cluster: None,
        }
    }
}

/// What a description's text does not say.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// Begins with the date, as `2027-01-31`. While it is empty, no release has ended.
    pub today: &'a str,
    /// The cluster as it was last rendered. It keeps its versions, its nodes their subnets, and those that left stay out.
    pub earlier: Option<&'a Cluster>,
    /// Whether subnets are handed out anew all the same.
    pub moves_subnets: bool,
}

pub fn analyse(text: &str) -> Analysis {
    analyse_in(text, Context::default())
}

pub fn analyse_in(text: &str, context: Context) -> Analysis {
    let mut analysis = match text::parse_all(text) {
        Ok(documents) => analyse_parsed(text, documents, context),
        Err(refusal) => refusal.into(),
    };
    let may_outgrow = text.len() + description::MOST_PIN_BYTES > Room::DESCRIPTION.bytes;
    if let Some(cluster) = analysis.accepted().filter(|_| may_outgrow) {
        let refusal = description::pinned_text(text, cluster).err();
        analysis.diagnostics.extend(refusal);
    }
    analysis
}

/// For what kubeloom itself wrote, which may be larger than what it was given.
pub fn analyse_rendered(text: &str) -> Analysis {
    match text::parse_all_within(text, Room::LOCK) {
        Ok(documents) => analyse_parsed(text, documents, Context::default()),
        Err(refusal) => refusal.into(),
    }
}

/// For a caller that has the text's documents already.
pub fn analyse_parsed(text: &str, documents: Vec<text::Node>, context: Context) -> Analysis {
    if let Some(refusal) = description::refusal(&documents) {
        return refusal.positioned_in(text).into();
    }
    let root = documents.into_iter().next().unwrap_or(text::Node {
        span: 0..0,
        kind: text::Kind::Null,
    });
    let mut report = Report::default();
    let mut cluster = description::decode(&root, &mut report);
    if let Some(earlier) = context.earlier {
        description::keep_versions(&mut cluster, &root, earlier, &mut report);
        description::note_removed_nodes(&mut cluster, earlier);
    }
    let settled = context.earlier.filter(|_| !context.moves_subnets);
    subnets::assign(&mut cluster, &settled.map(subnets::of).unwrap_or_default());
    checks::run(&cluster, context.today, &mut report);
    Analysis {
        diagnostics: report.finish(text, &root, &cluster.get(&IGNORED_WARNINGS)),
        root: Some(root),
        cluster: Some(cluster),
    }
}
