//! The http capability: `wasi:http`, with every request and redirect decided by the call's rights.

mod canned;

mod exchange;
pub(crate) mod fetch;

use std::sync::Arc;

use http::{Request, Response};
use wasmtime::component::Linker;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use self::exchange::Traffic;
use crate::Call;
use crate::guest::Guest;

type Work<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}

pub(crate) struct State {
    context: WasiHttpCtx,
    sender: Sender,
}

struct Sender {
    call: Option<Arc<Call>>,
    /// Made on first use, because most calls send nothing.
    traffic: Option<Arc<Traffic>>,
}

impl State {
    pub fn new(call: Option<Arc<Call>>) -> Self {
        Self { context: WasiHttpCtx::new(), sender: Sender { call, traffic: None } }
    }

    /// Why the latest request was refused, if it was. `wasi:http` has only a code for that.
    pub fn refusal(&self) -> Option<String> {
        self.sender.traffic.as_ref()?.refusal()
    }
}

impl Sender {
    fn traffic(&mut self) -> Option<Arc<Traffic>> {
        let call = self.call.clone()?;
        Some(self.traffic.get_or_insert_with(|| Traffic::new(call)).clone())
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView {
            hooks: &mut self.http.sender,
            table: &mut self.table,
            ctx: &mut self.http.context,
        }
    }
}

impl WasiHttpHooks for Sender {
    /// It comes from the URL that was decided on, and changes with a redirect.
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Work<()>,
    ) -> Work<(Response<WasiBody>, Work<()>)> {
        let traffic = self.traffic();
        let timeout = options.and_then(|options| options.first_byte_timeout);
        Box::new(async move {
            let response = traffic.ok_or(Error::HttpRequestDenied)?.send(request, timeout).await?;
            Ok((response, Box::new(async { Ok(()) }) as Work<()>))
        })
    }
}
