//! One object: naming it, and showing it without its bookkeeping.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toolbay_sdk::{Result, given};

use crate::api::{Api, Path};
use crate::kinds::Kind;

/// Where a result is from. A model that works with several clusters must not have to remember.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Place {
    pub environment: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

/// An object that a tool was asked about. It need not exist.
pub(crate) struct Object {
    pub api: Api,
    pub kind: Kind,
    pub namespace: Option<String>,
    pub name: String,
}

/// Splits `deploy/web`, in either argument, into the resource and the name.
pub(crate) fn resource_and_name(resource: &str, name: Option<String>) -> (String, Option<String>) {
    let name = given(name);
    match name.as_deref().unwrap_or(resource).split_once('/') {
        Some((resource, name)) => (resource.into(), given(Some(name.into()))),
        None => (resource.into(), name),
    }
}

impl Object {
    pub fn named(
        resource: &str,
        name: Option<String>,
        namespace: Option<String>,
        environment: Option<String>,
    ) -> Result<Self> {
        let (resource, name) = resource_and_name(resource, name);
        let name = name.ok_or_else(|| {
            format!("Give the name of one of the {resource}. kubectl_get lists them.")
        })?;
        let api = Api::of(environment)?;
        let kind = api.kind(&resource)?;
        let namespace = kind.namespaced.then(|| api.namespace(namespace)).transpose()?;
        Ok(Self { api, kind, namespace, name: name.trim().into() })
    }

    /// The same where the caller chose the resource, which is what an approval prompt shows.
    pub fn of_resource(
        resource: &str,
        name: Option<String>,
        namespace: Option<String>,
        environment: Option<String>,
    ) -> Result<Self> {
        let (stated, own_name) = resource_and_name(resource, None);
        let object = Self::named(
            resource,
            name.clone().filter(|_| own_name.is_none()),
            namespace,
            environment,
        )?;
        let agrees = match given(name) {
            Some(name) if own_name.is_some() => name.rsplit('/').next() == own_name.as_deref(),
            Some(name) if name.contains('/') => {
                object.api.kind(&stated)?.collection(None).0 == object.kind.collection(None).0
            }
            _ => true,
        };
        if agrees {
            Ok(object)
        } else {
            Err(format!(
                "The resource {resource} and the name mean different objects. Give a bare name."
            )
            .into())
        }
    }

    pub fn path(&self) -> Path {
        self.kind.collection(self.namespace.as_deref()).below(&self.name)
    }

    pub fn get(&self) -> Result<Value> {
        self.api.get(self.path())
    }

    pub fn place(&self) -> Place {
        Place { environment: self.api.name(), namespace: self.namespace.clone() }
    }

    pub fn label(&self) -> String {
        label(&self.kind.kind, &self.name)
    }
}

/// As in `deployment/web`, which every tool takes for a name.
pub(crate) fn label(kind: &str, name: &str) -> String {
    format!("{}/{name}", kind.to_lowercase())
}

/// Without the two fields that repeat all the others.
pub(crate) fn cleaned(mut object: Value) -> Value {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.shift_remove("managedFields");
        if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
            annotations.shift_remove("kubectl.kubernetes.io/last-applied-configuration");
        }
    }
    object
}
