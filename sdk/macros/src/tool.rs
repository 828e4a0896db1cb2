//! From a `#[tool]` or `#[prompt]` function to its entry in the plugin's table.

use darling::Error;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{FnArg, Ident, ItemFn, LitStr, Pat, ReturnType, Type, ext::IdentExt};

use crate::attributes::{self, ToolOptions, description};

/// Strips the macro's attributes from a function and returns its entry, if it has that marker.
pub(crate) fn extract(function: &mut ItemFn, marker: &str) -> darling::Result<Option<TokenStream>> {
    let Some(options) = attributes::take(&mut function.attrs, marker) else {
        return Ok(None);
    };
    let ToolOptions {
        read_only,
        destructive,
        destructive_with,
        everyday,
        examples,
        acts_as,
        needs,
    } = attributes::parse(options)?;
    let ident = function.sig.ident.clone();
    let name = ident.unraw().to_string();
    let description = description(&function.attrs);

    let mistake = |message: &str| Err(Error::custom(message).with_span(&ident));
    if name.len() > 48 || !name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_')) {
        return mistake(
            "a tool's name is at most 48 of a-z, 0-9 and _; some clients refuse others",
        );
    }
    if description.is_empty() {
        return mistake("a tool needs a doc comment: it tells the model when to use the tool");
    }
    if read_only && (destructive || !destructive_with.is_empty()) {
        return mistake("a tool cannot be both `read_only` and `destructive`");
    }
    if function.sig.asyncness.is_some() {
        return mistake("a tool cannot be async: each call has its own instance, so it may block");
    }
    let ReturnType::Type(_, returned) = function.sig.output.clone() else {
        return mistake("a tool returns `toolbay_sdk::Result<T>`");
    };

    let parameters = function.sig.inputs.iter_mut().map(Parameter::extract);
    let parameters = parameters.collect::<darling::Result<Vec<_>>>()?;
    let is_parameter =
        |name: &LitStr| parameters.iter().any(|parameter| parameter.name.unraw() == name.value());
    if let Some(unknown) = destructive_with.iter().find(|name| !is_parameter(name)) {
        return Err(Error::custom("the tool has no such parameter").with_span(unknown));
    }
    let names = parameters.iter().map(|parameter| &parameter.name);
    let fields = parameters.iter().map(|parameter| &parameter.field);
    let defaults = parameters.iter().map(|parameter| &parameter.default);

    Ok(Some(quote! {{
        #(#defaults)*

        #[derive(
            ::toolbay_sdk::__private::serde::Deserialize,
            ::toolbay_sdk::__private::schemars::JsonSchema,
        )]
        #[serde(crate = "::toolbay_sdk::__private::serde", deny_unknown_fields)]
        #[schemars(crate = "::toolbay_sdk::__private::schemars")]
        struct __Arguments { #(#fields),* }

        ::toolbay_sdk::__private::Tool {
            name: #name,
            description: #description,
            read_only: #read_only,
            destructive: #destructive,
            destructive_with: &[#(#destructive_with),*],
            everyday: #everyday,
            examples: &[#(#examples),*],
            acts_as: &[#(#acts_as),*],
            needs: #needs,
            input_schema: ::toolbay_sdk::__private::input_schema::<__Arguments>,
            output_schema: ::toolbay_sdk::__private::output_schema::<#returned>,
            run: |json| {
                let _arguments: __Arguments = ::toolbay_sdk::__private::serde_json::from_str(json)?;
                ::toolbay_sdk::__private::Returned::into_output(#ident(#(_arguments.#names),*))
            },
        }
    }}))
}

struct Parameter {
    name: Ident,
    /// Its field in the struct that the arguments are parsed into.
    field: TokenStream,
    /// The function that gives its default, if it has one.
    default: Option<TokenStream>,
}

impl Parameter {
    fn extract(input: &mut FnArg) -> darling::Result<Self> {
        let FnArg::Typed(input) = input else {
            return Err(Error::custom("a tool has no `self`").with_span(input));
        };
        let Pat::Ident(pattern) = &*input.pat else {
            return Err(Error::custom("a parameter needs a plain name").with_span(&input.pat));
        };
        let (name, ty) = (pattern.ident.clone(), &input.ty);
        if matches!(**ty, Type::Reference(_)) {
            return Err(Error::custom("use an owned type, such as `String`").with_span(ty));
        }

        let description = description(&input.attrs);
        let doc = (!description.is_empty()).then(|| quote!(#[doc = #description]));
        input.attrs.retain(|attribute| !attribute.path().is_ident("doc"));

        let (serde, default) = attributes::take(&mut input.attrs, "default")
            .map(|value| {
                let function = format_ident!("__default_{}", name);
                let path = function.to_string();
                // A string literal should do for a `String`; a number's `into` would be ambiguous.
                let convert = syn::parse2::<LitStr>(value.clone()).ok().map(|_| quote!(.into()));
                (
                    quote!(#[serde(default = #path)]),
                    quote!(fn #function() -> #ty { #value #convert }),
                )
            })
            .unzip();
        Ok(Self { field: quote!(#doc #serde #name: #ty), name, default })
    }
}
