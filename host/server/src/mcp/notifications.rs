//! Notifying a client of changes to its lists, and of plugins' events.

use std::sync::Arc;

use rmcp::model::{CustomNotification, ResourceUpdatedNotificationParam, ServerNotification};
use rmcp::service::SubscriptionSink;
use rmcp::{Peer, RoleServer};
use toolbay_dispatch::{Notification, Received};

use super::session::Session;

/// How notifications reach a client. One that cannot be sent, or was not asked for, is dropped.
pub(super) enum Channel<'a> {
    /// On the session, before 2026-07-28.
    Session,
    /// On a subscription, which cannot carry custom notifications.
    Subscription(&'a SubscriptionSink),
}

impl Session {
    /// Sends notifications until the future is dropped.
    pub(super) async fn send_notifications(
        self: &Arc<Self>,
        peer: &Peer<RoleServer>,
        channel: Channel<'_>,
    ) {
        tokio::join!(
            self.notify_events(peer, &channel),
            self.notify_list_changes(peer, &channel),
            self.notify_workflow_changes(peer, &channel),
            self.watch_data(peer)
        );
    }

    /// Notifies whenever one of this window's lists changes, and only then.
    async fn notify_list_changes(self: &Arc<Self>, peer: &Peer<RoleServer>, channel: &Channel<'_>) {
        let (dispatcher, mut roots) = (&self.dispatcher, self.roots.subscribe());
        let mut offered = dispatcher.content_list(&*self.window(peer).await).await;
        let mut announced = self.listed_tools.lock().clone();
        loop {
            let window = self.window(peer).await;
            let mut changes = dispatcher.gate().changes_of_roots(&window);
            let (tools, offers) =
                (dispatcher.list(&window).await, dispatcher.content_list(&window).await);
            drop(window);
            if announced.as_ref() != Some(&tools) {
                announced = Some(tools);
                match channel {
                    Channel::Session => _ = peer.notify_tool_list_changed().await,
                    Channel::Subscription(sink) => _ = sink.notify_tool_list_changed().await,
                }
            }
            if offers.prompts != offered.prompts {
                channel.prompt_list_changed(peer).await;
            }
            if offers.resources_of != offered.resources_of {
                channel.resource_list_changed(peer).await;
            }
            offered = offers;
            // This session holds the sender of the roots.
            tokio::select! {
                _ = changes.changed() => {}
                _ = roots.changed() => {}
            }
        }
    }

    /// Separate from the other lists, because listing workflows may wait for a plugin.
    async fn notify_workflow_changes(
        self: &Arc<Self>,
        peer: &Peer<RoleServer>,
        channel: &Channel<'_>,
    ) {
        let (dispatcher, mut roots) = (&self.dispatcher, self.roots.subscribe());
        let mut offered = None;
        loop {
            let window = self.window(peer).await;
            let mut changes = dispatcher.gate().changes_of(&window.workspace);
            let workflows = dispatcher.generated_prompts(&window).await;
            drop(window);
            if offered.is_some_and(|offered| offered != workflows) {
                channel.prompt_list_changed(peer).await;
            }
            offered = Some(workflows);
            tokio::select! {
                _ = changes.changed() => {}
                _ = roots.changed() => {}
            }
        }
    }

    async fn notify_events(self: &Arc<Self>, peer: &Peer<RoleServer>, channel: &Channel<'_>) {
        let mut listener = self.dispatcher.listen();
        loop {
            let subscribed = || match channel {
                Channel::Session => Vec::from_iter(self.subscribed.lock().iter().cloned()),
                Channel::Subscription(sink) => {
                    sink.accepted().resource_subscriptions.clone().unwrap_or_default()
                }
            };
            let (changed, is_list_changed) = match listener.next(|| self.window(peer)).await {
                Received::Missed => (subscribed(), true),
                Received::Event(Notification {
                    module,
                    details,
                    resources,
                    resource_list_changed,
                }) => {
                    if matches!(channel, Channel::Session) {
                        let notification = CustomNotification::new(
                            format!("notifications/{module}_changed"),
                            Some(details.into()),
                        );
                        let _ = peer
                            .send_notification(ServerNotification::CustomNotification(notification))
                            .await;
                    }
                    (
                        subscribed().into_iter().filter(|uri| resources.contains(uri)).collect(),
                        resource_list_changed,
                    )
                }
            };
            for uri in changed {
                match channel {
                    Channel::Session => {
                        _ = peer
                            .notify_resource_updated(ResourceUpdatedNotificationParam::new(uri))
                            .await
                    }
                    Channel::Subscription(sink) => _ = sink.notify_resource_updated(uri).await,
                }
            }
            if is_list_changed {
                channel.resource_list_changed(peer).await;
            }
        }
    }

    async fn watch_data(self: &Arc<Self>, peer: &Peer<RoleServer>) {
        let mut roots = self.roots.subscribe();
        loop {
            let window = self.window(peer).await;
            tokio::select! {
                () = self.dispatcher.watch(&window) => {}
                _ = roots.changed() => {}
            }
        }
    }
}

impl Channel<'_> {
    async fn prompt_list_changed(&self, peer: &Peer<RoleServer>) {
        match self {
            Self::Session => _ = peer.notify_prompt_list_changed().await,
            Self::Subscription(sink) => _ = sink.notify_prompt_list_changed().await,
        }
    }

    async fn resource_list_changed(&self, peer: &Peer<RoleServer>) {
        match self {
            Self::Session => _ = peer.notify_resource_list_changed().await,
            Self::Subscription(sink) => _ = sink.notify_resource_list_changed().await,
        }
    }
}
