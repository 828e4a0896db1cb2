//! `workspace_find_symbol` and `workspace_find_references`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantNames;
use toolbay_search::{FoundSymbol, Kind, Name, Scope, SymbolQuery, read_text};

use crate::error::{CodeError, Result};
use crate::module::MODULE;
use crate::tools::lookup::{Lookup, Request, given};
use crate::tools::page::Page;

const SYMBOLS_IN_A_PAGE: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SymbolArguments {
    /// The exact name, or Class.method.
    #[schemars(length(max = 500))]
    name: String,
    /// As in class, function or method.
    #[schemars(length(max = 50))]
    kind: Option<String>,
    /// Only this file or folder.
    #[schemars(length(max = 4096))]
    path: Option<String>,
    /// Adds each one's code.
    #[serde(default)]
    body: bool,
    skip: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReferenceArguments {
    #[schemars(length(max = 500))]
    name: String,
    /// Only this file or folder.
    #[schemars(length(max = 4096))]
    path: Option<String>,
    /// Default: 100.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    skip: Option<usize>,
}

pub(crate) async fn find_symbol(request: Request, arguments: SymbolArguments) -> Result<Value> {
    let name = Name::parse(&arguments.name).ok_or(CodeError::EmptyName)?;
    let kind = given(&arguments.kind).map(str::to_lowercase);
    let kinds = kind.as_deref().map_or(Ok(Vec::new()), kinds_called)?;
    // A pinned folder may allow this tool and not the search.
    let reaches_past_index = !request.rights.policy().pins_fingerprint(MODULE).is_empty();
    let needs_parent = kind.as_deref() == Some("method");
    let query = SymbolQuery { name, kinds, needs_parent, reaches_past_index };
    let lookup = Lookup::open(request).await?;
    let page = Page::new(&lookup.context, arguments.skip, Some(SYMBOLS_IN_A_PAGE));
    // A body gets half a result at most.
    let body_bytes = arguments.body.then(|| lookup.context.max_result_bytes() / 2);
    let index = lookup.index();
    let found = lookup.files.work_in(given(&arguments.path), move |scope| {
        let symbols = index.find_symbols(scope, &query)?;
        let wanted = symbols.found.iter().skip(page.range().start).take(SYMBOLS_IN_A_PAGE);
        let items = wanted.map(|symbol| match body_bytes {
            Some(max_bytes) => with_body(scope, symbol, max_bytes),
            None => json!(symbol),
        });
        Ok(page.result("symbols", items, symbols.found.len(), symbols.notes))
    });
    found.await
}

pub(crate) async fn find_references(request: Request, of: ReferenceArguments) -> Result<Value> {
    let Name { own, qualifier } = Name::parse(&of.name).ok_or(CodeError::EmptyName)?;
    let lookup = Lookup::open(request).await?;
    let (page, index) = (Page::new(&lookup.context, of.skip, of.limit), lookup.index());
    let found = lookup.files.work_in(given(&of.path), move |scope| {
        let mut references = index.find_references(scope, std::slice::from_ref(&own), &|_| true)?;
        let mut notes = std::mem::take(&mut references.notes);
        notes.extend(
            qualifier.map(|_| format!("These are all uses of {own}, whichever type it is of.")),
        );
        let items = references.page(scope, page.range());
        Ok(page.result("references", items, references.total(), notes))
    });
    found.await
}

/// Each language has its own word for some kinds.
fn kinds_called(word: &str) -> Result<Vec<Kind>> {
    Ok(match word {
        "method" | "constructor" | "fn" | "def" | "func" => vec![Kind::Function],
        "trait" | "protocol" => vec![Kind::Interface],
        "namespace" => vec![Kind::Module],
        "record" => vec![Kind::Class, Kind::Struct],
        "property" => vec![Kind::Field],
        "constant" | "const" => vec![Kind::Variable, Kind::Field, Kind::Variant, Kind::Macro],
        "type" => vec![Kind::Type, Kind::Class, Kind::Struct, Kind::Enum, Kind::Interface],
        other => vec![other.parse().map_err(|_| CodeError::UnknownKind {
            given: other.into(),
            known: Kind::VARIANTS.join(", "),
        })?],
    })
}

fn with_body(scope: &Scope, symbol: &FoundSymbol, max_bytes: usize) -> Value {
    let text = read_text(&scope.root, &symbol.path).ok().flatten().unwrap_or_default();
    let lines = text.lines().take(symbol.end_line).skip(symbol.start_line - 1);
    let (whole, mut item) = (Vec::from_iter(lines).join("\n"), json!(symbol));
    let mut body = &whole[..whole.floor_char_boundary(max_bytes)];
    if body.len() < whole.len() {
        body = body.rsplit_once('\n').map_or(body, |(whole_lines, _)| whole_lines);
        item["body_end_line"] = (symbol.start_line + body.matches('\n').count()).into();
    }
    item["body"] = body.into();
    item
}
