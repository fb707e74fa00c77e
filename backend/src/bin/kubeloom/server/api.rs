//! `POST /check` and `POST /render`. Their work runs off the async threads.

use super::{
    App,
    admission::{Received, Turn},
    connections::PATIENCE,
    problem::Problem,
    stream,
};
use axum::{
    Json,
    body::{Body, HttpBody},
    extract::{RawQuery, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use lifecycle::{
    bundle::{
        Job,
        archive::Archive,
        {self},
    },
    lock::Earlier,
    pki::{Issuer, Secrets},
};
use operations::{failure::Outcome, input::Input, render::entropy};
use serde_json::{Value, json};
use shared::{
    cluster::Cluster, components::ClusterExt, description, diagnostic::Diagnostic, limits,
};
use std::{io::BufWriter, sync::Arc};
use tokio::{task, time};

pub async fn check(State(app): State<Arc<App>>, body: Body) -> Result<Json<Value>, Problem> {
    let (diagnostics, _turn) = in_turn(&app, body, |input| input.analyse().diagnostics).await?;
    Ok(Json(json!({"diagnostics": diagnostics})))
}

pub async fn render(
    State(app): State<Arc<App>>,
    RawQuery(query): RawQuery,
    body: Body,
) -> Result<Response, Problem> {
    let with_secrets = wants_secrets(&app, query.as_deref().unwrap_or_default())?;
    let (accepted, turn) = in_turn(&app, body, |input| accept(&input)).await?;
    let refused = Problem::new(
        StatusCode::UNPROCESSABLE_ENTITY,
        "The description has errors.",
    );
    let (cluster, pinned) = accepted.map_err(|diagnostics| refused.with(diagnostics))?;
    // A cluster's name is a DNS name, so it needs no escaping here.
    let attachment = format!("attachment; filename=\"{}.zip\"", cluster.name());
    let body = stream::body(turn, move |writer| {
        write_zip(&cluster, pinned, with_secrets, writer)
    })?;
    let headers = [
        (header::CONTENT_TYPE, "application/zip"),
        (header::CONTENT_DISPOSITION, &attachment),
    ];
    Ok((headers, body).into_response())
}

fn wants_secrets(app: &App, query: &str) -> Result<bool, Problem> {
    match query {
        "" | "secrets=none" => Ok(false),
        "secrets=new" if app.makes_secrets => Ok(true),
        "secrets=new" => Err(Problem::new(
            StatusCode::FORBIDDEN,
            "This server makes no keys. Download the bundle without them, and add them with `kubeloom render`.",
        )),
        _ => Err(Problem::new(
            StatusCode::BAD_REQUEST,
            "The only query that this route takes is `secrets=new` or `secrets=none`.",
        )),
    }
}

async fn receive(app: &App, mut body: Body) -> Result<Received, Problem> {
    let mut received = Received::default();
    while received.bytes.len() as u64 + body.size_hint().lower() <= limits::DESCRIPTION_BYTES as u64
    {
        let Some(frame) = body.frame().await else {
            return Ok(received);
        };
        let broken = |_| Problem::new(StatusCode::BAD_REQUEST, "The request's body broke off.");
        let bytes = frame.map_err(broken)?.into_data().unwrap_or_default();
        app.admission.receive(&mut received, &bytes)?;
    }
    let problem = Problem::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        "A description is at most 8 MiB.",
    );
    Err(problem.with(vec![shared::text::too_large()]))
}

/// Gives `work` the description once a core is free, and keeps that core for the caller.
async fn in_turn<T: Send + 'static>(
    app: &App,
    body: Body,
    work: impl FnOnce(Input) -> T + Send + 'static,
) -> Result<(T, Turn), Problem> {
    let late = |_| {
        Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            "The request's body took too long to arrive.",
        )
    };
    let received = time::timeout(PATIENCE, receive(app, body))
        .await
        .map_err(late)??;
    let turn = app.admission.wait(&received).await?;
    let work = move || {
        let input = Input::from_bytes("", None, &received.bytes);
        drop(received);
        (work(input), turn)
    };
    task::spawn_blocking(work).await.map_err(Problem::internal)
}

/// The cluster, and its bundle's description.
fn accept(input: &Input) -> Result<(Cluster, String), Vec<Diagnostic>> {
    let analysis = input.analyse();
    let is_accepted = analysis.accepted().is_some();
    let cluster = analysis
        .cluster
        .filter(|_| is_accepted)
        .ok_or(analysis.diagnostics)?;
    drop(analysis.root);
    let pinned =
        description::pinned_text(&input.text, &cluster).map_err(|problem| vec![problem])?;
    Ok((cluster, pinned))
}

fn write_zip(
    cluster: &Cluster,
    description: String,
    with_secrets: bool,
    writer: stream::Writer,
) -> Outcome {
    let none = Secrets::new();
    let issuer = if with_secrets {
        Some(Issuer::open(cluster, &none, None, entropy()?)?)
    } else {
        None
    };
    let mut archive = Archive::new(
        BufWriter::with_capacity(stream::CHUNK_BYTES, writer),
        &cluster.name(),
    );
    let (earlier, common) = (
        Earlier::default(),
        bundle::common_files(cluster, description),
    );
    let job = Job::new(cluster, &earlier, issuer.as_ref());
    operations::render::stream(&job, &common, false, |file| Ok(archive.add(file)?), |_| {})?;
    archive.finish()?;
    Ok(())
}
