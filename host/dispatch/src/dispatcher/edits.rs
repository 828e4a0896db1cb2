//! What operators change in the console. Each edit applies before it returns.

use jiff::Timestamp;
use toolbay_os::blocking;
use toolbay_policy::{ConfigFile, EditError};

use crate::dispatcher::overview::switchable;
use crate::dispatcher::tools::Dispatcher;

/// Why a persona was not changed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum PersonaEditError {
    #[error(
        "Nothing is saved, because the persona or the module has changed meanwhile. Try again."
    )]
    Outdated,
    #[error(transparent)]
    Edit(#[from] EditError),
}

impl Dispatcher {
    /// Gives a persona a module, or takes it away.
    pub async fn switch_module(
        &self,
        persona: String,
        module: String,
        is_on: bool,
        deadline: Option<Timestamp>,
    ) -> Result<(), PersonaEditError> {
        let snapshot = self.gate.snapshot().await;
        if snapshot.config.policy.personas().all(|known| known.name != persona)
            || switchable(&snapshot.catalog).all(|known| known.name() != module)
        {
            return Err(PersonaEditError::Outdated);
        }
        self.edit(deadline, move |config| config.switch_module(&persona, &module, is_on)).await
    }

    /// Grants a module what its tools lack, if that is still the TOML that the operator has seen.
    pub async fn grant_shortfall(
        &self,
        persona: String,
        module: String,
        seen: &str,
        deadline: Option<Timestamp>,
    ) -> Result<(), PersonaEditError> {
        let snapshot = self.gate.snapshot().await;
        let known = snapshot.config.policy.personas().find(|known| known.name == persona);
        let shortfall = known.and_then(|known| snapshot.shortfall(known, &module));
        let shortfall = shortfall
            .filter(|it| it.can_be_added && it.toml == seen)
            .ok_or(PersonaEditError::Outdated)?;
        self.edit(deadline, move |config| {
            let table = config.table(&["personas", &persona, "grants", &module])?;
            shortfall.grant(table).map_err(|_| EditError::Form("http".into()))
        })
        .await
    }

    /// After the deadline, the operator has been told that nothing was saved.
    async fn edit(
        &self,
        deadline: Option<Timestamp>,
        change: impl FnOnce(&mut ConfigFile<'_>) -> Result<(), EditError> + Send + 'static,
    ) -> Result<(), PersonaEditError> {
        let gate = self.gate.clone();
        let edit = move || {
            let mut config = ConfigFile::open(gate.places())?;
            change(&mut config)?;
            if deadline.is_some_and(|deadline| deadline < Timestamp::now()) {
                return Err(EditError::Locked);
            }
            config.save()
        };
        blocking(edit).await?;
        self.gate.snapshot().await;
        Ok(())
    }
}
