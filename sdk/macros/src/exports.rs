//! From marked functions to the optional exports.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Ident, Item, ItemFn, parse_quote};

use crate::attributes;

const MARKERS: &[&str] = &[
    "advise",
    "brief",
    "capsules",
    "complete",
    "data_changed",
    "extract",
    "read_resource",
    "resources",
    "workflows",
];

/// The marked functions, each with its `cfg` attributes.
#[derive(Default)]
pub(crate) struct Exports(BTreeMap<&'static str, (Ident, Vec<Attribute>)>);

impl Exports {
    /// Strips a marker from a function, if it has one.
    pub fn note(&mut self, function: &mut ItemFn) {
        for &marker in MARKERS {
            if attributes::take(&mut function.attrs, marker).is_some() {
                let conditions =
                    function.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
                self.0.insert(marker, (function.sig.ident.clone(), conditions.cloned().collect()));
            }
        }
    }

    pub fn items(&self, has_prompts: bool) -> darling::Result<Vec<Item>> {
        let read = self.0.get("read_resource").map(|(read, _)| read);
        if read.is_some() != self.0.contains_key("resources") {
            return Err(darling::Error::custom(
                "`#[resources]` and `#[read_resource]` go together",
            ));
        }
        let item = |(marker, (function, conditions)): (&&str, &(Ident, Vec<Attribute>))| {
            let (interface, functions) = match *marker {
                "advise" => (
                    "advisor",
                    quote! {
                        fn advise(tool: String, error: String) -> Result<Option<String>, String> { PLUGIN.serve_export(|| #function(tool, error)) }
                    },
                ),
                "brief" => (
                    "briefing",
                    quote! {
                        fn brief(occasion: sdk::Occasion) -> Result<String, String> {
                            PLUGIN.serve_export(|| Ok(::toolbay_sdk::__private::serde_json::to_string(&#function(occasion)?)?))
                        }
                    },
                ),
                "capsules" => (
                    "capsules",
                    quote! {
                        fn describe(app: sdk::App) -> Result<sdk::Capsule, String> { sdk::serve(app, #function) }
                    },
                ),
                "complete" => (
                    "completions",
                    quote! {
                        fn complete(question: sdk::Question) -> Result<Vec<String>, String> { PLUGIN.serve_export(|| #function(question)) }
                    },
                ),
                "data_changed" => (
                    "watcher",
                    quote! {
                        fn data_changed() -> Result<(), String> { PLUGIN.serve_export(#function) }
                    },
                ),
                "extract" => (
                    "extractor",
                    quote! {
                        fn extract(path: String) -> Result<sdk::Extracted, String> { PLUGIN.serve_export(|| #function(path)) }
                    },
                ),
                "resources" => (
                    "resources",
                    quote! {
                        fn all() -> Result<Vec<sdk::Resource>, String> { PLUGIN.serve_export(#function) }
                        fn read(uri: String) -> Result<sdk::Content, String> { PLUGIN.serve_export(|| #read(uri)) }
                    },
                ),
                "workflows" => (
                    "workflows",
                    quote! {
                        fn all() -> Result<Vec<sdk::Workflow>, String> { PLUGIN.serve_export(#function) }
                    },
                ),
                _ => return None,
            };
            Some(export(interface, conditions, &functions))
        };
        let get = quote! {
            fn get(name: String, arguments: String) -> Result<sdk::Messages, String> { PLUGIN.serve_prompt(&name, &arguments) }
        };
        let prompts = has_prompts.then(|| export("prompts", &[], &get));
        Ok(self.0.iter().filter_map(item).chain(prompts).collect())
    }
}

/// The interface, and its module in the SDK, have one name.
fn export(interface: &str, conditions: &[Attribute], functions: &TokenStream) -> Item {
    let (module, export) = (format_ident!("{interface}"), format_ident!("export_{interface}"));
    parse_quote! {
        #(#conditions)*
        // Native linkers reject the names of component exports, so there the functions are only checked.
        #[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
        const _: () = {
            use ::std::{result::Result, string::String};
            use ::toolbay_sdk::#module as sdk;

            struct Exports;
            impl sdk::bindings::exports::toolbay::plugin::#module::Guest for Exports {
                #functions
            }
            #[cfg(target_family = "wasm")]
            sdk::bindings::#export!(Exports);
        };
    }
}
