//! What a persona's grant lacks for a module's tools, in the words of `config.toml`.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use toml_edit::{Table, TableLike};

use crate::capability::Unmet;
use crate::{Action, GrantEditError, HttpTerms, Need, Needs, Persona, Policy};

/// The tools of a module that a persona withholds for want of a grant.
#[derive(Debug, Serialize)]
pub struct Shortfall {
    /// How many tools that is.
    pub withheld: usize,
    /// How many the module has.
    pub tools: usize,
    /// The table and the keys that would grant them.
    pub toml: String,
    /// The file that must have those.
    pub file: PathBuf,
    /// Whether that is a policy, and not the user's own.
    pub is_in_policy: bool,
    #[serde(skip)]
    needs: Needs,
}

impl Policy {
    /// None if the persona grants all that the module's tools need.
    pub fn shortfall<'a>(
        self: &Arc<Self>,
        persona: &Persona,
        module: &str,
        tools: impl Iterator<Item = &'a Action>,
    ) -> Option<Shortfall> {
        let mut anywhere = self.for_workspace(None, None);
        anywhere.root = Some("/".into());
        let lacks = |persona: &Persona, need: &Need| {
            need.with_rules(|rules| match rules.check(persona.grant(module), &anywhere) {
                Ok(()) | Err(Unmet::NoFolder) => false,
                Err(Unmet::NotGranted) => true,
                Err(Unmet::NoCluster) => !rules.is_answered_by(persona.grant(module)),
            })
        };
        let unmet =
            |tool: &Action| Vec::from_iter(tool.effective_needs().filter(|it| lacks(persona, it)));
        let unmet: Vec<Vec<Need>> = tools.map(unmet).collect();
        let withheld = unmet.iter().filter(|needs| !needs.is_empty()).count();
        let needs: Needs = unmet.iter().flatten().cloned().collect();
        let mut limits = persona.limits.iter();
        let limit = limits.find(|limit| needs.iter().any(|need| lacks(&limit.persona, need)));
        (withheld > 0).then(|| Shortfall {
            withheld,
            tools: unmet.len(),
            toml: format!("{}\n{}", header(&persona.name, module), needs.lines().join("\n")),
            file: limit.map_or(&self.file, |limit| &limit.file).clone(),
            is_in_policy: limit.is_some(),
            needs,
        })
    }
}

impl Shortfall {
    /// Adds what is lacking to a `grants.<module>` table.
    pub fn grant(&self, table: &mut dyn TableLike) -> Result<(), GrantEditError> {
        self.needs.grant(table)
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { withheld, tools, toml, file, .. } = self;
        let file = file.display();
        write!(
            formatter,
            "{withheld} of {tools} tools are withheld. In {file}, this grants them:\n{toml}"
        )
    }
}

impl Needs {
    /// The keys of a grant that meets them, as they would stand in `config.toml`.
    pub fn lines(&self) -> Vec<String> {
        let mut table = Table::new();
        // Only a key that is there already can have another form.
        let _ = self.grant(&mut table);
        table.to_string().lines().map(str::to_owned).collect()
    }

    fn grant(&self, table: &mut dyn TableLike) -> Result<(), GrantEditError> {
        let terms = HttpTerms::default();
        self.iter().try_for_each(|need| need.with_rules(|rules| rules.grant(table, &terms)))
    }
}

fn header(persona: &str, module: &str) -> String {
    let [persona, module] = [persona, module].map(toml_edit::Key::new);
    format!("[personas.{persona}.grants.{module}]")
}
