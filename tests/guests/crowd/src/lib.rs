//! A plugin with 2,000 tools: each of 40 actions on each of 50 things.

#![cfg(target_family = "wasm")]

use toolbay_sdk::__private::serde_json::{Value, json};
use toolbay_sdk::bindings::exports::toolbay::plugin::tools::{Guest, Output};

const ACTIONS: &str = "create delete list rename archive restore export import count validate approve reject assign \
    publish schedule cancel duplicate share lock unlock tag translate print encrypt compare audit measure forecast \
    refund renew transfer upload download preview sign verify escalate pause resume inspect";
const THINGS: &str = "invoice customer order ticket calendar meeting contract employee vehicle warehouse shipment \
    recipe playlist photo video article newsletter coupon subscription payment budget survey lesson exam patient \
    prescription flight hotel reservation tenant lease sensor alarm firewall certificate domain mailbox database \
    backup dashboard spreadsheet drawing podcast donation volunteer harvest tractor orchard barrel bottle";

struct Crowd;

impl Guest for Crowd {
    fn manifest() -> String {
        let tool = |action: &str, thing: &str| {
            json!({
                "name": format!("{thing}_{action}"),
                "description": format!("Lets you {action} one {thing} of the organization."),
                "inputSchema": { "type": "object", "properties": { "id": { "type": "string" } } },
                "destructive": (action, thing) == ("delete", "invoice"),
            })
        };
        let tools = THINGS
            .split_whitespace()
            .flat_map(|thing| ACTIONS.split_whitespace().map(move |action| tool(action, thing)));
        json!({ "name": "crowd", "version": "1", "tools": tools.collect::<Value>() }).to_string()
    }

    fn call(name: String, _: String) -> Result<Output, String> {
        Ok(Output::Text(name))
    }
}

toolbay_sdk::bindings::export!(Crowd);
