use crate::console::Console;
use operations::{failure::Outcome, pack, target::Place};
use shared::artifact::ARCHITECTURES;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A bundle, or a folder that holds only a cluster.yaml
    dir: PathBuf,
    /// The folder to fill, for `--binaries`. What it already has is kept
    #[arg(long, short, value_name = "FOLDER")]
    output: PathBuf,
    /// The hosts' architecture; repeat it for both
    #[arg(long = "arch", value_name = "ARCH", value_parser = ARCHITECTURES, default_value = "amd64")]
    architectures: Vec<String>,
    /// An image to pack beside those that the description and its charts name; repeat it for more
    #[arg(long = "image", value_name = "NAME")]
    images: Vec<String>,
    /// The folder of the keys, if not the bundle's secrets/
    #[arg(long, value_name = "DIR")]
    secrets: Option<PathBuf>,
}

pub fn run(options: Options) -> Outcome {
    let request = pack::Request {
        place: Place {
            folder: options.dir,
            secrets: options.secrets,
        },
        output: &options.output,
        architectures: &options.architectures,
        images: &options.images,
    };
    pack::pack(&request, &Console::default())
}
