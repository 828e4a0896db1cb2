//! The tool filter's state: the tools that each workspace ranks, recent rankings, and narrowed lists.

use std::collections::HashSet;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;
use toolbay_policy::{Route, digest};
use toolbay_search::{Candidate, Method, Ranking, Request, Toolset};

use crate::dispatch::Scene;
use crate::host::Snapshot;
use crate::workflows::Workflow;
use crate::{Tool, blocking};

/// The most that one message is given.
pub(crate) const MAX_TOOLS: usize = 50;
const KEPT_TOOLSETS: usize = 32;
/// Enough to embed the shipped tools. With thousands of new ones, the first answers are from words.
const PATIENCE: Duration = Duration::from_secs(5);

/// A workspace and a persona.
type Asker = (String, String);
/// A ranking, with when it was made and the tools that it is of.
type Cached = (Instant, Arc<Permitted>, Arc<Ranking>);

/// All of it holds for one snapshot, and is dropped when the tools or the configuration change.
#[derive(Default)]
pub(crate) struct Filters(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    snapshot: Weak<Snapshot>,
    /// The oldest first, in both.
    toolsets: IndexMap<Asker, Arc<Permitted>>,
    rankings: IndexMap<(Asker, String), Cached>,
}

struct Permitted {
    tools: Vec<Arc<Tool>>,
    /// In the toolset, they follow the tools.
    workflows: Vec<Workflow>,
    toolset: Toolset,
    tokens: usize,
}

/// The tools for one message.
pub(crate) struct Choice {
    /// The best first.
    pub ranked: Vec<Arc<Tool>>,
    /// How many of the first are each the best for some step.
    pub leaders: usize,
    /// The workflow that fits better than any tool, if one does.
    pub skill: Option<Arc<Tool>>,
    pub method: Method,
    pub is_cached: bool,
    /// How many the persona permits, and what all those would cost.
    pub permitted: usize,
    pub all_tokens: usize,
}

/// What `apply_tool_filter` has left in a workspace's list.
pub(crate) struct Narrowing {
    pub persona: String,
    pub tools: Vec<String>,
    _expiry: AbortOnDropHandle<()>,
}

impl Filters {
    /// What is kept for this snapshot.
    fn under<T>(&self, snapshot: &Arc<Snapshot>, work: impl FnOnce(&mut Kept) -> T) -> T {
        let mut kept = self.0.lock();
        if kept.snapshot.as_ptr() != Arc::as_ptr(snapshot) {
            *kept = Kept { snapshot: Arc::downgrade(snapshot), ..Kept::default() };
        }
        work(&mut kept)
    }
}

pub(crate) async fn choose(scene: &Scene<'_>, message: &str) -> Result<Choice, String> {
    let (filters, settings) = (&scene.host.filters, scene.standing.policy().filter());
    let asker = (scene.window.workspace.name(), scene.standing.persona().name.clone());
    let key = (asker.clone(), digest(message));
    let lifetime = Duration::from_secs(settings.cache_seconds.into());
    let workflows =
        tokio::time::timeout(PATIENCE, scene.offered_workflows()).await.unwrap_or_default();
    let cached = filters.under(&scene.snapshot, |kept| {
        kept.rankings
            .get(&key)
            .filter(|(made, permitted, _)| {
                made.elapsed() < lifetime && permitted.workflows == workflows
            })
            .cloned()
    });

    let is_cached = cached.is_some();
    let (permitted, ranking) = match cached {
        Some((_, permitted, ranking)) => (permitted, ranking),
        None => {
            let permitted = permitted(scene, asker, workflows).await;
            let (tools, message) = (permitted.clone(), message.to_owned());
            let rank = move || {
                tools.toolset.rank(&Request {
                    message: &message,
                    limit: MAX_TOOLS,
                    split: true,
                    patience: PATIENCE,
                })
            };
            let ranking = Arc::new(blocking(rank).await.map_err(|error| error.to_string())?);
            if !ranking.is_provisional {
                filters.under(&scene.snapshot, |kept| {
                    keep(
                        &mut kept.rankings,
                        key,
                        (Instant::now(), permitted.clone(), ranking.clone()),
                        settings.cache_entries,
                    )
                });
            }
            (permitted, ranking)
        }
    };
    let leaders = ranking.tools.iter().take(ranking.leaders.max(1));
    let skill = leaders
        .clone()
        .find_map(|number| permitted.workflows.get(number.checked_sub(permitted.tools.len())?));
    let mut ranked: Vec<&Arc<Tool>> =
        ranking.tools.iter().filter_map(|&number| permitted.tools.get(number)).collect();
    let mut leaders = leaders.filter(|&&number| number < permitted.tools.len()).count();
    if let Some(skill) = skill {
        // After the best tool, in case the message only resembles the skill.
        let place = leaders.max(1).min(ranked.len());
        let of_skill = [&skill.runner]
            .into_iter()
            .chain(&skill.tools)
            .filter_map(|name| scene.snapshot.catalog.tool(name));
        ranked.splice(place..place, of_skill);
        leaders = place + 1;
    }
    let mut seen = HashSet::new();
    ranked.retain(|tool| {
        seen.insert(&tool.name) && scene.standing.allows(tool.action(), Route::Direct)
    });
    scene.host.counters.count_filter(scene.window.workspace.name(), is_cached, skill.is_some());
    Ok(Choice {
        ranked: ranked.into_iter().cloned().collect(),
        leaders,
        skill: skill.map(|skill| skill.prompt.clone()),
        method: ranking.method.clone(),
        is_cached,
        permitted: permitted.tools.len(),
        all_tokens: permitted.tokens,
    })
}

async fn permitted(scene: &Scene<'_>, asker: Asker, workflows: Vec<Workflow>) -> Arc<Permitted> {
    if let Some(known) =
        scene.host.filters.under(&scene.snapshot, |kept| kept.toolsets.get(&asker).cloned())
        && known.workflows == workflows
    {
        return known;
    }
    // Whoever asks has these two at hand.
    let tools =
        scene.permitted().filter(|tool| !matches!(&*tool.name, "tool_exec" | "context_filter"));
    let (tools, engine): (Vec<_>, _) = (tools.cloned().collect(), scene.host.search.clone());
    let made = blocking(move || {
        let candidate = |tool: &Arc<Tool>| Candidate {
            name: tool.name.clone(),
            description: Some(tool.description.clone()),
            input_schema: (*tool.input_schema).clone().into(),
            examples: tool.examples.clone(),
        };
        let all = tools.iter().chain(workflows.iter().map(|workflow| &workflow.prompt));
        let toolset = Toolset::new(engine, all.map(candidate).collect());
        Arc::new(Permitted {
            tokens: tools.iter().map(|tool| tool.tokens()).sum(),
            tools,
            workflows,
            toolset,
        })
    })
    .await;
    scene.host.filters.under(&scene.snapshot, |kept| {
        keep(&mut kept.toolsets, asker, made.clone(), KEPT_TOOLSETS)
    });
    made
}

fn keep<Key: Eq + std::hash::Hash, Kept>(
    map: &mut IndexMap<Key, Kept>,
    key: Key,
    value: Kept,
    most: usize,
) {
    map.shift_remove(&key);
    map.insert(key, value);
    map.drain(..map.len().saturating_sub(most));
}

/// Narrows the workspace's list to these tools until the filter expires, or with none, restores it.
pub(crate) fn narrow(scene: &Scene<'_>, tools: Option<Vec<String>>) {
    let (host, workspace) = (scene.host.clone(), Arc::downgrade(&scene.window.workspace));
    let lifetime = Duration::from_secs(scene.standing.policy().filter().expiry_seconds.into());
    let expire = async move {
        tokio::time::sleep(lifetime).await;
        if let Some(workspace) = workspace.upgrade() {
            workspace.narrowing.lock().take();
            host.announce();
        }
    };
    let mut narrowing = scene.window.workspace.narrowing.lock();
    let persona = scene.standing.persona().name.clone();
    *narrowing = tools.map(|tools| Narrowing {
        persona,
        tools,
        _expiry: AbortOnDropHandle::new(tokio::spawn(expire)),
    });
    drop(narrowing);
    scene.host.announce();
}
