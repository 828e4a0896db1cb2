//! From marked functions to the optional exports.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Ident, Item, ItemFn, parse_quote};

use crate::attributes;

const MARKERS: [&str; 5] = ["capsules", "extract", "resources", "read_resource", "data_changed"];

/// The marked functions, each with its `cfg` attributes.
#[derive(Default)]
pub(crate) struct Exports(BTreeMap<&'static str, (Ident, Vec<Attribute>)>);

impl Exports {
    /// Strips a marker from a function, if it has one.
    pub fn note(&mut self, function: &mut ItemFn) {
        for marker in MARKERS {
            if attributes::take(&mut function.attrs, marker).is_some() {
                let conditions =
                    function.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
                self.0.insert(marker, (function.sig.ident.clone(), conditions.cloned().collect()));
            }
        }
    }

    pub fn has(&self, marker: &str) -> bool {
        self.0.contains_key(marker)
    }

    pub fn items(&self, has_prompts: bool) -> darling::Result<Vec<Item>> {
        let mut items = Vec::new();
        if let Some((describe, conditions)) = self.0.get("capsules") {
            items.push(export(
                "capsules",
                conditions,
                &quote! {
                    fn describe(app: sdk::App) -> Result<sdk::Capsule, String> {
                        sdk::serve(app, #describe)
                    }
                },
            ));
        }
        if let Some((extract, conditions)) = self.0.get("extract") {
            items.push(export(
                "extractor",
                conditions,
                &quote! {
                    fn extract(path: String) -> Result<sdk::Extracted, String> {
                        PLUGIN.serve_export(|| #extract(path))
                    }
                },
            ));
        }
        if let Some((changed, conditions)) = self.0.get("data_changed") {
            items.push(export(
                "watcher",
                conditions,
                &quote! {
                    fn data_changed() -> Result<(), String> {
                        PLUGIN.serve_export(#changed)
                    }
                },
            ));
        }
        match (self.0.get("resources"), self.0.get("read_resource")) {
            (Some((all, conditions)), Some((read, _))) => items.push(export(
                "resources",
                conditions,
                &quote! {
                    fn all() -> Result<Vec<sdk::Resource>, String> {
                        PLUGIN.serve_export(#all)
                    }
                    fn read(uri: String) -> Result<sdk::Content, String> {
                        PLUGIN.serve_export(|| #read(uri))
                    }
                },
            )),
            (None, None) => {}
            _ => {
                return Err(darling::Error::custom(
                    "`#[resources]` and `#[read_resource]` go together",
                ));
            }
        }
        if has_prompts {
            items.push(export(
                "prompts",
                &[],
                &quote! {
                    fn get(name: String, arguments: String) -> Result<String, String> {
                        PLUGIN.serve_prompt(&name, &arguments)
                    }
                },
            ));
        }
        Ok(items)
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
