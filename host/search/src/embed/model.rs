//! A sentence-embedding model on ONNX Runtime.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ort::environment::Environment;
use ort::session::Session;
use ort::value::Tensor;
use parking_lot::Mutex;
use tokenizers::{Tokenizer, TruncationParams};
use toolbay_policy::SearchSettings;
use xxhash_rust::xxh3::Xxh3;

use super::Vector;
use super::cache::Cache;
use crate::{os, setup};

/// What MiniLM was trained on. The time grows faster than the length.
const MAX_TOKENS: usize = 256;
/// Where a model's folder has its graph, in the order of preference.
const GRAPHS: [&str; 4] =
    ["onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"];

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Everything that decides which model is loaded.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ModelFiles {
    runtime: PathBuf,
    graph: PathBuf,
    tokenizer: PathBuf,
    stamps: Vec<u64>,
    query_prefix: String,
    document_prefix: String,
}

impl ModelFiles {
    /// The error says what is missing and how to get it.
    pub fn find(settings: &SearchSettings, assets: &Path) -> std::result::Result<Self, String> {
        if !settings.embeddings {
            return Err("embeddings = false under [search] switches the model off.".into());
        }
        let folder = settings.model.clone().unwrap_or_else(|| setup::model_folder(assets));
        let graph = GRAPHS.iter().map(|name| folder.join(name)).find(|graph| graph.is_file());
        let graph = graph.unwrap_or_else(|| folder.join("model.onnx"));
        let tokenizer = folder.join("tokenizer.json");
        let runtime = settings.runtime.clone().unwrap_or_else(|| setup::runtime_file(assets));

        let stamp = |file: &Path, key: &str, is_configured: bool| match file.metadata() {
            Ok(metadata) => Ok(os::stamp(&metadata)),
            Err(_) if is_configured => {
                Err(format!("{} does not exist. Correct {key} under [search].", file.display()))
            }
            Err(_) => Err(format!("the {key} is not installed. Run `toolbay setup` to get it.")),
        };
        let stamps = vec![
            stamp(&graph, "model", settings.model.is_some())?,
            stamp(&tokenizer, "model", settings.model.is_some())?,
            stamp(&runtime, "runtime", settings.runtime.is_some())?,
        ];
        let (query_prefix, document_prefix) =
            (settings.query_prefix.clone(), settings.document_prefix.clone());
        Ok(Self { runtime, graph, tokenizer, stamps, query_prefix, document_prefix })
    }
}

pub(crate) struct Model {
    files: ModelFiles,
    tokenizer: Arc<Tokenizer>,
    /// Queries have one to themselves, so that they never wait behind background work.
    queries: Mutex<Embedder>,
    pub cache: Cache,
}

/// Embeds one text at a time. Padded batches are slower on a CPU.
pub(crate) struct Embedder {
    session: Session,
    tokenizer: Arc<Tokenizer>,
    prefix: String,
}

impl Model {
    pub fn load(files: &ModelFiles, caches: &Path) -> std::result::Result<Self, String> {
        Self::try_load(files, caches).map_err(|error| {
            format!(
                "the model {} cannot be loaded: {error}. `toolbay setup` repairs the standard one.",
                files.graph.display()
            )
        })
    }

    fn try_load(files: &ModelFiles, caches: &Path) -> Result<Self> {
        let vocabulary = fs::read(&files.tokenizer)?;
        let mut tokenizer = Tokenizer::from_bytes(&vocabulary)?;
        // The file asks for padding to 128 tokens, which makes a query five times slower.
        tokenizer.with_padding(None).with_truncation(Some(TruncationParams {
            max_length: MAX_TOKENS,
            ..Default::default()
        }))?;
        let tokenizer = Arc::new(tokenizer);
        let mut queries = Embedder::new(files, &tokenizer, &files.query_prefix, query_threads())?;
        let dimensions = queries.embed("a test")?.values.len();

        let mut identity = Xxh3::new();
        std::io::copy(&mut fs::File::open(&files.graph)?, &mut identity)?;
        identity.update(&vocabulary);
        identity.update(files.document_prefix.as_bytes());
        let cache =
            Cache::open(caches.join(format!("{:016x}.vectors", identity.digest())), dimensions)?;
        Ok(Self { files: files.clone(), tokenizer, queries: Mutex::new(queries), cache })
    }

    pub fn embed_query(&self, query: &str) -> Result<Vector> {
        self.queries.lock().embed(query)
    }

    /// One for each background thread.
    pub fn embedder(&self) -> Result<Embedder> {
        Embedder::new(&self.files, &self.tokenizer, &self.files.document_prefix, 1)
    }
}

impl Embedder {
    fn new(
        files: &ModelFiles,
        tokenizer: &Arc<Tokenizer>,
        prefix: &str,
        threads: usize,
    ) -> Result<Self> {
        let builder = Session::builder(&environment(&files.runtime)?)?;
        let session = builder
            .with_intra_threads(threads)
            // A second thread spins between the steps of one run, and sleeps between runs.
            .and_then(|builder| builder.with_config_entry("session.force_spinning_stop", "1"))
            .map_err(|error| error.to_string())?
            .commit_from_file(&files.graph)?;
        Ok(Self { session, tokenizer: tokenizer.clone(), prefix: prefix.to_owned() })
    }

    pub fn embed(&mut self, text: &str) -> Result<Vector> {
        // More than the model reads, but not a whole minified line for the tokenizer.
        let text = &text[..text.floor_char_boundary(MAX_TOKENS * 16)];
        let encoding = self.tokenizer.encode_fast(format!("{}{text}", self.prefix), true)?;
        let mut inputs = Vec::new();
        for input in self.session.inputs() {
            let values = match input.name() {
                "input_ids" => encoding.get_ids(),
                "attention_mask" => encoding.get_attention_mask(),
                "token_type_ids" => encoding.get_type_ids(),
                other => {
                    return Err(format!(
                        "it wants the input {other}, which a text encoder has not"
                    )
                    .into());
                }
            };
            let values: Vec<i64> = values.iter().copied().map(i64::from).collect();
            inputs
                .push((input.name().to_owned(), Tensor::from_array(([1, values.len()], values))?));
        }
        let outputs = self.session.run(inputs)?;
        let (shape, states) = outputs[0].try_extract_tensor::<f32>()?;

        // The mean over the tokens has the direction of their sum.
        let dimensions =
            shape.last().and_then(|&size| usize::try_from(size).ok()).filter(|&size| size > 0);
        let mut sum = vec![0.0; dimensions.ok_or("its output is empty")?];
        for token in states.chunks_exact(sum.len()) {
            sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        Ok(Vector::new(&sum))
    }
}

/// A second thread takes a quarter off a query's time. More are not worth waking.
fn query_threads() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(2))
}

/// A process can load only one ONNX Runtime, and any use of `ort` before this would panic.
fn environment(library: &Path) -> Result<Environment> {
    static LOADED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut loaded = LOADED.lock();
    if let Some(environment) = &*loaded {
        return Ok(environment.clone());
    }
    Ok(loaded.insert(ort::init_from(library)?.with_telemetry(false).build()?).clone())
}
