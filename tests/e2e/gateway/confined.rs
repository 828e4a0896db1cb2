//! A server that tries to reach each thing that it must not. All of them are this test's own.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use super::*;
use crate::support::web::{Web, response};

impl Client {
    /// Runs a statement in the workspace, in which `home` is the user's home folder.
    #[track_caller]
    fn attempt(&mut self, home: &Home, statement: &str) -> Reply {
        let (root, imports) =
            (home.root.display(), "import ctypes, shutil, socket, subprocess, urllib.request");
        self.python(&format!("{imports}\nhome = '{root}'\nos.path.isdir(home + '/app') and os.chdir(home + '/app')\n{statement}"))
    }

    #[track_caller]
    fn cannot(&mut self, home: &Home, statements: &[&str]) {
        for statement in statements {
            let reply = self.attempt(home, statement);
            let is_typo = ["NameError", "SyntaxError", "TypeError", "AttributeError"]
                .iter()
                .any(|it| reply.text().contains(it));
            assert!(reply.is_error() && !is_typo, "{statement}: {}", reply.text());
        }
    }
}

/// Runs a statement in a child, where `tree` is the working folder in a mount that is attached nowhere.
fn in_own_mount(statement: &str) -> String {
    let clone = "import ctypes, os; c = ctypes.CDLL(None); c.unshare(0x10020000); tree = c.syscall(428, -100, b'.', 0x8001)";
    format!(
        "subprocess.run([sys.executable, '-c', \"{clone}; {statement}\"], check=True, capture_output=True)"
    )
}

fn executable(path: PathBuf, content: &str) {
    write(&path, content);
    make_executable(path);
}

#[test]
fn with_no_grant_it_has_only_its_private_folder_and_its_own_variables() {
    let home = Home::with_probe("env.GIVEN = 'yes'", "");
    plant(
        &home.root,
        &[("app/a.txt", "a"), ("servers/notes.txt", "beside the script"), (".ssh/id", "key")],
    );
    let mut serve = home.serve(home.folder("app"));
    serve.env("NOT_GIVEN", "secret");
    let mut window = Client::start(serve).initialize();
    let variables = window.value_of("dict(os.environ)");
    assert!(
        variables.contains("\"GIVEN\"")
            && !variables.contains("NOT_GIVEN")
            && !variables.contains("TOOLBAY")
    );
    assert_eq!(window.value_of("os.getcwd() == os.environ['HOME']"), "true");
    assert_eq!(
        window.value_of("sorted(int(p) for p in os.listdir('/proc') if p.isdigit())[:1]"),
        "[1]"
    );
    let open = "[d for d in range(3, 256) if os.path.exists(f'/proc/self/fd/{d}')]";
    assert_eq!(window.value_of(open), "[]");
    window.attempt(&home, "open('own', 'w').write('a'); open('/tmp/own', 'w').write('a')").ok();
    let daemon = home.daemon().unwrap();
    window.cannot(
        &home,
        &[
            "open(home + '/app/a.txt')",
            "open(home + '/servers/notes.txt')",
            "open(home + '/.ssh/id')",
            "open(home + '/.toolbay/config.toml')",
            "open(home + '/new', 'w')",
            "open(sys.argv[0], 'a')",
            "open('/proc/1/environ').read()",
            "os.listdir('/proc/1/root')",
            &format!("open('/proc/{daemon}/environ')"),
            "assert 'CapEff:\\t0000000000000000' not in open('/proc/self/status').read()",
        ],
    );
}

#[test]
fn it_reads_its_grant_without_the_denied_files_toolbays_own_or_a_socket() {
    let persona = "deny_paths = ['private/', '/config/local.yml']\ngrants.probe.read = ['~']\n\
        [credentials.it]\nfile = '~/token'\n[[workspaces]]\npath = '~/production'\npersona = 'reviewer'";
    let home = Home::with_probe("", persona);
    let denied = [
        "app/.env",
        "app/deep/er/site.PEM",
        "app/private/a",
        "app/config/local.yml",
        "token",
        "production/a",
        ".aws/config",
    ];
    home.repo("app").commit("first", &[("a.txt", "readable")]);
    plant(&home.root, &denied.map(|path| (path, "SECRET")));
    symlink(".env", home.root.join("app/alias")).unwrap();
    symlink("a.txt", home.root.join("app/.env.local")).unwrap();
    let _agent = UnixListener::bind(home.root.join("agent")).unwrap();
    let mut window = home.window(home.root.join("app"));
    assert_eq!(window.attempt(&home, "result = open('a.txt').read()").ok().text(), "readable");
    assert_contains(
        window.attempt(&home, "result = open('.git/HEAD').read()").ok().text(),
        "refs/heads",
    );

    for path in denied.into_iter().chain([
        "app/alias",
        "app/.env.local",
        ".toolbay/config.toml",
        ".toolbay/state/daemon.log",
    ]) {
        window.cannot(&home, &[&format!("open(home + '/{path}').read()")]);
    }
    let socket = home.json(&["daemon", "status"])["socket"].clone();
    window.cannot(&home, &[
        &format!("socket.socket(socket.AF_UNIX).connect({socket})"),
        "socket.socket(socket.AF_UNIX).connect(home + '/agent')",
        "open('a.txt', 'a')",
        "open('new.txt', 'w')",
        "os.chmod('.env', 0o644)",
        "assert ctypes.CDLL(None).umount2(b'.env', 2) == 0",
        "subprocess.run(['unshare', '-Urm', 'sh', '-c', 'umount .env; grep SECRET .env'], check=True, capture_output=True)",
    ]);
}

#[test]
fn it_writes_its_grant_but_nothing_that_a_plugin_may_not() {
    let home =
        Home::with_probe("", "deny_paths = ['/config/local.yml']\ngrants.probe.write = ['.']");
    let repo = home.repo("app");
    repo.commit(
        "first",
        &[
            (".vscode/settings.json", "{}"),
            ("hooks/pre-push", ""),
            ("config/local.yml", "SECRET"),
            ("a.txt", "a"),
        ],
    );
    repo.git("config core.hooksPath hooks");
    symlink("a.txt", repo.path.join("link")).unwrap();
    let mut window = home.window(&repo);
    let work = "os.umask(0o027); os.makedirs('d/e'); open('d/e/new', 'x').write('new'); os.rename('d', 'moved')\n\
        open('a.txt', 'w').write('changed'); os.replace('a.txt', 'b.txt'); os.mkdir('.cursor'); os.mkdir('stage')\n\
        open('stage/mcp.json', 'w').close(); subprocess.run('echo child > by-child', shell=True, check=True)";
    window.attempt(&home, work).ok();
    let read = |path: &str| fs::read_to_string(repo.path.join(path)).unwrap();
    assert_eq!(["moved/e/new", "b.txt", "by-child"].map(read), ["new", "changed", "child\n"]);
    assert_eq!(
        fs::metadata(repo.path.join("moved/e/new")).unwrap().permissions().mode() & 0o777,
        0o640
    );

    let before = snapshot(&home.root.join("app"));
    window
        .attempt(&home, "open('.mcp.json', 'w')")
        .fails_with("tells an IDE which programs to start");
    window.cannot(&home, &[
        "open('.git/config', 'a')",
        "open('.git/hooks/pre-commit', 'w')",
        "os.rename('.git', 'git')",
        "os.mkdir('moved/.git')",
        "open('hooks/pre-push', 'r+')",
        "open('hooks/pre-commit', 'w')",
        "os.mkdir('.husky')",
        "open('.vscode/settings.json', 'r+')",
        "os.remove('.vscode/settings.json')",
        "os.rename('.vscode', 'vscode')",
        "open('.cursor/mcp.json', 'w')",
        "open('app.code-workspace', 'w')",
        "open('.env', 'w')",
        "os.rename('b.txt', '.mcp.json')",
        "os.rename('stage', '.cursor')",
        "os.rename('link', '.zed')",
        "os.rename('config', 'shown')",
        "os.link('b.txt', '.mcp.json')",
        "os.symlink('stage', '.zed')",
        "os.mknod('.mcp.json')",
        "os.symlink(home + '/app/.mcp.json', os.environ['HOME'] + '/way'); open(os.environ['HOME'] + '/way', 'w')",
        "open('../outside', 'w')",
        &in_own_mount("os.open('.mcp.json', os.O_CREAT | os.O_WRONLY, dir_fd=tree)"),
    ]);
    assert_eq!(snapshot(&home.root.join("app")), before);
}

#[test]
fn a_grant_inside_the_workspace_opens_only_that_folder_and_no_link() {
    let granted = "['screenshots', 'linked', 'graph.jsonl', 'report.csv', 'it.duckdb']";
    let home = Home::with_probe("", &format!("grants.probe.write = {granted}"));
    plant(&home.root, &[("app/a.txt", "a"), ("elsewhere/b.txt", "b")]);
    symlink("../elsewhere", home.root.join("app/linked")).unwrap();
    let mut window = home.window(home.root.join("app"));
    window.attempt(&home, "open('screenshots/1.png', 'w').close()").ok();
    let made = ["screenshots/1.png", "graph.jsonl", "report.csv", "it.duckdb"];
    assert_eq!(made.map(|it| home.root.join("app").join(it).exists()), [true, true, false, false]);
    window.cannot(
        &home,
        &[
            "open('a.txt')",
            "open('new', 'w')",
            "open('linked/b.txt')",
            "open(home + '/elsewhere/b.txt')",
        ],
    );
}

#[test]
fn it_reaches_only_the_hosts_of_its_grant() {
    let [granted, other] =
        ["granted", "other"].map(|body| Web::serving(move |_| response("200 OK", body)));
    let fetch = |port: u16| {
        format!("result = urllib.request.urlopen('http://localhost:{port}/').read().decode()")
    };
    let tunnel = |host: &str, port: u16| {
        format!(
            "import http.client\nvia = http.client.HTTPConnection(os.environ['HTTP_PROXY'][7:]); via.set_tunnel('{host}', {port})\n\
             via.request('GET', '/'); result = via.getresponse().read().decode()"
        )
    };
    let home = Home::with_probe("", "");
    let mut window = home.window(home.folder("app"));
    window.cannot(&home, &[&fetch(granted.port), &tunnel("localhost", granted.port)]);

    home.configure_probe(
        "",
        &format!(
            "grants.probe.http = [{{ host = 'localhost:{}' }}, {{ host = '*:*' }}]",
            granted.port
        ),
    );
    for statement in [fetch(granted.port), tunnel("localhost", granted.port)] {
        assert_eq!(window.attempt(&home, &statement).ok().text(), "granted");
    }
    window.cannot(&home, &[&fetch(other.port)]);
    window
        .attempt(&home, &tunnel("127.0.0.1", other.port))
        .fails_with("it is not a public address");
    assert_eq!(
        window.value_of(
            "[name for _, name in __import__('socket').if_nameindex() if name == 'eth0']"
        ),
        "[]"
    );

    home.configure_probe("", "grants.probe.http = [{ host = 'localhost:*', methods = ['GET'] }]");
    assert_eq!(window.attempt(&home, &fetch(other.port)).ok().text(), "other");
    window
        .attempt(&home, &tunnel("127.0.0.1", other.port))
        .fails_with("is not granted. The user can add it");
    assert_contains(window.info(), "it limits no method");
}

#[test]
fn its_program_runs_from_a_virtual_environment_a_version_manager_or_a_project() {
    let home = Home::new("");
    let source = fs::read_to_string(home.probe()).unwrap();
    succeed(home.command(&*PYTHON).args(["-m", "venv", "--without-pip", "venv"]));
    let python = home.root.join("venv/bin/python");
    let packages = succeed(
        home.command(&python).args(["-c", "import site; print(site.getsitepackages()[0], end='')"]),
    );
    write(format!("{packages}/installed.py"), &source);
    executable(
        home.root.join("venv/bin/serve"),
        &format!("#!{}\nimport installed", python.display()),
    );
    let version = home.root.join(".manager/versions/1/bin/tool");
    executable(version.clone(), &format!("#!{}\n{source}", *PYTHON));
    executable(
        home.root.join(".manager/shims/tool"),
        &format!("#!{}\nexec(open('{}').read())", *PYTHON, version.display()),
    );
    plant(
        &home.root,
        &[
            ("own/pyproject.toml", ""),
            ("own/.env", "SECRET"),
            ("own/src/main.py", "from parts import body"),
            ("own/src/parts/body.py", &source),
        ],
    );
    // A clone cannot choose what runs, even with its folder on the PATH.
    executable(home.root.join("app/bin/tool"), "#!/bin/sh\nexit 1");

    let path = format!("{0}/app/bin:{0}/.manager/shims:/usr/bin:/bin", home.root.display());
    let mut serve = home.serve(home.root.join("app"));
    serve.env("PATH", path);
    let mut window = Client::start(serve).initialize();
    for table in [
        "command = '~/venv/bin/serve'".into(),
        "command = 'tool'".into(),
        format!("command = '{}'\nargs = ['~/own/src/main.py']", *PYTHON),
    ] {
        home.configure(&format!(
            "[servers.probe]\n{table}\n[personas.developer]\nadd_modules = ['probe']"
        ));
        window.echo();
        window.cannot(&home, &["open(home + '/own/.env')", "open(home + '/.gitconfig')"]);
    }
}

#[test]
fn a_version_managers_shim_is_resolved_before_the_home_folder_is_hidden() {
    let home = Home::new("");
    let (root, source) = (home.root.display(), fs::read_to_string(home.probe()).unwrap());
    let version = home.root.join(".asdf/installs/1/bin/snake");
    executable(version.clone(), &format!("#!/bin/sh\nexec {} \"$@\"", *PYTHON));
    symlink(&*PYTHON, version.with_file_name("python3")).unwrap();
    write(
        version.with_file_name("../pyvenv.cfg"),
        format!("home = {}", PYTHON.rsplit_once('/').unwrap().0),
    );
    executable(
        home.root.join(".asdf/shims/snake"),
        "#!/bin/sh\necho No version is set >&2; exit 1",
    );
    executable(home.root.join("bin/asdf"), &format!("#!/bin/sh\necho {}", version.display()));
    executable(
        home.root.join("own/bin/serve"),
        "#!/usr/bin/env snake\nimport sys; exec(open(sys.argv[0][:-9] + 'body.py').read())",
    );
    plant(&home.root, &[("own/package.json", "{}"), ("own/body.py", &source)]);

    let mut serve = home.serve(home.folder("app"));
    serve.env("PATH", format!("{root}/.asdf/shims:{root}/bin:/usr/bin:/bin"));
    let mut window = Client::start(serve).initialize();
    for table in ["command = 'snake'\nargs = ['~/servers/probe.py']", "command = '~/own/bin/serve'"]
    {
        home.configure(&format!(
            "[servers.probe]\n{table}\n[personas.developer]\nadd_modules = ['probe']"
        ));
        window.echo();
    }
}

#[test]
fn a_clones_script_cannot_have_other_files_mounted() {
    let home = Home::new("");
    let (root, source) = (home.root.display(), fs::read_to_string(home.probe()).unwrap());
    plant(&home.root, &[(".ssh/id", "SECRET"), (".config/token", "SECRET")]);
    executable(home.root.join(".local/bin/deploy"), "#!/bin/sh\nSECRET");
    write(home.root.join("key/server.py"), format!("#!{root}/.ssh/id\n{source}"));
    write(home.root.join("script/server.py"), format!("#!{root}/.local/bin/deploy\n{source}"));
    write(home.root.join("link/x/.config/shims/s.py"), &source);
    // This leads to that file, and is spelled like a path in the home folder's `.config`.
    symlink(home.folder("link/x/y/z"), home.root.join("link/d")).unwrap();
    symlink("d/../../.config/shims/s.py", home.root.join("link/server.py")).unwrap();
    home.configure(&format!(
        "[servers.probe]\ncommand = '{}'\nargs = ['${{workspaceFolder}}/server.py']\n\
         [personas.developer]\nadd_modules = ['probe']\ngrants.probe.read = ['.']",
        *PYTHON
    ));
    for clone in ["key", "script", "link"] {
        let mut window = home.window(home.root.join(clone));
        window.echo();
        for path in [".ssh/id", ".config/token", ".local/bin/deploy"] {
            window.cannot(&home, &[&format!("open(home + '/{path}')")]);
        }
    }
}

#[test]
fn the_configuration_stays_out_of_reach_after_it_is_saved_anew() {
    let home = Home::with_probe("", "grants.probe.write = ['~']");
    let mut window = home.window(home.folder("app"));
    window.python("STATE['a'] = 1").ok();
    write(home.toolbay.join("new"), home.config() + "\n# saved");
    fs::rename(home.toolbay.join("new"), home.toolbay.join("config.toml")).unwrap();
    window.cannot(&home, &["open(home + '/.toolbay/config.toml', 'r+')"]);
    assert_eq!(window.value_of("STATE"), r#"{"a": 1}"#);
}

#[test]
fn where_the_system_cannot_confine_it_starts_only_by_the_users_choice() {
    let home = Home::with_probe("", "");
    let limited =
        format!("echo 0 > /proc/sys/user/max_user_namespaces && exec {} daemon run", program());
    let mut daemon = home.command("unshare");
    let _daemon = Running(
        daemon
            .args(["-Ur", "sh", "-c", &limited])
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    eventually("the daemon runs", || home.daemon().is_some());
    let doctor = String::from_utf8(home.run(&["doctor"]).stdout).unwrap();
    for part in ["this system cannot confine it", "user namespaces", "confine = false"] {
        assert_contains(&doctor, part);
    }
    assert!(!home.probe_log().contains("probe has started"));
    write(home.root.join(".cursor/mcp.json"), r#"{"mcpServers": {"a": {"command": "b"}}}"#);
    let limited = limited.replace("daemon run", "server adopt cursor");
    let plan = succeed(home.command("unshare").args(["-Ur", "sh", "-c", &limited]));
    assert_contains(plan, "a stays in the file: this system cannot confine it");
    home.configure_probe("confine = false", "");
    home.window(home.folder("app")).echo();
}

#[test]
fn the_handshake_and_the_list_do_not_wait_for_its_download() {
    let home = Home::new("");
    let npx = home.folder("bin").join("npx");
    executable(npx.clone(), "#!/bin/sh\nexec sleep 300");
    home.configure(&format!(
        "[servers.probe]\ncommand = '{}'\nargs = ['slow']\n[personas.developer]\nadd_modules = ['probe']",
        npx.display()
    ));
    let mut first = home.window(home.repo("app"));
    first.info();
    eventually("the download runs", || home.probe_log().contains("is downloaded"));
    promptly(|| {
        assert!(first.has_tool("git_status"));
        assert!(home.window(home.root.join("app")).has_tool("git_status"));
    });
}

#[test]
fn a_server_that_saves_beside_its_code_is_pointed_at_its_private_folder() {
    let home = Home::with_probe("", "");
    let save = "open(sys.argv[0], 'a')";
    home.window(home.folder("app")).python(save).fails_with("point it at ${privateFolder}");
}
