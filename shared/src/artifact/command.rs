use crate::kind::Flags;

/// A program's flags, in the order in which they were set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments(pub Vec<(String, String)>);

impl Arguments {
    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.remove(name);
        self.0.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(flag, _)| flag == name)?;
        Some(value)
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(flag, _)| flag != name);
    }

    /// Adds the user's flags, each in place of ours where it has the same name.
    pub fn overridden_by(mut self, extra: Flags) -> Self {
        self.0.retain(|(flag, _)| !extra.contains_key(flag));
        for (name, values) in extra {
            self.0
                .extend(values.into_iter().map(|value| (name.clone(), value)));
        }
        self
    }

    pub fn words(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .map(|(name, value)| format!("--{name}={value}"))
    }
}
