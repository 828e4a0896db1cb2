//! Who a process runs as, and objects that only this user can open.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_FILE_OBJECT, SetSecurityInfo,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetSecurityDescriptorDacl, GetTokenInformation,
    OWNER_SECURITY_INFORMATION, PROTECTED_DACL_SECURITY_INFORMATION, PSECURITY_DESCRIPTOR, PSID,
    SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::OpenProcessToken;

use super::win32::{checked, checked_code, from_wide, open_process, owned, wide};

/// It owns what a user makes in an elevated program.
const ADMINISTRATORS: &str = "S-1-5-32-544";

/// Whether a process runs as this user. One that cannot be asked is an error.
pub(super) fn runs_as_this_user(process: u32) -> io::Result<bool> {
    Ok(user_of(process)? == this_user()?)
}

/// Whether a file is this user's, or the administrators'.
pub(super) fn is_own_file(file: &File) -> io::Result<bool> {
    let (mut owner, mut descriptor) = (null_mut(), Descriptor(null_mut()));
    // SAFETY: the file is open, and the two results have a place.
    checked_code(unsafe {
        GetSecurityInfo(
            file.as_raw_handle(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor.0,
        )
    })?;
    // SAFETY: it points into the descriptor, which is still there.
    let owner = unsafe { text_of(owner) }?;
    Ok(owner == this_user()? || owner == ADMINISTRATORS)
}

fn this_user() -> io::Result<OsString> {
    user_of(std::process::id())
}

fn user_of(process: u32) -> io::Result<OsString> {
    let (process, mut token) = (open_process(process)?, null_mut());
    // SAFETY: the process is open, and the token becomes ours.
    let token = unsafe {
        checked(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token))?;
        owned(token)?
    };
    // It is aligned for a `TOKEN_USER`, and has room for the longest SID after that.
    let (mut buffer, mut length) = ([0_u64; 16], 0);
    let (place, size) = (buffer.as_mut_ptr().cast(), size_of_val(&buffer) as u32);
    // SAFETY: the call stays within `size`, and leaves a `TOKEN_USER` that points into the buffer.
    unsafe {
        checked(GetTokenInformation(token.as_raw_handle(), TokenUser, place, size, &mut length))?;
        text_of((*place.cast::<TOKEN_USER>()).User.Sid)
    }
}

/// # Safety
///
/// `sid` must point to a SID.
unsafe fn text_of(sid: PSID) -> io::Result<OsString> {
    let mut text = null_mut();
    // SAFETY: the call allocates a text with a final NUL, which is freed once it is copied.
    unsafe {
        checked(ConvertSidToStringSidW(sid, &mut text))?;
        let copy = from_wide(text);
        LocalFree(text.cast());
        Ok(copy)
    }
}

/// A security descriptor.
pub(super) struct Descriptor(PSECURITY_DESCRIPTOR);

impl Descriptor {
    /// It lets in only this user, also to all that is made below. It inherits nothing from above.
    pub fn private() -> io::Result<Self> {
        let rules = wide(format!("D:P(A;OICI;FA;;;{})", this_user()?.display()));
        let mut descriptor = Self(null_mut());
        // SAFETY: the text ends in NUL, and the result is freed when it is dropped.
        checked(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                rules.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor.0,
                null_mut(),
            )
        })?;
        Ok(descriptor)
    }

    /// For a call that makes an object. They are valid for as long as this is.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: self.0,
            bInheritHandle: 0,
        }
    }

    /// Replaces the rules of an existing file or folder.
    pub fn apply_to(&self, file: &File) -> io::Result<()> {
        let (mut rules, mut is_present, mut is_default) = (null_mut(), 0, 0);
        let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        // SAFETY: `rules` points into this descriptor, and the file is open.
        unsafe {
            checked(GetSecurityDescriptorDacl(
                self.0,
                &mut is_present,
                &mut rules,
                &mut is_default,
            ))?;
            let (file, none) = (file.as_raw_handle(), null_mut());
            let code = SetSecurityInfo(file, SE_FILE_OBJECT, parts, none, none, rules, null());
            checked_code(code)
        }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: it is null, or Windows has allocated it for this owner.
        unsafe { LocalFree(self.0) };
    }
}
