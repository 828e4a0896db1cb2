//! The skills plugin, and the tools capability that it runs on.

mod computing;
mod gate;
mod offers;
mod readiness;
mod running;
mod scripts;

use crate::support::*;

pub fn install(home: &Home, name: &str, text: &str) {
    write(home.toolbay.join(format!("data/skills/{name}.yaml")), text);
}

fn run(name: &str, inputs: Value) -> Value {
    json!({"skill_name": name, "inputs": inputs})
}
