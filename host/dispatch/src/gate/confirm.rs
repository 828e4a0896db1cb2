//! Asking the user whether a call may run.

use std::fmt::Write;

use serde_json::{Value, json};
use toolbay_policy::{Action, Route};
use toolbay_types::question::{Answer, Form, FormAnswer, NoAnswer, Question};

use crate::audit::record::{Confirmation, Record};
use crate::context::RequestContext;
use crate::conversation::{Answers, Asker, PendingAnswers};
use crate::failure::Failure;
use crate::outcome::Outcome;

/// How much of one argument is shown. Each has its own limit, so that none can push out another.
const MAX_SHOWN_CHARS: usize = 2000;
const MAX_SHOWN_ARGUMENTS: usize = 100;

#[derive(Debug, thiserror::Error)]
enum NotConfirmed {
    #[error(
        "The user declined {0}, so it was not run. Do not try it another way. Ask the user how to \
         go on; a new call asks them again."
    )]
    Declined(String),
    #[error(
        "{0} was not run, because the question about it was closed without an answer. A new call \
         asks the user again."
    )]
    Dismissed(String),
    #[error("{0} was not run, because the user has not confirmed it. {1} A new call asks again.")]
    Unanswered(String, NoAnswer),
}

/// Returns once the user has said yes. `record` gets the answer.
pub(super) async fn confirm(
    context: &RequestContext,
    action: &Action,
    route: Route,
    arguments: &Value,
    record: &mut Record,
) -> Result<(), Failure> {
    let form = Form {
        message: message(context, action, route, arguments),
        schema: json!({ "type": "object", "properties": {} }),
    };
    record.note_confirmation(Confirmation::Unanswered);
    let answers = match context.inquire(Asker::Gate, vec![("confirm".into(), Question::Form(form))])
    {
        Ok(pending) => OpenConfirmation { pending, record }.pending.wait().await,
        Err(cause) => Err(cause),
    };
    let confirmation = confirmation_in(&answers);
    record.note_confirmation(confirmation);

    let name = action.name.clone();
    let refused = |cause| Failure::refused(Outcome::Unconfirmed, cause);
    let cause = match (confirmation, answers) {
        (Confirmation::Accepted, _) => return Ok(()),
        (Confirmation::Declined, _) => return Err(refused(NotConfirmed::Declined(name))),
        (Confirmation::Unanswered, Ok(_)) => NotConfirmed::Dismissed(name),
        (Confirmation::Unanswered, Err(cause)) => NotConfirmed::Unanswered(name, cause),
    };
    let tool = action.tools().find(|tool| context.persona().confirm_tools.contains(tool));
    Err(refused(cause).with_notes(tool.map(|tool| context.policy.ways_around_confirming(tool))))
}

/// Audits an answer that its call never gets to see, because the call's own caller is stopped first.
struct OpenConfirmation<'a> {
    pending: PendingAnswers,
    record: &'a mut Record,
}

impl Drop for OpenConfirmation<'_> {
    fn drop(&mut self) {
        if let Some(answers) = self.pending.take() {
            self.record.note_confirmation(confirmation_in(&answers));
        }
    }
}

fn confirmation_in(answers: &Answers) -> Confirmation {
    match answers.as_deref() {
        Ok([Answer::Form(FormAnswer::Accept { .. })]) => Confirmation::Accepted,
        Ok([Answer::Form(FormAnswer::Decline)]) => Confirmation::Declined,
        _ => Confirmation::Unanswered,
    }
}

/// What the caller chose is indented, so that a client which renders Markdown shows it as it is.
fn message(context: &RequestContext, action: &Action, route: Route, arguments: &Value) -> String {
    let by = if route == Route::Direct { "" } else { ", called through another tool" };
    let mut message = format!("toolbay: run {}{by}?\n\n", action.name);
    let _ = writeln!(message, "    Workspace: {}", on_one_line(&context.workspace().name()));
    let arguments = arguments.as_object().into_iter().flatten();
    let count = arguments.clone().count();
    message += if count == 0 { "    No arguments.\n" } else { "    Arguments:\n" };
    for (name, value) in arguments.take(MAX_SHOWN_ARGUMENTS) {
        let _ =
            writeln!(message, "      {}: {}", on_one_line(name), on_one_line(&value.to_string()));
    }
    if count > MAX_SHOWN_ARGUMENTS {
        let _ = writeln!(message, "      … and {} more arguments", count - MAX_SHOWN_ARGUMENTS);
    }
    message.trim_end().into()
}

/// Escapes what would start a line, reverse the text or stay invisible, and says what is left out.
fn on_one_line(text: &str) -> String {
    let (mut shown, mut characters) = (String::new(), text.chars());
    for character in characters.by_ref().take(MAX_SHOWN_CHARS) {
        let is_hidden = character.is_control()
            || matches!(
                character,
                '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
                    | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
            );
        if is_hidden { shown.extend(character.escape_unicode()) } else { shown.push(character) }
    }
    match characters.count() {
        0 => shown,
        more => format!("{shown}… ({more} more characters are not shown)"),
    }
}
