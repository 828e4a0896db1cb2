//! Editing a list of names, with its comments kept.

use toml_edit::{Array, Value};

/// Takes a name out of a list. In a list with comments, its line becomes a comment too, so that
/// each stays with the name that it is about.
pub fn remove_from(list: &mut Array, name: &str) {
    if list.to_string().contains('#') {
        change_line(list, |line| holds_only(line, name).then(|| format!("# {line}")));
    }
    remove_items(list, name);
}

/// Undoes [`remove_from`], if that left a comment. Returns whether it did.
pub(super) fn restore_in(list: &mut Array, name: &str) -> bool {
    change_line(list, |line| {
        line.strip_prefix("# ").filter(|rest| holds_only(rest, name)).map(str::to_owned)
    })
}

fn holds_only(line: &str, name: &str) -> bool {
    let names = format!("[{line}\n]").parse::<Value>().ok();
    let names = names.as_ref().and_then(Value::as_array);
    names.is_some_and(|names| names.iter().map(Value::as_str).eq([Some(name)]))
}

/// Replaces the first line that `change` accepts, after its indentation, if the list stays valid.
fn change_line(list: &mut Array, change: impl Fn(&str) -> Option<String>) -> bool {
    let mut bare = list.clone();
    bare.decor_mut().clear();
    let text = bare.to_string();
    let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
    let is_found = lines.iter_mut().any(|line| {
        let indentation = line.len() - line.trim_start().len();
        let changed = change(&line[indentation..]);
        changed.map(|changed| line.replace_range(indentation.., &changed)).is_some()
    });
    match lines.join("\n").parse() {
        Ok(Value::Array(mut changed)) if is_found => {
            *changed.decor_mut() = list.decor().clone();
            *list = changed;
            true
        }
        _ => false,
    }
}

/// What stands before an item, which may be a comment on the one above, goes to the next.
fn remove_items(list: &mut Array, name: &str) {
    while let Some(position) =
        Vec::from_iter(list.iter()).iter().position(|item| item.as_str() == Some(name))
    {
        let removed = list.remove(position);
        let text = |raw: Option<&toml_edit::RawString>| {
            raw.and_then(|raw| raw.as_str()).unwrap_or_default().to_owned()
        };
        let around = text(removed.decor().prefix()) + &text(removed.decor().suffix());
        let comments =
            if around.contains('#') { around.trim_end().to_owned() + "\n" } else { String::new() };
        let joined = |next: String| {
            if comments.is_empty() {
                next
            } else {
                comments.clone() + next.strip_prefix('\n').unwrap_or(&next)
            }
        };
        match list.get_mut(position) {
            Some(next) if position == 0 && !text(next.decor().prefix()).contains('\n') => {
                next.decor_mut().set_prefix(around)
            }
            Some(next) => {
                let prefix = joined(text(next.decor().prefix()));
                next.decor_mut().set_prefix(prefix);
            }
            None => list.set_trailing(joined(text(Some(list.trailing())))),
        }
    }
}
