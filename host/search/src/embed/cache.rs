//! Vectors by the content that they are of, for all workspaces.
//!
//! Records of one size are appended to a file: the key, the scale, the values, and a checksum. When
//! it is full it becomes the older of two generations. What is used from that one is carried over,
//! so whatever is dropped with it has long been unused.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::Vector;

/// About 100 MB of MiniLM's vectors.
const GENERATION: usize = 250_000;
/// The key, the scale and the checksum.
const OVERHEAD: usize = 8 + 4 + 8;

pub(crate) struct Cache {
    path: PathBuf,
    record_bytes: usize,
    capacity: usize,
    /// The current one, and the older one.
    generations: Mutex<[Generation; 2]>,
}

struct Generation {
    file: File,
    positions: HashMap<u64, u32>,
    records: u32,
}

impl Generation {
    fn open(path: &Path, record_bytes: usize) -> io::Result<Self> {
        let file =
            File::options().create(true).truncate(false).read(true).write(true).open(path)?;
        let (mut positions, mut records) = (HashMap::new(), 0);
        let (mut reader, mut record) =
            (BufReader::with_capacity(1 << 16, &file), vec![0; record_bytes]);
        // A torn record at the end is left out, and so is overwritten by the next.
        while reader.read_exact(&mut record).is_ok() {
            positions.extend(record.first_chunk().map(|key| (u64::from_le_bytes(*key), records)));
            records += 1;
        }
        Ok(Self { file, positions, records })
    }

    /// Returns the record's position.
    fn write_at_end(&mut self, record: &[u8]) -> io::Result<u32> {
        let position = self.file.metadata()?.len() / record.len() as u64;
        self.file.seek(SeekFrom::Start(position * record.len() as u64))?;
        self.file.write_all(record)?;
        position.try_into().map_err(io::Error::other)
    }

    fn get(&mut self, key: u64, record_bytes: usize) -> Option<Vector> {
        self.file
            .seek(SeekFrom::Start(u64::from(*self.positions.get(&key)?) * record_bytes as u64))
            .ok()?;
        let mut record = vec![0; record_bytes];
        self.file.read_exact(&mut record).ok()?;
        let (content, checksum) = record.split_last_chunk()?;
        let (scale, values) = content.strip_prefix(&key.to_le_bytes())?.split_first_chunk()?;
        let values = values.iter().map(|byte| byte.cast_signed()).collect();
        (xxh3_64(content) == u64::from_le_bytes(*checksum))
            .then(|| Vector { scale: f32::from_le_bytes(*scale), values })
    }
}

impl Cache {
    pub fn open(path: PathBuf, dimensions: usize) -> io::Result<Self> {
        path.parent().map(toolbay_policy::paths::create_private_folder).transpose()?;
        let record_bytes = dimensions + OVERHEAD;
        let generations = [
            Generation::open(&path, record_bytes)?,
            Generation::open(&path.with_extension("old"), record_bytes)?,
        ];
        Ok(Self { path, record_bytes, capacity: GENERATION, generations: Mutex::new(generations) })
    }

    pub fn get(&self, key: u64) -> Option<Vector> {
        let mut generations = self.generations.lock();
        if let Some(vector) = generations[0].get(key, self.record_bytes) {
            return Some(vector);
        }
        let vector = generations[1].get(key, self.record_bytes)?;
        drop(generations);
        self.put(key, &vector);
        Some(vector)
    }

    /// A vector that cannot be stored is only made again after a restart.
    pub fn put(&self, key: u64, vector: &Vector) {
        let values = vector.values.iter().map(|value| value.cast_unsigned());
        let mut record: Vec<u8> =
            key.to_le_bytes().into_iter().chain(vector.scale.to_le_bytes()).chain(values).collect();
        record.extend(xxh3_64(&record).to_le_bytes());
        if let Err(error) = self.append(key, &record) {
            tracing::debug!("cannot store a vector in {}: {error}", self.path.display());
        }
    }

    fn append(&self, key: u64, record: &[u8]) -> io::Result<()> {
        let [current, older] = &mut *self.generations.lock();
        if current.records as usize >= self.capacity {
            // Windows may not replace a file that is open.
            (older.file, older.positions) = (current.file.try_clone()?, HashMap::new());
            fs::rename(&self.path, self.path.with_extension("old"))?;
            *older = std::mem::replace(current, Generation::open(&self.path, self.record_bytes)?);
        }
        // `toolbay filter` appends to the same file as the daemon.
        let lock = toolbay_os::lock_file_of(self.path.parent().unwrap_or(&self.path))?;
        lock.lock()?;
        current.records = current.write_at_end(record)?;
        current.positions.insert(key, current.records);
        current.records += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_used_and_survives_damage() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.vectors");
        let open = || Cache { capacity: 4, ..Cache::open(path.clone(), 2).unwrap() };
        let vector = |key: u64| Vector::new(&[1.0, -(key as f32)]);

        let cache = open();
        for key in 0..20 {
            cache.put(key, &vector(key));
            assert_eq!(cache.get(0), Some(vector(0)));
        }
        assert_eq!(cache.get(1), None);

        cache.put(20, &vector(20));
        let mut bytes = fs::read(&path).unwrap();
        *bytes.iter_mut().nth_back(8).unwrap() ^= 1;
        fs::write(&path, [&bytes[..], b"torn"].concat()).unwrap();
        assert_eq!(open().get(20), None);
        open().put(20, &vector(20));
        assert_eq!((open().get(20), open().get(19)), (Some(vector(20)), Some(vector(19))));
    }
}
