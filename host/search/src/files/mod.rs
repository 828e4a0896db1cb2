//! Which files of a workspace are searched, and reading them.

mod decode;
mod recent;
mod relative_path;
mod rules;

pub(crate) use self::decode::{decode, text_of};
pub use self::decode::{not_utf8, read_text};
pub(crate) use self::recent::RecentFiles;
pub(crate) use self::relative_path::{KEY_END, parent, without_document_key};
pub use self::relative_path::{ancestors, is_under};
pub use self::rules::{Rules, Visibility};
pub(crate) use self::rules::{is_generated_folder, is_ignored, is_noise, is_version_control};

/// Stands for a file's content.
pub(crate) fn stamp(file: &std::fs::Metadata) -> u64 {
    xxhash_rust::xxh3::xxh3_64(
        &crate::os::version_of(file).flat_map(u64::to_le_bytes).collect::<Vec<u8>>(),
    )
}
