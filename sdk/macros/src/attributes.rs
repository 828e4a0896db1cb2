//! The options of `#[plugin]` and `#[tool]`, and doc comments.

use darling::{FromMeta, ast::NestedMeta};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Meta};

#[derive(FromMeta)]
pub(crate) struct PluginOptions {
    pub name: String,
    #[darling(default)]
    pub needs: Needs,
    pub settings: Option<syn::Path>,
}

#[derive(FromMeta, Default)]
#[darling(default)]
pub(crate) struct ToolOptions {
    pub read_only: bool,
    pub destructive: bool,
    pub destructive_with: Vec<syn::LitStr>,
    pub everyday: bool,
    pub examples: Vec<syn::LitStr>,
    pub acts_as: Vec<syn::LitStr>,
    pub needs: Needs,
}

#[derive(FromMeta, Default)]
pub(crate) struct Needs {
    files: Option<Access>,
    data: Option<Access>,
    git: Option<Git>,
    cluster: Option<Access>,
    #[darling(default)]
    http: Vec<syn::LitStr>,
    #[darling(default)]
    search: bool,
    #[darling(default)]
    model: bool,
    #[darling(default)]
    sampling: bool,
    #[darling(default)]
    tools: bool,
}

#[derive(FromMeta, Debug)]
enum Access {
    Read,
    Write,
}

#[derive(FromMeta, Debug)]
enum Git {
    Read,
    Write,
    Remote,
}

impl ToTokens for Needs {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        fn level(access: Option<impl std::fmt::Debug>) -> TokenStream {
            let level = access.map(|access| format!("{access:?}").to_lowercase());
            level.map_or(quote!(None), |level| quote!(Some(#level)))
        }
        let (files, data, git) =
            (level(self.files.as_ref()), level(self.data.as_ref()), level(self.git.as_ref()));
        let cluster = level(self.cluster.as_ref());
        let Self { http, search, model, sampling, tools, .. } = self;
        tokens.extend(quote! {
            ::toolbay_sdk::__private::Needs {
                files: #files, git: #git, data: #data, cluster: #cluster, http: &[#(#http),*],
                search: #search, model: #model, sampling: #sampling, tools: #tools,
            }
        });
    }
}

pub(crate) fn parse<T: FromMeta>(options: TokenStream) -> darling::Result<T> {
    T::from_list(&NestedMeta::parse_meta_list(options)?)
}

/// Removes the attribute `name` and returns what stood between its parentheses.
pub(crate) fn take(attributes: &mut Vec<Attribute>, name: &str) -> Option<TokenStream> {
    let index = attributes.iter().position(|attribute| attribute.path().is_ident(name))?;
    Some(match attributes.remove(index).meta {
        Meta::List(list) => list.tokens,
        _ => TokenStream::new(),
    })
}

/// The doc comment, with the lines of each paragraph joined.
pub(crate) fn description(attributes: &[Attribute]) -> String {
    let lines: Vec<String> = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"))
        .filter_map(|attribute| String::from_meta(&attribute.meta).ok())
        .map(|line| line.trim().to_owned())
        .collect();
    let paragraphs: Vec<String> =
        lines.split(String::is_empty).map(|lines| lines.join(" ")).collect();
    paragraphs.join("\n\n").trim().to_owned()
}
