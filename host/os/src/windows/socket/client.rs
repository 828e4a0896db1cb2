//! A client's end of the pipe.
//!
//! Its I/O is overlapped. Otherwise Windows would have a write wait for another thread's read.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_BROKEN_PIPE, ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, ERROR_PIPE_BUSY,
    ERROR_PIPE_NOT_CONNECTED, HANDLE, WAIT_OBJECT_0,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_OVERLAPPED, ReadFile, SECURITY_IDENTIFICATION, WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{GetNamedPipeServerProcessId, WaitNamedPipeW};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, WaitForSingleObject};
use windows_sys::core::BOOL;

use super::NAME_START;
use crate::windows::security::runs_as_this_user;
use crate::windows::win32::{checked, is_any_of, owned, wide};

/// How long a client waits for the daemon to have taken the clients before it.
const BUSY_MILLISECONDS: u32 = 20_000;

/// A client's end of a connection. One thread can read while another writes to a clone.
pub struct BlockingStream {
    pipe: Arc<File>,
    read_timeout: Option<Duration>,
}

impl BlockingStream {
    /// Connects to the listener that has made a file.
    pub fn connect(path: &Path) -> io::Result<Self> {
        let name = Some(fs::read_to_string(path)?).filter(|name| name.starts_with(NAME_START));
        let (pipe, mut server) = (open(&name.ok_or(io::ErrorKind::NotFound)?)?, 0);
        // SAFETY: the pipe is open, and the result has a place.
        checked(unsafe { GetNamedPipeServerProcessId(pipe.as_raw_handle(), &mut server) })?;
        // Another user may have taken the name of a daemon that has ended.
        match runs_as_this_user(server)? {
            true => Ok(Self { pipe: pipe.into(), read_timeout: None }),
            false => Err(io::ErrorKind::PermissionDenied.into()),
        }
    }

    /// Another handle on the same connection.
    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { pipe: self.pipe.clone(), ..*self })
    }

    /// A read that waits longer fails with `WouldBlock`.
    pub fn set_read_timeout(&mut self, timeout: Option<Duration>) {
        self.read_timeout = timeout;
    }

    /// Ends the reads and writes that wait, on every clone.
    pub fn interrupt(&self) {
        // SAFETY: the pipe is open.
        unsafe { CancelIoEx(self.pipe.as_raw_handle(), null()) };
    }

    /// Starts a read or a write, and returns only once Windows is done with its buffer.
    fn transfer(
        &self,
        timeout: Option<Duration>,
        start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<usize> {
        // SAFETY: it gets neither attributes nor a name, and its handle is new.
        let event = unsafe { owned(CreateEventW(null(), 1, 0, null())) }?;
        let mut state = OVERLAPPED { hEvent: event.as_raw_handle(), ..Default::default() };
        let (pipe, state, mut length) = (self.pipe.as_raw_handle(), &raw mut state, 0);
        match checked(start(pipe, state)) {
            Err(error) if !is_any_of(&error, &[ERROR_IO_PENDING]) => return Err(error),
            _ => {}
        }
        let milliseconds =
            timeout.and_then(|it| it.as_millis().try_into().ok()).unwrap_or(INFINITE);
        // SAFETY: the last call waits until the transfer has ended, so its state outlives it.
        unsafe {
            if WaitForSingleObject(event.as_raw_handle(), milliseconds) != WAIT_OBJECT_0 {
                CancelIoEx(pipe, state);
            }
            checked(GetOverlappedResult(pipe, state, &mut length, 1))?;
        }
        Ok(length as usize)
    }
}

fn open(name: &str) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED);
    // The other end may learn who this is, but not act as this user.
    options.security_qos_flags(SECURITY_IDENTIFICATION);
    loop {
        match options.open(name) {
            Err(error) if is_any_of(&error, &[ERROR_PIPE_BUSY]) => {
                // SAFETY: the name ends in NUL.
                checked(unsafe { WaitNamedPipeW(wide(name).as_ptr(), BUSY_MILLISECONDS) })?;
            }
            opened => return opened,
        }
    }
}

impl Read for BlockingStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (place, size) = (buffer.as_mut_ptr(), buffer.len().try_into().unwrap_or(u32::MAX));
        // SAFETY: the buffer is that large, and outlives the transfer.
        let start = |pipe, state| unsafe { ReadFile(pipe, place, size, null_mut(), state) };
        match self.transfer(self.read_timeout, start) {
            Err(error) if is_any_of(&error, &[ERROR_BROKEN_PIPE, ERROR_PIPE_NOT_CONNECTED]) => {
                Ok(0)
            }
            Err(error) if is_any_of(&error, &[ERROR_OPERATION_ABORTED]) => {
                Err(io::ErrorKind::WouldBlock.into())
            }
            read => read,
        }
    }
}

impl Write for BlockingStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (place, size) = (bytes.as_ptr(), bytes.len().try_into().unwrap_or(u32::MAX));
        // SAFETY: the buffer is that large, and outlives the transfer.
        self.transfer(None, |pipe, state| unsafe {
            WriteFile(pipe, place, size, null_mut(), state)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
