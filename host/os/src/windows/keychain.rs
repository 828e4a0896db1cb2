//! The Credential Manager.

use std::io;
use std::ptr::null_mut;

use windows_sys::Win32::Security::Credentials::{CRED_TYPE_GENERIC, CredFree, CredReadW};

use super::win32::{checked, wide};
use crate::{Environment, KeychainError, blocking};

pub(crate) async fn read(service: &str, _: &Environment) -> Result<String, KeychainError> {
    let target = wide(service);
    blocking(move || password_of(&target)).await.map_err(KeychainError::CredentialManager)
}

/// `cmdkey` and the Control Panel store it as UTF-16.
fn password_of(target: &[u16]) -> io::Result<String> {
    let mut credential = null_mut();
    // SAFETY: the name ends in NUL. The blob is read within its size, and before it is freed.
    let units = unsafe {
        checked(CredReadW(target.as_ptr(), CRED_TYPE_GENERIC, 0, &mut credential))?;
        let (blob, size) = ((*credential).CredentialBlob, (*credential).CredentialBlobSize);
        let unit = |index| blob.cast::<u16>().add(index).read_unaligned();
        let units = Vec::from_iter((0..size as usize / 2).map(unit));
        CredFree(credential.cast());
        units
    };
    String::from_utf16(&units).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use windows_sys::Win32::Security::Credentials::{
        CRED_PERSIST_SESSION, CREDENTIALW, CredDeleteW, CredWriteW,
    };

    use super::*;

    #[test]
    fn a_stored_password_is_read_and_a_missing_one_is_an_error() {
        let mut target = wide(format!("toolbay-test-{}", uuid::Uuid::new_v4()));
        assert!(password_of(&target).is_err());
        let (mut user, mut password) = (wide("me"), Vec::from_iter("gehéim".encode_utf16()));
        let credential = CREDENTIALW {
            Type: CRED_TYPE_GENERIC,
            TargetName: target.as_mut_ptr(),
            UserName: user.as_mut_ptr(),
            CredentialBlob: password.as_mut_ptr().cast(),
            CredentialBlobSize: 2 * password.len() as u32,
            Persist: CRED_PERSIST_SESSION,
            ..Default::default()
        };
        // SAFETY: all that it points to outlives the call.
        checked(unsafe { CredWriteW(&credential, 0) }).unwrap();
        let found = password_of(&target);
        // SAFETY: the name ends in NUL.
        unsafe { CredDeleteW(target.as_ptr(), CRED_TYPE_GENERIC, 0) };
        assert_eq!(found.unwrap(), "gehéim");
    }
}
