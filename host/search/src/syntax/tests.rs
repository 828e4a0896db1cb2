//! For each language: all that a sample defines, and each use of the name `pick` in it.

use super::language::{LANGUAGES, language_of};
use super::{Trees, qualified};

/// The file, its text, its definitions with their lines, and the uses with their symbols.
const SAMPLES: &[[&str; 4]] = &[
    [
        "a.rs",
        r#"/// pick
pub struct Bin<T> { size: T }
enum Fruit { Pear }
trait Sort { type Key; fn sort(&self); }
impl<T> Sort for &Bin<T> {
    type Key = u8;
    fn sort(&self) {
        const LOCAL: &str = "pick";
        assert!(self.pick());
    }
}
mod inner { pub fn pick() {} }
macro_rules! twice { () => { pick() } }
static MOST: u8 = inner::pick(); // pick
use inner::pick;
cfg_net! { nested! { pub struct Socket; }
    fn open() { println!("{pick:?}") } }
impl dyn Sort { fn show() { println!("{{pick}}") } }"#,
        "struct Bin 2, field Bin.size 2, enum Fruit 3, variant Fruit.Pear 3, interface Sort 4, \
         type Sort.Key 4, function Sort.sort 4, function Bin.sort 7-10, module inner 12, \
         function inner.pick 12, macro twice 13, variable MOST 14, struct Socket 16, \
         function open 17, function Sort.show 18",
        "9 Bin.sort, 13 twice, 14 MOST, 15, 17 open",
    ],
    [
        "a.py",
        r#"from farm import pick
MOST: int = 3
class Bin:
    """pick"""
    size = 0
    @cached
    async def sort(self):
        local = "pick"  # pick
        def inner(): return f"{self.pick} pick"
try:
    FAST = pick()
except Error: pass
type Pair = tuple
LOW, HIGH = 1, 2
class Shed:
    def __init__(self):
        self.tool = pick"#,
        "variable MOST 2, class Bin 3-9, field Bin.size 5, function Bin.sort 7-9, \
         function sort.inner 9, variable FAST 11, type Pair 13, variable LOW 14, \
         variable HIGH 14, class Shed 15-17, function Shed.__init__ 16-17, field Shed.tool 17",
        "1, 9 sort.inner, 11 FAST, 17 Shed.__init__",
    ],
    [
        "a.js",
        r#"const { pick } = require('pick'), fs = require('fs');
export const MOST = 3, sort = () => `pick ${pick}`;
class Bin {
  #size = 0;
  static async fill() { const local = /pick/; return { pick } }
}
Bin.prototype.empty = function () { /* pick */ };
app.use = function use() { this.pick() };
function* Row() { return <pick.Item title="pick">
  pick</pick2.Item> }"#,
        "variable MOST 2, function sort 2, class Bin 3-6, field Bin.#size 4, function Bin.fill 5, \
         function Bin.empty 7, function app.use 8, function Row 9-10",
        "1, 2 sort, 5 Bin.fill, 8 app.use, 9 Row",
    ],
    [
        "a.ts",
        r#"import type { pick } from './pick';
export interface Sort { key: pick; sort(): void }
enum Fruit { Pear, Plum = 2 }
type Name = 'pick';
namespace Farm {
  export abstract class Bin<T> {
    private size = 0; // pick
    fill = () => pick<T>();
    abstract empty(): void;
  }
}
export default function main() {}
type Props = { title: string };
class Shed { constructor(private readonly tool: T, other: T) {} }
export const { low, most: high } = limits;"#,
        "interface Sort 2, field Sort.key 2, function Sort.sort 2, enum Fruit 3, \
         variant Fruit.Pear 3, variant Fruit.Plum 3, type Name 4, module Farm 5-11, \
         class Farm.Bin 6-10, field Bin.size 7, function Bin.fill 8, function Bin.empty 9, \
         function main 12, type Props 13, field Props.title 13, class Shed 14, \
         function Shed.constructor 14, field Shed.tool 14, variable low 15, variable high 15",
        "1, 2 Sort.key, 8 Bin.fill",
    ],
    [
        "a.tsx",
        "export const Row = (p: P) => <b>\n  pick\n  {pick()}</b>;",
        "function Row 1-3",
        "3 Row",
    ],
    [
        "a.go",
        r#"package farm
const Most, Least = 3, 1
type Bin[T any] struct { size T }
type Sorter interface { Sort() }
type Weight = int
// pick
func (b *Bin[T]) Sort() {
	var local = `pick`
	b.pick(local)
}
func pick() {}"#,
        "variable Most 2, variable Least 2, struct Bin 3, field Bin.size 3, interface Sorter 4, \
         function Sorter.Sort 4, type Weight 5, function Bin.Sort 7-10, function pick 11",
        "9 Bin.Sort",
    ],
    [
        "A.java",
        r#"import static farm.Tools.pick;
/** pick */
class Bin implements Sort {
    static final int MOST = 3, LEAST = 1;
    Bin() { log("pick"); }
    @Override
    public void sort() { each(this::pick); }
}
interface Sort { void sort(); }
enum Fruit { PEAR }
record Pair(int left) {}"#,
        "class Bin 3-8, field Bin.MOST 4, field Bin.LEAST 4, function Bin.Bin 5, \
         function Bin.sort 6-7, interface Sort 9, function Sort.sort 9, enum Fruit 10, \
         variant Fruit.PEAR 10, class Pair 11, field Pair.left 11",
        "1, 7 Bin.sort",
    ],
    [
        "a.c",
        r#"#include "pick.h"
#define TWICE(x) do { pick(x); } while (0)
#define NAME "pick" /* pick */
struct bin { int size; void (*fill)(void); };
typedef enum { PEAR } fruit_t;
extern int elsewhere;
int pick(int);
static struct bin bins[2] = { { .size = 1 } };
static int *sort(struct bin *b)
{
	int local = pick(1); // pick
}
static char *names[4], **rest;
void (*hook)(int);"#,
        "macro TWICE 2, macro NAME 3, struct bin 4, field bin.size 4, field bin.fill 4, \
         type fruit_t 5, variant fruit_t.PEAR 5, variable bins 8, function sort 9-12, \
         variable names 13, variable rest 13, variable hook 14",
        "2 TWICE, 7, 11 sort",
    ],
    [
        "a.cpp",
        r#"namespace farm {
template <class T> class Bin {
  int size;
  void sort();
  ~Bin() { log(R"(pick)"); }
};
using Weight = int;
}
template <class T>
void farm::Bin<T>::sort() { tools::pick<T>(); }
namespace farm::shed { int most; }
class EXPORTED Hand { public: void load(); };
struct Box { Box(); };"#,
        "module farm 1-8, class farm.Bin 2-6, field Bin.size 3, function Bin.sort 4, \
         function Bin.~Bin 5, type farm.Weight 7, function Bin.sort 10, \
         module farm.shed 11, variable shed.most 11, class Hand 12, function Hand.load 12, \
         struct Box 13, function Box.Box 13",
        "10 Bin.sort",
    ],
    [
        "a.sh",
        r#"readonly MOST=3
pick() { local a=1; }
function sort-all {
  echo 'pick' pick # pick
  a="$(pick)"
}"#,
        "variable MOST 1, function pick 2, function sort-all 3-6",
        "5 sort-all",
    ],
    [
        "A.cs",
        r#"namespace Old.Farm;
public record Box(string Fruit);
public readonly record struct Mass(double Kilos);
public record class Hand
{
    /// pick
    public int Size { get; } = 0;
    public Task<T> Load<T>(int id)
    {
        return Store.pick<T>("pick");
    }
    public string Show(int n) => $"pick {pick}";
}
interface ISort { void Sort(); }
enum Fruit { Pear }
delegate void Done();"#,
        "module Old.Farm 1, class Box 2, field Box.Fruit 2, struct Mass 3, field Mass.Kilos 3, class Hand 4-13, \
         field Hand.Size 7, function Hand.Load 8-11, function Hand.Show 12, interface ISort 14, \
         function ISort.Sort 14, enum Fruit 15, variant Fruit.Pear 15, type Done 16",
        "10 Hand.Load, 12 Hand.Show",
    ],
    [
        "A.kt",
        r#"import farm.pick
const val MOST = 3
data class Bin(val size: Int, other: Int) {
    // pick
    fun sort(): String {
        val local = "pick"
        return "${pick()}"
    }
    companion object {
        fun of() = Bin(pick, 1)
    }
}
interface Sort {
    val key: Int
}
enum class Fruit { PEAR }
object Farm
typealias Weight = Int
fun Bin?.show() = "$pick"
interface Left { fun go() }
interface Right { fun go() }
fun `it works`() {}"#,
        "variable MOST 2, class Bin 3-12, field Bin.size 3, function Bin.sort 5-8, \
         function Bin.of 10, interface Sort 13-15, field Sort.key 14, enum Fruit 16, \
         variant Fruit.PEAR 16, class Farm 17, type Weight 18, function Bin.show 19, \
         interface Left 20, function Left.go 20, interface Right 21, function Right.go 21, \
         function it works 22",
        "1, 7 Bin.sort, 10 Bin.of, 19 Bin.show",
    ],
    [
        "a.rb",
        r##"module Farm
  MOST = 3
  class Shed::Bin < Base
    attr_reader :size
    before_save :pick
    # pick
    def empty?
      log "pick"
      "#{@pick}"
    end
    def self.of = new.pick
  end
end"##,
        "module Farm 1-13, variable Farm.MOST 2, class Shed.Bin 3-12, field Bin.size 4, \
         function Bin.empty? 7-10, function Bin.of 11",
        "5 Shed.Bin, 9 Bin.empty?, 11 Bin.of",
    ],
    [
        "a.php",
        r#"<p>pick</p><?php
namespace Farm;
class Bin implements Sort {
    const MOST = 3;
    private int $size = 0; # pick
    public function sort(): string {
        log('pick', "pick");
        return $this->pick();
    }
}
interface Sort {}
trait Counts {}
enum Fruit { case Pear; }
function main() { Tools\pick(); }
define('LEAST', 1);
class Shed { function __construct(public int $tool) {} }"#,
        "module Farm 2, class Bin 3-10, variable Bin.MOST 4, field Bin.size 5, function Bin.sort 6-9, \
         interface Sort 11, interface Counts 12, enum Fruit 13, variant Fruit.Pear 13, \
         function main 14, variable LEAST 15, class Shed 16, function Shed.__construct 16, \
         field Shed.tool 16",
        "8 Bin.sort, 14 main",
    ],
    [
        "a.swift",
        r#"let most = 3
struct Bin {
    var size: Int // pick
    init() { size = pick("pick") }
}
extension Bin: Sort {
    func sort() -> String {
        let local = "pick"
        return "\(pick)"
    }
}
protocol Sort { func sort() -> String }
enum Fruit { case pear, plum }
final class Farm {}
typealias Weight = Int"#,
        "variable most 1, struct Bin 2-5, field Bin.size 3, function Bin.init 4, \
         function Bin.sort 7-10, interface Sort 12, function Sort.sort 12, enum Fruit 13, \
         variant Fruit.pear 13, variant Fruit.plum 13, class Farm 14, type Weight 15",
        "4 Bin.init, 9 Bin.sort",
    ],
];

#[test]
fn each_language_has_a_sample() {
    let rows = SAMPLES.iter().map(|[file, ..]| language_of(file).unwrap());
    assert!(rows.eq(0..LANGUAGES.len()));
}

#[test]
fn definitions_and_uses_are_as_the_samples_say() {
    let (mut trees, mut wrong) = (Trees::default(), Vec::new());
    for [file, text, definitions, uses] in SAMPLES {
        let defined = trees.definitions(file, text).unwrap().into_iter().filter_map(|it| {
            let (first, last) = (it.lines.start + 1, it.lines.end);
            let lines = if first == last { first.to_string() } else { format!("{first}-{last}") };
            let name = qualified(it.parent.as_deref(), &it.name?);
            Some(format!("{} {name} {lines}", <&str>::from(it.kind)))
        });
        let used = trees.uses(file, text, &["pick"].into()).unwrap().lines.into_iter().map(|it| {
            format!("{} {}", it.line + 1, it.within.unwrap_or_default()).trim().to_owned()
        });
        for (found, expected) in [(Vec::from_iter(defined), definitions), (used.collect(), uses)] {
            if found.join(", ") != *expected {
                wrong.push(format!("{file} has\n  {}\nand not\n  {expected}", found.join(", ")));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_follows_a_mistake_in_the_syntax_is_not_lost() {
    let text = "class Bin {\n    void sort( {{{ ((\n}\n\nclass Later {\n    void fill() {}\n";
    for file in ["A.java", "A.cs", "A.kt", "a.swift", "a.ts"] {
        let definitions = Trees::default().definitions(file, text).unwrap();
        assert!(definitions.iter().any(|it| it.name.as_deref() == Some("Later")), "{file}");
    }
}

#[test]
fn a_variable_of_php_goes_by_its_name_with_or_without_the_dollar() {
    let text = "<?php class A {\n  public $size;\n  function f($a) { return $size; }\n}";
    for name in ["size", "$size"] {
        let uses = Trees::default().uses("a.php", text, &[name].into()).unwrap();
        assert_eq!(Vec::from_iter(uses.lines.iter().map(|it| it.line)), [2], "{name}");
    }
}
