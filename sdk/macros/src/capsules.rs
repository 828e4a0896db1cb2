//! From a `#[capsules]` function to the optional export.

use syn::{Item, ItemFn, parse_quote};

use crate::attributes;

/// Strips the attribute from a function and returns the export, if it has one.
pub(crate) fn extract(function: &mut ItemFn) -> Option<Item> {
    attributes::take(&mut function.attrs, "capsules")?;
    let describe = &function.sig.ident;
    Some(parse_quote! {
        const _: () = {
            use ::std::{result::Result, string::String};
            use ::toolbay_sdk::capsules::{App, Capsule, bindings, serve};

            struct Exports;
            impl bindings::exports::toolbay::plugin::capsules::Guest for Exports {
                fn describe(app: App) -> Result<Capsule, String> {
                    serve(app, #describe)
                }
            }
            #[cfg(target_family = "wasm")]
            bindings::export_capsules!(Exports);
            #[cfg(not(target_family = "wasm"))]
            let _ = <Exports as bindings::exports::toolbay::plugin::capsules::Guest>::describe;
        };
    })
}
