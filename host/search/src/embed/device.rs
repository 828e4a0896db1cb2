//! Putting the model on a processor, through one of ONNX Runtime's execution providers.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use ort::environment::Environment;
use ort::ep::coreml::{ComputeUnits, ModelFormat};
use ort::ep::{self, ExecutionProvider, ExecutionProviderDispatch};
use ort::session::Session;
use toolbay_policy::Device;

use super::Result;

/// What exporters call the two dimensions of an encoder's input. A name that a graph lacks does no harm.
const BATCH: [&str; 2] = ["batch_size", "batch"];
const SEQUENCE: [&str; 3] = ["sequence_length", "sequence", "seq_len"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Provider {
    Cpu,
    /// With OpenVINO's name for the device.
    OpenVino(String),
    Qnn,
    CoreMl(Device),
    Vitis,
    Cuda,
}

/// A graph, and where it runs.
pub(crate) struct Placement {
    pub provider: Provider,
    pub(super) environment: Environment,
    pub(super) graph: PathBuf,
    /// Where the provider keeps what it has compiled.
    pub(super) compiled: PathBuf,
}

impl Provider {
    /// The accelerators to try, in order.
    pub fn candidates(device: Device, openvino_device: Option<&str>) -> Vec<Self> {
        let npus =
            [Self::OpenVino("NPU".into()), Self::Qnn, Self::CoreMl(Device::Npu), Self::Vitis];
        let gpus = [Self::Cuda, Self::OpenVino("GPU".into()), Self::CoreMl(Device::Gpu)];
        match openvino_device {
            Some(name) => vec![Self::OpenVino(name.to_uppercase())],
            None => npus
                .into_iter()
                .chain(gpus)
                .filter(|provider| device == Device::Auto || provider.device() == device)
                .collect(),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::OpenVino(_) => "OpenVINO",
            Self::Qnn => "QNN",
            Self::CoreMl(_) => "CoreML",
            Self::Vitis => "VitisAI",
            Self::Cuda => "CUDA",
        }
    }

    pub fn device(&self) -> Device {
        match self {
            Self::OpenVino(name) if name.starts_with("NPU") => Device::Npu,
            Self::OpenVino(name) if name.starts_with("GPU") => Device::Gpu,
            Self::OpenVino(name) if name != "CPU" => Device::Auto,
            Self::Cpu | Self::OpenVino(_) => Device::Cpu,
            Self::Qnn | Self::Vitis => Device::Npu,
            Self::CoreMl(device) => *device,
            Self::Cuda => Device::Gpu,
        }
    }

    pub fn is_cpu(&self) -> bool {
        *self == Self::Cpu
    }

    /// Whether it compiles a graph for one length of input.
    pub(super) fn needs_fixed_shapes(&self) -> bool {
        !matches!(self, Self::Cpu | Self::Cuda)
    }

    /// Whether the loaded library was built with it. The device may still be missing.
    pub(super) fn is_in_runtime(&self) -> bool {
        let answer = match self {
            Self::Cpu => Ok(true),
            Self::OpenVino(_) => ep::OpenVINO::is_available(),
            Self::Qnn => ep::QNN::is_available(),
            Self::CoreMl(_) => ep::CoreML::is_available(),
            Self::Vitis => ep::Vitis::is_available(),
            Self::Cuda => ep::CUDA::is_available(),
        };
        answer.unwrap_or(false)
    }

    fn dispatch(&self, cache: &Path) -> ExecutionProviderDispatch {
        let cache = cache.display();
        match self {
            // The arena would keep the weights as they were before they were packed.
            Self::Cpu => ep::CPU::default().with_arena_allocator(false).build(),
            Self::OpenVino(device) => {
                ep::OpenVINO::default().with_device_type(device).with_cache_dir(cache).build()
            }
            Self::Qnn => ep::QNN::default()
                .with_backend_path(format!("{DLL_PREFIX}QnnHtp{DLL_SUFFIX}"))
                .with_htp_fp16_precision(true)
                .build(),
            Self::CoreMl(device) => {
                let units = if *device == Device::Npu {
                    ComputeUnits::CPUAndNeuralEngine
                } else {
                    ComputeUnits::CPUAndGPU
                };
                let provider = ep::CoreML::default()
                    .with_model_format(ModelFormat::MLProgram)
                    .with_static_input_shapes(true);
                provider.with_compute_units(units).with_model_cache_dir(cache).build()
            }
            Self::Vitis => {
                ep::Vitis::default().with_cache_dir(cache).with_cache_key("model").build()
            }
            Self::Cuda => ep::CUDA::default().build(),
        }
    }
}

impl Placement {
    /// A session for inputs of just this length, or of any.
    pub(super) fn session(&self, length: Option<usize>, threads: usize) -> Result<Session> {
        // The error of a builder holds the builder, and cannot go to another thread.
        let plain = |error: ort::Error<_>| error.to_string();
        let mut builder =
            Session::builder(&self.environment)?.with_intra_threads(threads).map_err(plain)?;
        // A second thread spins between the steps of one run, and sleeps between runs.
        builder = builder.with_config_entry("session.force_spinning_stop", "1").map_err(plain)?;

        let cache = self.compiled.join(length.unwrap_or(0).to_string());
        if let Some(length) = length {
            toolbay_policy::paths::create_private_folder(&cache)?;
            for (name, size) in
                BATCH.map(|name| (name, 1)).into_iter().chain(SEQUENCE.map(|name| (name, length)))
            {
                builder = builder.with_dimension_override(name, size.try_into()?).map_err(plain)?;
            }
        }
        // Otherwise a failure is only logged, and the CPU does the work under the provider's name.
        let dispatch = self.provider.dispatch(&cache).error_on_failure();
        builder = builder.with_execution_providers([dispatch]).map_err(plain)?;
        // The others leave a few steps, such as those on shapes, to the CPU by design.
        if matches!(self.provider, Provider::OpenVino(_) | Provider::Qnn) {
            builder = builder.with_disable_cpu_fallback().map_err(plain)?;
        }

        // QNN has no cache folder. It writes a compiled graph, which is loaded in place of the original.
        let context = cache.join("context.onnx");
        if self.provider == Provider::Qnn && !context.exists() {
            builder = builder.with_config_entry("ep.context_enable", "1").map_err(plain)?;
            builder = builder
                .with_config_entry("ep.context_file_path", context.to_string_lossy())
                .map_err(plain)?;
        }
        Ok(builder.commit_from_file(if context.exists() { &context } else { &self.graph })?)
    }
}
