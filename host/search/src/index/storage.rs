//! The index on disk: one tantivy document for each chunk.
//!
//! It holds no text, and it is its own list of files, so that the two cannot disagree after a crash.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use tantivy::directory::MmapDirectory;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{
    IndexReader, IndexSettings, IndexWriter, ReloadPolicy, SegmentReader, TantivyDocument,
    TantivyError, Term,
};

use crate::chunk::{Chunk, Source};
use crate::terms::{self, Analyzer};

/// Terms of the chunk's text.
pub(crate) const BODY: Field = Field::from_field_id(0);
/// Terms of the names that it defines.
pub(crate) const NAMES: Field = Field::from_field_id(1);
/// Those names, whole.
pub(crate) const SYMBOLS: Field = Field::from_field_id(2);
/// Terms of the path, on a file's first chunk only.
pub(crate) const PATH: Field = Field::from_field_id(3);
const FILE: Field = Field::from_field_id(4);
/// The columns that follow, in this order.
pub(super) const NUMBERS: [&str; 5] = ["stamp", "start", "end", "length", "key"];
/// The keys of its other symbols, such as fields, which do not count for the ranking.
pub(crate) const MEMBERS: Field = Field::from_field_id(10);
/// Its [`ChunkSymbols`](crate::chunk::ChunkSymbols), as JSON.
pub(super) const STORED_SYMBOLS: Field = Field::from_field_id(11);
pub(super) const FILE_COLUMN: &str = "file";

const WRITER_BYTES: usize = 48 << 20;
/// Larger segments are left as they are, which keeps each merge short and small.
const MAX_MERGED_CHUNKS: usize = 40_000;

pub(super) struct Storage {
    directory: MmapDirectory,
    index: tantivy::Index,
    reader: IndexReader,
}

pub(super) struct Writer(IndexWriter);

fn schema() -> Schema {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("whitespace")
        .set_index_option(IndexRecordOption::WithFreqs);
    let analyzed = TextOptions::default().set_indexing_options(indexing.set_fieldnorms(false));
    let mut schema = Schema::builder();
    for name in ["body", "names", "symbols", "path"] {
        schema.add_text_field(name, analyzed.clone());
    }
    schema.add_text_field(FILE_COLUMN, STRING | FAST);
    for name in NUMBERS {
        schema.add_u64_field(name, FAST);
    }
    schema.add_text_field("members", analyzed);
    schema.add_bytes_field("stored_symbols", STORED);
    schema.build()
}

/// What a name is looked up by. Ruby's `<=>` has no letter.
pub(crate) fn symbol_key(name: &str) -> String {
    Some(terms::symbol(name)).filter(|key| !key.is_empty()).unwrap_or_else(|| name.into())
}

impl Storage {
    /// Opens or creates the index. A damaged one is an error.
    pub fn open(folder: &Path) -> tantivy::Result<Self> {
        fs::create_dir_all(folder)?;
        // Each hit reads one block.
        let settings = IndexSettings {
            docstore_blocksize: 4 << 10,
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        let builder = tantivy::Index::builder().schema(schema()).settings(settings);
        let directory = MmapDirectory::open(folder)?;
        let index = builder.open_or_create(directory.clone())?;
        if let Some(file) = index.validate_checksum()?.iter().next() {
            return Err(TantivyError::InternalError(format!(
                "{} fails its checksum",
                file.display()
            )));
        }
        Ok(Self {
            reader: index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?,
            directory,
            index,
        })
    }

    /// As of the last commit.
    pub fn segments(&self) -> tantivy::Result<Vec<SegmentReader>> {
        self.reader.reload()?;
        // tantivy remembers each file that it has ever mapped, and only this call forgets the closed ones.
        self.directory.get_cache_info();
        Ok(self.reader.searcher().segment_readers().to_vec())
    }

    pub fn writer(&self) -> tantivy::Result<Writer> {
        let options = IndexWriterOptions::builder()
            .memory_budget_per_thread(WRITER_BYTES)
            .num_merge_threads(1);
        let writer = self.index.writer_with_options(options.build())?;
        let mut merging = LogMergePolicy::default();
        merging.set_max_docs_before_merge(MAX_MERGED_CHUNKS);
        merging.set_min_layer_size(500);
        merging.set_del_docs_ratio_before_merge(0.3);
        writer.set_merge_policy(Box::new(merging));
        Ok(Writer(writer))
    }
}

impl Writer {
    pub fn remove(&self, path: &str) {
        self.0.delete_term(Term::from_field_text(FILE, path));
    }

    /// Replaces a file. One without text gets an empty entry, so that it is not read again.
    pub fn put(
        &self,
        path: &str,
        stamp: u64,
        source: &Source<'_>,
        chunks: Vec<Chunk>,
        analyzer: &mut Analyzer,
    ) -> tantivy::Result<()> {
        let entry = |numbers: [u64; NUMBERS.len()]| {
            let mut document = TantivyDocument::new();
            document.add_text(FILE, path);
            for (id, number) in (FILE.field_id() + 1..).zip(numbers) {
                document.add_u64(Field::from_field_id(id), number);
            }
            document
        };
        self.remove(path);
        if chunks.is_empty() {
            self.0.add_document(entry([stamp, 0, 0, 0, 0]))?;
        }
        for (number, chunk) in chunks.into_iter().enumerate() {
            let (start, end) = (chunk.lines.start as u64, chunk.lines.end as u64);
            let text = source.text(chunk.lines);
            let mut body = analyzer.terms(&text);
            body.text.extend(terms::operators(&text).flat_map(|operator| [operator, " "]));
            let mut document =
                entry([stamp, start, end, body.length.into(), Source::key(&source.passage(&text))]);
            document.add_text(BODY, body.text);
            document.add_text(NAMES, analyzer.terms(&chunk.names.join(" ")).text);
            chunk.names.iter().for_each(|name| document.add_text(SYMBOLS, terms::symbol(name)));
            let ranked: HashSet<String> = chunk.names.iter().map(|it| terms::symbol(it)).collect();
            let keys = chunk.symbols.own.iter().map(|symbol| symbol_key(&symbol.name));
            keys.filter(|key| !ranked.contains(key))
                .for_each(|key| document.add_text(MEMBERS, key));
            if !chunk.symbols.is_empty() {
                document.add_bytes(STORED_SYMBOLS, &serde_json::to_vec(&chunk.symbols)?);
            }
            if number == 0 {
                document.add_text(
                    PATH,
                    analyzer.terms(&path_words(crate::files::without_document_key(path))).text,
                );
            }
            self.0.add_document(document)?;
        }
        Ok(())
    }

    pub fn commit(&mut self) -> tantivy::Result<()> {
        self.0.commit().map(drop)
    }
}

/// The file's name counts twice, and its ending not at all. An `index` or `mod` is named by its folder.
fn path_words(path: &str) -> String {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem =
        name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name);
    match stem {
        "index" | "mod" | "__init__" | "lib" | "main" => {
            format!("{folders} {stem} {}", folders.rsplit('/').next().unwrap_or_default())
        }
        _ => format!("{folders} {stem} {stem}"),
    }
}
