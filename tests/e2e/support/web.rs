//! A web server on loopback that answers as a test says, and certificates for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone, Debug)]
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: Vec<u8>,
}

impl Request {
    pub fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }
}

/// `head` is the status, and any further lines of headers.
pub fn response(head: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 {head}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
        body.as_ref().len()
    );
    [head.as_bytes(), body.as_ref()].concat()
}

pub struct Web {
    pub url: String,
    pub port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

impl Web {
    /// With an empty answer, it keeps the client waiting.
    pub fn serving(answer: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> Self {
        Self::start(None, answer)
    }

    pub fn secure(
        authority: &Authority,
        answer: impl Fn(&Request) -> Vec<u8> + Send + 'static,
    ) -> Self {
        #[expect(deprecated, reason = "as in the program")]
        let provider = rustls::crypto::ring::default_provider();
        let (certificate, key) = authority.issue("server", None);
        let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap()];
        let config = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap();
        let config = config
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap());
        Self::start(Some(config.unwrap().into()), answer)
    }

    fn start(
        tls: Option<Arc<ServerConfig>>,
        answer: impl Fn(&Request) -> Vec<u8> + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, scheme) =
            (listener.local_addr().unwrap().port(), if tls.is_some() { "https" } else { "http" });
        let web =
            Self { url: format!("{scheme}://127.0.0.1:{port}"), port, requests: Arc::default() };
        let requests = web.requests.clone();
        std::thread::spawn(move || {
            let mut kept_open = Vec::new();
            for stream in listener.incoming().flatten() {
                let mut stream: Box<dyn Stream> = match &tls {
                    Some(config) => Box::new(StreamOwned::new(
                        ServerConnection::new(config.clone()).unwrap(),
                        stream,
                    )),
                    None => Box::new(stream),
                };
                let Some(request) = read(&mut stream) else { continue };
                requests.lock().unwrap().push(request.clone());
                match answer(&request) {
                    answer if answer.is_empty() => kept_open.push(stream),
                    answer => _ = stream.write_all(&answer).and_then(|()| stream.flush()),
                }
            }
        });
        web
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read(stream: impl Read) -> Option<Request> {
    let (mut reader, mut request) =
        (BufReader::new(stream), Request { head: String::new(), body: Vec::new() });
    while !request.head.ends_with("\r\n\r\n") {
        reader.read_line(&mut request.head).ok().filter(|length| *length > 0)?;
    }
    let length = request.header("content-length").map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_end(&mut request.body).ok()?;
    Some(request)
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A certificate authority that nothing trusts unless it is told to.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// A certificate and its key, for a user or for a server on loopback.
    pub fn issue(&self, name: &str, expires_in_year: Option<i32>) -> (String, String) {
        let (key, mut parameters) = (
            KeyPair::generate().unwrap(),
            CertificateParams::new(["127.0.0.1".to_owned()]).unwrap(),
        );
        parameters.distinguished_name.push(DnType::CommonName, name);
        parameters.distinguished_name.push(DnType::OrganizationName, "system:masters");
        parameters.not_after =
            expires_in_year.map_or(parameters.not_after, |year| rcgen::date_time_ymd(year, 1, 1));
        (parameters.signed_by(&key, &self.0).unwrap().pem(), key.serialize_pem())
    }
}
