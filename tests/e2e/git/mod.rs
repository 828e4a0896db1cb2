//! The git tools, with the git CLI as the judge of what is right.

mod agreement;
mod bounds;
mod confinement;
mod day;
mod everyday;
mod large_diffs;
mod reads;
mod repeated_status;
mod setups;
mod writes;

use crate::support::*;

const REMOTE: &str = "[personas.developer]\ngrants.git.git = 'remote'\n";

/// A clone named `name` of `server.git`, which is made from `origin` if it is not there yet.
fn clone<'a>(home: &'a Home, origin: &Repo, name: &str, options: &str) -> Repo<'a> {
    let server = home.root.join("server.git");
    if !server.exists() {
        origin.git("clone --quiet --bare --config uploadpack.allowFilter=true . ../server.git");
    }
    origin.git(&format!("clone --quiet {options} file://{} ../{name}", server.display()));
    Repo::at(home, home.root.join(name))
}

fn text_of(repo: &Repo, path: &str) -> String {
    std::fs::read_to_string(repo.path.join(path)).unwrap()
}
