//! One committed state of an index, in the form that ranking and embedding need.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::store::StoreReader;
use tantivy::{SegmentReader, TantivyDocument, TantivyError, Term};

use super::storage::{FILE_COLUMN, NUMBERS, STORED_SYMBOLS};
use crate::chunk::ChunkSymbols;
use crate::embed::{Model, Vector};
use crate::files::ancestors;
use crate::role::Role;

/// Chunks are numbered through all segments, deleted ones included.
#[derive(Default)]
pub(crate) struct View {
    segments: Vec<Segment>,
    /// For each chunk, its file; none if it is deleted or empty.
    file_of: Vec<Option<u32>>,
    /// By path.
    pub files: Vec<File>,
    /// Relative paths, in order. The first is the root's, which is empty.
    pub apps: Vec<String>,
    /// How many chunks are searchable.
    pub chunk_count: usize,
}

pub(crate) struct File {
    pub path: Arc<str>,
    pub stamp: u64,
    pub role: Role,
    pub app: usize,
    /// In words.
    pub length: u32,
    pub chunks: Vec<u32>,
}

pub(crate) struct Chunk {
    /// An index into its segment's `files`.
    file: u32,
    pub lines: Range<u32>,
    /// In words.
    pub length: u32,
    pub key: u64,
}

struct Segment {
    reader: SegmentReader,
    /// The number of its first chunk.
    base: u32,
    table: Arc<Table>,
}

/// What never changes about a segment, and so passes from view to view.
struct Table {
    files: Vec<(Arc<str>, Role)>,
    chunks: Vec<Chunk>,
    stamps: Vec<u64>,
    store: StoreReader,
    /// With the model that they are of.
    vectors: Mutex<Option<(Arc<Model>, Slots)>>,
}

/// A place for the vector of each chunk of a segment.
type Slots = Arc<[OnceLock<Vector>]>;

/// The vectors of a view's chunks, which fill in as they are made.
pub(crate) struct Vectors(Vec<(u32, Slots)>);

impl Table {
    fn read(reader: &SegmentReader) -> tantivy::Result<Self> {
        let columns = reader.fast_fields();
        let paths = columns
            .str(FILE_COLUMN)?
            .ok_or_else(|| TantivyError::FieldNotFound(FILE_COLUMN.into()))?;
        let mut files = Vec::new();
        let mut stream = paths.dictionary().stream()?;
        while stream.advance() {
            let path = String::from_utf8_lossy(stream.key());
            files.push((path.as_ref().into(), Role::of(&path)));
        }
        let numbers =
            NUMBERS.iter().map(|name| columns.u64(name)).collect::<tantivy::Result<Vec<_>>>()?;
        let row = |document| {
            let [stamp, start, end, length, key] =
                std::array::from_fn(|column| numbers[column].first(document).unwrap_or(0));
            let file = paths.ords().first(document).unwrap_or(0) as u32;
            (Chunk { file, lines: start as u32..end as u32, length: length as u32, key }, stamp)
        };
        let (chunks, stamps) = (0..reader.max_doc()).map(row).unzip();
        Ok(Self {
            files,
            chunks,
            stamps,
            store: reader.get_store_reader(32)?,
            vectors: Mutex::default(),
        })
    }

    fn vectors(&self, model: &Arc<Model>) -> Slots {
        let mut vectors = self.vectors.lock();
        if let Some((_, slots)) = vectors.as_ref().filter(|(theirs, _)| Arc::ptr_eq(theirs, model))
        {
            return slots.clone();
        }
        let cached =
            |chunk: &Chunk| model.cache.get(chunk.key).map_or_else(OnceLock::new, OnceLock::from);
        vectors.insert((model.clone(), self.chunks.iter().map(cached).collect())).1.clone()
    }
}

impl View {
    pub fn new(
        readers: Vec<SegmentReader>,
        apps: &[String],
        earlier: &Self,
    ) -> tantivy::Result<Self> {
        let mut view = Self { apps: [&[String::new()], apps].concat(), ..Self::default() };
        let app_numbers: HashMap<&str, usize> = apps.iter().map(String::as_str).zip(1..).collect();
        let mut files: HashMap<Arc<str>, File> = HashMap::new();
        let mut base = 0;
        for reader in readers {
            let known = earlier
                .segments
                .iter()
                .find(|segment| segment.reader.segment_id() == reader.segment_id());
            let table = known.map_or_else(
                || Table::read(&reader).map(Arc::new),
                |segment| Ok(segment.table.clone()),
            )?;
            let alive: Vec<u32> = reader.doc_ids_alive().collect();
            let chunk = |document: &u32| &table.chunks[*document as usize];
            for documents in alive.chunk_by(|a, b| chunk(a).file == chunk(b).file) {
                let (path, role) = &table.files[chunk(&documents[0]).file as usize];
                let file = files.entry(path.clone()).or_insert_with(|| File {
                    path: path.clone(),
                    stamp: table.stamps[documents[0] as usize],
                    role: *role,
                    app: ancestors(path)
                        .find_map(|folder| app_numbers.get(folder).copied())
                        .unwrap_or(0),
                    length: 0,
                    chunks: Vec::new(),
                });
                for document in
                    documents.iter().filter(|document| !chunk(document).lines.is_empty())
                {
                    file.length += chunk(document).length;
                    file.chunks.push(base + document);
                }
            }
            let next = base + reader.max_doc();
            view.segments.push(Segment { reader, base: std::mem::replace(&mut base, next), table });
        }

        view.files = files.into_values().collect();
        view.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        view.file_of = vec![None; base as usize];
        for (file, number) in view.files.iter().zip(0..) {
            view.chunk_count += file.chunks.len();
            file.chunks.iter().for_each(|&chunk| view.file_of[chunk as usize] = Some(number));
        }
        Ok(view)
    }

    /// One more than the highest number of a chunk.
    pub fn chunk_numbers(&self) -> usize {
        self.file_of.len()
    }

    pub fn chunk(&self, number: u32) -> &Chunk {
        let (table, document) = self.locate(number);
        &table.chunks[document as usize]
    }

    pub fn symbols(&self, chunk: u32) -> tantivy::Result<ChunkSymbols> {
        let (table, document) = self.locate(chunk);
        let stored: TantivyDocument = table.store.get(document)?;
        let json = stored.get_first(STORED_SYMBOLS).and_then(|value| value.as_bytes());
        Ok(json.map(serde_json::from_slice).transpose()?.unwrap_or_default())
    }

    /// A chunk's segment, and its number there.
    fn locate(&self, chunk: u32) -> (&Table, u32) {
        let segment = &self.segments[self.segments.partition_point(|it| it.base <= chunk) - 1];
        (&segment.table, chunk - segment.base)
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.file_number(path).map(|number| &self.files[number])
    }

    pub fn file_number(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| (*file.path).cmp(path)).ok()
    }

    /// Whether it has a file of this path, or one below it.
    pub fn has_files_under(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let first = self.files.partition_point(|file| *file.path < *folder);
        self.file(path).is_some()
            || self.files.get(first).is_some_and(|it| it.path.starts_with(&folder))
    }

    /// Calls `visit` with the number of each chunk that has a term, the chunk, the number of its
    /// file, and how often it has the term.
    pub fn postings(
        &self,
        field: Field,
        term: &str,
        mut visit: impl FnMut(u32, &Chunk, u32, u32),
    ) -> tantivy::Result<()> {
        let term = Term::from_field_text(field, term);
        for Segment { reader, base, table } in &self.segments {
            let Some(mut blocks) = reader
                .inverted_index(field)?
                .read_block_postings(&term, IndexRecordOption::WithFreqs)?
            else {
                continue;
            };
            while !blocks.docs().is_empty() {
                for (&document, &frequency) in blocks.docs().iter().zip(blocks.freqs()) {
                    if let Some(file) = self.file_of[(base + document) as usize] {
                        visit(base + document, &table.chunks[document as usize], file, frequency);
                    }
                }
                blocks.advance();
            }
        }
        Ok(())
    }

    /// Whether some chunk has, or recently had, a term.
    pub fn has_term(&self, field: Field, term: &str) -> bool {
        let term = Term::from_field_text(field, term);
        let count =
            |segment: &Segment| segment.reader.inverted_index(field).ok()?.doc_freq(&term).ok();
        self.segments.iter().any(|segment| count(segment) > Some(0))
    }

    /// The first use for a model loads what the cache has.
    pub fn vectors(&self, model: &Arc<Model>) -> Vectors {
        Vectors(
            self.segments
                .iter()
                .map(|segment| (segment.base, segment.table.vectors(model)))
                .collect(),
        )
    }
}

impl Vectors {
    pub fn slot(&self, chunk: u32) -> &OnceLock<Vector> {
        let (base, slots) = &self.0[self.0.partition_point(|(base, _)| *base <= chunk) - 1];
        &slots[(chunk - base) as usize]
    }

    /// How many searchable chunks have one.
    pub fn count(&self, view: &View) -> usize {
        let slots = self.0.iter().flat_map(|(_, slots)| slots.iter());
        slots
            .zip(&view.file_of)
            .filter(|(slot, file)| file.is_some() && slot.get().is_some())
            .count()
    }
}
