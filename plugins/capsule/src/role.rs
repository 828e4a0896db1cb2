//! What kind of thing an app is.

use toolbay_sdk::capsules::App;

use crate::layout;
use crate::manifests::Facts;

const FRONT_ENDS: &[&str] =
    &["react-dom", "vue", "svelte", "next", "nuxt", "@angular/core", "solid-js"];
#[rustfmt::skip]
const SERVERS: &[&str] = &[
    "axum", "actix-web", "rocket", "warp", "tonic", "express", "fastify", "koa", "hono", "@nestjs/core", "flask",
    "fastapi", "django", "gunicorn", "gin", "echo", "chi", "fiber", "mux", "grpc", "spring-boot-starter-web",
    "spring-boot-starter-webflux",
];

pub(crate) fn guess(app: &App, facts: &Facts<'_>, has_entry_points: bool) -> &'static str {
    let uses =
        |names: &[&str]| facts.dependencies.iter().any(|name| names.contains(&name.as_str()));
    let is_library = !facts.libraries.is_empty();
    let is_program = !facts.programs.is_empty() || has_entry_points && !is_library;
    let has = |endings: &[&str]| {
        app.files.iter().any(|file| endings.iter().any(|ending| file.path.ends_with(ending)))
    };
    match layout::languages(&app.files).first().copied() {
        _ if facts.has_members && !is_program => "monorepo",
        _ if is_program && uses(FRONT_ENDS) => "web front end",
        _ if facts.listens || is_program && uses(SERVERS) => "service",
        Some("Terraform") => "infrastructure",
        _ if is_library && is_program => "library with a command",
        _ if is_program => "program",
        Some("shell") if !is_library => "scripts",
        Some(_) => "library",
        None if !layout::tests(&app.files).is_empty() => "tests",
        None if has(&[".yaml", ".yml", ".toml"])
            && layout::docs(&app.files).len() * 2 < app.files.len() =>
        {
            "configuration"
        }
        None if !layout::docs(&app.files).is_empty() => "documentation",
        None => "files",
    }
}
