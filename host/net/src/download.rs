//! A download that goes on where an earlier one stopped.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::{Response, StatusCode, header};
use tokio::time::timeout;
use toolbay_os::{Environment, own_environment};
use url::Url;

use crate::client::{Addresses, client_for};
use crate::error::root_cause;

/// Far above any pinned file, so that a wrong server cannot fill the disk.
const MAX_BYTES: u64 = 256 << 20;
const MAX_REDIRECTS: usize = 10;
/// How long the server may send nothing.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// Appends the rest of `url` to `file`, with this process's proxy variables.
///
/// `progress` gets the bytes so far and in all. This blocks, and must not be called from async
/// code.
pub fn resume_download(
    url: &str,
    file: &Path,
    progress: &mut dyn FnMut(u64, Option<u64>),
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let failed = |error: io::Error| io::Error::other(format!("{url}: {}", root_cause(&error)));

    let mut file = File::options().create(true).truncate(false).write(true).open(file)?;
    let mut done = file.seek(SeekFrom::End(0))?;
    let mut response = runtime.block_on(request(url, done)).map_err(failed)?;
    match response.status() {
        StatusCode::PARTIAL_CONTENT => {}
        // There is no more. The checksum will tell whether that is all of it.
        StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
        StatusCode::OK => done = file.set_len(0).and_then(|()| file.seek(SeekFrom::Start(0)))?,
        status => return Err(io::Error::other(format!("{url} answers {status}"))),
    }
    let total = response.content_length().map(|rest| done + rest);
    while done < MAX_BYTES {
        progress(done, total);
        let Some(chunk) = runtime.block_on(unless_idle(response.chunk())).map_err(failed)? else {
            break;
        };
        file.write_all(&chunk)?;
        done += chunk.len() as u64;
    }
    Ok(())
}

/// Follows redirects here, because each host may have another proxy.
async fn request(url: &str, first_byte: u64) -> io::Result<Response> {
    let environment: Environment = own_environment().collect();
    let mut url = Url::parse(url).map_err(io::Error::other)?;
    for _ in 0..=MAX_REDIRECTS {
        let client =
            client_for(&url, Addresses::Any, &environment).await.map_err(io::Error::other)?;
        let mut request = client.get(url.clone());
        if first_byte > 0 {
            request = request.header(header::RANGE, format!("bytes={first_byte}-"));
        }
        let response = unless_idle(request.send()).await?;
        let location = response.headers().get(header::LOCATION);
        match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
            Some(next) if response.status().is_redirection() => url = next,
            _ => return Ok(response),
        }
    }
    Err(io::Error::other(format!("it is redirected more than {MAX_REDIRECTS} times")))
}

async fn unless_idle<T>(step: impl Future<Output = reqwest::Result<T>>) -> io::Result<T> {
    timeout(IDLE_TIMEOUT, step).await?.map_err(io::Error::other)
}
