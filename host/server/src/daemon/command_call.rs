//! A tool call from the command line, whose user may be asked on the terminal.

use std::sync::Arc;

use serde_json::{Map, Value};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite};
use toolbay_dispatch::{Dispatcher, Interactive, Reply, Step};
use toolbay_types::question::{self, NoAnswer, Question, QuestionKind, Questions};

use super::connection::send;
use crate::WorkspaceHints;
use crate::protocol::{Answer, MAX_LINE_BYTES};

/// The fields of [`Request::Call`](crate::protocol::Request::Call).
pub(super) struct Call {
    pub hints: WorkspaceHints,
    pub tool: String,
    pub arguments: Map<String, Value>,
    pub persona: Option<String>,
    pub can_ask: bool,
}

impl Call {
    pub async fn answer(
        self,
        dispatcher: &Arc<Dispatcher>,
        mut reader: impl AsyncBufRead + Unpin,
        writer: &mut (impl AsyncWrite + Unpin),
    ) -> anyhow::Result<()> {
        let Self { hints, tool, arguments, persona, can_ask } = self;
        let opening = async {
            // The window comes first, because a new server is started in one.
            let window = hints.open(dispatcher).await;
            dispatcher.finish_reloading().await;
            window
        };
        let Some(window) = unless_interrupted(&mut reader, opening).await else { return Ok(()) };
        let window = persona.map(|persona| window.bound_to(&persona)).unwrap_or(window);
        let kinds = Vec::from_iter(can_ask.then_some(QuestionKind::Form));
        let dispatcher = dispatcher.clone();
        let mut call = Interactive::new(window, kinds, |window| async move {
            dispatcher.call(&window, &tool, arguments).await
        });

        let mut has_timed_out = false;
        while let Some(step) = unless_interrupted(&mut reader, call.advance()).await {
            match step {
                Step::Ended(reply) => {
                    let answer =
                        reply.map_or_else(|error| Answer::Err(error.to_string()), Answer::Ok);
                    return send(writer, &answer).await;
                }
                // The terminal still shows the earlier question, and would send the answer to that.
                Step::Asked(inquiry) if has_timed_out => {
                    inquiry
                        .answer(Err(NoAnswer::Failed("an earlier question is unanswered.".into())));
                }
                Step::Asked(inquiry) => {
                    let questions = inquiry.questions.clone();
                    has_timed_out = !inquiry.answer_with(ask(questions, &mut reader, writer)).await;
                }
            }
        }
        Ok(())
    }
}

/// None if the client has closed the connection. What it sends meanwhile is a late answer.
async fn unless_interrupted<T>(
    reader: &mut (impl AsyncBufRead + Unpin),
    work: impl Future<Output = T>,
) -> Option<T> {
    let mut sink = tokio::io::sink();
    tokio::select! {
        biased;
        _ = tokio::io::copy_buf(reader, &mut sink) => None,
        done = work => Some(done),
    }
}

async fn ask(
    questions: Questions,
    reader: &mut (impl AsyncBufRead + Unpin),
    writer: &mut (impl AsyncWrite + Unpin),
) -> Result<Vec<question::Answer>, NoAnswer> {
    let mut answers = Vec::new();
    for (_, question) in questions {
        let Question::Form(form) = question else { return Err(NoAnswer::Unable(question.kind())) };
        let answered = async {
            send(writer, &Answer::<Reply>::Form(form)).await?;
            let mut line = String::new();
            (&mut *reader).take(MAX_LINE_BYTES as u64).read_line(&mut line).await?;
            anyhow::Ok(serde_json::from_str(&line)?)
        };
        let answer = answered.await.map_err(|error| NoAnswer::Failed(format!("{error}.")))?;
        answers.push(question::Answer::Form(answer));
    }
    Ok(answers)
}
