//! `wasi:filesystem` on top of the scope. What is done to an open file is left to wasmtime.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use cap_fs_ext::{MetadataExt, SystemTimeSpec};
use cap_std::fs::{FileType, Metadata};
use toolbay_os::blocking;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{File, WasiFilesystemCtxView, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, HostDescriptor, MetadataHashValue, NewTimestamp, OpenFlags,
    PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::operations::{Opened, Opening};
use super::scope::Named;
use crate::guest::Guest;

type Fd = Resource<Descriptor>;

/// What the resource table holds for a folder's descriptor, in place of wasmtime's `Descriptor`.
struct Folder(PathBuf);

/// Likewise for a listing.
struct Listing(std::vec::IntoIter<(String, FileType)>);

const NO_LINKS: &str = "no tool may create links, which other programs would follow.";

/// The same table entry under another type. The table checks the real one on every use.
fn retype<T: 'static, U: 'static>(resource: &Resource<T>) -> Resource<U> {
    Resource::new_own(resource.rep())
}

impl Guest {
    fn folder(&self, fd: &Fd) -> Option<Named> {
        let Folder(base) = self.table.get(&retype(fd)).ok()?;
        Some(Named { base: base.clone(), path: ".".into(), follow: false })
    }

    fn named(&self, fd: &Fd, path: String, flags: PathFlags) -> FsResult<Named> {
        let folder = self.folder(fd).ok_or(ErrorCode::NotDirectory)?;
        Ok(Named { path, follow: flags.contains(PathFlags::SYMLINK_FOLLOW), ..folder })
    }

    /// Wasmtime's implementation, for a descriptor that is a file.
    fn file(&mut self, fd: &Fd) -> FsResult<WasiFilesystemCtxView<'_>> {
        match self.folder(fd) {
            Some(_) => Err(ErrorCode::IsDirectory.into()),
            None => Ok(self.filesystem()),
        }
    }
}

impl preopens::Host for Guest {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Fd, String)>> {
        Ok(vec![(retype(&self.table.push(Folder("/".into()))?), "/".into())])
    }
}

impl types::Host for Guest {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        self.filesystem().filesystem_error_code(error)
    }
}

impl HostDescriptor for Guest {
    async fn open_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
        open: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        let named = self.named(&fd, path, follow)?;
        let opening = Opening {
            read: flags.contains(DescriptorFlags::READ),
            write: flags.contains(DescriptorFlags::WRITE),
            create: open.contains(OpenFlags::CREATE),
            exclusive: open.contains(OpenFlags::EXCLUSIVE),
            truncate: open.contains(OpenFlags::TRUNCATE),
            folder: open.contains(OpenFlags::DIRECTORY),
        };
        Ok(match self.in_scope(move |scope| scope.open(&named, opening)).await? {
            Opened::Folder(path) => retype(&self.table.push(Folder(path))?),
            Opened::File(file) => {
                let perms = if opening.writes() { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
                let mut mode = OpenMode::empty();
                mode.set(OpenMode::READ, opening.read || !opening.writes());
                mode.set(OpenMode::WRITE, opening.writes());
                let file = File::new(file, perms, mode, false);
                if self.call.as_ref().is_some_and(|call| !self.share.admit_file(&file.file, call)) {
                    return Err(ErrorCode::Busy.into());
                }
                self.table.push(Descriptor::File(file))?
            }
        })
    }

    async fn stat_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
    ) -> FsResult<DescriptorStat> {
        let named = self.named(&fd, path, follow)?;
        Ok(stat(self.in_scope(move |scope| scope.metadata(&named)).await?.as_ref()))
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        let named = self.named(&fd, path, follow)?;
        Ok(identity(self.in_scope(move |scope| scope.metadata(&named)).await?.as_ref()))
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let named = self.folder(&fd).ok_or(ErrorCode::NotDirectory)?;
        let entries = self.in_scope(move |scope| scope.list(&named)).await?;
        Ok(retype(&self.table.push(Listing(entries.into_iter()))?))
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        let named = self.named(&fd, path, PathFlags::empty())?;
        self.in_scope(move |scope| scope.read_link(&named)).await
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let named = self.named(&fd, path, follow)?;
        let (accessed, modified) = (time_to_set(accessed)?, time_to_set(modified)?);
        self.in_scope(move |scope| scope.set_times(&named, accessed, modified)).await
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let named = self.named(&fd, path, PathFlags::empty())?;
        self.in_scope(move |scope| scope.create_folder(&named)).await
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let named = self.named(&fd, path, PathFlags::empty())?;
        self.in_scope(move |scope| scope.remove_folder(&named)).await
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let named = self.named(&fd, path, PathFlags::empty())?;
        self.in_scope(move |scope| scope.remove_file(&named)).await
    }

    async fn rename_at(
        &mut self,
        fd: Fd,
        path: String,
        new_fd: Fd,
        new_path: String,
    ) -> FsResult<()> {
        let from = self.named(&fd, path, PathFlags::empty())?;
        let to = self.named(&new_fd, new_path, PathFlags::empty())?;
        self.in_scope(move |scope| scope.rename(&from, &to)).await
    }

    async fn link_at(&mut self, _: Fd, _: PathFlags, _: String, _: Fd, _: String) -> FsResult<()> {
        Err(self.refuse(NO_LINKS))
    }

    async fn symlink_at(&mut self, _: Fd, _: String, _: String) -> FsResult<()> {
        Err(self.refuse(NO_LINKS))
    }

    async fn get_flags(&mut self, fd: Fd) -> FsResult<DescriptorFlags> {
        match self.folder(&fd) {
            Some(_) => Ok(DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY),
            None => self.filesystem().get_flags(fd).await,
        }
    }

    async fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        Ok(if self.folder(&fd).is_some() {
            DescriptorType::Directory
        } else {
            DescriptorType::RegularFile
        })
    }

    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        match self.folder(&fd) {
            Some(_) => self.stat_at(fd, PathFlags::empty(), ".".into()).await,
            None => self.filesystem().stat(fd).await,
        }
    }

    async fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        if self.folder(&fd).is_some() {
            return self.metadata_hash_at(fd, PathFlags::empty(), ".".into()).await;
        }
        let Descriptor::File(file) = self.table.get(&fd)? else {
            return Err(ErrorCode::BadDescriptor.into());
        };
        let file = file.file.clone();
        Ok(identity(Some(&blocking(move || Metadata::from_file(&file)).await?)))
    }

    async fn is_same_object(&mut self, a: Fd, b: Fd) -> wasmtime::Result<bool> {
        match (self.folder(&a), self.folder(&b)) {
            (None, None) => self.filesystem().is_same_object(a, b).await,
            (a, b) => Ok(a.map(|folder| folder.base) == b.map(|folder| folder.base)),
        }
    }

    async fn set_times(
        &mut self,
        fd: Fd,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        match self.folder(&fd) {
            Some(_) => {
                self.set_times_at(fd, PathFlags::empty(), ".".into(), accessed, modified).await
            }
            None => self.filesystem().set_times(fd, accessed, modified).await,
        }
    }

    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        match self.folder(&fd) {
            Some(named) => self.in_scope(move |scope| scope.sync_folder(&named)).await,
            None => self.filesystem().sync(fd).await,
        }
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        self.sync(fd).await
    }

    async fn advise(&mut self, fd: Fd, offset: u64, length: u64, advice: Advice) -> FsResult<()> {
        self.file(&fd)?.advise(fd, offset, length, advice).await
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        self.file(&fd)?.set_size(fd, size).await
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        self.file(&fd)?.read(fd, length, offset).await
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.file(&fd)?.write(fd, bytes, offset).await
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        self.file(&fd)?.read_via_stream(fd, offset)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.file(&fd)?.write_via_stream(fd, offset)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.file(&fd)?.append_via_stream(fd)
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        match self.folder(&fd) {
            Some(_) => _ = self.table.delete::<Folder>(retype(&fd))?,
            None => _ = self.table.delete(fd)?,
        }
        Ok(())
    }
}

impl types::HostDirectoryEntryStream for Guest {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let Listing(entries) = self.table.get_mut(&retype(&stream))?;
        Ok(entries.next().map(|(name, kind)| DirectoryEntry { type_: descriptor_type(kind), name }))
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete::<Listing>(retype(&stream))?;
        Ok(())
    }
}

fn descriptor_type(kind: FileType) -> DescriptorType {
    match kind {
        _ if kind.is_dir() => DescriptorType::Directory,
        _ if kind.is_file() => DescriptorType::RegularFile,
        _ if kind.is_symlink() => DescriptorType::SymbolicLink,
        _ => DescriptorType::Unknown,
    }
}

/// Without metadata, a folder about which nothing else is told.
fn stat(metadata: Option<&Metadata>) -> DescriptorStat {
    let datetime = |time: Option<std::io::Result<cap_std::time::SystemTime>>| {
        let elapsed = time?.ok()?.into_std().duration_since(SystemTime::UNIX_EPOCH).ok()?;
        Some(Datetime { seconds: elapsed.as_secs(), nanoseconds: elapsed.subsec_nanos() })
    };
    DescriptorStat {
        type_: metadata
            .map_or(DescriptorType::Directory, |metadata| descriptor_type(metadata.file_type())),
        link_count: metadata.map_or(1, MetadataExt::nlink),
        size: metadata.map_or(0, Metadata::len),
        data_access_timestamp: datetime(metadata.map(Metadata::accessed)),
        data_modification_timestamp: datetime(metadata.map(Metadata::modified)),
        status_change_timestamp: datetime(metadata.map(Metadata::created)),
    }
}

fn identity(metadata: Option<&Metadata>) -> MetadataHashValue {
    MetadataHashValue {
        lower: metadata.map_or(1, MetadataExt::ino),
        upper: metadata.map_or(0, MetadataExt::dev),
    }
}

fn time_to_set(time: NewTimestamp) -> FsResult<Option<SystemTimeSpec>> {
    Ok(match time {
        NewTimestamp::NoChange => None,
        NewTimestamp::Now => Some(SystemTimeSpec::SymbolicNow),
        NewTimestamp::Timestamp(Datetime { seconds, nanoseconds }) => {
            let elapsed = Duration::from_secs(seconds)
                .saturating_add(Duration::from_nanos(nanoseconds.into()));
            let time = SystemTime::UNIX_EPOCH.checked_add(elapsed).ok_or(ErrorCode::Overflow)?;
            Some(SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time)))
        }
    })
}
