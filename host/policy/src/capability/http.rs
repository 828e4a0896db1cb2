//! The http capability: requests to the hosts that are both declared and granted.

use toml_edit::{Array, InlineTable, TableLike, value};

use super::{Remedy, Rules, Unmet, granted_if};
use crate::http::{self, HostPattern, HttpGrant};
use crate::{Capability, Grant, GrantEditError, HttpTerms, Need, Rights, WorkspacePolicy};

pub(super) struct Http<'a>(pub &'a [HostPattern]);

impl Http<'_> {
    fn hosts(&self) -> Vec<String> {
        self.0.iter().map(ToString::to_string).collect()
    }

    /// The entries of a grant that reach one of the declared hosts.
    fn entries<'a>(&self, grant: &'a Grant) -> impl Iterator<Item = &'a HttpGrant> {
        let entries = grant.http.iter().flatten();
        entries.filter(|entry| self.0.iter().any(|host| host.overlaps(&entry.host)))
    }
}

impl Rules for Http<'_> {
    fn check(&self, grant: &Grant, _: &WorkspacePolicy) -> Result<(), Unmet> {
        granted_if(self.entries(grant).next().is_some())
    }

    fn remedy(&self) -> Remedy {
        let hosts = self.hosts();
        let example = hosts.iter().find(|host| *host != "*").map_or("<host>", String::as_str);
        Remedy::new(
            format!("to reach {}", hosts.join(", ")),
            format!("http = [{{ host = \"{example}\" }}]"),
        )
    }

    fn parts(&self) -> Vec<Need> {
        self.0.iter().map(|host| Need::Http(vec![host.clone()])).collect()
    }

    fn question(&self) -> String {
        match self.hosts().join(", ").as_str() {
            "*" => "send requests to any public host".into(),
            hosts => format!("send requests to {hosts}"),
        }
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        let is_within = |narrow: &str, wide: &str| {
            wide.strip_prefix('*').is_some_and(|ending| narrow.ends_with(ending))
        };
        let granted = || grant.http.iter().flatten().map(|entry| entry.host.to_string());
        self.hosts().iter().all(|host| {
            granted().any(|granted| {
                granted == *host || is_within(&granted, host) || is_within(host, &granted)
            })
        })
    }

    fn grant(&self, table: &mut dyn TableLike, terms: &HttpTerms) -> Result<(), GrantEditError> {
        let list = table.entry("http").or_insert(value(Array::new()));
        list.make_value();
        let entries = list.as_array_mut().ok_or(GrantEditError::NotList)?;
        for host in self.hosts() {
            let known = entries.iter().position(|entry| {
                entry.as_inline_table().and_then(|entry| entry.get("host")?.as_str()) == Some(&host)
            });
            let position = known.unwrap_or_else(|| {
                entries.push(InlineTable::from_iter([("host", host)]));
                entries.len() - 1
            });
            let entry = entries.get_mut(position).and_then(toml_edit::Value::as_inline_table_mut);
            let entry = entry.ok_or(GrantEditError::NotListOfTables)?;
            let methods =
                Array::from_iter(terms.methods.iter().map(|method| method.trim().to_uppercase()));
            entry.extend((!methods.is_empty()).then_some(("methods", methods)));
            entry.extend(terms.credential.iter().map(|name| ("credential", name)));
            entry.fmt();
        }
        Ok(())
    }
}

impl Rights {
    /// The requests that the call may send.
    pub fn http(&self) -> http::Rules {
        let Some(Need::Http(declared)) = self.need(Capability::Http) else {
            return http::Rules::default();
        };
        let credentials = &self.policy().policy().credentials;
        let with_credential = |entry: &HttpGrant| {
            (entry.clone(), entry.credential.as_ref().map(|name| credentials[name].clone()))
        };
        let granted = Http(&declared).entries(self.grant()).map(with_credential).collect();
        http::Rules { declared, granted }
    }
}
