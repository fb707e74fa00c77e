//! Attribute sets: building them from dotted and nested names, and selecting from them.

use super::{
    Evaluator,
    eval::present,
    value::{Attributes, Computed, Env, State, Thunk, Value},
};
use crate::source::Place;
use rnix::ast::{
    Attr, Entry, HasEntry, {self},
};
use shared::diagnostic::quoted;
use std::collections::BTreeMap;

/// Stands for a name that could not be computed.
pub(super) const UNKNOWN_NAME: &str = "${…}";

/// `a.b.c = value`, less the names that have been passed.
pub(super) struct Binding {
    /// The last name first.
    rest: Vec<Attr>,
    value: Thunk,
    env: Env,
    at: Place,
}

impl Evaluator<'_> {
    /// The attributes of a set or a `let`, and the scope that their values see.
    pub(super) fn entries(
        &mut self,
        set: &impl HasEntry,
        outer: Env,
        is_recursive: bool,
    ) -> Computed<(Attributes, Env)> {
        let env = if is_recursive {
            self.scope(outer, None)
        } else {
            outer
        };
        let mut bindings = Vec::new();
        for entry in set.entries() {
            match entry {
                Entry::AttrpathValue(binding) => {
                    let at = self.place_of(&binding, env);
                    let value = self.thunk(State::Expression(present(binding.value())?, env), at);
                    let mut rest: Vec<Attr> = present(binding.attrpath())?.attrs().collect();
                    rest.reverse();
                    bindings.push(Binding {
                        rest,
                        value,
                        env,
                        at,
                    });
                }
                Entry::Inherit(inherit) => {
                    let from = inherit
                        .from()
                        .and_then(|from| from.expr())
                        .map(|from| self.defer(from, env));
                    for attribute in inherit.attrs() {
                        let (name, at) =
                            (self.name(&attribute, env)?, self.place_of(&attribute, env));
                        let state = match from {
                            Some(from) => State::Select(from, name),
                            None => State::Name(name, outer),
                        };
                        bindings.push(Binding {
                            rest: vec![attribute],
                            value: self.thunk(state, at),
                            env,
                            at,
                        });
                    }
                }
            }
        }
        // Computed names may use the plain ones.
        let is_plain = |binding: &Binding| matches!(binding.rest.last(), Some(Attr::Ident(_)));
        let (plain, computed): (Vec<_>, Vec<_>) = bindings.into_iter().partition(is_plain);
        let mut attributes = self.grouped(plain)?;
        if is_recursive {
            self.bind(env, attributes.clone().into());
        }
        for (name, thunk) in self.grouped(computed)? {
            self.add(&mut attributes, name, thunk);
        }
        let attributes = Attributes::from(attributes);
        if is_recursive {
            self.bind(env, attributes.clone());
        }
        Ok((attributes, env))
    }

    fn grouped(&mut self, bindings: Vec<Binding>) -> Computed<BTreeMap<String, Thunk>> {
        let mut groups: BTreeMap<String, Vec<Binding>> = BTreeMap::new();
        for mut binding in bindings {
            let name = self.name(&present(binding.rest.pop())?, binding.env);
            groups
                .entry(name.unwrap_or_else(|_| UNKNOWN_NAME.to_owned()))
                .or_default()
                .push(binding);
        }
        let thunk = |(name, group): (String, Vec<Binding>)| match &group[..] {
            [only] if only.rest.is_empty() => (name, only.value),
            _ => {
                let at = group[0].at;
                (name, self.thunk(State::Bindings(group), at))
            }
        };
        Ok(groups.into_iter().map(thunk).collect())
    }

    /// Joins `a = {b = 1;}` and `a.c = 2`.
    pub(super) fn bound(&mut self, bindings: Vec<Binding>) -> Computed {
        let (whole, dotted): (Vec<_>, Vec<_>) = bindings
            .into_iter()
            .partition(|binding| binding.rest.is_empty());
        let mut attributes = self.grouped(dotted)?;
        for binding in whole {
            let value = self.force(binding.value);
            let Value::Set(more) = value else {
                return Err(Value::unknown("its file defines it twice"));
            };
            self.spend(more.len())?;
            for (name, thunk) in more.iter() {
                self.add(&mut attributes, name.clone(), *thunk);
            }
        }
        Ok(Value::Set(attributes.into()))
    }

    fn add(&mut self, attributes: &mut BTreeMap<String, Thunk>, name: String, mut thunk: Thunk) {
        if let Some(other) = attributes.get(&name) {
            let (at, env) = (
                self.place(thunk),
                Env {
                    scope: None,
                    file: 0,
                },
            );
            let both = [*other, thunk].map(|value| Binding {
                rest: Vec::new(),
                value,
                env,
                at,
            });
            thunk = self.thunk(State::Bindings(both.into()), at);
        }
        attributes.insert(name, thunk);
    }

    fn name(&mut self, attribute: &Attr, env: Env) -> Computed<String> {
        let value = match attribute {
            Attr::Ident(name) => self.text(&name.to_string())?,
            Attr::Str(string) => self.string(string, env)?,
            Attr::Dynamic(inner) => self.eval(inner.expr(), env),
        };
        self.as_text(&value)
    }

    /// None only where the attribute is certainly absent.
    pub(super) fn select(&mut self, set: &Value, name: &str) -> Option<Value> {
        if let Some(thunk) = set.attributes().and_then(|attributes| attributes.get(name)) {
            return Some(self.force(*thunk));
        }
        match set {
            Value::Set(attributes) if !attributes.contains_key(UNKNOWN_NAME) => None,
            Value::Config(_, path) | Value::Foreign(path, _) if path.len() < 200 => Some(
                Value::foreign(format!("{path}.{name}").trim_start_matches('.')),
            ),
            other => Some(self.obstacle(other)),
        }
    }

    /// The value at the end of the path, or the name that is absent.
    fn follow(
        &mut self,
        set: Option<ast::Expr>,
        path: Option<ast::Attrpath>,
        env: Env,
    ) -> Computed<Result<Value, String>> {
        let mut value = self.eval(set, env);
        for attribute in present(path)?.attrs() {
            let name = self.name(&attribute, env)?;
            match self.select(&value, &name) {
                Some(inner) => value = inner,
                None => return Ok(Err(name)),
            }
        }
        Ok(Ok(value))
    }

    pub(super) fn selection(&mut self, selection: &ast::Select, env: Env) -> Computed {
        match (
            self.follow(selection.expr(), selection.attrpath(), env)?,
            selection.default_expr(),
        ) {
            (Ok(value), _) => Ok(value),
            (Err(name), None) => Err(missing(&name)),
            (Err(_), default) => Ok(self.eval(default, env)),
        }
    }

    pub(super) fn has_attribute(&mut self, question: &ast::HasAttr, env: Env) -> Computed {
        match self.follow(question.expr(), question.attrpath(), env)? {
            Ok(value @ (Value::Foreign(..) | Value::Unknown(_))) => Err(self.obstacle(&value)),
            found => Ok(Value::Bool(found.is_ok())),
        }
    }
}

pub(super) fn missing(name: &str) -> Value {
    Value::unknown(format!(
        "it needs {} from a set that lacks it",
        quoted(name)
    ))
}
