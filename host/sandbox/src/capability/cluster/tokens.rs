//! Even a grant of Secrets gives no way to sign in to the cluster, past every other rule.

use serde_json::Value;

const TOKEN_TYPES: [&str; 2] =
    ["kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token"];

#[derive(Debug, thiserror::Error)]
#[error("Secrets are given only as JSON, and at most 16 MiB at once.")]
pub(super) struct NotJson;

/// An answer about Secrets, without the content of those that hold the cluster's own tokens.
pub(super) fn withheld_from(body: &[u8]) -> Result<Vec<u8>, NotJson> {
    let mut answer = serde_json::from_slice(body).map_err(|_| NotJson)?;
    withhold(&mut answer);
    Ok(answer.to_string().into_bytes())
}

fn withhold(value: &mut Value) {
    // It repeats a Secret's content, also in a table's rows, which do not say what type that is.
    if let Some(annotations) =
        value.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut)
    {
        annotations.shift_remove("kubectl.kubernetes.io/last-applied-configuration");
    }
    if TOKEN_TYPES.iter().any(|kind| value["type"] == *kind) {
        let content = value.get_mut("data").and_then(Value::as_object_mut).into_iter().flatten();
        content.for_each(|(_, content)| *content = "(withheld)".into());
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(withhold),
        Value::Object(members) => members.values_mut().for_each(withhold),
        _ => {}
    }
}
