//! The languages that are parsed. Each is one row here, and a query in `queries/`.
//!
//! | Capture | Marks |
//! |---|---|
//! | `@function`, `@class`, or another [`Kind`](super::Kind) | a definition |
//! | `@scope` | what defines nothing, but holds definitions, as an `impl` does |
//! | `@name` | its name, or a declarator around that |
//! | `@owner` | the type of a method that is written outside it |
//! | `@reference` | an identifier |
//! | `@format` | a string in which `{name}` is one |
//! | `@code` | code that the grammar leaves as one token, as the body of a C macro |
//! | `@items` | the same in brackets, whose definitions count too, as in the call of a Rust macro |
//!
//! Where several patterns capture one name, the first decides. If that has no kind, the name
//! defines nothing.

use tree_sitter_language::LanguageFn;

pub(super) struct Language {
    /// In lower case. A file with no dot in its name goes by the whole name.
    pub endings: &'static [&'static str],
    pub grammar: LanguageFn,
    pub query: &'static str,
}

macro_rules! language {
    ($endings:expr, $grammar:expr, $($query:literal),+) => {
        Language {
            endings: &$endings,
            grammar: $grammar,
            query: concat!($(include_str!(concat!("queries/", $query, ".scm"))),+),
        }
    };
}

#[rustfmt::skip]
pub(super) static LANGUAGES: &[Language] = &[
    language!(["rs"], tree_sitter_rust::LANGUAGE, "rust"),
    language!(["py", "pyi", "ipynb"], tree_sitter_python::LANGUAGE, "python"),
    language!(["js", "mjs", "cjs", "jsx"], tree_sitter_javascript::LANGUAGE, "javascript", "ecmascript"),
    language!(["ts", "mts", "cts"], tree_sitter_typescript::LANGUAGE_TYPESCRIPT, "typescript", "ecmascript"),
    language!(["tsx"], tree_sitter_typescript::LANGUAGE_TSX, "typescript", "ecmascript"),
    language!(["go"], tree_sitter_go::LANGUAGE, "go"),
    language!(["java"], tree_sitter_java::LANGUAGE, "java"),
    language!(["c"], tree_sitter_c::LANGUAGE, "c"),
    // A header may be of either language, and this grammar reads both.
    language!(["h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"], tree_sitter_cpp::LANGUAGE, "cpp", "c"),
    language!(["sh", "bash"], tree_sitter_bash::LANGUAGE, "bash"),
    language!(["cs"], tree_sitter_c_sharp::LANGUAGE, "csharp"),
    language!(["kt", "kts"], tree_sitter_kotlin_sg::LANGUAGE, "kotlin"),
    language!(["rb", "rake", "gemspec", "rakefile"], tree_sitter_ruby::LANGUAGE, "ruby"),
    language!(["php"], tree_sitter_php::LANGUAGE_PHP, "php"),
    language!(["swift"], tree_sitter_swift::LANGUAGE, "swift"),
];

/// The row of a file's language.
pub(super) fn language_of(path: &str) -> Option<usize> {
    let ending = path.rsplit(['.', '/']).next()?;
    let has_ending = |known: &&str| known.eq_ignore_ascii_case(ending);
    LANGUAGES.iter().position(|language| language.endings.iter().any(has_ending))
}
