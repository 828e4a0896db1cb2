//! Definitions from tree-sitter's syntax trees. Only the parser's worker process may parse.

use tree_sitter::{Language, Node, Parser};

use super::symbols::kind_of;
use super::{Definition, MAX_BYTES};

/// The nodes that define something, in any of the grammars.
#[rustfmt::skip]
const DEFINITIONS: &[&str] = &[
    "abstract_class_declaration", "annotation_type_declaration", "class_declaration", "class_definition",
    "const_item", "const_spec", "constructor_declaration", "enum_declaration", "enum_item",
    "function_declaration", "function_definition", "function_item", "function_signature_item",
    "generator_function_declaration", "interface_declaration", "macro_definition", "method_declaration",
    "method_definition", "preproc_def", "preproc_function_def", "record_declaration", "static_item",
    "struct_item", "trait_item", "type_alias_declaration", "type_definition", "type_item", "type_spec",
    "union_item",
];
/// These are also how a type or module is merely mentioned.
const DEFINITIONS_WITH_BODY: &[&str] =
    &["class_specifier", "enum_specifier", "mod_item", "struct_specifier", "union_specifier"];
const FUNCTIONS: &[&str] =
    &["arrow_function", "class", "function_expression", "generator_function"];

fn language(path: &str) -> Option<Language> {
    let language = match &*path.rsplit_once('.')?.1.to_ascii_lowercase() {
        "rs" => tree_sitter_rust::LANGUAGE,
        "py" | "pyi" => tree_sitter_python::LANGUAGE,
        "js" | "mjs" | "cjs" | "jsx" => tree_sitter_javascript::LANGUAGE,
        "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        "go" => tree_sitter_go::LANGUAGE,
        "java" => tree_sitter_java::LANGUAGE,
        "c" => tree_sitter_c::LANGUAGE,
        // A header may be of either language, and this grammar reads both.
        "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => tree_sitter_cpp::LANGUAGE,
        "sh" | "bash" => tree_sitter_bash::LANGUAGE,
        _ => return None,
    };
    Some(language.into())
}

pub(super) fn has_grammar(path: &str) -> bool {
    language(path).is_some()
}

/// None for a language without a grammar.
pub(super) fn definitions(path: &str, text: &str) -> Option<Vec<Definition>> {
    let mut parser = Parser::new();
    parser.set_language(&language(path)?).ok()?;
    let tree = parser.parse(text, None)?;

    let mut definitions = Vec::new();
    let mut cursor = tree.walk();
    let mut unvisited = vec![(tree.root_node(), 0)];
    while let Some((node, depth)) = unvisited.pop() {
        let (start, end) = (node.start_position(), node.end_position());
        let name = defined(node, depth, text);
        let is_short_function =
            name.is_some() && is_function(node) && node.byte_range().len() <= MAX_BYTES;
        if let Some(name) = name {
            let name_line = name.map_or(start.row, |name| name.start_position().row);
            let value =
                ["value", "right"].into_iter().find_map(|field| node.child_by_field_name(field));
            let kind = kind_of(
                value.filter(|value| FUNCTIONS.contains(&value.kind())).unwrap_or(node).kind(),
            );
            let name = name.and_then(|name| text.get(name.byte_range())).map(str::to_owned);
            definitions.push(Definition {
                lines: start.row..end.row + usize::from(end.column > 0),
                name,
                name_line,
                kind,
            });
        }
        if !is_short_function && (end.row > start.row || depth < 3) {
            unvisited.extend(node.named_children(&mut cursor).map(|child| (child, depth + 1)));
        }
    }
    Some(definitions)
}

fn is_function(node: Node<'_>) -> bool {
    node.kind().contains("function") || node.kind().contains("method")
}

/// Whether a node is a definition, and then its name, if it has one.
fn defined<'tree>(node: Node<'tree>, depth: usize, text: &str) -> Option<Option<Node<'tree>>> {
    let field = |name| node.child_by_field_name(name);
    let holds_function = |name| field(name).is_some_and(|value| FUNCTIONS.contains(&value.kind()));
    let is_import = || {
        field("value")
            .and_then(|value| text.get(value.byte_range()))
            .is_some_and(|value| value.starts_with("require("))
    };
    let named = match node.kind() {
        "impl_item" | "decorated_definition" => return Some(None),
        // In an `impl`, `type Error = …` only fills in what a trait has defined.
        "type_item" if depth > 2 && node.parent()?.parent()?.kind() == "impl_item" => return None,
        "variable_declarator" if holds_function("value") || depth <= 3 && !is_import() => {
            field("name")
        }
        "assignment_expression" if holds_function("right") => field("left"),
        "var_spec" if depth <= 3 => field("name"),
        "pair" if holds_function("value") => field("key"),
        // A variable of a Python module.
        "assignment" if depth <= 2 => field("left").filter(|left| left.kind() == "identifier"),
        kind if DEFINITIONS.contains(&kind)
            || DEFINITIONS_WITH_BODY.contains(&kind) && field("body").is_some() =>
        {
            field("name").or_else(|| field("declarator"))
        }
        _ => return None,
    };
    // From `*Outer::name(int)` or `exports.name`, down to `name`.
    let inner = |node: &Node<'tree>| {
        let by_field = ["declarator", "name", "property"]
            .into_iter()
            .find_map(|field| node.child_by_field_name(field));
        by_field.or_else(|| node.named_child(0).filter(|_| node.kind().ends_with("_declarator")))
    };
    let name = std::iter::successors(Some(named?), inner).last();
    Some(name.filter(|name| name.named_child_count() == 0))
}
