//! Which window may hear a plugin's event.

use async_trait::async_trait;
use toolbay_dispatch::{Event, Gate, Notification, RequestContext};
use toolbay_git::path_filter;
use toolbay_os::{blocking, host_path};
use toolbay_policy::Rights;
use toolbay_sandbox::{Audience, Emitted};

use crate::data::reading_rights;
use crate::module::PluginModule;

pub(crate) struct PluginEvent {
    pub gate: Gate,
    pub emitted: Emitted,
}

#[async_trait]
impl Event for PluginEvent {
    async fn notification_for(&self, context: &RequestContext) -> Option<Notification> {
        let Emitted { module, rights: sender, event } = &self.emitted;
        let module = PluginModule::find(context, module)?;
        let listener = reading_rights(&self.gate, &context.window, &module).await?;
        let is_addressed = match event.audience {
            Audience::Workspace => listener.workspace() == sender.workspace(),
            Audience::SharedData => {
                listener.data_folders()?.shared == sender.data_folders()?.shared
            }
        };
        if !is_addressed || !may_see_all(listener, event.paths.clone()).await {
            return None;
        }
        let scheme = module.description()?.scheme();
        Some(Notification {
            module: module.name.clone(),
            details: serde_json::from_str(&event.details).ok()?,
            resources: event
                .resources
                .iter()
                .filter(|uri| uri.starts_with(&scheme))
                .cloned()
                .collect(),
            resource_list_changed: event.resource_list_changed,
        })
    }
}

async fn may_see_all(rights: Rights, paths: Vec<String>) -> bool {
    blocking(move || {
        let filter = path_filter(rights.into());
        paths
            .iter()
            .all(|path| host_path(path).is_ok_and(|path| filter.check(&path, false).is_ok()))
    })
    .await
}
