//! A client's window onto a workspace.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use toolbay_os::{Environment, slashed_lossy};
use toolbay_policy::Route;
use toolbay_types::{CannedReply, Reporter};

use crate::conversation::Conversation;
use crate::workspace::Workspace;

/// One client's view of a workspace. Every request carries one.
#[derive(Clone)]
pub struct Window {
    /// Shared with every other window on the same folder.
    pub workspace: Arc<Workspace>,
    /// The client's environment variables, which apply to its calls only.
    pub environment: Environment,
    /// The other folders that the client has open.
    pub other_roots: Vec<PathBuf>,
    /// A window for each root that a call may name, this one included. None if the client has never
    /// had several.
    pub roots: Option<Arc<[Window]>>,
    /// What was wrong with the client's way of naming its workspace.
    pub warnings: Vec<String>,
    /// What stands in for the network, in a plugin's test.
    pub canned: Option<Arc<[CannedReply]>>,
    /// Who makes the request.
    pub caller: Caller,
    registration: Option<Arc<Registration>>,
}

/// Who makes a request through a window: its client, or a tool or a job on its behalf.
#[derive(Clone)]
pub struct Caller {
    /// How its calls reach a tool.
    pub route: Route,
    /// How many calls wait for this one.
    pub depth: u8,
    /// The persona of a job or of `serve --persona`, which holds whichever the workspace has now.
    pub persona: Option<String>,
    /// Where progress and log lines go, if the client wants them.
    pub reporter: Option<Reporter>,
    /// Set if the result goes to an MCP client.
    pub client: Option<ClientProfile>,
    /// Whether it is a script, which gets a result whole or not at all.
    pub(crate) is_script: bool,
    /// Whether it only keeps a view current, so that its calls need no record.
    pub(crate) is_polling: bool,
    /// Within a script, how many calls it and all below it have made.
    pub script_calls: Option<Arc<AtomicU32>>,
    /// Set if someone waits for the result, and may be asked.
    pub(crate) conversation: Option<Arc<Conversation>>,
}

/// What is known of how an MCP client treats what it gets. The default is for an unknown one.
#[derive(Debug, Clone, Copy, Default)]
pub struct ClientProfile {
    /// The largest result that it passes on to its model whole.
    pub max_result_bytes: Option<usize>,
    /// Whether its model gets the new tools when the list changes.
    pub follows_list_changes: bool,
    /// Whether it gives each argument of a prompt one typed word, and drops the other words.
    pub splits_prompt_arguments: bool,
    /// Whether it may accept a form that has no fields without showing it to its user.
    pub accepts_empty_forms: bool,
}

impl Caller {
    const CLIENT: Self = Self {
        route: Route::Direct,
        depth: 0,
        persona: None,
        reporter: None,
        client: None,
        is_script: false,
        is_polling: false,
        script_calls: None,
        conversation: None,
    };
}

/// A window's entry among those of its workspace.
struct Registration {
    workspace: Arc<Workspace>,
    environment: Environment,
    /// The client has taken this root out of its window.
    is_removed: AtomicBool,
}

impl Window {
    /// Opens a window. The workspace knows of it until it is dropped.
    pub fn new(
        workspace: Arc<Workspace>,
        environment: Environment,
        other_roots: Vec<PathBuf>,
        warnings: Vec<String>,
    ) -> Self {
        // Silently: a window starts to matter to background work once it is known to be an IDE's.
        workspace.windows.send_if_modified(|windows| {
            windows.open(environment.clone());
            false
        });
        let registration = Registration {
            workspace: workspace.clone(),
            environment: environment.clone(),
            is_removed: AtomicBool::new(false),
        };
        let caller = Caller::CLIENT;
        Self {
            workspace,
            environment,
            other_roots,
            roots: None,
            warnings,
            canned: None,
            caller,
            registration: Some(registration.into()),
        }
    }

    /// A window with the environment of the workspace's latest one. It does not count as open.
    pub fn for_background_work(workspace: Arc<Workspace>) -> Self {
        let (environment, caller) = (workspace.environment(), Caller::CLIENT);
        Self {
            workspace,
            environment,
            other_roots: Vec::new(),
            roots: None,
            warnings: Vec::new(),
            canned: None,
            caller,
            registration: None,
        }
    }

    /// This window, or each of its roots if it has had several.
    pub fn each_root(&self) -> &[Self] {
        self.roots.as_deref().unwrap_or(std::slice::from_ref(self))
    }

    /// The client's other folders that no call can name.
    pub fn unserved_roots(&self) -> Vec<String> {
        let is_served = |folder: &&PathBuf| {
            self.each_root().iter().any(|root| root.workspace.root() == Some(folder.as_path()))
        };
        let unserved = self.other_roots.iter().filter(|folder| !is_served(folder));
        unserved.map(|folder| slashed_lossy(folder).into()).collect()
    }

    /// The window of one of its roots, for the same request.
    #[must_use]
    pub fn at_root(&self, root: &Self) -> Self {
        Self { caller: self.caller.clone(), roots: self.roots.clone(), ..root.clone() }
    }

    /// Notes that the client no longer has this root, so that its waiting calls are refused.
    pub fn mark_removed(&self) {
        self.registration.iter().for_each(|open| open.is_removed.store(true, Ordering::Relaxed));
    }

    pub(crate) fn is_removed(&self) -> bool {
        self.registration.as_ref().is_some_and(|open| open.is_removed.load(Ordering::Relaxed))
    }

    /// The same window for keeping a view current. It can only read, and is not audited.
    #[must_use]
    pub fn for_polling(&self) -> Self {
        self.for_caller(Caller { route: Route::Reading, is_polling: true, ..self.caller.clone() })
    }

    /// The same window for a job, under one persona whichever its workspace has now. If the
    /// workspace may not load that one, it has nothing. It can change neither the persona nor the
    /// project.
    #[must_use]
    pub fn bound_to(&self, persona: &str) -> Self {
        self.for_caller(Caller {
            route: Route::Indirect,
            persona: Some(persona.into()),
            ..Caller::CLIENT
        })
    }

    /// The same window, for a request of an MCP client.
    #[must_use]
    pub fn for_client(&self, client: ClientProfile) -> Self {
        self.for_caller(Caller { client: Some(client), ..self.caller.clone() })
    }

    /// The same window, for a request whose client wants to hear how it goes.
    #[must_use]
    pub fn reporting(&self, reporter: Reporter) -> Self {
        self.for_caller(Caller { reporter: Some(reporter), ..self.caller.clone() })
    }

    /// The same window, for work that may outlive it. It does not keep the window open.
    #[must_use]
    pub fn detached(&self) -> Self {
        Self { registration: None, roots: None, ..self.unattended() }
    }

    /// Like [`detached`](Self::detached), for work that outlives its request too, and so reports no
    /// progress to it.
    #[must_use]
    pub fn detached_from_request(&self) -> Self {
        let mut detached = self.detached();
        detached.caller.reporter = None;
        detached
    }

    /// The same window, for work that must not stop to ask the client.
    #[must_use]
    pub fn unattended(&self) -> Self {
        self.for_caller(Caller { conversation: None, ..self.caller.clone() })
    }

    /// The same window, for calls that the host makes by another route.
    #[must_use]
    pub fn by_route(&self, route: Route) -> Self {
        self.for_caller(Caller { route, client: None, ..self.caller.clone() })
    }

    /// The same window, for the calls that a running tool makes. Progress is the outer call's to
    /// report, and results go to that call rather than to a model.
    #[must_use]
    pub fn nested(&self, route: Route) -> Self {
        let depth = self.caller.depth + 1;
        self.for_caller(Caller {
            route,
            depth,
            reporter: None,
            client: None,
            is_script: false,
            ..self.caller.clone()
        })
    }

    /// The same for the calls of a script. They count in `calls`, and so do those below them.
    #[must_use]
    pub fn for_script(&self, calls: Arc<AtomicU32>) -> Self {
        let nested = self.nested(self.caller.route).caller;
        self.for_caller(Caller { is_script: true, script_calls: Some(calls), ..nested })
    }

    fn for_caller(&self, caller: Caller) -> Self {
        Self { caller, ..self.clone() }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.workspace.windows.send_modify(|windows| windows.close(&self.environment));
    }
}
