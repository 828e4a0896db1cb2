//! Generating the bindings of one version of the WIT.

/// Makes the module `bindings`: the world `plugin`, and a module for each optional export, with its
/// world as `World`. The names after the folder are that version's own imports that wait.
macro_rules! bindings {
    ($folder:tt $(, $waiting:tt)*) => {
        #[allow(unsafe_code, missing_docs, unused_imports, clippy::undocumented_unsafe_blocks, reason = "generated")]
        mod bindings {
            wasmtime::component::bindgen!({
                path: $folder,
                world: "plugin",
                imports: {
                    "toolbay:plugin/git": async | trappable,
                    "toolbay:plugin/data": async | trappable,
                    "toolbay:plugin/search": async | trappable,
                    "toolbay:plugin/model": async | trappable,
                    "toolbay:plugin/cluster": async | trappable,
                    "toolbay:plugin/toolbox": async | trappable,
                    "toolbay:plugin/web": async | trappable,
                    "toolbay:plugin/host.local-time": async | trappable,
                    $($waiting: async | trappable,)*
                    default: trappable,
                },
                exports: { default: async },
                with: {
                    "toolbay:plugin/git.repository": toolbay_git::Repository,
                    "toolbay:plugin/data.lock": crate::capability::data::Lock,
                },
            });

            $crate::wit::bindings::optional_exports!(
                $folder,
                advisor: "error-advisor" as ErrorAdvisorPre,
                briefing: "briefer" as BrieferPre,
                capsules: "capsule-writer" as CapsuleWriterPre,
                completions: "completer" as CompleterPre,
                extractor: "text-extractor" as TextExtractorPre,
                prompts: "prompt-provider" as PromptProviderPre,
                resources: "resource-provider" as ResourceProviderPre,
                watcher: "data-watcher" as DataWatcherPre,
                workflows: "workflow-provider" as WorkflowProviderPre
            );
        }
    };
}

macro_rules! optional_exports {
    ($folder:tt, $($interface:ident: $world:tt as $generated:ident),*) => {$(
        pub mod $interface {
            wasmtime::component::bindgen!({ path: $folder, world: $world, exports: { default: async } });
            pub use self::exports::toolbay::plugin::$interface::*;
            pub use self::$generated as World;
        }
    )*};
}

pub(super) use {bindings, optional_exports};
