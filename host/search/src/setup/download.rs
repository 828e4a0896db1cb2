//! A download that goes on where an earlier one stopped.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use ureq::Agent;
use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};

/// Far above any pinned file, so that a wrong server cannot fill the disk.
const MAX_BYTES: u64 = 256 << 20;

pub(super) fn resume(
    url: &str,
    file: &Path,
    progress: &mut dyn FnMut(u64, Option<u64>),
) -> io::Result<()> {
    // The system's roots, because company proxies have their own.
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let patience = Some(Duration::from_secs(120));
    let config = Agent::config_builder().tls_config(tls.build()).http_status_as_error(false);
    let agent: Agent = config
        .timeout_recv_body(Some(Duration::from_secs(600)))
        .timeout_connect(patience)
        .timeout_recv_response(patience)
        .build()
        .into();

    let mut file = File::options().create(true).append(true).open(file)?;
    let mut done = file.metadata()?.len();
    let request = if done > 0 {
        agent.get(url).header("Range", format!("bytes={done}-"))
    } else {
        agent.get(url)
    };
    let response = request.call().map_err(|error| io::Error::other(format!("{url}: {error}")))?;
    match response.status() {
        StatusCode::PARTIAL_CONTENT => {}
        // There is no more. The checksum will tell whether that is all of it.
        StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
        StatusCode::OK => (done, ()) = (0, file.set_len(0)?),
        status => return Err(io::Error::other(format!("{url} answers {status}"))),
    }
    let total = response.body().content_length().map(|rest| done + rest);
    let (mut body, mut buffer) =
        (response.into_body().into_reader().take(MAX_BYTES), vec![0; 1 << 16]);
    loop {
        progress(done, total);
        let length = body.read(&mut buffer)?;
        if length == 0 {
            return Ok(());
        }
        file.write_all(&buffer[..length])?;
        done += length as u64;
    }
}
