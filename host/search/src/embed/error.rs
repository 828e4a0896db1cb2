//! Why there is no embedding model.

use std::path::PathBuf;
use std::sync::Arc;

use toolbay_policy::Device;

/// An error of the tokenizer or ONNX Runtime, which several callers can be given.
pub(crate) type SharedError = Arc<dyn std::error::Error + Send + Sync>;

/// Why the model cannot be used. Each message continues a sentence, and says what to do.
#[derive(Debug, Clone, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ModelError {
    #[error("embeddings = false under [search] switches the model off.")]
    Disabled,
    #[error("{} does not exist. Correct {key} under [search].", file.display())]
    ConfiguredFileMissing { file: PathBuf, key: &'static str },
    #[error("the {key} is not installed. Run `toolbay setup` to get it.")]
    NotInstalled { key: &'static str },
    #[error("the model {} cannot be loaded: {cause}. `toolbay setup` repairs the standard one.", graph.display())]
    Broken { graph: PathBuf, cause: SharedError },
    #[error(
        "no {} can run the model ({failures}). It takes the device, its driver, and an ONNX Runtime that is built for it as runtime under [search]. device = \"auto\" does without.",
        device.to_string().to_uppercase()
    )]
    NoDevice { device: Device, failures: String },
    #[error("it is not loaded.")]
    NotLoaded,
    #[error("it failed: {0}.")]
    Inference(SharedError),
}
