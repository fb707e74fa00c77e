//! Who may ask. What lies behind these checks runs as root on other machines.

use crate::server::problem::Problem;
use axum::{
    extract::{Request, State},
    http::{StatusCode, header},
};
use subtle::ConstantTimeEq;

#[derive(Clone)]
pub struct Guard {
    pub port: u16,
    pub secret: String,
}

/// Another site may point its own name at 127.0.0.1, or have the browser send a request from its page.
pub async fn own_origin(State(guard): State<Guard>, request: Request) -> Result<Request, Problem> {
    let headers = request.headers();
    let is_host = |host: &String| headers.get(header::HOST).is_some_and(|asked| asked == host);
    let own = ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", guard.port));
    let is_own =
        own.into_iter()
            .find(is_host)
            .is_some_and(|host| match headers.get(header::ORIGIN) {
                Some(origin) => *origin == format!("http://{host}"),
                None => request.method().is_safe(),
            });
    let refusal = || {
        Problem::new(
            StatusCode::FORBIDDEN,
            "Only kubeloom's own page may ask this server.",
        )
    };
    is_own.then_some(request).ok_or_else(refusal)
}

/// Not a cookie, which a browser would give to every other port of this machine too.
pub async fn knows_secret(
    State(guard): State<Guard>,
    request: Request,
) -> Result<Request, Problem> {
    let (given, wanted) = (
        request.headers().get(header::AUTHORIZATION),
        format!("Bearer {}", guard.secret),
    );
    let knows = given.is_some_and(|given| given.as_bytes().ct_eq(wanted.as_bytes()).into());
    let refusal = || {
        Problem::new(
            StatusCode::UNAUTHORIZED,
            "Open the whole address that `kubeloom open` printed.",
        )
    };
    knows.then_some(request).ok_or_else(refusal)
}
