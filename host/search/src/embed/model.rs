//! A sentence-embedding model on ONNX Runtime.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use ort::environment::Environment;
use ort::logging::LogLevel;
use parking_lot::Mutex;
use tokenizers::{Tokenizer, TruncationParams};
use toolbay_policy::{Device, SearchSettings};
use xxhash_rust::xxh3::Xxh3;

use super::cache::Cache;
use super::device::{Placement, Provider};
use super::embedder::{Embedder, MAX_TOKENS, Reading};
use super::expiring::Expiring;
use super::{ModelError, Result, Vector};
use crate::{files, os, setup};

/// Where a model's folder has its graph: quantized, which is best for a CPU, and as accelerators need it.
const QUANTIZED: [&str; 2] = ["onnx/model_quantized.onnx", "model_quantized.onnx"];
const EXACT: [&str; 2] = ["onnx/model.onnx", "model.onnx"];

/// How long the session for queries is kept on a CPU. It takes about 60 MiB, and a tenth of a second to make again.
const KEEP: Duration = Duration::from_secs(10);

/// Everything that decides which model is loaded.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ModelFiles {
    runtime: PathBuf,
    graph: PathBuf,
    exact_graph: Option<PathBuf>,
    device: Device,
    openvino_device: Option<String>,
    tokenizer: PathBuf,
    stamps: Vec<u64>,
    query_prefix: String,
    document_prefix: String,
}

impl ModelFiles {
    /// The error says what is missing and how to get it.
    pub fn find(settings: &SearchSettings, assets: &Path) -> std::result::Result<Self, ModelError> {
        if !settings.embeddings {
            return Err(ModelError::Disabled);
        }
        let folder = settings.model.clone().unwrap_or_else(|| setup::find_model(assets));
        let first = |names: [&str; 2]| {
            names.iter().map(|name| folder.join(name)).find(|graph| graph.is_file())
        };
        let exact_graph = first(EXACT);
        let graph =
            first(QUANTIZED).or(exact_graph.clone()).unwrap_or_else(|| folder.join("model.onnx"));
        let tokenizer = folder.join("tokenizer.json");
        let runtime = settings.runtime.clone().unwrap_or_else(|| setup::find_runtime(assets));

        let stamp = |file: &Path, key: &'static str, is_configured: bool| match file.metadata() {
            Ok(metadata) => Ok(files::stamp(&metadata)),
            Err(_) if is_configured => {
                Err(ModelError::ConfiguredFileMissing { file: file.to_owned(), key })
            }
            Err(_) => Err(ModelError::NotInstalled { key }),
        };
        let stamps = vec![
            stamp(&graph, "model", settings.model.is_some())?,
            stamp(&tokenizer, "model", settings.model.is_some())?,
            stamp(&runtime, "runtime", settings.runtime.is_some())?,
        ];
        let (query_prefix, document_prefix) =
            (settings.query_prefix.clone(), settings.document_prefix.clone());
        let (device, openvino_device) = (settings.device, settings.openvino_device.clone());
        Ok(Self {
            runtime,
            graph,
            exact_graph,
            device,
            openvino_device,
            tokenizer,
            stamps,
            query_prefix,
            document_prefix,
        })
    }
}

pub(crate) struct Model {
    files: ModelFiles,
    /// It is in memory for as long as a session is.
    tokenizer: Mutex<Weak<Tokenizer>>,
    pub placement: Placement,
    /// Queries have one to themselves, so that they never wait behind background work.
    queries: Expiring<QuerySession>,
    /// The tool filter's latest message, for the code search that follows it.
    latest_message: Mutex<Option<(String, Vector)>>,
    pub cache: Cache,
}

struct QuerySession {
    embedder: Embedder,
    /// After the embedder, because dropping that runs the runtime's code.
    _runtime: PageOutOnDrop,
}

struct PageOutOnDrop(PathBuf);

impl Drop for PageOutOnDrop {
    fn drop(&mut self) {
        os::page_out_library(&self.0);
    }
}

impl QuerySession {
    fn new(placement: &Placement, tokenizer: Arc<Tokenizer>, files: &ModelFiles) -> Result<Self> {
        let embedder = Embedder::for_queries(placement, tokenizer, &files.query_prefix)?;
        Ok(Self { embedder, _runtime: PageOutOnDrop(files.runtime.clone()) })
    }
}

impl Model {
    /// On the first of the wanted devices that works.
    pub fn load(files: &ModelFiles, caches: &Path) -> std::result::Result<Self, ModelError> {
        let broken = |graph: &Path, error| ModelError::Broken {
            graph: graph.to_owned(),
            cause: Arc::from(error),
        };
        let on_cpu = || {
            Self::load_on(Provider::Cpu, &files.graph, files, caches)
                .map_err(|error| broken(&files.graph, error))
        };
        if files.device == Device::Cpu {
            return on_cpu();
        }
        let (_, library) =
            environment(&files.runtime).map_err(|error| broken(&files.graph, error))?;
        let lacking = if library == files.runtime {
            "this ONNX Runtime is built without it"
        } else {
            "another runtime is still loaded, until `toolbay daemon stop`"
        };

        let mut failures = Vec::new();
        for provider in Provider::candidates(files.device, files.openvino_device.as_deref()) {
            let loaded = match &files.exact_graph {
                _ if !provider.is_in_runtime() => Err(lacking.into()),
                None => Err(
                    "it needs the unquantized model, which `toolbay setup --accelerator` installs"
                        .into(),
                ),
                Some(graph) => Self::load_on(provider.clone(), graph, files, caches),
            };
            match loaded {
                Ok(model) => return Ok(model),
                Err(error) => failures.push(format!(
                    "{}: {}",
                    provider.name(),
                    error.to_string().lines().next().unwrap_or_default().trim()
                )),
            }
        }
        let failures = failures.join("; ");
        if files.device == Device::Auto {
            tracing::info!("the model runs on the CPU ({failures})");
            return on_cpu();
        }
        Err(ModelError::NoDevice { device: files.device, failures })
    }

    fn load_on(
        provider: Provider,
        graph: &Path,
        files: &ModelFiles,
        caches: &Path,
    ) -> Result<Self> {
        let vocabulary = fs::read(&files.tokenizer)?;
        let tokenizer = tokenizer_from(&vocabulary)?;

        let mut identity = Xxh3::new();
        std::io::copy(&mut fs::File::open(graph)?, &mut identity)?;
        identity.update(&vocabulary);
        identity.update(files.document_prefix.as_bytes());
        let identity = format!("{:016x}", identity.digest());

        let compiled = caches.join("compiled").join(format!("{identity}-{}", provider.name()));
        let placement = Placement {
            provider,
            environment: environment(&files.runtime)?.0,
            graph: graph.to_owned(),
            compiled,
        };
        // An accelerator's session may take many seconds to make.
        let queries = Expiring::new(placement.provider.is_cpu().then_some(KEEP));
        let make = || QuerySession::new(&placement, tokenizer.clone(), files);
        let dimensions =
            queries.with(make, |session| session.embedder.embed("a test"))?.values.len();
        let cache = Cache::open(caches.join("vectors").join(identity + ".vectors"), dimensions)?;
        // Loading reads the weights, and then makes its own copy.
        os::release_free_memory();
        Ok(Self {
            files: files.clone(),
            tokenizer: Mutex::new(Arc::downgrade(&tokenizer)),
            placement,
            queries,
            latest_message: Mutex::default(),
            cache,
        })
    }

    pub fn embed_query(&self, query: &str) -> Result<Vector> {
        let latest = self.latest_message.lock().take_if(|(message, _)| message == query);
        match latest {
            Some((_, vector)) => Ok(vector),
            None => self.with_query_session(|session| session.embed(query)),
        }
    }

    /// One run of the model, from which a vector can be made for any part of the message.
    pub fn read_message(&self, message: &str) -> Result<Reading> {
        let reading = self.with_query_session(|session| session.read(message))?;
        *self.latest_message.lock() = Some((message.to_owned(), reading.whole()));
        Ok(reading)
    }

    /// One for each background thread.
    pub fn embedder(&self) -> Result<Embedder> {
        Embedder::for_documents(&self.placement, self.tokenizer()?, &self.files.document_prefix)
    }

    fn with_query_session<T>(&self, work: impl FnOnce(&mut Embedder) -> Result<T>) -> Result<T> {
        let make = || QuerySession::new(&self.placement, self.tokenizer()?, &self.files);
        self.queries.with(make, |session| work(&mut session.embedder))
    }

    fn tokenizer(&self) -> Result<Arc<Tokenizer>> {
        let mut shared = self.tokenizer.lock();
        let read = || tokenizer_from(&fs::read(&self.files.tokenizer)?);
        let tokenizer = shared.upgrade().map_or_else(read, Ok)?;
        *shared = Arc::downgrade(&tokenizer);
        Ok(tokenizer)
    }
}

fn tokenizer_from(json: &[u8]) -> Result<Arc<Tokenizer>> {
    let mut tokenizer = Tokenizer::from_bytes(json)?;
    // The file asks for padding to 128 tokens, which makes a query five times slower.
    let truncation = TruncationParams { max_length: MAX_TOKENS, ..Default::default() };
    tokenizer.with_padding(None).with_truncation(Some(truncation))?;
    Ok(tokenizer.into())
}

/// A process can load only one ONNX Runtime, and any use of `ort` before this would panic.
/// Returns it with the library that it is from.
fn environment(library: &Path) -> Result<(Environment, PathBuf)> {
    static LOADED: Mutex<Option<(Environment, PathBuf)>> = Mutex::new(None);
    let mut loaded = LOADED.lock();
    if let Some(environment) = &*loaded {
        return Ok(environment.clone());
    }
    // Its errors say why a provider failed. They belong in the log, not on a terminal.
    let log =
        |_, _: &str, _: &str, _: &str, message: &str| tracing::info!("ONNX Runtime: {message}");
    let environment =
        ort::init_from(library)?.with_telemetry(false).with_logger(Arc::new(log)).build()?;
    environment.set_log_level(LogLevel::Error);
    Ok(loaded.insert((environment, library.to_owned())).clone())
}
