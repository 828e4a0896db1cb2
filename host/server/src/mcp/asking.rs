//! Running a request that may ask its client something.
//!
//! Before 2026-07-28, the server sends requests of its own. From then on it ends the client's
//! request with its questions, and the call stays [suspended](super::suspended) until the client
//! sends that request again with the answers.

use std::sync::Arc;

use futures_util::future::try_join_all;
use rmcp::model::{
    ClientCapabilities, InputRequest, InputRequiredResult, InputResponses, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext, RequestHandle};
use rmcp::{ErrorData, Peer, RoleServer};
use serde_json::{Map, Value, json};
use toolbay_dispatch::{Asker, ClientProfile, Inquiry, Interactive, Step, Window};
use toolbay_types::question::{Answer, NoAnswer, Question, QuestionKind};

use super::reports::{Forwarder, Reports};
use super::session::Session;
use super::suspended::{Fingerprint, NotResumed, Suspended};
use super::{clients, convert, daemon_stopped, is_stateless, questions};

/// A request that may be new, or may bring the answers for an earlier one.
pub(super) struct Incoming {
    pub name: String,
    pub arguments: Map<String, Value>,
    pub state: Option<String>,
    pub responses: Option<InputResponses>,
}

/// A request that has started.
pub(super) struct Running<T> {
    call: Interactive<T>,
    reports: Option<Reports>,
}

/// What the client's request is answered with.
pub(super) enum Round<T> {
    /// The result, and a kind of question that the call had to do without.
    Ended(T, Option<QuestionKind>),
    InputRequired(InputRequiredResult),
    /// The answers have come after their deadline. The message is for the model.
    TooLate(String),
}

/// Starts or resumes a call, and runs it until the client must be answered.
pub(super) async fn run<T: Send + 'static, Call: Future<Output = T> + Send + 'static>(
    session: &Arc<Session>,
    context: &RequestContext<RoleServer>,
    suspended: &Suspended<T>,
    incoming: Incoming,
    call: impl FnOnce(Window, String, Map<String, Value>) -> Call,
) -> Result<Round<T>, ErrorData> {
    tokio::select! {
        biased;
        () = context.ct.cancelled() => Err(ErrorData::internal_error("The call was cancelled.", None)),
        () = session.abort_calls.cancelled() => Err(daemon_stopped(is_stateless(context))),
        round = run_round(session, context, suspended, incoming, call) => round,
    }
}

async fn run_round<T: Send + 'static, Call: Future<Output = T> + Send + 'static>(
    session: &Arc<Session>,
    context: &RequestContext<RoleServer>,
    suspended: &Suspended<T>,
    Incoming { name, arguments, state, mut responses }: Incoming,
    call: impl FnOnce(Window, String, Map<String, Value>) -> Call,
) -> Result<Round<T>, ErrorData> {
    let kinds = context.client_capabilities().as_ref().map(questions::kinds_in).unwrap_or_default();
    let client = clients::profile_of(context);
    let may_suspend = is_stateless(context) && (state.is_some() || !kinds.is_empty());
    let fingerprint = may_suspend.then(|| Fingerprint::of(&name, &arguments));
    let mut forwarder = Forwarder::new(context, *session.log_level.lock());

    let (mut running, mut resumed) = match state.zip(fingerprint) {
        Some((state, fingerprint)) => match suspended.resume(&state, fingerprint) {
            Ok((running, inquiry)) => (running, Some(inquiry)),
            Err(late @ NotResumed::TooLate) => return Ok(Round::TooLate(late.to_string())),
            Err(other) => return Err(ErrorData::invalid_params(other.to_string(), None)),
        },
        None => {
            let window = session.window(&context.peer).await;
            let (window, reports) = forwarder.attach(window.for_client(client));
            let call = Interactive::new(window, kinds, |window| call(window, name, arguments));
            (Running { call, reports }, None)
        }
    };
    loop {
        let inquiry = match resumed.take() {
            Some(inquiry) => inquiry,
            None => match forwarder.during(&mut running.reports, running.call.advance()).await {
                Step::Ended(result) => return Ok(Round::Ended(result, running.call.missed())),
                Step::Asked(inquiry) => {
                    // The user must have been shown the gate's question, so it takes no early answer.
                    responses.take_if(|_| inquiry.asker == Asker::Gate);
                    inquiry
                }
            },
        };
        let Some(fingerprint) = fingerprint else {
            Box::pin(ask_directly(session, &context.peer, client, inquiry)).await;
            continue;
        };
        if let Some(answers) = responses.take().and_then(|given| answers_in(&given, &inquiry)) {
            inquiry.answer(Ok(answers));
            continue;
        }
        let keyed = |(key, question): &(String, Question)| {
            questions::request(question, client).map(|request| (key.clone(), request))
        };
        match inquiry.questions.iter().map(keyed).collect() {
            Ok(requests) => {
                let state = suspended.insert(running, inquiry, fingerprint);
                let result = InputRequiredResult::new(Some(requests), Some(state));
                return Ok(Round::InputRequired(result));
            }
            Err(unusable) => inquiry.answer(Err(unusable)),
        }
    }
}

/// None if an answer is missing or malformed. The client is then asked again.
fn answers_in(given: &InputResponses, inquiry: &Inquiry) -> Option<Vec<Answer>> {
    let answer =
        |(key, question): &(String, Question)| questions::answer(question, given.get(key)?).ok();
    inquiry.questions.iter().map(answer).collect()
}

/// The error of 2026-07-28 for a call that has failed for want of a kind of question.
pub(super) fn missing_capability(
    kind: QuestionKind,
    message: String,
) -> Result<ErrorData, ErrorData> {
    let required: ClientCapabilities = convert::from_json(json!({ kind.capability(): {} }))?;
    let mut error = ErrorData::missing_required_client_capability(required);
    error.message = message.into();
    Ok(error)
}

async fn ask_directly(
    session: &Session,
    peer: &Peer<RoleServer>,
    client: ClientProfile,
    inquiry: Inquiry,
) {
    let questions = inquiry.questions.clone();
    let asking = try_join_all(questions.iter().map(|(_, question)| send(peer, client, question)));
    let until_ended = async {
        let answers = session.ended.run_until_cancelled(asking).await;
        answers.unwrap_or_else(|| Err(NoAnswer::Failed("the toolbay daemon is stopping.".into())))
    };
    inquiry.answer_with(until_ended).await;
}

async fn send(
    peer: &Peer<RoleServer>,
    client: ClientProfile,
    question: &Question,
) -> Result<Answer, NoAnswer> {
    let request = match questions::request(question, client)? {
        InputRequest::Elicitation(request) => ServerRequest::ElicitRequest(request),
        InputRequest::CreateMessage(request) => ServerRequest::CreateMessageRequest(request),
        InputRequest::ListRoots(request) => ServerRequest::ListRootsRequest(request),
        _ => return Err(NoAnswer::NotAskable),
    };
    let failed = |error: rmcp::ServiceError| NoAnswer::Failed(format!("{error}."));
    let sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
    let result = SentRequest(Some(sent.map_err(failed)?)).result().await.map_err(failed)?;
    questions::answer(question, &result)
}

/// Tells the client to close its dialog, if it is dropped before the answer has come.
struct SentRequest(Option<RequestHandle<RoleServer>>);

impl SentRequest {
    async fn result(mut self) -> Result<Value, rmcp::ServiceError> {
        let mut received = None;
        if let Some(request) = &mut self.0 {
            received = (&mut request.rx).await.ok();
        }
        self.0 = None;
        Ok(json!(received.ok_or(rmcp::ServiceError::TransportClosed)??))
    }
}

impl Drop for SentRequest {
    fn drop(&mut self) {
        if let Some(request) = self.0.take() {
            tokio::spawn(request.cancel(Some("The call no longer waits for this answer.".into())));
        }
    }
}
