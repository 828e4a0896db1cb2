//! Running a kubeconfig's credential helper.
//!
//! kube can do that too, but with the daemon's environment and input, and with no deadline.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig};
use serde::Deserialize;
use serde_json::json;
use toolbay_os::{Environment, secret_program};

use super::error::SignInError;

/// A cloud's command line takes seconds to start. One that waits for a person is not waited for.
const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Deserialize)]
struct Printed {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    expiration_timestamp: Option<Timestamp>,
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
}

/// Puts what the user's helper prints in its place, and returns when that expires.
pub(super) async fn with_helper(
    user: &mut AuthInfo,
    environment: &Environment,
) -> Result<Option<Timestamp>, SignInError> {
    let Some(helper) = user.exec.take() else { return Ok(None) };
    let program = helper.command.as_deref().unwrap_or_default();
    let status = run(program, &helper, environment).await?;
    user.token = status.token.map(Into::into).or(user.token.take());
    if let Some((certificate, key)) = status.client_certificate_data.zip(status.client_key_data) {
        user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
        user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
    }
    Ok(status.expiration_timestamp)
}

async fn run(
    program: &str,
    helper: &ExecConfig,
    environment: &Environment,
) -> Result<Status, SignInError> {
    let mut request = json!({
        "apiVersion": helper.api_version,
        "kind": "ExecCredential",
        "spec": { "interactive": false },
    });
    if let Some(cluster) = &helper.cluster {
        request["spec"]["cluster"] = json!(cluster);
    }
    let variables =
        helper.env.iter().flatten().filter_map(|pair| pair.get("name").zip(pair.get("value")));
    let mut command = secret_program::command(environment, program);
    command
        .args(helper.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string());
    let printed = secret_program::secret_from(command, TIMEOUT)
        .await
        .map_err(|error| SignInError::Helper(program.into(), error))?;
    let printed: Printed =
        serde_json::from_str(&printed).map_err(|_| SignInError::NoCredential(program.into()))?;
    Ok(printed.status)
}
