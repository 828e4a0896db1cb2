//! Turning one server's entry in an IDE's settings into a draft.
//!
//! An entry that toolbay could not run as it runs now is an error, and stays where it is.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use heck::ToSnakeCase;
use serde_json::{Map, Value, json};
use toolbay_os::try_confinement;
use toolbay_policy::{Access, Places};
use toolbay_provider_gateway::WORKSPACE_FOLDER;

use super::command_line::{CommandLine, PROGRAM_OPTIONS};
use super::draft::{Draft, NewCredential, NewGrant};
use super::secret::is_secret;
use crate::call::plain;
use crate::ides::Ide;

/// Keys that are read here, or that mean nothing behind toolbay. Any other may limit the server.
const KNOWN_KEYS: &str = "type transport command args env env_vars cwd url httpUrl headers http_headers \
    env_http_headers bearer_token_env_var enabled disabled timeout tool_timeout_sec startup_timeout_sec \
    startup_timeout_ms description source gallery version trust autoApprove alwaysAllow required";

pub(super) struct Converter<'a> {
    ide: Ide,
    /// Set for a project's file. Its paths are then fixed, so that no other clone supplies them.
    project: Option<&'a Path>,
    places: &'a Places,
    confine: bool,
    draft: Draft,
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

impl<'a> Converter<'a> {
    pub fn new(
        name: String,
        ide: Ide,
        project: Option<&'a Path>,
        places: &'a Places,
        confine: bool,
    ) -> Self {
        let grant = NewGrant::of(Access::Write);
        let draft = Draft { name, table: Map::new(), grant, credentials: Vec::new() };
        Self { ide, project, places, confine, draft }
    }

    pub fn convert(mut self, entry: &Value) -> anyhow::Result<Draft> {
        ensure!(entry["disabled"] != true && entry["enabled"] != false, "it is switched off");
        let is_unknown = |(key, value): &(&String, &Value)| {
            !KNOWN_KEYS.split_whitespace().any(|known| known == *key)
                && ![json!({}), json!([]), Value::Null].contains(value)
        };
        if let Some((key, _)) = members(entry).find(is_unknown) {
            bail!("toolbay would not keep to its {key}. Add it with `toolbay server add`");
        }
        match entry["httpUrl"].as_str().or(entry["url"].as_str()) {
            Some(url) => self.remote(url, entry)?,
            None => self.local(entry)?,
        }
        let seconds = entry["tool_timeout_sec"].as_f64().map(|seconds| seconds * 1000.0);
        let milliseconds = seconds.or(entry["timeout"].as_f64()).filter(|it| *it > 120_000.0);
        self.set("timeout_ms", json!(milliseconds.map(|it| it.min(3_600_000.0) as u64)));
        Ok(self.draft)
    }

    fn remote(&mut self, url: &str, entry: &Value) -> anyhow::Result<()> {
        let kind = entry["type"].as_str().or(entry["transport"].as_str());
        ensure!(
            kind != Some("sse") && (kind.is_some() || !url.trim_end_matches('/').ends_with("/sse")),
            "it speaks the older HTTP with SSE. If it has an address for streamable HTTP, add that"
        );
        let url = self.filled(url)?;
        ensure!(
            !is_secret("url", &url),
            "its url holds a secret, which toolbay keeps out of config.toml. Move that to a header"
        );
        self.set("url", url.into());
        let mut headers = Map::new();
        for (name, value) in members(&entry["headers"]).chain(members(&entry["http_headers"])) {
            let text = plain(value);
            match text
                .strip_prefix("Bearer ")
                .filter(|_| name.eq_ignore_ascii_case("authorization"))
            {
                Some(token) => {
                    ensure!(!token.trim().is_empty(), "its bearer token is empty");
                    let mut credential = match self.variable_in(token) {
                        Some(variable) => self.credential("token", Some(variable.into()), ""),
                        None => self.credential("token", None, &self.filled(token)?),
                    };
                    self.set("credential", credential["credential"].take());
                }
                None => drop(headers.insert(name.clone(), self.value(name, &text)?)),
            }
        }
        for (name, variable) in members(&entry["env_http_headers"]) {
            headers.insert(name.clone(), self.credential(name, Some(plain(variable)), ""));
        }
        if let Some(variable) = entry["bearer_token_env_var"].as_str() {
            let mut credential = self.credential("token", Some(variable.into()), "");
            self.set("credential", credential["credential"].take());
        }
        self.set("headers", headers.into());
        Ok(())
    }

    fn local(&mut self, entry: &Value) -> anyhow::Result<()> {
        // Zed once had all three under `command`.
        let (given, command) = match &entry["command"] {
            nested @ Value::Object(_) => (nested, &nested["path"]),
            command => (entry, command),
        };
        let command =
            self.filled(command.as_str().context("it has neither a command nor a url")?)?;
        let arguments = given["args"].as_array().into_iter().flatten().map(plain);
        let folder = match (entry["cwd"].as_str(), self.project) {
            (Some(folder), _) => self.filled(folder)?,
            (None, Some(project)) => project.display().to_string(),
            (None, None) => WORKSPACE_FOLDER.into(),
        };
        let mut line = CommandLine::new(command, arguments, folder);
        line.name_uv_project(self.project)?;
        ensure!(
            entry["cwd"].is_null() || line.can_start_anywhere(),
            "it seems to need its cwd, and a server starts in a folder of its own. Name its \
             script by its path, and adopt again"
        );
        let words = line.anchored();
        self.set("command", words[0].as_str().into());

        self.draft.grant.hosts.insert("*".into());
        let mut arguments = Vec::new();
        for pair in words.windows(2) {
            let (before, word) = (pair[0].as_str(), &pair[1]);
            let option = [word.split('=').next().filter(|_| word.contains('=')), Some(before)];
            let option = option.into_iter().flatten().find(|option| option.starts_with('-'));
            let label = option.filter(|_| !word.starts_with('-') || word.contains('='));
            arguments.push(self.value(label.unwrap_or("argument"), word)?);
            if !PROGRAM_OPTIONS.contains(&before) {
                self.grant_for(label.unwrap_or_default(), word);
            }
        }
        self.set("args", arguments.into());
        let mut variables = Map::new();
        for (name, value) in members(&given["env"]) {
            variables.insert(name.clone(), self.value(name, &plain(value))?);
            if !["PATH", "HOME", "PYTHONPATH", "NODE_PATH"].contains(&name.as_str()) {
                self.grant_for(name, &plain(value));
            }
        }
        for name in entry["env_vars"].as_array().into_iter().flatten() {
            let name =
                name.as_str().or(name["name"].as_str()).context("its env_vars are not names")?;
            variables.insert(name.into(), self.credential(name, Some(name.into()), ""));
        }
        self.set("env", variables.into());
        self.confine_if_possible(&line)
    }

    fn confine_if_possible(&mut self, line: &CommandLine) -> anyhow::Result<()> {
        let obstacle = match line.starts_a_container() {
            true => {
                Some("a container engine cannot run confined. Adopt it with --no-confine".into())
            }
            false => try_confinement(!self.draft.grant.write.is_empty())
                .err()
                .map(|error| format!("{error}, as adopting with --no-confine does")),
        };
        if let Some(obstacle) = obstacle {
            ensure!(!self.confine, obstacle);
            self.set("confine", false.into());
            self.draft.grant = NewGrant::of(Access::Write);
        }
        Ok(())
    }

    fn grant_for(&mut self, label: &str, text: &str) {
        if let Ok(filled) = self.filled(text) {
            self.draft.grant.add_named_in(label, &filled);
        }
    }

    /// A text as it is, or the credential that a secret or a variable has become.
    fn value(&mut self, label: &str, text: &str) -> anyhow::Result<Value> {
        if let Some(variable) = self.variable_in(text) {
            return Ok(self.credential(label, Some(variable.into()), ""));
        }
        let text = self.filled(text)?;
        Ok(if is_secret(label, &text) { self.credential(label, None, &text) } else { text.into() })
    }

    /// The variable that a text is nothing but a reference to.
    fn variable_in<'t>(&self, text: &'t str) -> Option<&'t str> {
        let braced = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        let bare = text.strip_prefix('$').filter(|_| self.ide == Ide::Gemini);
        let name = braced.map(|name| name.trim_start_matches("env:")).or(bare)?;
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_name && self.filled(&format!("${{{name}}}")).is_err()).then_some(name)
    }

    /// With the IDE's own placeholders filled in.
    fn filled(&self, text: &str) -> anyhow::Result<String> {
        let home = std::env::home_dir().unwrap_or_default().display().to_string();
        let workspace =
            self.project.map_or(WORKSPACE_FOLDER.into(), |project| project.display().to_string());
        let mut text = text.to_owned();
        for (placeholders, value) in [
            (["${userHome}", "${HOME}", "${env:HOME}"], home),
            ([WORKSPACE_FOLDER, "${workspaceRoot}", "${CLAUDE_PROJECT_DIR}"], workspace),
        ] {
            text = placeholders
                .iter()
                .fold(text, |text, placeholder| text.replace(placeholder, &value));
        }
        let rest = text.replace(WORKSPACE_FOLDER, "");
        match rest.split_once("${").and_then(|(_, after)| after.split_once('}')) {
            Some((name, _)) => bail!(
                "only the IDE can fill in its ${{{name:.40}}}. Put the value there, and adopt again"
            ),
            None => Ok(text),
        }
    }

    fn credential(&mut self, label: &str, env: Option<String>, secret: &str) -> Value {
        let label = label.replace(|c: char| !c.is_ascii(), "").to_snake_case();
        let mut name = format!("{}_{label}", self.draft.name);
        if self.draft.credentials.iter().any(|known| known.name == name) {
            name = format!("{name}_{}", self.draft.credentials.len() + 1);
        }
        // Not beside the configuration, which many keep in a repository.
        let file = env.is_none().then(|| self.places.data.join(".credentials").join(&name));
        self.draft.credentials.push(NewCredential {
            name: name.clone(),
            env,
            file,
            secret: secret.into(),
        });
        json!({ "credential": name })
    }

    fn set(&mut self, key: &str, value: Value) {
        if ![Value::Null, json!([]), json!({})].contains(&value) {
            self.draft.table.insert(key.into(), value);
        }
    }
}
