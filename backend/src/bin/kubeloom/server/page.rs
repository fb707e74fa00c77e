//! The page's files. A release build embeds them, with compressed copies; a debug build reads `dist/`.

use super::problem::Problem;
use axum::{
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header},
    response::{Html, IntoResponse, Response},
};
use rust_embed::{Embed, EmbeddedFile};

#[derive(Embed)]
#[folder = "$KUBELOOM_PAGE"]
#[allow_missing = true]
struct Page;

const WITHOUT_PAGE: &str = include_str!("without-page.html");

pub async fn index(headers: HeaderMap) -> Response {
    file("index.html", &headers).unwrap_or_else(|| Html(WITHOUT_PAGE).into_response())
}

/// The mark tells the page that it edits a folder.
pub async fn index_of_folder() -> Html<String> {
    let marked = |file: EmbeddedFile| {
        String::from_utf8_lossy(&file.data).replace("<body", "<body data-folder")
    };
    Html(Page::get("index.html").map_or_else(|| WITHOUT_PAGE.to_owned(), marked))
}

pub async fn asset(method: Method, uri: Uri, headers: HeaderMap) -> Result<Response, Problem> {
    let is_read = [Method::GET, Method::HEAD].contains(&method);
    let found = is_read
        .then(|| file(uri.path().trim_start_matches('/'), &headers))
        .flatten();
    found.ok_or_else(|| {
        Problem::new(
            StatusCode::NOT_FOUND,
            "There is nothing here. /openapi.json lists the routes.",
        )
    })
}

fn accepts(headers: &HeaderMap, encoding: &str) -> bool {
    let offers = headers
        .get_all(header::ACCEPT_ENCODING)
        .iter()
        .filter_map(|value| value.to_str().ok());
    offers.flat_map(|value| value.split(',')).any(|offer| {
        let (name, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
        name.trim() == encoding && weight.trim().trim_start_matches("q=").parse() != Ok(0.0)
    })
}

fn file(name: &str, request: &HeaderMap) -> Option<Response> {
    let plain = Page::get(name)?;
    let content_type = HeaderValue::from_str(plain.metadata.mimetype()).ok()?;
    let compressed = [("br", "br"), ("gzip", "gz")]
        .into_iter()
        .filter(|(encoding, _)| accepts(request, encoding))
        .find_map(|(encoding, extension)| {
            Some((Some(encoding), Page::get(&format!("{name}.{extension}"))?))
        });
    let (encoding, file) = compressed.unwrap_or((None, plain));
    let digest: String = file.metadata.sha256_hash()[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let tag = HeaderValue::from_str(&format!("\"{digest}\"")).ok()?;

    let is_cached = request
        .get(header::IF_NONE_MATCH)
        .and_then(|tags| tags.to_str().ok())
        .is_some_and(|tags| tags.contains(&digest));
    let mut response = if is_cached {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        file.data.into_response()
    };
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, content_type);
    headers.insert(header::ETAG, tag);
    // Kept, and checked on each load: the page must be of the same version as the server.
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert(header::VARY, HeaderValue::from_static("accept-encoding"));
    headers.extend(
        encoding.map(|encoding| (header::CONTENT_ENCODING, HeaderValue::from_static(encoding))),
    );
    Some(response)
}
