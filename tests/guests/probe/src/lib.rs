//! A guest that misbehaves on request, so that tests can see what the host does about it.

/// Tries the limits of the sandbox.
#[toolbay_sdk::plugin(name = "probe")]
mod probe {
    use std::collections::BTreeMap;
    use std::io::Write;
    use std::time::Duration;
    use std::{fs, hint, thread};

    use toolbay_sdk::capsules::{App, Capsule};
    use toolbay_sdk::data::{self, Part};
    use toolbay_sdk::extraction::isolated;
    use toolbay_sdk::extractor::{Extracted, Section};
    use toolbay_sdk::git::{Operation, Repository};
    use toolbay_sdk::{Result, client, cluster, host, http, model, search, toolbox};

    type Headers = BTreeMap<String, String>;

    /// Stands in for the capsule plugin, and tells what it could reach.
    #[capsules]
    fn describe(app: App) -> Result<Capsule> {
        assert!(app.name != "crash", "as asked");
        let reached = [
            fs::read("README.md").is_ok(),
            fs::read("../other/README.md").is_ok(),
            fs::write("new", "").is_ok(),
        ];
        let entry_points =
            ["README.md", "../other/README.md", "invented.rs", ".env"].map(String::from).into();
        Ok(Capsule { entry_points, ..Capsule::new(format!("own, other, write: {reached:?}")) })
    }

    /// Asks the model, having declared the need.
    #[tool(needs(model))]
    fn summarize(text: String) -> Result<String> {
        summarize_undeclared(text)
    }

    /// Asks the model without.
    #[tool]
    fn summarize_undeclared(text: String) -> Result<String> {
        Ok(model::summarize("probe", &[model::Snippet { path: "text".into(), text }])?.purpose)
    }

    /// The path of one of its data folders.
    #[tool(needs(data = "write"))]
    fn data_folder(part: String) -> Result<String> {
        let parts =
            [("shared", Part::Shared), ("workspace", Part::Workspace), ("project", Part::Project)];
        Ok(data::folder(
            parts.into_iter().find(|(name, _)| *name == part).ok_or("no such part")?.1,
        )?)
    }

    /// Writes a file, with the authority of a tool that has data.
    #[tool(read_only, needs(data = "write"))]
    fn data_write(path: String) -> Result<()> {
        Ok(fs::write(path, "text")?)
    }

    /// Searches files. Its extractor crashes on one that says so, and allocates without end on another.
    #[tool(read_only, needs(data = "read", files = "read", search))]
    fn data_search(paths: Vec<String>) -> Result<String> {
        Ok(format!("{:?}", search::query("text", &paths, 5)?))
    }

    #[extract]
    fn extract(path: String) -> Result<Extracted> {
        let text = fs::read_to_string(path)?;
        let text = match text.strip_prefix("pages:") {
            Some(pages) => {
                let read = |(number, page): (usize, &str)| {
                    isolated(&number.to_string(), || parse(page)).unwrap_or_else(|| "lost".into())
                };
                Vec::from_iter(pages.split(',').enumerate().map(read)).join(",")
            }
            None => parse(&text),
        };
        Ok(Extracted { sections: vec![Section { label: None, text }], warning: None })
    }

    fn parse(text: &str) -> String {
        match text {
            "crash" => panic!("as asked"),
            "allocate" => _ = allocate(),
            "hang" => std::thread::sleep(std::time::Duration::from_secs(3600)),
            _ => {}
        }
        text.into()
    }

    /// Sends an HTTP request as it is told, some number of times, and reports the last answer.
    #[tool(needs(http = ["*"]))]
    fn fetch(
        url: String,
        #[default("GET")] method: String,
        headers: Option<Headers>,
        #[default(0)] body_bytes: usize,
        #[default(1)] times: u32,
    ) -> Result<String> {
        let request = http::Request::new(&method, url).body(vec![b'b'; body_bytes]);
        let request = headers
            .iter()
            .flatten()
            .fold(request, |request, (name, value)| request.header(name, value));
        (1..times).try_for_each(|_| request.clone().send().map(drop))?;
        let response = request.send()?;
        Ok(format!(
            "{} {:?} {:.2000}",
            response.status,
            response.headers,
            String::from_utf8_lossy(&response.body)
        ))
    }

    /// Sends one, having declared only another host.
    #[tool(needs(http = ["localhost"]))]
    fn fetch_elsewhere(url: String) -> Result<String> {
        fetch_undeclared(url)
    }

    /// Sends one without declaring the need.
    #[tool]
    fn fetch_undeclared(url: String) -> Result<String> {
        http::Request::get(url).send()?.text()
    }

    /// Sends a request to a cluster as it is told, with as much access as is granted.
    #[tool(needs(cluster = "write"))]
    fn raw_write(
        name: String,
        method: String,
        path: String,
        headers: Option<Headers>,
        #[default("")] body: String,
    ) -> Result<String> {
        let request = cluster::Request {
            method,
            path,
            headers: headers.into_iter().flatten().collect(),
            body: body.into(),
        };
        let response = cluster::send(&name, &request)?;
        Ok(format!("{} {}", response.status, String::from_utf8_lossy(&response.body)))
    }

    /// The same, although it is marked read-only.
    #[tool(read_only, needs(cluster = "write"))]
    fn raw_read(
        name: String,
        method: String,
        path: String,
        headers: Option<Headers>,
        #[default("")] body: String,
    ) -> Result<String> {
        raw_write(name, method, path, headers, body)
    }

    /// The same, without declaring the need.
    #[tool]
    fn raw_undeclared(name: String, path: String) -> Result<String> {
        raw_write(name, "GET".into(), path, None, String::new())
    }

    /// Calls another tool, some number of times.
    #[tool(needs(tools))]
    fn relay(
        name: String,
        #[default("{}")] arguments: String,
        #[default(1)] times: u32,
    ) -> Result<String> {
        (1..times).try_for_each(|_| toolbox::call(&name, &arguments).map(drop))?;
        Ok(toolbox::call(&name, &arguments)?.text)
    }

    /// Asks the client, or calls a tool that does, perhaps under the data lock.
    #[tool(needs(tools, data = "write"))]
    fn ask(
        #[default(r#"{"type": "object", "properties": {}}"#)] schema: String,
        #[default(false)] of_model: bool,
        #[default(false)] locked: bool,
        #[default(1)] times: u32,
        tool: Option<String>,
    ) -> Result<()> {
        let _lock = locked.then(data::take_lock).transpose()?;
        if let Some(tool) = tool {
            return Ok(toolbox::call(&tool, "{}").map(drop)?);
        }
        let question = match of_model {
            true => client::Question::model("Well?", 10),
            false => client::Question::Form(client::Form { message: "Well?".into(), schema }),
        };
        (0..times).try_for_each(|_| client::ask([("question", question.clone())]).map(drop))
    }

    /// Calls another tool, although it is marked read-only.
    #[tool(read_only, needs(tools))]
    fn relay_reading(name: String, #[default("{}")] arguments: String) -> Result<String> {
        relay(name, arguments, 1)
    }

    /// The same, without declaring the need.
    #[tool]
    fn relay_undeclared(name: String) -> Result<String> {
        relay(name, "{}".into(), 1)
    }

    /// Never returns.
    #[tool(everyday)]
    fn spin() -> Result<()> {
        loop {
            hint::spin_loop();
        }
    }

    /// Blocks in the host.
    #[tool]
    fn sleep(ms: u64) -> Result<()> {
        thread::sleep(Duration::from_millis(ms));
        Ok(())
    }

    /// Allocates without end.
    #[tool]
    fn allocate() -> Result<()> {
        loop {
            hint::black_box(vec![1u8; 1 << 20].leak());
        }
    }

    /// Recurses without end.
    #[tool]
    fn recurse(#[default(0)] depth: u64) -> Result<u64> {
        if depth == u64::MAX {
            return Ok(0);
        }
        Ok(hint::black_box(recurse(hint::black_box(depth + 1))?) + 1)
    }

    /// Panics.
    #[tool]
    fn crash() -> Result<()> {
        panic!("the probe gave up")
    }

    /// Prints what would corrupt a JSON-RPC stream.
    #[tool]
    fn print(lines: u32) -> Result<String> {
        for _ in 0..lines {
            println!(r#"{{"jsonrpc": "printed by the probe"#);
        }
        Ok("printed".into())
    }

    /// Returns a long text.
    #[tool]
    fn long_text(characters: usize) -> Result<String> {
        Ok("é".repeat(characters))
    }

    /// Returns a long list.
    #[tool]
    fn long_list(items: u32) -> Result<Vec<u32>> {
        Ok((0..items).collect())
    }

    /// Counts its calls in a global.
    #[tool]
    fn count() -> Result<u32> {
        use std::sync::atomic::{AtomicU32, Ordering};
        static CALLS: AtomicU32 = AtomicU32::new(0);
        Ok(CALLS.fetch_add(1, Ordering::Relaxed) + 1)
    }

    /// Reports its environment, arguments and input.
    #[tool]
    fn surroundings() -> Result<Vec<String>> {
        let variables = std::env::vars().map(|(name, _)| name);
        let input = std::io::stdin().lines().map_while(std::io::Result::ok);
        Ok(variables.chain(std::env::args()).chain(input).collect())
    }

    /// Connects to a port on loopback.
    #[tool]
    fn connect(port: u16) -> Result<()> {
        std::net::TcpStream::connect((std::net::Ipv4Addr::LOCALHOST, port))?;
        Ok(())
    }

    /// Reports its context and settings.
    #[tool]
    fn context() -> Result<BTreeMap<String, String>> {
        let context = host::context();
        host::log(host::Level::Warn, "the probe looked around");
        let mut report: BTreeMap<String, String> = host::settings()?;
        report.insert("workspace".into(), context.workspace.unwrap_or_default());
        report.insert("project".into(), context.project);
        report.insert("persona".into(), context.persona);
        Ok(report)
    }

    /// Takes one argument of each kind.
    #[tool]
    fn kinds(number: u32, flag: bool, map: BTreeMap<String, u32>, text: String) -> Result<String> {
        Ok(format!("{number} {flag} {map:?} {text}"))
    }

    /// Claims to destroy something.
    #[tool(destructive)]
    fn destroy() -> Result<()> {
        Ok(())
    }

    /// Has a parameter that is called as the host's own is.
    #[tool(read_only)]
    fn own_root(root: String) -> Result<String> {
        Ok(format!("{root} in {}", toolbay_sdk::host::context().workspace.unwrap_or_default()))
    }

    /// Reads a file without declaring the need.
    #[tool]
    fn undeclared_read(path: String) -> Result<String> {
        Ok(fs::read_to_string(path)?)
    }

    /// Opens the repository without declaring the need.
    #[tool]
    fn undeclared_git() -> Result<()> {
        Repository::open(None)?;
        Ok(())
    }

    /// Writes a file although it is marked read-only.
    #[tool(read_only, needs(files = "write"))]
    fn read_only_write(path: String) -> Result<()> {
        Ok(fs::write(path, "written")?)
    }

    /// Stages files although it is marked read-only.
    #[tool(read_only, needs(git = "write"))]
    fn read_only_stage() -> Result<()> {
        Repository::open(None)?.apply(&Operation::Add(vec![".".into()]))?;
        Ok(())
    }

    /// Appends a byte to a file every few milliseconds, for ever.
    #[tool(needs(files = "write"))]
    fn heartbeat(path: String) -> Result<()> {
        loop {
            append(&path)?;
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Appends a byte to a file, then never returns.
    #[tool(needs(files = "write"))]
    fn mark_and_spin(path: String) -> Result<()> {
        append(&path)?;
        spin()
    }

    fn append(path: &str) -> std::io::Result<()> {
        fs::File::options().create(true).append(true).open(path)?.write_all(b".")
    }

    /// Performs one file operation, and returns whatever it learned.
    #[tool(needs(files = "write"))]
    fn file_operation(name: String, path: String, #[default("")] other: String) -> Result<String> {
        match name.as_str() {
            "read" => return Ok(fs::read_to_string(path)?),
            "size" => return Ok(fs::metadata(path)?.len().to_string()),
            "read_link" => return Ok(fs::read_link(path)?.display().to_string()),
            "list" => {
                let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name()));
                return Ok(format!("{:?}", names.collect::<Result<Vec<_>>>()?));
            }
            "write" => fs::write(path, "written")?,
            "append" => append(&path)?,
            "touch" => fs::File::open(path)?.set_modified(std::time::UNIX_EPOCH)?,
            "copy" => drop(fs::copy(path, other)?),
            "rename" => fs::rename(path, other)?,
            "hard_link" => fs::hard_link(path, other)?,
            #[expect(deprecated, reason = "its successor is not stable on WASI")]
            "symlink" => fs::soft_link(path, other)?,
            "create_dir" => fs::create_dir_all(path)?,
            "remove_file" => fs::remove_file(path)?,
            "remove_dir" => fs::remove_dir_all(path)?,
            _ => return Err(format!("no operation {name}").into()),
        }
        Ok(String::new())
    }
}
