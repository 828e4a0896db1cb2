//! The `web` interface: the same traffic as `wasi:http`, in one call.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi_http::{DEFAULT_FORBIDDEN_HEADERS, Error};

use crate::bindings::toolbay::plugin::web::{self, Request, Response};
use crate::guest::Guest;

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    web::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

impl Guest {
    async fn fetch_whole(
        &mut self,
        Request { method, url, headers, body }: Request,
    ) -> Result<Response, String> {
        let traffic =
            self.http.sender.traffic().ok_or("There are no requests outside a tool call.")?;
        let builder = http::Request::builder().method(method.to_uppercase().as_str()).uri(url);
        let builder =
            headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        let request =
            builder.body(Full::new(Bytes::from(body)).map_err(Error::from).boxed_unsync());
        let request = request.map_err(|error| {
            format!("The request is malformed: {error}. Escape what goes into a URL.")
        })?;
        if let Some(name) =
            DEFAULT_FORBIDDEN_HEADERS.iter().find(|name| request.headers().contains_key(*name))
        {
            return Err(format!("A request cannot set the header {name}."));
        }
        let explain = |error| match error {
            Error::InternalError(Some(sentence)) => sentence,
            other => traffic.refusal().unwrap_or_else(|| format!("The request failed: {other:?}.")),
        };
        let (head, body) = traffic.send(request, None).await.map_err(explain)?.into_parts();
        let headers = head.headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
        });
        Ok(Response {
            status: head.status.as_u16(),
            headers: headers.collect(),
            body: body.collect().await.map_err(explain)?.to_bytes().into(),
        })
    }
}

impl web::Host for Guest {
    async fn fetch(&mut self, request: Request) -> wasmtime::Result<Result<Response, String>> {
        Ok(self.fetch_whole(request).await)
    }
}
