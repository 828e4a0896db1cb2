//! Lists, as the tables that the server makes for `kubectl get`, a page at a time.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toolbay_sdk::{Result, given, page};

use crate::api::{Api, continuation, count, items, text};
use crate::kinds::Kind;
use crate::object::Place;

const TABLE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io";
const MAX_ROWS: u32 = 500;
const MAX_CELL_CHARACTERS: usize = 200;
const MAX_WIDE_ROWS: u32 = 200;

pub(crate) struct Query {
    pub namespace: Option<String>,
    pub all_namespaces: bool,
    pub selector: Option<String>,
    pub field_selector: Option<String>,
    pub wide: bool,
    pub limit: u32,
    pub page: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Table {
    #[serde(flatten)]
    place: Place,
    kind: String,
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
    /// Give it as `page` for the next rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_page: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

/// One list that the server is asked for. Under a grant of some namespaces, "all" is one for each.
enum Source {
    Everywhere,
    In(String),
    /// Namespaces themselves cannot be listed under such a grant.
    Namespace(String),
}

/// A page that fits the caller. Only the server can say where a shorter page ends, so it is asked again.
pub(crate) fn list(api: &Api, kind: &Kind, mut query: Query) -> Result<Table> {
    loop {
        let table = fetch(api, kind, &query)?;
        let (rows, bytes) = (table.rows.len(), serde_json::to_string(&table)?.len());
        // A server may ignore the limit.
        if bytes <= page::max_bytes() || rows <= 1 || rows > query.limit as usize {
            return Ok(table);
        }
        query.limit = (rows as f64 * 0.9 * page::max_bytes() as f64 / bytes as f64).max(1.0) as u32;
    }
}

fn fetch(api: &Api, kind: &Kind, query: &Query) -> Result<Table> {
    let is_everywhere = query.all_namespaces || query.namespace.as_deref() == Some("*");
    let namespace = (kind.namespaced && !is_everywhere)
        .then(|| api.namespace(query.namespace.clone()))
        .transpose()?;
    let each = |source: fn(String) -> Source| {
        api.grant.namespaces.clone().map(|granted| granted.into_iter().map(source).collect())
    };
    let granted: Option<Vec<Source>> = match &namespace {
        Some(_) => None,
        None if kind.namespaced => each(Source::In),
        None if kind.api_version == "v1" && kind.name == "namespaces" => each(Source::Namespace),
        None => None,
    };
    let notes = Vec::from_iter(
        granted.as_ref().map(|_| "Only the granted namespaces are shown.".to_owned()),
    );
    let sources =
        granted.unwrap_or_else(|| vec![namespace.clone().map_or(Source::Everywhere, Source::In)]);

    let shows_namespace = kind.namespaced && namespace.is_none();
    let place = Place { environment: api.name(), namespace };
    let mut table = Table {
        place,
        kind: kind.kind.clone(),
        columns: Vec::new(),
        rows: Vec::new(),
        next_page: None,
        notes,
    };
    let limit = query.limit.clamp(1, if query.wide { MAX_WIDE_ROWS } else { MAX_ROWS }) as usize;
    let (mut position, mut token) = read_page(given(query.page.clone()))?;
    if position >= sources.len().max(1) {
        return Err("page must be the next_page of an earlier result.".into());
    }
    let has_selector =
        given(query.selector.clone()).or(given(query.field_selector.clone())).is_some();
    if has_selector && matches!(sources.first(), Some(Source::Namespace(_))) {
        table.notes.push("They are fetched by name, so the selector does not apply.".into());
    }
    let mut remaining = 0;
    while let Some(source) = sources.get(position).filter(|_| table.rows.len() < limit) {
        let path = match source {
            Source::Everywhere => kind.collection(None),
            Source::In(namespace) => kind.collection(Some(namespace)),
            Source::Namespace(name) => kind.collection(None).below(name),
        };
        let path = path
            .with("includeObject", Some(if shows_namespace { "Metadata" } else { "None" }))
            .with("labelSelector", given(query.selector.clone()))
            .with("fieldSelector", given(query.field_selector.clone()))
            .with("limit", Some(limit - table.rows.len()))
            .with("continue", token);
        let response = api.exchange("GET", path, ("accept", TABLE), Vec::new())?;
        let is_yet_to_be_made = response.status == 404 && matches!(source, Source::Namespace(_));
        let chunk = if is_yet_to_be_made { Value::Null } else { api.parse(response)? };
        table.extend(&chunk, shows_namespace, query.wide);
        (token, remaining) =
            (continuation(&chunk), count(&chunk["metadata"]["remainingItemCount"]));
        position += usize::from(token.is_none());
    }

    if position < sources.len() {
        table.next_page = Some(format!("{position}:{}", token.unwrap_or_default()));
        let more = if remaining > 0 && position + 1 == sources.len() {
            format!("There are {remaining} more")
        } else {
            "There may be more".into()
        };
        table.notes.push(format!("{more}. Give next_page as page, with the same other arguments, or narrow the list with a selector."));
    }
    Ok(table)
}

/// Which source a page starts in, and the server's token for where in it.
fn read_page(page: Option<String>) -> Result<(usize, Option<String>)> {
    let Some(page) = page else { return Ok((0, None)) };
    let read = page
        .split_once(':')
        .and_then(|(position, token)| Some((position.parse().ok()?, given(Some(token.into())))));
    Ok(read.ok_or("page must be the next_page of an earlier result.")?)
}

impl Table {
    fn extend(&mut self, chunk: &Value, shows_namespace: bool, wide: bool) {
        let definitions = items(&chunk["columnDefinitions"]).enumerate();
        let shown: Vec<(usize, &Value)> =
            definitions.filter(|(_, column)| wide || count(&column["priority"]) == 0).collect();
        if !shown.is_empty() {
            let names = shown.iter().map(|(_, column)| text(&column["name"]));
            self.columns = shows_namespace
                .then_some("Namespace")
                .into_iter()
                .chain(names)
                .map(str::to_owned)
                .collect();
        }
        self.rows.extend(items(&chunk["rows"]).map(|row| {
            let namespace = shows_namespace.then(|| &row["object"]["metadata"]["namespace"]);
            let cells = shown.iter().map(|(position, column)| {
                cell(&row["cells"][position], column["format"] == "name")
            });
            namespace.map(|namespace| text(namespace).to_owned()).into_iter().chain(cells).collect()
        }));
    }
}

fn cell(value: &Value, is_name: bool) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if !is_name && text.chars().count() > MAX_CELL_CHARACTERS => {
            format!("{text:.MAX_CELL_CHARACTERS$}…")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
