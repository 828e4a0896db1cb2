//! Requests and tunnels through a SOCKS proxy on loopback.
#![allow(clippy::unwrap_used, reason = "tests")]

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use toolbay_net::{Addresses, client_for, connect};
use toolbay_os::Environment;

/// It answers in place of whichever host is asked for.
async fn proxy(listener: TcpListener) {
    while let Ok((mut stream, _)) = listener.accept().await {
        let mut buffer = [0; 1024];
        let web = b"HTTP/1.1 200 OK\r\ncontent-length: 7\r\nconnection: close\r\n\r\nproxied";
        for answer in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0], web] {
            assert_ne!(stream.read(&mut buffer).await.unwrap(), 0);
            stream.write_all(answer).await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_socks_proxy_carries_requests_and_tunnels() {
    #[expect(deprecated, reason = "as in the program")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(proxy(listener));
    // Without the proxy, this would lead to the same listener, which speaks no HTTP.
    let url = format!("http://0.0.0.0:{}/", address.port()).parse().unwrap();

    for scheme in ["socks5", "socks5h"] {
        let environment: Environment =
            [("all_proxy".into(), format!("{scheme}://{address}").into())].into();
        let client = client_for(&url, Addresses::Any, &environment).await.unwrap();
        let answer = client.get(url.clone()).send().await.unwrap();
        assert_eq!(answer.text().await.unwrap(), "proxied");

        let mut tunnel = connect(&url, Addresses::Any, &environment).await.unwrap();
        let mut answer = String::new();
        tunnel.write_all(b"hello").await.unwrap();
        tunnel.read_to_string(&mut answer).await.unwrap();
        assert!(answer.ends_with("proxied"), "{answer}");
    }
}
