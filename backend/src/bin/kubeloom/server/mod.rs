//! The HTTP server. It keeps no state and makes no outgoing connection.

mod admission;
mod api;
pub mod connections;
mod downloads;
mod metrics;
pub mod middleware;
mod openapi;
pub mod page;
pub mod problem;
mod stream;

use admission::Admission;
use axum::{
    Router,
    http::{StatusCode, header},
    routing::{get, post},
};
use metrics::Metrics;
use operations::failure::{Failure, Outcome};
use problem::Problem;
use std::{io::IsTerminal, net::SocketAddr, sync::Arc};
use tokio::net::TcpListener;

#[derive(clap::Args)]
pub struct Options {
    /// The address and port to listen on
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "ADDRESS:PORT")]
    listen: String,
    /// Refuse `?secrets=new`, so that no key is ever made on this server
    #[arg(long)]
    no_secrets: bool,
}

struct App {
    makes_secrets: bool,
    admission: Admission,
    metrics: Metrics,
}

pub fn run(options: Options) -> Outcome {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        .init();
    let app = App {
        makes_secrets: !options.no_secrets,
        admission: Admission::new(),
        metrics: Metrics::new(),
    };
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(async {
        let listener = TcpListener::bind(&options.listen).await;
        let listener = listener.map_err(|cause| {
            Failure::Broken(format!("cannot listen on {}: {cause}", options.listen))
        })?;
        let address: SocketAddr = listener.local_addr()?;
        let stop = connections::stop_signal()?;
        crate::terminal::say(format_args!("kubeloom is listening on http://{address}"));
        connections::serve(listener, router(Arc::new(app)), stop).await;
        Ok(())
    });
    runtime.shutdown_background();
    served
}

fn router(app: Arc<App>) -> Router {
    let json =
        |text: &'static str| async move { ([(header::CONTENT_TYPE, "application/json")], text) };
    Router::new()
        .route("/render", post(api::render))
        .route("/check", post(api::check))
        .route("/schema.json", get(move || json(shared::schema::text())))
        .route("/openapi.json", get(move || json(openapi::text())))
        .route("/healthz", get(async || "ok\n"))
        .route("/metrics", get(metrics::report))
        .route("/", get(page::index))
        .fallback(page::asset)
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "This route takes another method: see the Allow header.",
            )
        })
        .layer(axum::middleware::from_fn_with_state(
            app.clone(),
            middleware::around,
        ))
        .with_state(app)
}
