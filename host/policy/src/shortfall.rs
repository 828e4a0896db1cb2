//! What a persona's grant lacks for a module's tools, in the words of `config.toml`.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use toml_edit::{DocumentMut, Key, Table, TableLike};

use crate::capability::Unmet;
use crate::{Action, GrantEditError, HttpTerms, Need, Needs, Persona, Policy};

/// The tools of a module that a persona withholds, and the smallest grant that gives some of them.
#[derive(Debug, Serialize)]
pub struct Shortfall {
    /// How many tools are withheld.
    pub withheld: usize,
    /// How many the module has.
    pub tools: usize,
    /// A sentence on what to do with the table.
    pub advice: String,
    /// The whole `grants.<module>` table, as it would have to be.
    pub toml: String,
    /// Whether the table is for the user's own file, and leaves nothing to fill in.
    pub can_be_added: bool,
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
            |tool: &Action| tool.effective_needs().filter(|it| lacks(persona, it)).collect();
        let mut unmet: Vec<Needs> = tools.map(unmet).collect();
        let tools = unmet.len();
        unmet.retain(|needs| *needs != Needs::default());
        let needs = Some(lowest_of(&unmet)).filter(|_| !unmet.is_empty())?;

        let mut limits = persona.limits.iter();
        let limit = limits.find(|limit| needs.iter().any(|need| lacks(&limit.persona, need)));
        let file = limit.map_or(&self.file, |limit| &limit.file);
        let written = self.written_grant(file, &persona.name, module);
        let helped = unmet.iter().filter(|own| needs.union(own) == needs).count();
        let [persona, module] = [&*persona.name, module].map(Key::new);
        Some(Shortfall {
            withheld: unmet.len(),
            tools,
            advice: advice(&needs, helped, file, limit.is_some(), !written.is_empty()),
            toml: format!(
                "[personas.{persona}.grants.{module}]\n{}",
                needs.lines_in(written).join("\n")
            ),
            can_be_added: limit.is_none() && !needs.iter().any(is_open_ended),
            needs,
        })
    }

    /// The keys that one file has in a grant, each on a line of its own.
    fn written_grant(&self, file: &Path, persona: &str, module: &str) -> Table {
        let layer = self.layers.iter().find(|layer| layer.file == file);
        let document: DocumentMut = layer.and_then(|it| it.text.parse().ok()).unwrap_or_default();
        let keys = ["personas", persona, "grants", module];
        let grant = keys.iter().try_fold(document.as_item(), |item, key| item.get(key));
        let values =
            grant.and_then(|grant| grant.as_table_like()).into_iter().flat_map(TableLike::iter);
        let values = values.filter_map(|(key, item)| Some((key, item.clone().into_value().ok()?)));
        let mut table: Table = values.collect();
        table.fmt();
        table
    }
}

/// For each capability, the least that helps some tool. Hosts have no order, so all are taken.
fn lowest_of(unmet: &[Needs]) -> Needs {
    let all = || unmet.iter().flat_map(Needs::iter);
    let level = |need: &Need| need.with_rules(|rules| rules.parts().len());
    let is_lowest = |need: &&Need| {
        let mut alike = all().filter(|other| other.capability() == need.capability());
        matches!(need, Need::Http(_)) || alike.all(|other| level(need) <= level(other))
    };
    all().filter(is_lowest).cloned().collect()
}

/// Whether only a person can say which clusters or hosts it is for.
fn is_open_ended(need: &Need) -> bool {
    need.is_for_any_host() || matches!(need, Need::Cluster(_))
}

fn advice(needs: &Needs, helped: usize, file: &Path, is_policy: bool, has_table: bool) -> String {
    let deeds =
        Vec::from_iter(needs.iter().map(|need| need.with_rules(|rules| rules.remedy().need)));
    let who = if is_policy { "Only the policy can grant that. " } else { "" };
    let how = if has_table { "in place of the grant that is there" } else { "at its end" };
    let (deeds, file) = (deeds.join(", and "), file.display());
    format!("{helped} of them need {deeds}. {who}Put this in {file}, {how}:")
}

impl Shortfall {
    /// Adds what is lacking to a `grants.<module>` table.
    pub fn grant(&self, table: &mut dyn TableLike) -> Result<(), GrantEditError> {
        self.needs.iter().try_for_each(|need| grant(need, table))
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { withheld, tools, advice, toml, .. } = self;
        write!(formatter, "{withheld} of {tools} tools are withheld. {advice}\n{toml}")
    }
}

impl Needs {
    /// The keys of a grant that meets them, as they would stand in `config.toml`.
    pub fn lines(&self) -> Vec<String> {
        self.lines_in(Table::new())
    }

    fn lines_in(&self, mut table: Table) -> Vec<String> {
        let mut to_fill_in = Vec::new();
        for need in self.iter() {
            if is_open_ended(need) || grant(need, &mut table).is_err() {
                let remedy = need.with_rules(|rules| rules.remedy());
                let key = format!("{}.{}", remedy.subtable, remedy.setting);
                to_fill_in.push(key.trim_start_matches('.').to_owned());
            }
        }
        table.to_string().lines().map(str::to_owned).chain(to_fill_in).collect()
    }
}

fn grant(need: &Need, table: &mut dyn TableLike) -> Result<(), GrantEditError> {
    need.with_rules(|rules| rules.grant(table, &HttpTerms::default()))
}
