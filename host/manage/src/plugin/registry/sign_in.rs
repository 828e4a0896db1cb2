//! The sign-in that `docker login` or `podman login` has stored.

use std::time::Duration;

use anyhow::{Context, ensure};
use docker_credential::{DockerCredential, get_credential, get_podman_credential};
use oci_client::secrets::RegistryAuth;
use oci_client::{Reference, RegistryOperation};
use serde_json::Value;
use toolbay_net::{Addresses, client_for};
use toolbay_os::Environment;
use toolbay_policy::http::is_loopback;
use url::{Url, form_urlencoded};

const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn stored(
    reference: &Reference,
    scheme: &str,
    operation: RegistryOperation,
) -> anyhow::Result<RegistryAuth> {
    let mut names = names_of(reference.registry()).into_iter();
    let credential =
        names.find_map(|name| get_credential(name).or_else(|_| get_podman_credential(name)).ok());
    Ok(match credential {
        None => RegistryAuth::Anonymous,
        Some(DockerCredential::UsernamePassword(user, secret)) => RegistryAuth::Basic(user, secret),
        Some(DockerCredential::IdentityToken(token)) => {
            let exchanged = exchange(&token, reference, scheme, operation).await;
            RegistryAuth::Bearer(exchanged.with_context(|| {
                format!("the stored sign-in failed; run `docker login {}`", reference.registry())
            })?)
        }
    })
}

/// Docker keeps its own registry's sign-in under an old address.
fn names_of(registry: &str) -> Vec<&str> {
    let is_hub = ["docker.io", "index.docker.io", "registry-1.docker.io"].contains(&registry);
    is_hub.then_some("https://index.docker.io/v1/").into_iter().chain([registry]).collect()
}

/// An identity token is an OAuth refresh token, for the service that the registry names.
async fn exchange(
    token: &str,
    reference: &Reference,
    scheme: &str,
    operation: RegistryOperation,
) -> anyhow::Result<String> {
    let environment: Environment = std::env::vars_os().collect();
    let registry: Url = format!("{scheme}://{}/v2/", reference.resolve_registry()).parse()?;
    let client = client_for(&registry, Addresses::Any, &environment).await?;
    let refusal = client.get(registry).timeout(TIMEOUT).send().await?;
    let challenges = refusal.headers().get("www-authenticate").context("it asks for none")?;
    let challenges = http_auth::parse_challenges(challenges.to_str()?).unwrap_or_default();
    let parameter = |name: &str| {
        let mut all = challenges.iter().flat_map(|challenge| &challenge.params);
        all.find(|(key, _)| *key == name).map(|(_, value)| value.to_unescaped())
    };
    let realm: Url = parameter("realm").context("it names no token service")?.parse()?;
    ensure!(realm.scheme() == "https" || is_loopback(&realm), "its token service has no TLS");

    let actions = if operation == RegistryOperation::Push { "pull,push" } else { "pull" };
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("grant_type", "refresh_token")
        .append_pair("refresh_token", token)
        .append_pair("client_id", "toolbay")
        .append_pair("service", &parameter("service").unwrap_or_default())
        .append_pair("scope", &format!("repository:{}:{actions}", reference.repository()))
        .finish();
    let request = client_for(&realm, Addresses::Any, &environment).await?.post(realm);
    let request = request.header("content-type", "application/x-www-form-urlencoded").body(form);
    let answer = request.timeout(TIMEOUT).send().await?.error_for_status()?.bytes().await?;
    let answer: Value = serde_json::from_slice(&answer)?;
    Ok(answer["access_token"].as_str().context("its token service gave no token")?.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_dockers_own_registry_gets_its_sign_in() {
        assert_eq!(names_of("docker.io"), ["https://index.docker.io/v1/", "docker.io"]);
        assert_eq!(names_of("docker.io.example.com"), ["docker.io.example.com"]);
    }
}
