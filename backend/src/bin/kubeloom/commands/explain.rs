use crate::terminal;
use operations::failure::{Failure, Outcome};
use shared::{
    cluster::{Becomes, Scope, Spec, node, pool},
    components::table,
    diagnostic::{Code, nearest},
};

#[derive(clap::Args)]
pub struct Options {
    /// An option such as apiserver.securePort, a section such as kubelet, a flag's name, or a code
    #[arg(allow_hyphen_values = true)]
    option: Option<String>,
}

pub fn run(options: &Options) -> Outcome {
    let Some(name) = options.option.as_deref() else {
        return list(table::all());
    };
    let of_node = node::OPTIONS
        .iter()
        .copied()
        .find(|spec| name.rsplit('.').next() == Some(spec.key));
    let flag = name.trim_start_matches('-');
    let of_flag: Vec<&Spec> = table::all()
        .filter(
            |spec| matches!(spec.becomes, Becomes::Flag(own) | Becomes::Field(own) if own == flag),
        )
        .collect();
    let section = format!("{name}.");
    if let Some(spec) = table::find(name) {
        terminal::print(describe(spec))
    } else if table::below(&section).next().is_some() {
        list(table::below(&section))
    } else if let Some(code) = Code::ALL.iter().find(|code| code.as_str() == name) {
        terminal::print(format_args!("{name}\n  {}\n", code.explanation()))
    } else if !of_flag.is_empty() {
        of_flag
            .into_iter()
            .try_for_each(|spec| terminal::print(describe(spec)))
    } else if name == "nodes" {
        list(node::OPTIONS.iter().copied())
    } else if name == "pools" || name.starts_with("pools.") && name.ends_with(".addresses") {
        list(pool::OPTIONS.iter().copied())
    } else if let Some(spec) = of_node.filter(|spec| name == spec.key || name.starts_with("nodes"))
    {
        terminal::print(format_args!(
            "nodes[].{}\n  {}\n  Type: {}\n",
            spec.key,
            spec.help,
            spec.kind.describe()
        ))
    } else {
        let guess = nearest(name, table::all().map(|spec| spec.key))
            .map(|key| format!("Did you mean `{key}`?"));
        let hint = guess.unwrap_or_else(|| "`kubeloom explain` lists them.".to_owned());
        Err(Failure::Refused(format!(
            "there is no option or code `{name}`. {hint}"
        )))
    }
}

fn list(mut specs: impl Iterator<Item = &'static Spec>) -> Outcome {
    specs.try_for_each(|spec| terminal::print(format_args!("{:<44} {}\n", spec.key, spec.help)))
}

fn describe(spec: &Spec) -> String {
    let scope = match spec.scope {
        Scope::Cluster => "the top level only",
        Scope::Host => "the top level, a group, a pool or a node",
    };
    let lines = [
        Some(spec.help.to_owned()),
        Some(format!("Type: {}", spec.kind.describe())),
        spec.describe_default()
            .map(|default| format!("Default: {default}")),
        spec.becomes
            .describe()
            .map(|target| format!("Becomes: {target}")),
        Some(format!("Set in: {scope}")),
        spec.sensitive
            .then(|| "Sensitive: it runs code, grants access or redirects a download.".to_owned()),
    ];
    lines
        .into_iter()
        .flatten()
        .fold(format!("{}\n", spec.key), |text, line| {
            format!("{text}  {line}\n")
        })
}
