//! Ranking a persona's tools for a message, with a cache of toolsets and rankings.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use parking_lot::Mutex;
use toolbay_dispatch::services::{Workflow, Workflows};
use toolbay_dispatch::{RequestContext, Tool};
use toolbay_os::blocking;
use toolbay_policy::{Places, Route, digest};
use toolbay_search::{Candidate, Engine, Method, Ranking, Request, Server, Toolset};

use crate::error::Result;
use crate::examples::{Examples, Learned};

/// The most that one message is given.
pub(crate) const MAX_TOOLS: usize = 50;
const KEPT_TOOLSETS: usize = 32;
/// Enough to embed the shipped tools. With thousands of new ones, the first answers are from words.
const EMBEDDING_TIMEOUT: Duration = Duration::from_secs(5);

/// A workspace and a persona.
type Owner = (String, String);
/// A ranking, with when it was made and the tools that it is of.
type Cached = (Instant, Arc<Permitted>, Arc<Ranking>);

pub(crate) struct Ranker {
    engine: Arc<Engine>,
    places: Places,
    workflows: Arc<dyn Workflows>,
    cache: Mutex<Cache>,
}

/// It is emptied when the tools or the configuration change.
#[derive(Default)]
struct Cache {
    generation: u64,
    /// The oldest first, in both.
    toolsets: IndexMap<Owner, Arc<Permitted>>,
    rankings: IndexMap<(Owner, String), Cached>,
}

struct Permitted {
    tools: Vec<Arc<Tool>>,
    /// In the toolset, they follow the tools.
    workflows: Vec<Workflow>,
    /// None if learning is switched off.
    learned: Option<Arc<Learned>>,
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

impl Ranker {
    pub fn new(engine: Arc<Engine>, places: Places, workflows: Arc<dyn Workflows>) -> Self {
        Self { engine, places, workflows, cache: Mutex::default() }
    }

    pub async fn choose(&self, context: &RequestContext, message: &str) -> Result<Choice> {
        let settings = context.config().filter();
        let owner = (context.workspace().name(), context.persona().name.clone());
        let key = (owner.clone(), digest(message));
        let lifetime = Duration::from_secs(settings.cache_seconds.into());
        let workflows = tokio::time::timeout(EMBEDDING_TIMEOUT, self.workflows.permitted(context))
            .await
            .unwrap_or_default();
        let learned = self.learned(context).await;
        let cached = self.cached(context, |cache| {
            cache
                .rankings
                .get(&key)
                .filter(|(made, permitted, _)| {
                    made.elapsed() < lifetime && permitted.is_of(&workflows, learned.as_ref())
                })
                .cloned()
        });

        let is_cached = cached.is_some();
        let (permitted, ranking) = match cached {
            Some((_, permitted, ranking)) => (permitted, ranking),
            None => {
                let permitted = self.permitted(context, owner, workflows, learned).await;
                let (tools, message) = (permitted.clone(), message.to_owned());
                let rank = move || {
                    tools.toolset.rank(&Request {
                        message: &message,
                        limit: MAX_TOOLS,
                        split: true,
                        patience: EMBEDDING_TIMEOUT,
                    })
                };
                let ranking = Arc::new(blocking(rank).await?);
                if !ranking.is_provisional {
                    self.cached(context, |cache| {
                        keep(
                            &mut cache.rankings,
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
                .filter_map(|name| context.catalog().tool(name));
            ranked.splice(place..place, of_skill);
            leaders = place + 1;
        }
        let mut seen = HashSet::new();
        ranked.retain(|tool| {
            seen.insert(&tool.name) && context.policy.allows(tool.action(), Route::Direct)
        });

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

    async fn learned(&self, context: &RequestContext) -> Option<Arc<Learned>> {
        let (workspace, places) = (context.workspace().clone(), self.places.clone());
        let examples =
            Some(workspace.local::<Examples>()).filter(|_| context.config().filter().learn)?;
        match examples.current() {
            None => Some(blocking(move || examples.load(&places, &workspace)).await),
            loaded => loaded,
        }
    }

    async fn permitted(
        &self,
        context: &RequestContext,
        owner: Owner,
        workflows: Vec<Workflow>,
        learned: Option<Arc<Learned>>,
    ) -> Arc<Permitted> {
        if let Some(known) = self.cached(context, |cache| cache.toolsets.get(&owner).cloned())
            && known.is_of(&workflows, learned.as_ref())
        {
            return known;
        }
        // Every caller already has these two, so ranking them would waste places.
        let tools = context
            .permitted()
            .filter(|tool| !matches!(&*tool.name, "tool_exec" | "context_filter"));
        let (tools, engine): (Vec<_>, _) = (tools.cloned().collect(), self.engine.clone());
        let context_of_tools = context.clone();
        let made = blocking(move || {
            let server = |module: &str| {
                context_of_tools.config().server(module)?;
                let instructions = context_of_tools.catalog().module(module)?.instructions();
                Some(Server {
                    name: module.into(),
                    instructions: instructions.unwrap_or_default().into(),
                })
            };
            let candidate = |tool: &Arc<Tool>| Candidate {
                name: tool.name.clone(),
                description: Some(tool.description.clone()),
                input_schema: (*tool.input_schema).clone().into(),
                examples: tool.examples.clone(),
                server: server(&tool.module),
                learned: learned.as_ref().map(|learned| learned.of(&tool.name)).unwrap_or_default(),
            };
            let all = tools.iter().chain(workflows.iter().map(|workflow| &workflow.prompt));
            let toolset = Toolset::new(engine, all.map(candidate).collect());
            Arc::new(Permitted {
                tokens: tools.iter().map(|tool| tool.tokens()).sum(),
                tools,
                workflows,
                learned,
                toolset,
            })
        })
        .await;
        self.cached(context, |cache| keep(&mut cache.toolsets, owner, made.clone(), KEPT_TOOLSETS));
        made
    }

    fn cached<T>(&self, context: &RequestContext, work: impl FnOnce(&mut Cache) -> T) -> T {
        let mut cache = self.cache.lock();
        if cache.generation != context.generation() {
            *cache = Cache { generation: context.generation(), ..Cache::default() };
        }
        work(&mut cache)
    }
}

impl Permitted {
    fn is_of(&self, workflows: &[Workflow], learned: Option<&Arc<Learned>>) -> bool {
        self.workflows == workflows
            && self.learned.as_ref().map(Arc::as_ptr) == learned.map(Arc::as_ptr)
    }
}

fn keep<Key: Eq + std::hash::Hash, Value>(
    map: &mut IndexMap<Key, Value>,
    key: Key,
    value: Value,
    most: usize,
) {
    map.shift_remove(&key);
    map.insert(key, value);
    map.drain(..map.len().saturating_sub(most));
}
