//! `GET /openapi.json`.

use serde_json::{Value, json};
use shared::diagnostic::Code;
use std::sync::LazyLock;

pub fn text() -> &'static str {
    static TEXT: LazyLock<String> = LazyLock::new(|| format!("{:#}\n", document()));
    &TEXT
}

fn schema(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn answer(description: &str, media_type: &str, schema: Value) -> Value {
    json!({"description": description, "content": {media_type: {"schema": schema}}})
}

fn problem(description: &str) -> Value {
    answer(description, "application/problem+json", schema("Problem"))
}

fn get(id: &str, summary: &str, media_type: &str) -> Value {
    let kind = if media_type == "application/json" {
        "object"
    } else {
        "string"
    };
    json!({"get": {"operationId": id, "summary": summary, "responses": {"200": answer(summary, media_type, json!({"type": kind}))}}})
}

/// The two routes that take a description differ only in their own answers.
fn post(id: &str, summary: &str, mut responses: Value) -> Value {
    responses["400"] = problem("The query is unknown, or the body broke off.");
    responses["408"] = problem("The body took more than 20 seconds to arrive.");
    responses["413"] = problem("The body is larger than 8 MiB.");
    responses["503"] = problem("The server has all the work that it takes.");
    responses["503"]["headers"] = json!({"Retry-After": {"description": "Seconds to wait.", "required": true, "schema": {"type": "integer"}}});
    let node =
        json!({"name": "node1", "address": "192.168.1.10", "roles": ["control-plane", "worker"]});
    let example = json!({"nodes": [node]});
    json!({"post": {
        "operationId": id,
        "summary": summary,
        "requestBody": {
            "description": "A description, as YAML or JSON. The content type is ignored. /schema.json describes it, and any other body is answered with diagnostics.",
            "content": {
                "application/json": {"schema": {}, "example": example},
                "application/yaml": {"schema": {}, "example": example},
            },
        },
        "responses": responses,
    }})
}

fn document() -> Value {
    let check = post(
        "check",
        "List a description's problems",
        json!({
            "200": answer("The diagnostics, whether or not any is an error.", "application/json", json!({
                "type": "object",
                "required": ["diagnostics"],
                "properties": {"diagnostics": {"type": "array", "items": schema("Diagnostic")}},
            })),
        }),
    );
    let mut render = post(
        "render",
        "Render a description's bundle",
        json!({
            "200": answer("The bundle, as an attachment. A failure midway cuts the connection.", "application/zip", json!({"type": "string", "format": "binary"})),
            "403": problem("This server makes no keys."),
            "422": problem("The description has errors, which are in `diagnostics`."),
        }),
    );
    render["post"]["parameters"] = json!([{
        "name": "secrets",
        "in": "query",
        "description": "`new` makes the keys of a new cluster on the server. They are never stored or logged.",
        "schema": {"type": "string", "enum": ["none", "new"], "default": "none"},
    }]);
    let mut page = get("page", "The page", "text/html");
    page["get"]["responses"]["304"] = json!({"description": "The browser's copy is current."});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "kubeloom", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION")},
        "paths": {
            "/": page,
            "/render": render,
            "/check": check,
            "/schema.json": get("schema", "The JSON Schema of a description", "application/json"),
            "/openapi.json": get("openapi", "This document", "application/json"),
            "/healthz": get("health", "Liveness", "text/plain"),
            "/metrics": get("metrics", "Metrics for Prometheus", "application/openmetrics-text"),
        },
        "components": {"schemas": schemas()},
    })
}

fn schemas() -> Value {
    let position = json!({"type": ["integer", "null"], "minimum": 1, "description": "Null where the value is a default."});
    json!({
        "Diagnostic": {
            "type": "object",
            "required": ["severity", "code", "path", "line", "column", "message", "help"],
            "properties": {
                "severity": {"enum": ["error", "warning"]},
                "code": {"type": "string", "description": "Stable. Later versions may add codes.", "examples": Code::ALL},
                "path": {"type": "string", "examples": ["nodes[1].address"]},
                "line": position,
                "column": position,
                "message": {"type": "string"},
                "help": {"type": "string"},
            },
        },
        "Problem": {
            "type": "object",
            "required": ["type", "title", "status", "detail"],
            "properties": {
                "type": {"type": "string"},
                "title": {"type": "string"},
                "status": {"type": "integer"},
                "detail": {"type": "string"},
                "diagnostics": {"type": "array", "items": schema("Diagnostic")},
            },
        },
    })
}
