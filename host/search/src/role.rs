//! What a file is for, as far as its path tells.

#[rustfmt::skip]
const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__", "spec", "e2e", "selftests"];
#[rustfmt::skip]
const SAMPLE_FOLDERS: &[&str] = &[
    "__mocks__", "testdata", "fixtures", "example", "examples", "samples", "bench", "benches", "benchmarks",
];
const TEXT_ENDINGS: &[&str] =
    &["md", "mdx", "rst", "txt", "adoc", "json", "yaml", "yml", "xml", "csv", "tsv", "po"];

/// The most useful to a search first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Source,
    /// Documentation, configuration and data.
    Text,
    /// Tests, examples and benchmarks, which mention everything and define little.
    Test,
    /// Other people's code, and change logs.
    Peripheral,
}

struct Parts<'a> {
    folders: &'a str,
    stem: &'a str,
    ending: &'a str,
}

impl<'a> Parts<'a> {
    fn of(path: &'a str) -> Self {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
        Self { folders, stem, ending }
    }

    fn is_in(&self, names: &[&str]) -> bool {
        self.folders.split('/').any(|folder| is_any(folder, names))
    }

    /// C# and Swift name a folder of tests for what it tests, as in `Shop.Tests` and `ShopTests`.
    fn is_in_tests(&self) -> bool {
        let is_named_so = |folder: &str| folder.ends_with("Tests") || folder.ends_with(".Test");
        self.is_in(TEST_FOLDERS) || self.folders.split('/').any(is_named_so)
    }

    fn has_test_name(&self) -> bool {
        let endings = ["_test", "_tests", ".test", ".spec", "_spec", "Test", "Tests", ".stories"];
        // These languages' test runners go by the prefix. Elsewhere it names helpers just as often.
        self.stem.starts_with("test_") && is_any(self.ending, &["py", "rb", "c", "cc", "cpp"])
            || is_any(self.stem, &["test", "tests", "conftest"])
            || endings.iter().any(|end| self.stem.ends_with(end))
    }
}

fn is_any(word: &str, names: &[&str]) -> bool {
    names.iter().any(|name| word.eq_ignore_ascii_case(name))
}

impl Role {
    pub fn of(path: &str) -> Self {
        let parts = Parts::of(path);
        if parts.is_in(&["vendor", "third_party", "third-party", "dist"])
            || is_any(parts.stem, &["changelog", "changes", "license", "copying"])
        {
            Self::Peripheral
        } else if parts.has_test_name() || parts.is_in_tests() || parts.is_in(SAMPLE_FOLDERS) {
            Self::Test
        } else if is_any(parts.ending, TEXT_ENDINGS) {
            Self::Text
        } else {
            Self::Source
        }
    }
}

/// Whether a file may be a program, wherever it lies.
pub fn is_code(path: &str) -> bool {
    let ending = Parts::of(path).ending;
    !is_any(ending, TEXT_ENDINGS) && !is_any(ending, &["", "toml", "ini", "html", "css", "snap"])
}

/// Whether a file is a test, rather than an example, a test's data or its set-up.
pub fn is_test(path: &str) -> bool {
    let parts = Parts::of(path);
    (parts.has_test_name() || parts.is_in_tests() && !parts.is_in(SAMPLE_FOLDERS))
        && Role::of(path) == Role::Test
        && is_code(path)
        && !is_any(parts.stem, &["conftest", "__init__"])
        && !parts.stem.ends_with(".stories")
}
