//! Workbooks, contexts, their events, and search over their documents.

mod contexts;
mod durability;
mod editing;
mod events;
mod listing;
mod retrieval;

use std::path::PathBuf;

use crate::support::*;

const RESEARCHER: &str = "default_persona = 'researcher'\n";
const TIME: &str = "2026-03-01T10:00:00.000Z";

/// A home with a data folder as the desktop app leaves it: a workbook in today's form, one in the
/// older form, and a context that is not active.
struct Desk {
    home: Home,
    data: PathBuf,
}

impl Desk {
    fn new(config: &str) -> Self {
        let home = Home::new(config);
        let data = home.folder("insight");
        let entry = |id: &str, path: &str| json!({"docId": id, "filename": path.rsplit('/').next(), "path": path, "addedAt": TIME, "starred": true});
        let documents = [
            entry("d1", "documents/map.md"),
            entry("d2", "documents/hives/queens.csv"),
            entry("d3", "documents/sales/prices.txt"),
        ];
        let bees = json!({"id": "bees", "name": "Bee Keeping", "created": TIME, "updated": TIME, "colour": "amber", "folders": ["hives", "sales", "empty"], "documents": documents});
        let old = |path: &str| json!({"filename": "a.txt", "path": path, "addedAt": TIME});
        let wax = json!({"id": "wax", "name": "Wax", "created": TIME, "updated": TIME, "documents": [old("documents\\moulds\\a.txt"), old("a.txt")]});
        let context = json!({"id": "c1", "name": "Hive work", "workbook_ids": ["bees"], "folders": ["hives"], "created": "2026-03-02T11:00:00.123456+00:00", "pinned": 1});
        plant(
            &data,
            &[
                ("workbooks/bees/workbook.json", &bees.to_string()),
                ("workbooks/bees/documents/map.md", "The honey shed is by the gate."),
                ("workbooks/bees/documents/hives/queens.csv", "hive;honey\nnorth;12,5\n"),
                ("workbooks/bees/documents/sales/prices.txt", "Honey costs nine."),
                ("workbooks/wax/workbook.json", &format!("\u{feff}{wax:#}").replace('\n', "\r\n")),
                ("workbooks/wax/documents/moulds/a.txt", "Rinse off the honey."),
                ("workbooks/wax/documents/a.txt", "Candles need wicks."),
                ("contexts/c1.json", &context.to_string()),
            ],
        );
        Self { home, data }
    }

    fn client(&self, workspace: &str) -> Client {
        let mut command = self.home.serve(self.home.folder(workspace));
        command.env("INSIGHTLM_DATA_DIR", &self.data);
        Client::start(command)
    }

    fn window(&self, workspace: &str) -> Client {
        self.client(workspace).initialize()
    }

    fn stored(&self, file: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.data.join(file)).unwrap()).unwrap()
    }
}

impl Client {
    /// The paths of a result's files or hits, in the order of the alphabet.
    #[track_caller]
    fn paths(&mut self, tool: &str, arguments: Value) -> Vec<String> {
        let result = self.data(tool, arguments);
        let mut paths = column(result.get("files").unwrap_or(&result["results"]), "path");
        paths.iter_mut().for_each(|path| *path = path.replace("documents/", ""));
        paths.sort();
        paths
    }

    #[track_caller]
    fn doc_id(&mut self, workbook: &str, path: &str) -> Value {
        self.data("get_file_metadata", json!({"workbook_id": workbook, "file_path": path}))["file"]
            ["docId"]
            .take()
    }
}
