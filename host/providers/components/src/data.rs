//! Where a module keeps its data.

use std::path::PathBuf;

use toolbay_dispatch::{Failure, Gate, RequestContext, Window};
use toolbay_os::{blocking, is_rooted, variable};
use toolbay_policy::{DataFolders, Permit, Places, Rights, Route, digest, paths};

use crate::module::PluginModule;

#[derive(Debug, thiserror::Error)]
#[error("{name} is {value:?}. The user can set it to an absolute path.")]
struct RelativeDataFolder {
    name: String,
    value: String,
}

/// Starts a permit's action, with its module's data folders if it has access to data.
pub(crate) async fn redeem_with_data(
    gate: &Gate,
    context: &RequestContext,
    permit: Permit,
) -> Result<Rights, Failure> {
    let rights = permit.redeem();
    if rights.data().is_none() {
        return Ok(rights);
    }
    let (gate, context) = (gate.clone(), context.clone());
    blocking(move || {
        let folders =
            locate(gate.places(), &context, &rights.action().module).map_err(Failure::error)?;
        Ok(rights.with_data(folders))
    })
    .await
}

/// The rights under which a window reads a module's data, or None if it may not.
pub(crate) async fn reading_rights(
    gate: &Gate,
    window: &Window,
    module: &PluginModule,
) -> Option<Rights> {
    let action = &module.description()?.reading;
    let (context, permit) = gate.permit(window, action, Route::Direct).await.ok()?;
    redeem_with_data(gate, &context, permit).await.ok()
}

/// This blocks.
fn locate(
    places: &Places,
    context: &RequestContext,
    module: &str,
) -> Result<DataFolders, RelativeDataFolder> {
    let settings = context.config().plugin(module);
    let named = settings
        .data_dir_env
        .as_deref()
        .and_then(|name| Some((name, variable(&context.window.environment, name)?)));
    let chosen = match named {
        Some((name, value)) if !is_rooted(value) => {
            return Err(RelativeDataFolder { name: name.into(), value: value.into() });
        }
        Some((_, value)) => Some(PathBuf::from(value)),
        None => settings.data_dir,
    };
    let chosen = chosen.and_then(|folder| context.policy.locate(&folder));
    let (data, cache) = (paths::resolve(&places.data), paths::resolve(&places.cache));
    // No module's name starts with a dot, so these lie outside every shared folder.
    let private = |kind: &str, name: String| data.join(kind).join(module).join(digest(name));
    let shared = chosen.clone().unwrap_or_else(|| paths::resolve(&data.join(module)));
    Ok(DataFolders {
        is_shared_chosen: chosen.is_some(),
        workspace: private(".workspaces", context.workspace().name()),
        project: private(".projects", context.project()),
        scratch: cache
            .join("data")
            .join(module)
            .join(digest(shared.as_os_str().as_encoded_bytes())),
        shared,
    })
}
