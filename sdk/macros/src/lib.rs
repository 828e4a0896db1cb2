//! The `plugin` macro. Use it through `toolbay-sdk`.

mod attributes;
mod exports;
mod tool;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Item, ItemMod, parse_quote};

use crate::attributes::{PluginOptions, description};

/// Makes a module the crate's plugin, and each `#[tool]` function in it a tool.
///
/// | Where | Option | Meaning |
/// |---|---|---|
/// | `plugin` | `name = "…"` | the plugin's name |
/// | `plugin` | `needs(files = "read", git = "read", data = "write", cluster = "read", http = ["example.com"], search, model, sampling, tools)` | what every tool needs |
/// | `plugin` | `settings = Type` | the type of its settings, whose schema `plugin add` and `doctor` check |
/// | `tool` | `needs(…)` | what this tool needs besides |
/// | `tool` | `read_only` | changes nothing; the host holds it to that |
/// | `tool` | `destructive` | may lose data, so it must meet the IDE's approval prompt |
/// | `tool` | `everyday` | stays listed when a persona has too many tools to list |
/// | `tool` | `examples = ["…"]` | requests that it serves, in a user's words; the tool filter ranks by them |
/// | parameter | `#[default(…)]` | makes it optional, as `Option<T>` does |
/// | function | `#[prompt]` | a prompt, with the options of a tool; it returns the message for the model, or `Blocks` |
/// | `prompt` | `acts_as = ["…"]` | tools whose work it does; a persona that denies one of them has no such prompt |
/// | function | `#[resources]`, `#[read_resource]` | see `toolbay_sdk::resources` |
/// | function | `#[complete]` | see `toolbay_sdk::completions` |
/// | function | `#[extract]` | see `toolbay_sdk::extractor` |
/// | function | `#[data_changed]` | `fn() -> Result<()>`, called after the shared data folder has changed |
/// | function | `#[brief]` | see `toolbay_sdk::briefing` |
/// | function | `#[advise]` | see `toolbay_sdk::advisor` |
/// | function | `#[workflows]` | see `toolbay_sdk::workflows` |
/// | function | `#[capsules]` | writes the capsules of apps; see `toolbay_sdk::capsules` |
///
/// Doc comments on the module, the functions and their parameters become descriptions.
/// Parameters implement `Deserialize` and `JsonSchema`; results `Serialize` and `JsonSchema`.
#[proc_macro_attribute]
pub fn plugin(
    options: proc_macro::TokenStream,
    module: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    expand(options.into(), module.into()).unwrap_or_else(|error| error.write_errors()).into()
}

fn expand(options: TokenStream, module: TokenStream) -> darling::Result<TokenStream> {
    let PluginOptions { name, needs, settings } = attributes::parse(options)?;
    let settings_schema = settings.map_or(
        quote!(None),
        |settings| quote!(Some(::toolbay_sdk::__private::input_schema::<#settings>)),
    );
    let mut module: ItemMod = syn::parse2(module)?;
    let description = description(&module.attrs);
    let Some((_, items)) = &mut module.content else {
        return Err(darling::Error::custom("a plugin module needs a body: `mod name { … }`"));
    };

    let (mut tools, mut prompts, mut exports) =
        (Vec::new(), Vec::new(), exports::Exports::default());
    for item in items.iter_mut() {
        if let Item::Fn(function) = item {
            tools.extend(tool::extract(function, "tool")?);
            prompts.extend(tool::extract(function, "prompt")?);
            exports.note(function);
        }
    }
    items.extend(exports.items(!prompts.is_empty())?);

    items.push(parse_quote! {
        /// This crate's plugin.
        pub const PLUGIN: ::toolbay_sdk::Plugin = ::toolbay_sdk::Plugin {
            name: #name,
            version: ::core::env!("CARGO_PKG_VERSION"),
            description: #description,
            needs: #needs,
            settings_schema: #settings_schema,
            tools: &[#(#tools),*],
            prompts: &[#(#prompts),*],
        };
    });

    let module_name = &module.ident;
    Ok(quote! {
        #module
        pub use #module_name::PLUGIN;

        // Native linkers reject the names of component exports.
        #[cfg(target_family = "wasm")]
        const _: () = {
            use ::std::{result::Result, string::String};
            use ::toolbay_sdk::bindings::exports::toolbay::plugin::tools::{Guest, Output};

            struct Exports;
            impl Guest for Exports {
                fn manifest() -> String {
                    PLUGIN.manifest()
                }
                fn call(name: String, arguments: String) -> Result<Output, String> {
                    PLUGIN.serve(&name, &arguments)
                }
            }
            ::toolbay_sdk::bindings::export!(Exports);
        };
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistakes_are_named_at_compile_time() {
        let cases = [
            (quote! { #[tool] fn a() -> R {} }, "doc comment"),
            (quote! { #[doc = "x"] #[tool] fn a() {} }, "Result"),
            (quote! { #[doc = "x"] #[tool] async fn a() -> R {} }, "async"),
            (quote! { #[doc = "x"] #[tool] fn a(b: &str) -> R {} }, "owned"),
            (quote! { #[doc = "x"] #[tool] fn Shout() -> R {} }, "a-z"),
            (quote! { #[doc = "x"] #[tool(readonly)] fn a() -> R {} }, "read_only"),
            (quote! { #[doc = "x"] #[tool(read_only, destructive)] fn a() -> R {} }, "both"),
            (quote! { #[doc = "x"] #[tool(needs(files = "all"))] fn a() -> R {} }, "all"),
        ];
        for (tool, expected) in cases {
            let error = expand(quote!(name = "p"), quote!(mod p { #tool })).unwrap_err();
            assert!(error.to_string().contains(expected), "{tool}: {error}");
        }
    }
}
