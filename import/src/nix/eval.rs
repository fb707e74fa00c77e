//! Evaluates expressions.

use super::{
    File,
    sets::missing,
    value::{Attributes, Computed, Env, Scope, State, Thunk, Value},
};
use crate::source::Place;
use rnix::ast::{
    AstToken, Expr, InterpolPart, LiteralKind, Param, {self},
};
use rowan::ast::AstNode;
use shared::{diagnostic::quoted, limits};
use std::collections::{BTreeMap, BTreeSet};

/// A step is an expression, an item or attribute that is copied, or 16 bytes of text.
const STEPS: usize = 2 * limits::VALUES;
const DEPTH: usize = 2 * limits::NESTING;

pub struct Evaluator<'a> {
    pub(super) files: &'a [File<'a>],
    /// The files that have been evaluated.
    pub(super) loaded: BTreeSet<usize>,
    thunks: Vec<(State, Place)>,
    scopes: Vec<Scope>,
    steps: usize,
    depth: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(files: &'a [File<'a>]) -> Self {
        Self {
            files,
            loaded: BTreeSet::new(),
            thunks: Vec::new(),
            scopes: Vec::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > STEPS
    }

    pub fn has_loaded(&self, file: usize) -> bool {
        self.loaded.contains(&file)
    }

    pub fn load(&mut self, file: usize) -> Thunk {
        self.loaded.insert(file);
        self.defer(
            self.files[file].expression.clone(),
            Env { scope: None, file },
        )
    }

    pub(super) fn spend(&mut self, steps: usize) -> Computed<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.is_exhausted() {
            Err(Value::unknown("it takes too long to evaluate"))
        } else {
            Ok(())
        }
    }

    /// Every recursion goes through here.
    pub(super) fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Computed<T>) -> Computed<T> {
        self.spend(1)?;
        if self.depth >= DEPTH {
            return Err(Value::unknown("it is nested too deeply to evaluate"));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub(super) fn thunk(&mut self, state: State, at: Place) -> Thunk {
        self.steps += 1;
        self.thunks.push((state, at));
        Thunk(self.thunks.len() - 1)
    }

    pub(super) fn ready(&mut self, value: Value, at: Place) -> Thunk {
        self.thunk(State::Done(value), at)
    }

    pub(super) fn fill(&mut self, thunk: Thunk, state: State) {
        self.thunks[thunk.0].0 = state;
    }

    pub fn place(&self, thunk: Thunk) -> Place {
        self.thunks[thunk.0].1
    }

    pub(super) fn place_of(&self, node: &impl AstNode, env: Env) -> Place {
        self.files[env.file].place(node.syntax().text_range().start().into())
    }

    pub(super) fn defer(&mut self, expression: Expr, env: Env) -> Thunk {
        let at = self.place_of(&expression, env);
        self.thunk(State::Expression(expression, env), at)
    }

    /// A scope below `env`. Its names can be given later, so that they can refer to each other.
    pub(super) fn scope(&mut self, env: Env, with: Option<Thunk>) -> Env {
        self.scopes.push(Scope {
            parent: env.scope,
            names: Attributes::default(),
            with,
        });
        Env {
            scope: Some(self.scopes.len() - 1),
            ..env
        }
    }

    pub(super) fn bind(&mut self, env: Env, names: Attributes) {
        if let Some(scope) = env.scope {
            self.scopes[scope].names = names;
        }
    }

    pub(super) fn force(&mut self, thunk: Thunk) -> Value {
        if let State::Done(value) = &self.thunks[thunk.0].0 {
            return value.clone();
        }
        let at = self.place(thunk);
        let state = std::mem::replace(&mut self.thunks[thunk.0].0, State::Running);
        if matches!(state, State::Running) {
            return Value::unknown("it depends on itself");
        }
        let computed = self.deeper(|this| match state {
            State::Expression(expression, env) => this.compute(expression, env),
            State::Bindings(bindings) => this.bound(bindings),
            State::Name(name, env) => Ok(this.lookup(&name, env)),
            State::Select(set, name) => {
                let set = this.force(set);
                this.select(&set, &name).ok_or_else(|| missing(&name))
            }
            State::Apply(function, arguments) => {
                let function = this.force(function);
                arguments
                    .into_iter()
                    .try_fold(function, |function, argument| {
                        this.apply(function, argument)
                    })
            }
            State::Config(definitions, name) => Ok(this.config(&definitions, name, at)),
            State::Running => Ok(Value::Null),
            State::Done(value) => Ok(value),
        });
        let value = computed.unwrap_or_else(|unknown| unknown);
        self.fill(thunk, State::Done(value.clone()));
        value
    }

    pub(super) fn eval(&mut self, expression: Option<Expr>, env: Env) -> Value {
        let computed = self.deeper(|this| this.compute(present(expression)?, env));
        computed.unwrap_or_else(|unknown| unknown)
    }

    fn compute(&mut self, expression: Expr, env: Env) -> Computed {
        Ok(match expression {
            Expr::Literal(literal) => match literal.kind() {
                LiteralKind::Integer(number) => {
                    Value::Number(number.value().map_err(|_| unsupported())?)
                }
                LiteralKind::Uri(uri) => self.text(uri.syntax().text())?,
                LiteralKind::Float(_) => return Err(unsupported()),
            },
            Expr::Str(string) => self.string(&string, env)?,
            Expr::PathAbs(path) if path.syntax().children().next().is_none() => {
                self.text(&path.to_string())?
            }
            Expr::PathRel(path) if path.syntax().children().next().is_none() => {
                Value::Path(path.to_string().into(), env.file)
            }
            Expr::PathSearch(path) => Value::foreign(path.to_string()),
            Expr::Ident(name) => self.lookup(&name.to_string(), env),
            Expr::Paren(inner) => self.eval(inner.expr(), env),
            Expr::Assert(assertion) => self.eval(assertion.body(), env),
            Expr::List(list) => {
                Value::List(list.items().map(|item| self.defer(item, env)).collect())
            }
            Expr::AttrSet(set) => Value::Set(self.entries(&set, env, set.rec_token().is_some())?.0),
            Expr::LetIn(bindings) => {
                let (_, inner) = self.entries(&bindings, env, true)?;
                self.eval(bindings.body(), inner)
            }
            Expr::With(with) => {
                let namespace = self.defer(present(with.namespace())?, env);
                let inner = self.scope(env, Some(namespace));
                self.eval(with.body(), inner)
            }
            Expr::Lambda(lambda) => Value::Lambda(lambda, env),
            Expr::Apply(call) => {
                let (function, argument) = (
                    self.eval(call.lambda(), env),
                    self.defer(present(call.argument())?, env),
                );
                self.apply(function, argument)?
            }
            Expr::IfElse(choice) => self.choose(&choice, env)?,
            Expr::Select(selection) => self.selection(&selection, env)?,
            Expr::HasAttr(question) => self.has_attribute(&question, env)?,
            Expr::BinOp(operation) => self.binary(&operation, env)?,
            Expr::UnaryOp(operation) => self.unary(&operation, env)?,
            _ => return Err(unsupported()),
        })
    }

    /// With an unknown condition, both branches stay, each in doubt, so that their settings can be listed.
    fn choose(&mut self, choice: &ast::IfElse, env: Env) -> Computed {
        let condition = self.defer(present(choice.condition())?, env);
        let branches = [present(choice.body())?, present(choice.else_body())?];
        if let Value::Bool(holds) = self.force(condition) {
            return Ok(self.eval(Some(branches[usize::from(!holds)].clone()), env));
        }
        let doubtful = branches.map(|branch| {
            let branch = self.defer(branch, env);
            self.ready(Value::If(condition, branch), self.place(branch))
        });
        Ok(Value::Merge(doubtful.into()))
    }

    fn lookup(&mut self, name: &str, env: Env) -> Value {
        let chain = std::iter::successors(env.scope, |scope| self.scopes[*scope].parent);
        let chain: Vec<&Scope> = chain.map(|scope| &self.scopes[scope]).collect();
        if let Some(thunk) = chain.iter().find_map(|scope| scope.names.get(name)) {
            return self.force(*thunk);
        }
        match name {
            "true" | "false" => return Value::Bool(name == "true"),
            "null" => return Value::Null,
            "import" | "toString" | "map" | "builtins" => return Value::foreign(name),
            _ => {}
        }
        for namespace in chain
            .iter()
            .filter_map(|scope| scope.with)
            .collect::<Vec<_>>()
        {
            if let Some(thunk) = self
                .force(namespace)
                .attributes()
                .and_then(|set| set.get(name))
            {
                return self.force(*thunk);
            }
        }
        Value::foreign(name)
    }

    pub(super) fn apply(&mut self, function: Value, argument: Thunk) -> Computed {
        let (lambda, env) = match function {
            Value::Lambda(lambda, env) => (lambda, env),
            Value::Foreign(name, arguments) => {
                return self.call(name, [arguments, vec![argument]].concat());
            }
            other => return Err(self.obstacle(&other)),
        };
        let (inner, mut names) = (self.scope(env, None), BTreeMap::new());
        match present(lambda.param())? {
            Param::IdentParam(name) => {
                names.extend(name.ident().map(|name| (name.to_string(), argument)))
            }
            Param::Pattern(pattern) => {
                names.extend(
                    pattern
                        .pat_bind()
                        .and_then(|whole| whole.ident())
                        .map(|name| (name.to_string(), argument)),
                );
                let given = self.force(argument);
                for entry in pattern.pat_entries() {
                    let name = present(entry.ident())?.to_string();
                    let is_absent = matches!(&given, Value::Set(set) if !set.contains_key(&name));
                    let thunk = match entry.default() {
                        Some(default) if is_absent => self.defer(default, inner),
                        _ => self.thunk(
                            State::Select(argument, name.clone()),
                            self.place_of(&entry, env),
                        ),
                    };
                    names.insert(name, thunk);
                }
            }
        }
        self.bind(inner, names.into());
        Ok(self.eval(lambda.body(), inner))
    }

    pub(super) fn text(&mut self, text: &str) -> Computed {
        self.spend(text.len() / 16)?;
        Ok(Value::Text(text.into()))
    }

    pub(super) fn string(&mut self, string: &ast::Str, env: Env) -> Computed {
        let mut text = String::new();
        for part in string.normalized_parts() {
            match part {
                InterpolPart::Literal(literal) => text.push_str(&literal),
                InterpolPart::Interpolation(inner) => {
                    let value = self.eval(inner.expr(), env);
                    text.push_str(&self.as_text(&value)?);
                }
            }
        }
        self.text(&text)
    }

    /// The unknown value that explains why this one is of no use.
    pub(super) fn obstacle(&mut self, value: &Value) -> Value {
        let inner = match value {
            Value::Unknown(_) => return value.clone(),
            Value::Foreign(name, _) => {
                return Value::unknown(format!(
                    "it needs {}, which the files do not define",
                    quoted(name)
                ));
            }
            Value::Path(path, _) => {
                return Value::unknown(format!("it needs the file {}", quoted(path)));
            }
            Value::If(condition, _) => Some(*condition),
            Value::Merge(parts) => parts.first().copied(),
            _ => None,
        };
        let explained = self.deeper(|this| {
            let inner = this.force(present(inner)?);
            Ok(this.obstacle(&inner))
        });
        explained.unwrap_or_else(|unknown| unknown)
    }
}

pub(super) fn unsupported() -> Value {
    Value::unknown("it is an expression that kubeloom does not evaluate")
}

/// The parts of a tree are optional, though a file without errors has them all.
pub(super) fn present<T>(part: Option<T>) -> Computed<T> {
    part.ok_or_else(unsupported)
}
