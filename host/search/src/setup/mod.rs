//! Installing the embedding model and ONNX Runtime.
//!
//! Every file is pinned by its SHA-256, and appears under its name only once it has been checked.

mod bundled;

mod wheel;

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use toolbay_os::{System, lock_file_of, rename};

/// The model's repository on Hugging Face, and its revision.
const MODEL: &str = "Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9";
const MODEL_FILES: [(&str, &str); 2] = [
    ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    (
        "onnx/model_quantized.onnx",
        "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    ),
];
/// The graph before it was quantized, which is what accelerators can run.
const ACCELERATOR_FILE: (&str, &str) =
    ("onnx/model.onnx", "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e");
const MODEL_NAME: &str = "all-MiniLM-L6-v2";
/// Microsoft has built no later one for Intel Macs.
const RUNTIME_VERSION: &str = if matches!((OS.as_bytes(), ARCH.as_bytes()), (b"macos", b"x86_64")) {
    "1.23.2"
} else {
    "1.24.4"
};
/// What the name of its library starts with, in its Python package.
const LIBRARY: &str =
    if matches!(System::THIS, System::Windows) { "onnxruntime.dll" } else { "libonnxruntime." };
/// The system, the processor, pip's name for the two, and the library in Microsoft's wheel.
#[rustfmt::skip]
const RUNTIMES: [(&str, &str, &str, &str); 6] = [
    ("linux", "x86_64", "manylinux_2_28_x86_64", "2d518e11c7767f9fdc4413bdbeb45acf30db504ff76a82fc19d9238a3f9f6c24"),
    ("linux", "aarch64", "manylinux_2_28_aarch64", "f373ae5fd4d878ed17ebea26e5480bd3d0a15e3bd6bc94b878e6c1b73998d22a"),
    ("macos", "aarch64", "macosx_14_0_arm64", "f958c8c8f50a787f64cd13aa5f07710b97075d9869c6983dc0001d2452100eaa"),
    ("macos", "x86_64", "macosx_13_0_x86_64", "41e7960eccef34f60ca21d091d37bc97d0e70a0b4ce902babf5f795a76e1af74"),
    ("windows", "x86_64", "win_amd64", "87da0279ab54add397fd518f7022efe8b9a89fd968669d0adff9f9f242344b6c"),
    ("windows", "aarch64", "win_arm64", "8074abb34bee85312d49c39f1cde276d97aa5c27f5fe370727c8a46192086a0f"),
];

/// Why the model or ONNX Runtime was not installed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum SetupError {
    #[error(
        "no ONNX Runtime is pinned for {OS} on {ARCH}; install 1.22 or later, and set runtime \
         under [search] to its library"
    )]
    NoRuntime,
    #[error(
        "cannot install {}: {cause}. Run `toolbay setup` again to go on, or use local copies with \
         --from DIR",
        file.display()
    )]
    NotInstalled { file: PathBuf, cause: io::Error },
}

/// Where the files come from.
#[derive(Debug, Clone)]
pub enum Origin {
    /// Hugging Face or a mirror of it, at this URL; and pip's index.
    Network(String),
    /// A folder with copies, at any depth: another machine's assets, or the files and the wheel.
    Folder(PathBuf),
}

/// Hears how a download goes: the file's name, the bytes so far, and the total if it is known.
pub type Progress<'a> = &'a mut dyn FnMut(&str, u64, Option<u64>);

/// The one that `setup` has installed, or else the one that came with the program.
pub(crate) fn find_model(assets: &Path) -> PathBuf {
    let own = model_folder(assets);
    if own.join("tokenizer.json").exists() {
        own
    } else {
        bundled::model(MODEL_NAME).unwrap_or(own)
    }
}

/// Likewise.
pub(crate) fn find_runtime(assets: &Path) -> PathBuf {
    let own = runtime_file(assets);
    if own.exists() { own } else { bundled::runtime().unwrap_or(own) }
}

fn model_folder(assets: &Path) -> PathBuf {
    assets.join(MODEL_NAME)
}

fn runtime_file(assets: &Path) -> PathBuf {
    assets.join(format!("{DLL_PREFIX}onnxruntime-{RUNTIME_VERSION}{DLL_SUFFIX}"))
}

/// Installs the model, unless it is there and whole. Returns its folder.
pub fn install_model(
    assets: &Path,
    origin: &Origin,
    for_accelerator: bool,
    progress: Progress<'_>,
) -> Result<PathBuf, SetupError> {
    for (name, digest) in MODEL_FILES.into_iter().chain(for_accelerator.then_some(ACCELERATOR_FILE))
    {
        let target = model_folder(assets).join(name);
        install(&target, digest, |partial| match origin {
            Origin::Network(hub) => {
                let url = format!("{}/{MODEL}/{name}", hub.trim_end_matches('/'));
                toolbay_net::resume_download(&url, partial, &mut |done, total| {
                    progress(name, done, total)
                })
            }
            Origin::Folder(folder) => {
                let is_named = |path: &Path| path.file_name() == target.file_name();
                fs::copy(find_copy(folder, name, is_named)?, partial).map(drop)
            }
        })?;
    }
    Ok(model_folder(assets))
}

/// Installs ONNX Runtime, unless it is there and whole. Returns its library.
pub fn install_runtime(assets: &Path, origin: &Origin) -> Result<PathBuf, SetupError> {
    if let Some(library) = bundled::runtime() {
        return Ok(library);
    }
    let Some((.., platform, digest)) =
        RUNTIMES.into_iter().find(|(os, arch, ..)| (*os, *arch) == (OS, ARCH))
    else {
        return Err(SetupError::NoRuntime);
    };
    let target = runtime_file(assets);
    install(&target, digest, |partial| match origin {
        Origin::Network(_) => wheel::download_library(RUNTIME_VERSION, platform, partial),
        Origin::Folder(folder) => {
            let name =
                |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let is_runtime = |path: &Path| {
                let name = name(path);
                name.contains("onnxruntime")
                    && name.contains(RUNTIME_VERSION)
                    && (name.ends_with(".whl") || name.contains(DLL_SUFFIX))
            };
            let copy = find_copy(
                folder,
                &format!("onnxruntime {RUNTIME_VERSION}, as a library or a wheel"),
                is_runtime,
            )?;
            if name(&copy).ends_with(".whl") {
                wheel::extract_library(&copy, partial)
            } else {
                fs::copy(copy, partial).map(drop)
            }
        }
    })?;
    Ok(target)
}

/// `fetch` completes the partial file, of which an interrupted run may have left the start.
fn install(
    target: &Path,
    digest: &str,
    mut fetch: impl FnMut(&Path) -> io::Result<()>,
) -> Result<(), SetupError> {
    let partial = target.with_added_extension("part");
    let mut attempt = || {
        let folder = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
        toolbay_policy::paths::create_private_folder(folder)?;
        let lock = lock_file_of(folder)?;
        lock.lock()?;
        if sha256(target).is_ok_and(|actual| actual == digest) {
            return Ok(());
        }
        // What was left may itself be bad, so it gets a second try from nothing.
        for _ in 0..1 + usize::from(partial.exists()) {
            fetch(&partial)?;
            if sha256(&partial)? == digest {
                File::options().write(true).open(&partial)?.sync_all()?;
                return rename(&partial, target);
            }
            fs::remove_file(&partial)?;
        }
        Err(io::Error::other(format!(
            "what arrived does not have the SHA-256 {digest}, and was discarded"
        )))
    };
    attempt().map_err(|cause| SetupError::NotInstalled { file: target.into(), cause })
}

/// A file in a folder of copies, at any depth. `what` names it in the error.
pub fn find_copy(
    folder: &Path,
    what: &str,
    is_wanted: impl Fn(&Path) -> bool,
) -> io::Result<PathBuf> {
    #[expect(clippy::disallowed_methods, reason = "this folder is no workspace")]
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .max_depth(Some(6))
        .build()
        .flatten();
    let found =
        entries.map(ignore::DirEntry::into_path).find(|path| is_wanted(path) && path.is_file());
    found.ok_or_else(|| io::Error::other(format!("{} has no {what}", folder.display())))
}

fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}
