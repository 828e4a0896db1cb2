//! Keeping a client informed: of changes to its lists, and of plugins' events.

use std::sync::Arc;

use rmcp::model::{CustomNotification, ResourceUpdatedNotificationParam, ServerNotification};
use rmcp::service::SubscriptionSink;
use rmcp::{Peer, RoleServer};
use toolbay_workspace::Heard;

use super::session::Session;

/// How notifications reach a client. One that cannot be sent, or was not asked for, is dropped.
pub(super) enum Route<'a> {
    /// On the session, before 2026-07-28.
    Session,
    /// On a subscription, which has no place for a notification of our own.
    Subscription(&'a SubscriptionSink),
}

impl Session {
    /// It never returns.
    pub(super) async fn follow(self: &Arc<Self>, peer: &Peer<RoleServer>, route: Route<'_>) {
        tokio::join!(
            self.follow_events(peer, &route),
            self.follow_lists(peer, &route),
            self.follow_workflows(peer, &route),
            self.follow_data(peer)
        );
    }

    /// Notifies whenever one of this window's lists changes, and only then.
    async fn follow_lists(self: &Arc<Self>, peer: &Peer<RoleServer>, route: &Route<'_>) {
        let (host, mut roots) = (&self.host, self.roots.subscribe());
        let mut changes = host.changes();
        let mut offered = host.offers(&*self.window(peer).await).await;
        let mut announced = self.known.lock().clone();
        loop {
            let window = self.window(peer).await;
            let (tools, offers) = (host.list(&window).await, host.offers(&window).await);
            drop(window);
            if announced.as_ref() != Some(&tools) {
                announced = Some(tools);
                match route {
                    Route::Session => _ = peer.notify_tool_list_changed().await,
                    Route::Subscription(sink) => _ = sink.notify_tool_list_changed().await,
                }
            }
            if offers.prompts != offered.prompts {
                route.prompt_list_changed(peer).await;
            }
            if offers.resources_of != offered.resources_of {
                route.resource_list_changed(peer).await;
            }
            offered = offers;
            // Neither sender can be gone: this session holds both.
            tokio::select! {
                _ = changes.changed() => {}
                _ = roots.changed() => {}
            }
        }
    }

    /// Apart from the other lists, because this one may wait for a plugin.
    async fn follow_workflows(self: &Arc<Self>, peer: &Peer<RoleServer>, route: &Route<'_>) {
        let (host, mut roots) = (&self.host, self.roots.subscribe());
        let (mut changes, mut offered) = (host.changes(), None);
        loop {
            let workflows = host.workflow_prompts(&*self.window(peer).await).await;
            if offered.is_some_and(|offered| offered != workflows) {
                route.prompt_list_changed(peer).await;
            }
            offered = Some(workflows);
            tokio::select! {
                _ = changes.changed() => {}
                _ = roots.changed() => {}
            }
        }
    }

    async fn follow_events(self: &Arc<Self>, peer: &Peer<RoleServer>, route: &Route<'_>) {
        let mut listener = self.host.listen();
        loop {
            let subscribed = || match route {
                Route::Session => Vec::from_iter(self.subscribed.lock().iter().cloned()),
                Route::Subscription(sink) => {
                    sink.accepted().resource_subscriptions.clone().unwrap_or_default()
                }
            };
            let (changed, is_list_changed) = match listener
                .next(&self.host, || self.window(peer))
                .await
            {
                Heard::Missed => (subscribed(), true),
                Heard::Event { module, details, resources, resource_list_changed } => {
                    if matches!(route, Route::Session) {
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
                match route {
                    Route::Session => {
                        _ = peer
                            .notify_resource_updated(ResourceUpdatedNotificationParam::new(uri))
                            .await
                    }
                    Route::Subscription(sink) => _ = sink.notify_resource_updated(uri).await,
                }
            }
            if is_list_changed {
                route.resource_list_changed(peer).await;
            }
        }
    }

    async fn follow_data(self: &Arc<Self>, peer: &Peer<RoleServer>) {
        let mut roots = self.roots.subscribe();
        loop {
            let window = self.window(peer).await;
            tokio::select! {
                () = self.host.watch_data(&window) => {}
                _ = roots.changed() => {}
            }
        }
    }
}

impl Route<'_> {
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
