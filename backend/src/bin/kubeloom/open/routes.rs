//! The page's requests. They are no public API: the page and the server are one program.

use super::{
    desk::Desk,
    errands,
    guard::{self, Guard},
};
use crate::server::{middleware::secured, page, problem::Problem};
use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    middleware::{map_request_with_state, map_response},
    routing::{get, post},
};
use lifecycle::{
    pki::ADMIN_KUBECONFIG,
    views::scene::{Answer, Description, Order, Scene},
};
use operations::{
    failure::{Failure, Outcome},
    store::description,
};
use shared::limits;
use std::sync::Arc;

type Reply<T> = Result<Json<T>, Problem>;

pub fn router(desk: Arc<Desk>, guard: Guard) -> Router {
    Router::new()
        .route("/folder/scene", get(scene))
        .route("/folder/description", get(read).post(write))
        .route("/folder/run", post(run))
        .route("/folder/answer", post(answer))
        .route("/folder/kubeconfig", post(kubeconfig))
        .route_layer(map_request_with_state(guard.clone(), guard::knows_secret))
        .route("/", get(page::index_of_folder))
        .fallback(page::asset)
        // JSON spells a line break or a quote with two bytes.
        .layer(DefaultBodyLimit::max(3 * limits::DESCRIPTION_BYTES))
        .layer(map_request_with_state(guard, guard::own_origin))
        .layer(map_response(secured))
        .with_state(desk)
}

/// The work may wait for the folder's lock.
fn reply<T>(work: impl FnOnce() -> Outcome<T>) -> Reply<T> {
    tokio::task::block_in_place(work)
        .map(Json)
        .map_err(|failure| {
            let status = match failure {
                Failure::Refused(_) => StatusCode::CONFLICT,
                _ => StatusCode::INTERNAL_SERVER_ERROR,
            };
            Problem::new(status, errands::reason(failure))
        })
}

async fn scene(State(desk): State<Arc<Desk>>) -> Reply<Scene> {
    reply(|| desk.scene())
}

async fn read(State(desk): State<Arc<Desk>>) -> Reply<Description> {
    reply(|| description::read(&desk.place.folder))
}

async fn write(State(desk): State<Arc<Desk>>, Json(new): Json<Description>) -> Reply<String> {
    reply(|| {
        desk.state().refuse_if_busy()?;
        description::write(&desk.place.folder, &new)
    })
}

async fn run(State(desk): State<Arc<Desk>>, Json(order): Json<Order>) -> Reply<()> {
    reply(|| errands::start(desk, &order))
}

async fn answer(State(desk): State<Arc<Desk>>, Json(answer): Json<Answer>) -> Reply<()> {
    reply(|| desk.answer(answer))
}

/// The one key that leaves the folder.
async fn kubeconfig(State(desk): State<Arc<Desk>>) -> Reply<String> {
    let none = || Failure::Refused("there is no kubeconfig before the first apply.".to_owned());
    reply(|| {
        desk.place
            .open()?
            .release()
            .secrets
            .remove(ADMIN_KUBECONFIG)
            .ok_or_else(none)
    })
}
