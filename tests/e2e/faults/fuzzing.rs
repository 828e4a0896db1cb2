//! Fuzzing the chunker, through the real daemon and its parsers. `make fuzz` does it for an hour.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use super::*;
use crate::support::*;

const FILES_PER_ROUND: usize = 150;

#[rustfmt::skip]
const SAMPLES: &[(&str, &str)] = &[
    ("rs", "/// A\n#[a(b)]\npub fn f<'a, T: X>(a: &'a T) -> u8 {\n  let s = r#\"x\"#; /* c */\n  m! { 1.0 }\n}\nimpl A for B { type E = (); }\nmod m { const C: char = 'a'; }\n"),
    ("py", "@d\nclass A(B):\n  \"\"\"doc\"\"\"\n  def f(self, *a):\n    if a:\n      return f'{a!r:>{w}}' \\\n        + rb\"x\"\nX = [lambda: 1]\n"),
    ("js", "exports.a = function* () {\n  return `x${/[/]/g.test(b) ? <a b={c}>d</a> : {e: () => 1}}`\n}\nconst r = require('r'); class A { #b() {} }\n<!-- c\n"),
    ("ts", "export abstract class A<T extends B<C>> {\n  @d() m?(a: `x${T}`): asserts a\n}\ntype U = A | (() => void);\nenum E { A }\ninterface I { [k: string]: 1 }\n"),
    ("tsx", "const A = <T,>(p: T) => {\n  return <><b.c {...p}>&amp; {a < b}</b.c></>\n}\n"),
    ("go", "package a\nvar v = map[string][]int{`a`: {1}}\ntype S[T any] struct { a *T }\nfunc (s *S) F() {\n  select { case <-c: go func() {}() }\n}\n"),
    ("java", "@interface N {}\nrecord R(int a) {}\nclass A<T> {\n  A() { var s = \"\"\"\n x\"\"\"; switch (a) { case 1 -> new B() {}; } }\n}\n"),
    ("c", "#if A\n#define M(x) x \\\n  + 1\n#endif\ntypedef struct s { int a : 1; } t;\nstatic int *(*f(void))[2] {\n  do { goto a; } while (L'a');\n}\n"),
    ("cpp", "namespace n { template <class T> struct A : B<T> {\n  auto operator()(T&& a) -> int { return [&] { R\"d(x)d\"; }; }\n}; }\nvoid A::B::~f() {}\n"),
    ("sh", "f() {\n  cat <<-'EOF' <<B | a\n  $(b `c` ${d:-$((1 + 2))})\nEOF\nB\n  case $a in (x|y) [[ a =~ ^(b)$ ]] ;; esac\n}\na=(1 \"${b[@]}\" {1..2})\n"),
    ("rb", "module M\n  def self.f(a) = <<~A + %w[b #{c}]\n    x#{ /y/ }\n  A\n  attr_reader :d\nend\n=begin\n=end\n"),
    ("cs", "namespace N;\n#if A\nrecord struct R(int A);\n#endif\nclass C<T> { int F() => $$\"\"\"{{a}}\"\"\".Length + @$\"{b:c}\"; }\n"),
    ("kt", "@A data class C<T>(val a: T) {\n  fun B.f() = \"\"\"${a} $b\"\"\" /* c /* d */ */\n  val e get() = when { else -> 1 }\n}\n"),
    ("php", "<p><?php\n#[A] enum E: int { case A = 1; }\nfunction f(&$a) { return <<<X\n  {$a->b} ${c}\n  X; } ?>\n"),
    ("swift", "extension A: B where T == C {\n  func f() async -> some D { #\"\\#(a)\"# ?? \"\\(b)\" /* c /* d */ */ }\n}\n#if A\n#endif\n"),
    ("ipynb", "{\"cells\": [\n{\"cell_type\": \"code\", \"source\": [\n\"def f():\\n\",\n\" pass\"]},\n{\"cell_type\": \"markdown\", \"source\": \"a\\nb\"}]}"),
    ("lua", "-- A\nlocal function f(a)\nend\npublic static int g(int b)\n"),
    ("md", "# A\n\ntext\n## B\n"),
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\r", "\r\n", " ", "\t", "\u{c}", "\\", "\"", "'", "`", "(", ")", "[", "]", "{", "}", "<", ">", "#", "$", "*",
    "/", ":", ";", ",", "=", "é", "İ", "\u{301}", "\u{2028}", "\u{feff}", "𝕏", "字",
];

/// A sample or one of the project's own files, with parts dropped, added, repeated or nested.
fn generated(seeds: &[(String, String)], dice: &mut Dice) -> (String, Vec<u8>) {
    // Half of the files start from a sample, which the project's own would outnumber.
    let among = dice.pick(&[SAMPLES.len(), seeds.len()]);
    let (ending, text) = &seeds[dice.below(among)];
    let mut bytes = text.clone().into_bytes();
    for _ in 0..=dice.below(6) {
        let at = dice.below(bytes.len() + 1);
        let longest = dice.pick(&[3, 12, 60]);
        let part = at..(at + 1 + dice.below(longest)).min(bytes.len());
        // The scanners have buffers and counters of 8, 10 and 16 bits.
        let most = dice.pick(&[4, 4, 4, 40, 40, 40, 300, 300, 1100, 5000]);
        let times = if dice.below(200) == 0 { 70_000 } else { dice.below(most) };
        let added = match dice.below(10) {
            0 | 1 => {
                bytes.drain(part);
                continue;
            }
            2 => vec![dice.below(256) as u8],
            3 | 4 => dice.pick(PIECES).repeat(times).into_bytes(),
            5 => {
                let other = dice.pick(SAMPLES).1.as_bytes();
                other[dice.below(other.len())..].to_vec()
            }
            6 => (0..times.min(800))
                .flat_map(|depth| {
                    [b"\n", " ".repeat(depth).as_bytes(), &bytes[part.clone()]].concat()
                })
                .collect(),
            _ => bytes[part].repeat(times),
        };
        bytes.splice(at..at, added);
        bytes.truncate(600 << 10);
    }
    let ending = if dice.below(10) == 0 { dice.pick(SAMPLES).0 } else { ending };
    (ending.into(), bytes)
}

fn seeds() -> Vec<(String, String)> {
    let mut git = std::process::Command::new("git");
    let own =
        succeed(git.current_dir(checkout()).args(["ls-files", "plugins/*.rs", "*.py", "*.js"]));
    let own = own.lines().map(|path| {
        (
            path.rsplit('.').next().unwrap().into(),
            fs::read_to_string(checkout().join(path)).unwrap(),
        )
    });
    SAMPLES.iter().map(|&(ending, text)| (ending.into(), text.into())).chain(own).collect()
}

/// With `FUZZ_MINUTES` it goes on for that long. With `FUZZ_FINDINGS` it copies the files that a
/// parser fails on into that folder.
#[test]
fn no_generated_file_harms_the_daemon_or_its_index() {
    let minutes = std::env::var("FUZZ_MINUTES").map_or(0, |minutes| minutes.parse().unwrap());
    let end = Instant::now() + Duration::from_mins(minutes);
    let home = Home::new("[search]\nthreads = 1");
    let (root, seeds) = (home.repo("app").path, seeds());
    let mut window = home.window(&root);
    let (daemon, mut count, mut faults) = (home.daemon().unwrap(), 0, BTreeMap::new());
    for round in (0..).take_while(|round| *round == 0 || Instant::now() < end) {
        let (mut dice, staging) = (Dice::new(round), home.folder("staging"));
        for number in 0..FILES_PER_ROUND {
            let (ending, bytes) = generated(&seeds, &mut dice);
            write(staging.join(format!("{round}-{number}.{ending}")), bytes);
        }
        let marker = format!("files/marker/{round}.txt");
        write(staging.join(format!("marker/{round}.txt")), "marker");
        let _ = fs::remove_dir_all(root.join("files"));
        fs::rename(staging, root.join("files")).unwrap();

        let mut status = Value::Null;
        within(10 * PATIENCE, "the round is indexed", || {
            let query = json!({"query": "marker", "app": "files/marker", "mode": "bm25"});
            let mut found = window.data("workspace_search_semantic", query);
            status = found["index"].take();
            std::thread::sleep(Duration::from_millis(50));
            status["complete"] == true && found["items"][0]["path"] == marker
        });
        assert_eq!(status["files"], FILES_PER_ROUND + 1, "round {round}: {status}");
        assert!(!home.log().contains("built anew"), "round {round}: {}", home.log());
        for note in status["notes"].as_array().unwrap().iter().filter_map(Value::as_str) {
            let Some((path, why)) = note.split_once(" is indexed as plain text: ") else {
                continue;
            };
            *faults.entry(format!("{}: {why}", path.rsplit('.').next().unwrap())).or_insert(0) += 1;
            if let Some(findings) = std::env::var_os("FUZZ_FINDINGS") {
                write(
                    std::path::Path::new(&findings).join(path),
                    fs::read(root.join(path)).unwrap(),
                );
            }
        }
        let files = fs::read_dir(root.join("files")).unwrap().map(|file| file.unwrap().path());
        for file in files.filter(|file| file.is_file()).take(5) {
            let said = window.call("workspace_describe_symbol", json!({"path": file}));
            assert!(!said.is_error() || said.text().contains("not text"), "{said:?}");
        }
        count += FILES_PER_ROUND;
    }
    let peak = status_of(daemon, "VmHWM") >> 10;
    println!("{count} files, a peak of {peak} MiB, and these faults of the parsers: {faults:#?}");
    assert_eq!(home.daemon(), Some(daemon));
    assert!(peak < 1024);
}

/// One file of each kind that fuzzing has found, reduced to its cause. The first aborts its parser,
/// and the others stall theirs. `make test` runs the first two.
#[test]
fn what_fuzzing_has_found_is_indexed_as_plain_text() {
    let findings = [
        ("a.py", python_that_aborts_the_parser("a")),
        ("a.rs", rust_that_stalls_the_parser("a")),
        ("a.sh", format!("f() {{\n  cat {}-'EOF'\n}}", "<".repeat(200_000))),
        ("a.js", "}\n\nlet searches =".repeat(20_000)),
        (
            "a.cpp",
            "void A:B::~f() {}\n:B:B".to_owned()
                + &"*".repeat(9000)
                + &":B:B::~f() {}\n:B:B:B:B:B".repeat(2000),
        ),
        (
            "a.go",
            format!(
                "package a\ntype S[T any] stru{}ct{} {}{} }}\n",
                "ct { a *T ".repeat(230),
                " { a *".repeat(12_000),
                " * { a".repeat(3000),
                " *T ct { a".repeat(13)
            ),
        ),
        ("a.java", format!("f() {{\n  cat {}", "<<-".repeat(30_000))),
    ];
    let home = Home::new("");
    let root = home.folder("app");
    let findings = &findings[..sized(2, findings.len())];
    findings.iter().for_each(|(name, text)| write(root.join(name), text));
    let status =
        with_memory_bound(&home, 200, || home.json(&["index", "--wait", "--workspace", "app"]));
    assert_eq!(status["files"], findings.len());
    for (name, _) in findings {
        assert_contains(&status["notes"], &format!("{name} is indexed as plain text"));
    }
}
