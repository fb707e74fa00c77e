//! One entry of `addons.charts`.

use crate::{artifact::CHARTS_FOLDER, components::prelude::*};

pub(super) const KIND: Kind = Kind::Record(&[
    ("chart", Kind::Text(Format::Chart)),
    ("repository", Kind::URL),
    ("version", Kind::Text(Format::ChartVersion)),
    ("namespace", Kind::NAME),
    ("values", Kind::Object),
    ("valuesFile", Kind::CREDENTIAL),
]);

#[derive(Clone, Copy)]
pub(super) struct Entry<'a>(pub &'a Value);

impl<'a> Entry<'a> {
    pub fn text(self, field: &str) -> Option<&'a str> {
        self.0[field].as_str()
    }

    /// What is missing is left empty, and the checks name it.
    pub fn origin(self) -> Option<Origin> {
        let (chart, version) = (self.text("chart")?, self.text("version").unwrap_or(""));
        let url = |text: &str| text.trim_end_matches('/').parse().unwrap_or_default();
        Some(match chart.split_once('/') {
            Some(("oci:", _)) => Origin::registry(chart, version),
            Some((CHARTS_FOLDER, file)) => Origin::Bundle(file.to_owned()),
            Some(_) => Origin::Download(url(chart)),
            None => Origin::Repository {
                url: self.text("repository").map(url).unwrap_or_default(),
                chart: chart.to_owned(),
                version: version.to_owned(),
            },
        })
    }

    /// Laid over the add-on's chart of that name, if there is one.
    pub fn chart(self, name: &str, of_addon: Option<Chart>) -> Option<Chart> {
        let namespace = self.text("namespace").unwrap_or(name);
        let own = || Some(Chart::new(name, namespace, self.origin()?, json!({})));
        let mut chart = of_addon.or_else(own)?;
        chart.origin = self.origin().unwrap_or(chart.origin);
        if self.0["values"].is_object() {
            value::merge(&mut chart.values, &self.0["values"], usize::MAX);
        }
        chart.values_file = self.text("valuesFile").map(|file| file.to_owned().into());
        Some(chart)
    }
}
