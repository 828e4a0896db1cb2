//! Reading refs from reftables, which gix cannot do. The format is that of git's
//! `Documentation/technical/reftable`.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use toolbay_os::{path_of, read_confined};

const MAX_LIST_BYTES: u64 = 64 << 10;
/// For the tables, and the names that they unpack to. A million refs take about half of it.
const MAX_BYTES: usize = 256 << 20;
/// Git may merge tables, and delete the old ones, between our reading the list and the tables.
const ATTEMPTS: usize = 5;

/// What a ref names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    Object(ObjectId),
    Symbolic(BString),
}

/// By full name.
pub(crate) type Refs = BTreeMap<BString, Target>;

/// The names of a git folder's tables, the oldest first. It changes whenever a ref does.
pub(crate) fn table_list(git_folder: &Path) -> io::Result<Vec<u8>> {
    let list = read_confined(git_folder, "reftable/tables.list".as_ref(), MAX_LIST_BYTES)?;
    list.whole().ok_or_else(too_large)
}

/// The refs in a git folder's tables.
pub(crate) fn read(git_folder: &Path) -> io::Result<Refs> {
    for _ in 1..ATTEMPTS {
        match read_once(git_folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            result => return result,
        }
    }
    read_once(git_folder)
}

fn read_once(git_folder: &Path) -> io::Result<Refs> {
    let mut stack = Stack { refs: Refs::new(), bytes_left: MAX_BYTES };
    for name in table_list(git_folder)?.lines() {
        let file = Path::new("reftable").join(path_of(name));
        let table = read_confined(git_folder, &file, stack.bytes_left as u64)?;
        let table = table.whole().ok_or_else(too_large)?;
        stack.bytes_left = stack.bytes_left.saturating_sub(table.len());
        stack.add_table(&table).ok_or_else(|| match stack.bytes_left {
            0 => too_large(),
            _ => io::Error::other("a reftable is damaged, and `git fsck` may say how"),
        })?;
    }
    Ok(stack.refs)
}

fn too_large() -> io::Error {
    io::Error::other(format!("its reftables have more than {} MiB", MAX_BYTES >> 20))
}

/// The tables that have been read so far. A later one overrides the earlier ones.
struct Stack {
    refs: Refs,
    bytes_left: usize,
}

impl Stack {
    fn add_table(&mut self, table: &[u8]) -> Option<()> {
        let (header_bytes, hash_bytes) = match table.strip_prefix(b"REFT")?.first()? {
            1 => (24, 20),
            2 => (28, if table.get(24..28)? == b"s256" { 32 } else { 20 }),
            _ => return None,
        };
        // The first block counts the file's header as its own. The blocks of refs come first.
        let (mut rest, mut skipped) = (table, header_bytes);
        while let [b'r', high, middle, low, ..] = *rest.get(skipped..)? {
            let length = u32::from_be_bytes([0, high, middle, low]) as usize;
            let (block, after) = rest.split_at_checked(length)?;
            let (block, restarts) = block.split_last_chunk()?;
            let end = block.len().checked_sub(3 * usize::from(u16::from_be_bytes(*restarts)))?;
            self.add_records(block.get(skipped + 4..end)?, hash_bytes)?;
            (rest, skipped) = (after.trim_start_with(|padding| padding == '\0'), 0);
        }
        Some(())
    }

    fn add_records(&mut self, mut records: &[u8], hash_bytes: usize) -> Option<()> {
        let mut name = BString::default();
        while !records.is_empty() {
            let (shared, length_and_kind) = (varint(&mut records)?, varint(&mut records)?);
            name =
                [name.get(..shared)?, records.split_off(..length_and_kind >> 3)?].concat().into();
            self.bytes_left = self.bytes_left.saturating_sub(name.len() + size_of::<Target>());
            let _update_index = varint(&mut records).filter(|_| self.bytes_left > 0)?;
            let target = match length_and_kind & 7 {
                0 => {
                    self.refs.remove(&name);
                    continue;
                }
                // The second hash is what a tag peels to.
                hashes @ (1 | 2) => {
                    let hashes = records.split_off(..hashes * hash_bytes)?;
                    Target::Object(ObjectId::try_from(&hashes[..hash_bytes]).ok()?)
                }
                3 => {
                    let length = varint(&mut records)?;
                    Target::Symbolic(records.split_off(..length)?.into())
                }
                _ => return None,
            };
            self.refs.insert(name.clone(), target);
        }
        Some(())
    }
}

/// Takes a number off the front, in the encoding of a pack's offsets.
fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = bytes.split_off_first()?;
        value |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(128)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `HEAD`, and the branches `a` and `ab`, which share a prefix.
    fn table() -> Vec<u8> {
        let records = [
            &b"\0\x23HEAD\0\x0crefs/heads/a\0\x61refs/heads/a\0"[..],
            &[1; 20],
            b"\x0c\x09b\0",
            &[2; 20],
            b"\0\0\x1c\0\x01",
        ]
        .concat();
        let length = [b'r', 0, 0, 28 + records.len() as u8];
        [&b"REFT\x01"[..], &[0; 19], &length, &records, b"\0\0REFT"].concat()
    }

    fn parse(table: &[u8], bytes_left: usize) -> Option<Refs> {
        let mut stack = Stack { refs: Refs::new(), bytes_left };
        stack.add_table(table).map(|()| stack.refs)
    }

    #[test]
    fn a_table_is_read_within_its_budget_and_no_damage_panics() {
        let (table, object) = (table(), |byte| Target::Object([byte; 20].into()));
        let expected = [
            ("HEAD".into(), Target::Symbolic("refs/heads/a".into())),
            ("refs/heads/a".into(), object(1)),
            ("refs/heads/ab".into(), object(2)),
        ];
        assert_eq!(parse(&table, MAX_BYTES), Some(expected.into()));
        assert_eq!(parse(&table, 60), None);
        for position in 0..table.len() {
            parse(&table[..position], MAX_BYTES);
            for byte in [0, 1, 0x7f, 0x80, 0xff] {
                let mut damaged = table.clone();
                damaged[position] = byte;
                parse(&damaged, MAX_BYTES);
            }
        }
    }
}
