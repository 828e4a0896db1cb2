//! One cluster's API: choosing it, sending to it, and wording its failures.

use serde_json::Value;
use toolbay_sdk::cluster::{self, Grant, Request, Response};
use toolbay_sdk::http::escape;
use toolbay_sdk::{Result, given};

/// How many objects one request asks for, as with `kubectl`.
const CHUNK: usize = 500;

pub(crate) struct Api {
    pub grant: Grant,
}

/// A path, with a query to which parameters can be added.
#[derive(Clone)]
pub(crate) struct Path(pub String);

impl Path {
    /// Leaves out a parameter that has no value.
    pub fn with(mut self, name: &str, value: Option<impl ToString>) -> Self {
        if let Some(value) = value {
            let separator = if self.0.contains('?') { '&' } else { '?' };
            self.0 += &format!("{separator}{name}={}", escape(&value.to_string()));
        }
        self
    }

    pub fn below(self, part: &str) -> Self {
        Self(format!("{}/{}", self.0, escape(part)))
    }
}

impl Api {
    /// With several clusters it never guesses: one of them may be production.
    pub fn of(environment: Option<String>) -> Result<Self> {
        let mut granted = cluster::granted();
        let position = match given(environment) {
            Some(name) => match granted.iter().position(|grant| grant.name == name.trim()) {
                Some(position) => position,
                // The host words the refusal, and audits it as one.
                None => {
                    return Err(cluster::default_namespace(&name).err().unwrap_or_default().into());
                }
            },
            None if granted.len() == 1 => 0,
            None => {
                let names: Vec<String> = granted.into_iter().map(|grant| grant.name).collect();
                return Err(format!(
                    "There are several clusters. Give environment, one of: {}.",
                    names.join(", ")
                )
                .into());
            }
        };
        Ok(Self { grant: granted.swap_remove(position) })
    }

    pub fn name(&self) -> String {
        self.grant.name.clone()
    }

    pub fn namespace(&self, namespace: Option<String>) -> Result<String> {
        match given(namespace) {
            Some(namespace) => Ok(namespace.trim().to_owned()),
            None => Ok(cluster::default_namespace(&self.grant.name)?),
        }
    }

    /// The answer, whatever its status.
    pub fn exchange(
        &self,
        method: &str,
        path: Path,
        header: (&str, &str),
        body: Vec<u8>,
    ) -> Result<Response> {
        let headers = vec![(header.0.into(), header.1.into())];
        Ok(cluster::send(
            &self.grant.name,
            &Request { method: method.into(), path: path.0, headers, body },
        )?)
    }

    pub fn get_as(&self, path: Path, accept: &str) -> Result<Value> {
        self.parse(self.exchange("GET", path, ("accept", accept), Vec::new())?)
    }

    pub fn get(&self, path: Path) -> Result<Value> {
        self.get_as(path, "application/json")
    }

    /// None if there is no such object.
    pub fn find(&self, path: Path) -> Result<Option<Value>> {
        let response = self.exchange("GET", path, ("accept", "application/json"), Vec::new())?;
        (response.status != 404).then(|| self.parse(response)).transpose()
    }

    pub fn merge(&self, path: Path, patch: &Value) -> Result<Value> {
        let path = path.with("fieldManager", Some("toolbay"));
        self.parse(self.exchange(
            "PATCH",
            path,
            ("content-type", "application/merge-patch+json"),
            patch.to_string().into(),
        )?)
    }

    /// Visits every object of a collection, holding only a chunk of them at a time.
    pub fn each(&self, path: &Path, mut visit: impl FnMut(&Value)) -> Result<()> {
        let mut token = None;
        loop {
            let chunk =
                self.get(path.clone().with("limit", Some(CHUNK)).with("continue", token))?;
            items(&chunk["items"]).for_each(&mut visit);
            token = continuation(&chunk);
            if token.is_none() {
                return Ok(());
            }
        }
    }

    pub fn parse(&self, response: Response) -> Result<Value> {
        let response = self.check(response)?;
        if response.is_cut {
            return Err(
                "The answer is larger than 16 MiB. Give a selector, or a lower limit.".into()
            );
        }
        Ok(serde_json::from_slice(&response.body).map_err(|error| {
            format!("The cluster {} did not answer in JSON: {error}.", self.grant.name)
        })?)
    }

    /// The answer, if it is a success.
    pub fn check(&self, response: Response) -> Result<Response> {
        if (200..300).contains(&response.status) {
            return Ok(response);
        }
        let status: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let raw = String::from_utf8_lossy(&response.body);
        let (name, message) = (&self.grant.name, status["message"].as_str().unwrap_or(raw.trim()));
        let advice = match response.status {
            403 if message.contains(" cannot ") => {
                "\nThat is the cluster's own RBAC, not the persona. The user needs a role that allows it, or another context."
            }
            404 => "\nCheck the name and the namespace; kubectl_get lists what is there.",
            409 if message.contains("conflict") => {
                "\nAnother manager owns those fields. Leave them out, or apply with force to take them over."
            }
            410 => "\nThat page has expired. Start again without page.",
            429 | 503 | 504 => "\nThe server is busy. Try again shortly.",
            _ => "",
        };
        Err(format!(
            "The cluster {name} answered {} {}: {message:.2000}{advice}",
            response.status,
            text(&status["reason"])
        )
        .into())
    }
}

/// What asks for the rest of a list, if there is more.
pub(crate) fn continuation(list: &Value) -> Option<String> {
    given(list["metadata"]["continue"].as_str().map(str::to_owned))
}

/// The API leaves out an empty list, an empty text and a zero alike.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// One of an object's status conditions, or null.
pub(crate) fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    items(&object["status"]["conditions"])
        .find(|condition| condition["type"] == kind)
        .unwrap_or(&Value::Null)
}
