//! Prints the description for a seed, as JSON.

use kubeloom_generator::{Versions, generate, generate_bootable};
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let is_bootable = arguments.first().is_some_and(|first| first == "--bootable");
    if let [seed, kubernetes, etcd] = &arguments[usize::from(is_bootable)..]
        && let Ok(seed) = seed.parse()
    {
        let draw = if is_bootable {
            generate_bootable
        } else {
            generate
        };
        println!("{}", draw(seed, Versions { kubernetes, etcd }));
        return ExitCode::SUCCESS;
    }
    eprintln!("usage: kubeloom-generator [--bootable] SEED KUBERNETES_VERSION ETCD_VERSION");
    ExitCode::from(2)
}
