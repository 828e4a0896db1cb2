//! A plugin's exports, whichever version of the WIT it was built for.

use async_trait::async_trait;
use toolbay_types::capsule::{App, Draft};
use toolbay_types::{CompletionRequest, Occasion, ResourceContent, ResourceInfo};
use wasmtime::Store;
use wasmtime::component::Instance;

use crate::guest::Guest;
use crate::output::{Extracted, Messages, Output, Workflow};

pub(crate) enum ExportError {
    /// The plugin lacks this optional interface.
    Missing(&'static str),
    /// The plugin returned this message.
    Returned(String),
    Trap(wasmtime::Error),
}

impl From<wasmtime::Error> for ExportError {
    fn from(trap: wasmtime::Error) -> Self {
        Self::Trap(trap)
    }
}

pub(crate) type Exported<T> = Result<T, ExportError>;

/// Each method but the first makes an instance in the store, and calls one export of it. `call` uses
/// one that is there already.
#[async_trait]
pub(crate) trait Adapter: Send + Sync {
    async fn instantiate(&self, store: &mut Store<Guest>) -> wasmtime::Result<Instance>;
    async fn manifest(&self, store: &mut Store<Guest>) -> Exported<String>;
    async fn call(&self, store: &mut Store<Guest>, tool: &str, arguments: &str)
    -> Exported<Output>;
    async fn capsule(&self, store: &mut Store<Guest>, app: &App) -> Exported<Draft>;
    async fn extract(&self, store: &mut Store<Guest>, path: &str) -> Exported<Extracted>;
    async fn prompt(
        &self,
        store: &mut Store<Guest>,
        name: &str,
        arguments: &str,
    ) -> Exported<Messages>;
    async fn complete(
        &self,
        store: &mut Store<Guest>,
        request: &CompletionRequest,
    ) -> Exported<Vec<String>>;
    async fn resources(&self, store: &mut Store<Guest>) -> Exported<Vec<ResourceInfo>>;
    async fn read_resource(&self, store: &mut Store<Guest>, uri: &str)
    -> Exported<ResourceContent>;
    async fn data_changed(&self, store: &mut Store<Guest>) -> Exported<()>;
    async fn brief(&self, store: &mut Store<Guest>, occasion: Occasion) -> Exported<String>;
    async fn advise(
        &self,
        store: &mut Store<Guest>,
        tool: &str,
        error: &str,
    ) -> Exported<Option<String>>;
    async fn workflows(&self, store: &mut Store<Guest>) -> Exported<Vec<Workflow>>;
}
