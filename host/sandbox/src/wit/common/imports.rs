//! The interfaces that a plugin imports, but for `git` and `client`.

use toolbay_policy::Access;
use toolbay_policy::cluster::Rules;
use toolbay_types::{Level, Snippet, Summary};
use wasmtime::component::Resource;

use super::bindings::toolbay::plugin as wit;
use crate::capability::error::CapabilityError;
use crate::capability::http::fetch;
use crate::capability::{cluster, data, host, search, toolbox};
use crate::guest::Guest;
use crate::wit::answer::Answer;
use crate::wit::convert::{Convert, records, variants};

records! {
    wit::host::Event => host::Event { audience, details, resources, resource_list_changed, paths }
    wit::cluster::Request => cluster::Request { method, path, headers, body }
    cluster::Response => wit::cluster::Response { status, body, is_cut }
    data::Entry => wit::data::Entry { path, is_folder, size, modified_ms, identity }
    wit::model::Snippet => Snippet { path, text }
    Summary => wit::model::Summary { purpose, role, confidence }
    search::Answer => wit::search::Answer { hits, states, parsed, notes }
    search::Hit => wit::search::Hit { document, label, score, text }
    search::Section => wit::search::Section { label, text }
    toolbox::Answer => wit::toolbox::Answer { text, structured }
    toolbox::ToolInfo => wit::toolbox::ToolInfo { name, input_schema, read_only }
    wit::web::Request => fetch::Request { method, url, headers, body }
    fetch::Response => wit::web::Response { status, headers, body }
}

variants! {
    wit::host::Level => Level { Debug, Info, Warn, Error }
    wit::host::Audience => host::Audience { Workspace, SharedData }
    wit::data::Part => data::Part { Shared, Workspace, Project, Scratch }
    search::State => wit::search::State { Ready(warning), Pending, Failed(reason) }
}

impl wit::host::Host for Guest {
    fn current_context(&mut self) -> wasmtime::Result<wit::host::Context> {
        let Some(call) = &self.call else {
            wasmtime::bail!("there is no context outside a tool call");
        };
        let rights = call.rights();
        Ok(wit::host::Context {
            workspace: rights.workspace().map(toolbay_os::guest_path),
            project: call.project.clone(),
            persona: rights.persona().to_owned(),
        })
    }

    fn settings(&mut self) -> wasmtime::Result<String> {
        Ok(self.call.as_ref().map_or("{}", |call| &call.settings.settings).to_owned())
    }

    async fn local_time(&mut self) -> wasmtime::Result<String> {
        Ok(Guest::local_time(self).await)
    }

    fn progress(
        &mut self,
        done: f64,
        total: Option<f64>,
        message: Option<String>,
    ) -> wasmtime::Result<()> {
        self.report_progress(done, total, message);
        Ok(())
    }

    fn emit(&mut self, event: wit::host::Event) -> wasmtime::Result<()> {
        Guest::emit(self, event.convert());
        Ok(())
    }

    fn log(&mut self, level: wit::host::Level, message: String) -> wasmtime::Result<()> {
        Guest::log(self, level.convert(), message);
        Ok(())
    }
}

impl wit::cluster::Host for Guest {
    async fn granted(&mut self) -> wasmtime::Result<Vec<wit::cluster::Grant>> {
        let describe = |rules: Rules| wit::cluster::Grant {
            name: rules.cluster.name.clone(),
            writable: rules.access == Access::Write,
            namespaces: rules.namespaces,
            secrets: rules.secrets,
        };
        Ok(self.rights().into_iter().flat_map(|rights| rights.clusters()).map(describe).collect())
    }

    async fn default_namespace(&mut self, name: String) -> Answer<String> {
        let namespace = Guest::default_namespace(self, &name).await;
        self.answer_afresh(namespace)
    }

    async fn send(
        &mut self,
        name: String,
        request: wit::cluster::Request,
    ) -> Answer<wit::cluster::Response> {
        let response = self.send_to_cluster(&name, request.convert()).await;
        self.answer_afresh(response)
    }
}

impl wit::data::Host for Guest {
    async fn folder(&mut self, part: wit::data::Part) -> Answer<String> {
        let folder = self.data_folder(part.convert()).await;
        self.answer(folder.map(|folder| toolbay_os::guest_path(&folder)))
    }

    async fn is_writable(&mut self) -> wasmtime::Result<bool> {
        Ok(self.may_write_data())
    }

    async fn take_lock(&mut self) -> Answer<Resource<data::Lock>> {
        let lock = match self.lock_data().await {
            Ok(lock) => Ok(self.table.push(lock)?),
            Err(error) => Err(error),
        };
        self.answer(lock)
    }

    async fn scan(&mut self, folder: String) -> Answer<Vec<wit::data::Entry>> {
        let entries = Guest::scan(self, folder).await;
        self.answer(entries)
    }
}

impl wit::model::Host for Guest {
    async fn summarize(
        &mut self,
        subject: String,
        snippets: Vec<wit::model::Snippet>,
    ) -> Answer<wit::model::Summary> {
        let summary = Guest::summarize(self, subject, snippets.convert()).await;
        self.answer(summary)
    }
}

impl wit::search::Host for Guest {
    async fn index(&mut self, paths: Vec<String>) -> Answer<Vec<wit::search::State>> {
        let answer = self.search(paths, None).await;
        self.answer(answer.map(|answer| answer.states))
    }

    async fn query(
        &mut self,
        text: String,
        paths: Vec<String>,
        limit: u32,
    ) -> Answer<wit::search::Answer> {
        let answer =
            self.search(paths, Some(search::Query::Passages { text, limit: limit as usize })).await;
        self.answer(answer)
    }

    async fn text(&mut self, path: String) -> Answer<Vec<wit::search::Section>> {
        let sections = self.document_text(path).await;
        self.answer(sections)
    }
}

impl wit::toolbox::Host for Guest {
    async fn call(&mut self, name: String, arguments: String) -> Answer<wit::toolbox::Answer> {
        let answer = self.call_tool(name, arguments).await;
        self.answer(answer)
    }

    async fn describe(&mut self, name: String) -> Answer<wit::toolbox::ToolInfo> {
        let tool = self.describe_tool(name).await;
        self.answer(tool)
    }

    async fn workflow_ended(&mut self, name: String, succeeded: bool) -> wasmtime::Result<()> {
        let counted = self.toolbox().map(|toolbox| toolbox.workflow_ended(&name, succeeded));
        self.answer(counted).map(drop)
    }
}

impl wit::web::Host for Guest {
    async fn fetch(&mut self, request: wit::web::Request) -> Answer<wit::web::Response> {
        let response = Guest::fetch(self, request.convert()).await;
        self.answer(response.map_err(CapabilityError::from))
    }
}
