//! `kubeloom open`: the page for one folder, with the commands on hosts behind it.

mod attendant;
mod desk;
mod errands;
mod guard;
mod routes;
mod watch;

use crate::{host_flags::Install, server::connections, terminal::say};
use desk::Desk;
use guard::Guard;
use operations::{
    event,
    failure::{Failure, Outcome},
    operator::without_passwords,
    render::entropy,
    store::{Stored, description},
    target::Place,
};
use std::{
    env,
    io::{self, Write},
    net::{Ipv4Addr, SocketAddr},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, Stdio},
    sync::Arc,
    thread,
    time::Duration,
};
use tokio::{net::TcpListener, time};

/// How long a browser may take to start.
const BROWSER_PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Options {
    /// A bundle, a folder with a cluster.yaml, or a new or empty one
    dir: PathBuf,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
    /// The port on 127.0.0.1, if not any free one
    #[arg(long)]
    port: Option<u16>,
    /// The folder of the keys, if not the bundle's secrets/
    #[arg(long, value_name = "DIR")]
    secrets: Option<PathBuf>,
    #[command(flatten)]
    install: Install,
}

pub fn run(options: Options) -> Outcome {
    let place = Place {
        folder: options.dir,
        secrets: options.secrets,
    };
    if place.folder.is_file() {
        return Err(Failure::Broken(format!(
            "{} is a file. Name the folder of a cluster.yaml.",
            place.folder.display()
        )));
    }
    // A description may be a draft, but none is begun among other people's files.
    if description::read(&place.folder)?.revision.is_empty() {
        Stored::open(&place.folder, place.secrets.as_deref())?;
    }
    options.install.options()?;
    let desk = Arc::new(Desk::new(place, options.install));
    let (listening, watching) = (desk.clone(), desk.clone());
    event::listen(move |event| attendant::note(&listening, event));
    thread::spawn(move || watch::forever(&watching));

    let secret = base16ct::lower::encode_string(&entropy()?.seed);
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(async {
        let wanted = SocketAddr::from((Ipv4Addr::LOCALHOST, options.port.unwrap_or(0)));
        let listener = TcpListener::bind(wanted)
            .await
            .map_err(|cause| Failure::Broken(format!("cannot listen on {wanted}: {cause}")))?;
        let (address, stop) = (listener.local_addr()?, connections::stop_signal()?);
        let url = format!("http://{address}/#secret={secret}");
        crate::terminal::print(format_args!("{url}\n"))?;
        say("Whoever has this address can do all that you can do to the cluster. Ctrl+C ends it.");
        if !options.no_browser {
            tokio::spawn(async move {
                if let Err(cause) = show_in_browser(&url).await {
                    say(format_args!(
                        "No browser was started ({cause}). Open the address yourself."
                    ));
                }
            });
        }
        let guard = Guard {
            port: address.port(),
            secret,
        };
        connections::serve(listener, routes::router(desk, guard), stop).await;
        Ok(())
    });
    runtime.shutdown_timeout(Duration::from_secs(1));
    served
}

/// Other users can read a command line, so the secret goes by a private file. Confined browsers see no other place than home.
async fn show_in_browser(url: &str) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix("kubeloom-open-")
        .suffix(".html")
        .tempfile_in(env::home_dir().ok_or(io::ErrorKind::NotFound)?)?;
    write!(
        file,
        r#"<!doctype html><meta http-equiv="refresh" content="0;{url}"><a href="{url}">kubeloom</a>"#
    )?;
    let start = |mut launcher: Command| {
        // The browser outlives us, and Ctrl+C is not meant for it.
        without_passwords(&mut launcher).process_group(0);
        launcher
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        launcher.spawn().ok()
    };
    let browser = ::open::commands(file.path()).into_iter().find_map(start);
    browser.ok_or(io::ErrorKind::NotFound)?;
    time::sleep(BROWSER_PATIENCE).await;
    Ok(())
}
