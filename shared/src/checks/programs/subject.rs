//! One program on one host: what kubeloom gives it, and what the description adds.

use super::{
    Program, config,
    demands::{Given, Setting},
    flags::{
        Extra, {self},
    },
    gated_apis::{
        Missing, {self},
    },
    gates::GateStates,
    lists, managed,
    names::{FLAG, Name},
};
use crate::{
    artifact::Artifacts,
    catalogue::{
        View, {self},
    },
    cluster::{Becomes, Host, Settings},
    components::{etcd, general::KUBERNETES_VERSION},
    diagnostic::{Code, Diagnostic},
    path::{Path, Segment},
    release::Version,
    report::Report,
};
use std::collections::{BTreeMap, BTreeSet};

pub type Values = BTreeMap<&'static str, Setting>;

pub struct Subject<'a> {
    pub program: &'static Program,
    pub host: Host<'a>,
    pub version: Version,
    artifacts: &'a Artifacts<'a>,
    forced: &'a BTreeSet<String>,
}

impl<'a> Subject<'a> {
    pub fn new(
        program: &'static Program,
        artifacts: &'a Artifacts<'a>,
        forced: &'a BTreeSet<String>,
    ) -> Self {
        let host = artifacts.host;
        // Only the kubelet and kube-proxy, which have configuration files, may lag behind the cluster.
        let version = match program {
            Program { gates: None, .. } => host.get(&etcd::VERSION),
            Program { config: None, .. } => host.cluster.get(&KUBERNETES_VERSION),
            _ => host.get(&KUBERNETES_VERSION),
        };
        Self {
            program,
            host,
            version,
            artifacts,
            forced,
        }
    }

    pub fn name(&self) -> &'static str {
        self.program.component.service
    }

    pub fn is_etcd(&self) -> bool {
        self.name() == etcd::COMPONENT.service
    }

    pub fn is_forced(&self, name: &str) -> bool {
        self.forced.contains(name)
    }

    pub fn flags(&self) -> View {
        self.program.flags.at(&self.version)
    }

    /// Each flag of `extraOpts`, with its values and its place.
    pub fn extra_flags(&self) -> impl Iterator<Item = (String, Vec<String>, Path)> {
        let option = self.program.extra_opts;
        self.host
            .get(option)
            .into_iter()
            .map(move |(name, values)| {
                let path = self.host.entry_path(option, &name);
                (name, values, path)
            })
    }

    /// Where the description sets a value, given its place within the merged `extraConfig`.
    pub fn config_path(&self, inner: &Path) -> Path {
        let Some((_, option)) = self.program.config else {
            return Path::root();
        };
        let keys = || {
            inner.segments().iter().map_while(|segment| match segment {
                Segment::Key(key) => Some(key),
                Segment::Index(_) => None,
            })
        };
        let (cluster, level) = self.host.view();
        let setter = cluster.layers(level).find(|(layer, _)| {
            layer
                .get(&option.spec)
                .and_then(|config| keys().try_fold(config, |value, key| value.get(key)))
                .is_some()
        });
        let start = setter.map_or_else(
            || self.host.path(option),
            |(layer, _)| layer.path.keys(option.spec.key),
        );
        Path::from(&[start.segments(), inner.segments()].concat()[..])
    }

    pub fn check(&self, missing: &mut Vec<Missing>, report: &mut Report) {
        let extras = flags::read(self, report);
        let mut flags = self.own_flags();
        let mut fields = self.fields(report);
        for extra in &extras {
            self.add_flag(extra, &mut flags, &mut fields, report);
        }
        let gates = self.gates(&flags, fields.as_ref().map(|(_, fields)| fields));
        gates.check(report);
        let views = [Some((self.flags(), flags)), fields];
        for (view, settings) in views.into_iter().flatten() {
            let given = Given {
                view,
                version: &self.version,
                settings,
                gates: &gates,
            };
            given.check(report);
            lists::check(self, &given, report);
            gated_apis::check(self, &given, missing, report);
        }
    }

    fn own_flags(&self) -> Values {
        let own = self.artifacts.managed_flags.get(self.name());
        let read = own
            .into_iter()
            .flat_map(|own| &own.0)
            .filter_map(|(name, value)| {
                let row = self.flags().get(name)?;
                let mut setting = flags::split(row, std::slice::from_ref(value)).ok()?;
                // Other options are checked where they are declared.
                if lists::UNVETTED.contains(&row.name) {
                    let mut options = self.program.component.options.iter();
                    let spec = options.find(|spec| spec.becomes == Becomes::Flag(row.name))?;
                    setting.path = Some(self.host.path_of(spec, None));
                }
                Some((row.name, setting))
            });
        read.collect()
    }

    /// Our configuration with `extraConfig` over it.
    fn fields(&self, report: &mut Report) -> Option<(View, Values)> {
        let (table, option) = self.program.config?;
        let view = table.at(&self.version);
        let mut fields = config::flatten(view, self.artifacts.managed_config.get(self.name())?);
        let extra = self.host.get(option);
        for (name, setting) in config::read(self, view, &extra, report) {
            let problem = managed::field(self, name, fields.get(name), &setting);
            if admits(problem, report) {
                fields.insert(name, setting);
            }
        }
        Some((view, fields))
    }

    fn add_flag(
        &self,
        extra: &Extra,
        flags: &mut Values,
        fields: &mut Option<(View, Values)>,
        report: &mut Report,
    ) {
        let (view, text) = (self.flags(), extra.row.name);
        let name = Name {
            sort: &FLAG,
            view,
            text,
            path: &extra.path,
        };
        let field = fields
            .as_mut()
            .and_then(|(of, fields)| Some((view.field_of(text, *of)?, fields)));
        let (key, values) = match field {
            Some((field, fields)) if !flags.contains_key(text) && text != "feature-gates" => {
                (field, fields)
            }
            _ => (text, &mut *flags),
        };
        let ours = values
            .get(key)
            .filter(|setting| setting.path.is_none() || lists::UNVETTED.contains(&key));
        let problem = managed::flag(self, name, key, ours, &extra.setting);
        let is_explained = problem.is_some();
        if !admits(problem, report) {
            return;
        }
        let is_field = self
            .program
            .config
            .is_some_and(|(table, _)| table.at(&self.version).get(key).is_some());
        let use_field = self
            .program
            .config
            .map(|(_, option)| format!("Set `{}.{key}` instead.", option.spec.key));
        let use_field = use_field.filter(|_| is_field);
        let is_ignored = self.program.flags.name == catalogue::PROXY.name
            && is_field
            && !key.starts_with("logging.");
        let advice = if is_ignored {
            let message = format!(
                "kube-proxy ignores {}, as it has a configuration file",
                name.shown()
            );
            Some(Diagnostic::warning(Code::IneffectiveOption, message).at(extra.path.clone()))
        } else {
            values.insert(key, extra.setting.clone());
            view.is_deprecated(text).then(|| name.deprecated())
        };
        // A flag can be held to more than its field, whose zero stands for the default.
        flags.insert(text, extra.setting.clone());
        match (advice.filter(|_| !is_explained), use_field) {
            (Some(advice), Some(help)) => report.add(advice.help(help)),
            (Some(advice), None) => report.add(advice),
            (None, _) => {}
        }
    }

    /// The gates of the option, then of `extraConfig`, then of `extraOpts`.
    fn gates(&self, flags: &Values, fields: Option<&Values>) -> GateStates {
        let table = if self.is_etcd() {
            &catalogue::ETCD_GATES
        } else {
            &catalogue::GATES
        };
        let mut set = BTreeMap::new();
        if let Some(option) = self.program.gates {
            let gates = self.host.get(option).into_iter();
            set.extend(
                gates.map(|(name, is_on)| {
                    (name.clone(), (is_on, self.host.entry_path(option, &name)))
                }),
            );
        }
        let others = [
            fields.and_then(|fields| fields.get("featureGates")),
            flags.get("feature-gates"),
        ];
        for setting in others.into_iter().flatten() {
            let Some(path) = &setting.path else { continue };
            for (name, state) in setting.keys.iter().zip(&setting.items) {
                let name = name.strip_prefix("kube:").unwrap_or(name);
                set.insert(name.to_owned(), (state == "true", path.key(name)));
            }
        }
        set.retain(|name, _| !self.is_forced(name));
        GateStates {
            view: table.at(&self.version),
            set,
        }
    }
}

/// Reports the problem, if any, and says whether the value may go on to the other checks.
fn admits(problem: Option<Diagnostic>, report: &mut Report) -> bool {
    let is_refused = problem.as_ref().is_some_and(Diagnostic::is_error);
    problem.into_iter().for_each(|problem| report.add(problem));
    !is_refused
}
