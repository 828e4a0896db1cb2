//! The Gemini CLI as a provider. It runs in an empty folder, with the snippets on stdin and no
//! shell.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;
use toolbay_os::{Environment, ProcessGroup, blocking, program_for, variable};
use toolbay_policy::{AiSettings, paths};

use crate::error::ProviderError;
use crate::question::{INSTRUCTION, MAX_REPLY_BYTES, Question};

/// The program's own name for whichever fast model is current.
const DEFAULT_MODEL: &str = "flash";
/// These would lead it, or the MCP servers that it starts, back to the workspace.
const WITHHELD: [&str; 5] = [
    "PWD",
    "OLDPWD",
    "CLAUDE_PROJECT_DIR",
    "WORKSPACE_FOLDER_PATHS",
    "GEMINI_CLI_IDE_WORKSPACE_PATH",
];

pub(crate) struct Gemini {
    pub name: String,
    program: PathBuf,
    /// None if they cannot be split into words.
    arguments: Option<Vec<String>>,
    environment: Environment,
}

impl Gemini {
    pub fn of(settings: &AiSettings, environment: &Environment) -> Option<Self> {
        let variable = |name| variable(environment, name);
        let program =
            settings.gemini_cli.clone().or(variable("WORKSPACE_MCP_GEMINI_CLI").map(PathBuf::from));
        let model = settings.gemini_model.as_deref().or(variable("WORKSPACE_MCP_GEMINI_MODEL"));
        let template = settings
            .gemini_args
            .clone()
            .map(Some)
            .or(variable("WORKSPACE_MCP_GEMINI_ARGS").map(shlex::split));
        let key = key_of(environment);
        if program.is_none() && model.is_none() && template.is_none() && key.is_none() {
            return None;
        }
        // With no model named, the program's own choice stands.
        let usual = model.into_iter().flat_map(|_| ["-m", "{MODEL}"]).chain(["-p", "{PROMPT}"]);
        let template = template.unwrap_or_else(|| Some(usual.map(str::to_owned).collect()));
        let fill = |word: String| {
            word.replace("{MODEL}", model.unwrap_or(DEFAULT_MODEL)).replace("{PROMPT}", INSTRUCTION)
        };
        let program = program.unwrap_or_else(|| "gemini".into());
        Some(Self {
            name: model.map_or("gemini".into(), |model| format!("gemini:{model}")),
            program: if program.starts_with("~") {
                paths::expand(&program, Path::new("/"))
            } else {
                program
            },
            arguments: template.map(|words| words.into_iter().map(fill).collect()),
            environment: environment.clone(),
        })
    }

    pub fn identity(&self) -> String {
        let keys =
            ["GOOGLE_API_KEY", "GEMINI_API_KEY"].map(|name| variable(&self.environment, name));
        format!("{:?}", (&self.program, &self.arguments, keys))
    }

    pub async fn ask(&self, question: &Question, scratch: &Path) -> Result<String, ProviderError> {
        let arguments = self.arguments.as_ref().ok_or(ProviderError::UnclosedQuote)?;
        match self.run(arguments, question, scratch).await {
            Ok((status, reply)) if status.success() => Ok(reply),
            Ok((status, _)) => Err(ProviderError::Exited(status)),
            Err(error) => Err(ProviderError::NotRun(self.program.clone(), error)),
        }
    }

    async fn run(
        &self,
        arguments: &[String],
        question: &Question,
        scratch: &Path,
    ) -> io::Result<(std::process::ExitStatus, String)> {
        // The program would take `@path` for a request to read that file.
        let (scratch, text) =
            (scratch.to_owned(), question.body.to_string().replace('@', "\\u0040"));
        let (folder, input, mut output) = blocking(move || prepare(&scratch, &text)).await?;

        let mut command =
            Command::new(program_for(&self.program, variable(&self.environment, "PATH")));
        command
            .args(arguments)
            .current_dir(&folder)
            .stdin(input)
            .stdout(output.try_clone()?)
            .stderr(Stdio::null());
        // Without a terminal it cannot ask whether to trust a folder, and this one is empty.
        command.env_clear().env("GEMINI_CLI_TRUST_WORKSPACE", "true");
        command.envs(
            self.environment
                .iter()
                .filter(|(name, _)| !WITHHELD.iter().any(|withheld| name == withheld))
                .cloned(),
        );
        // The program does not sign in with GOOGLE_API_KEY alone.
        command.envs(key_of(&self.environment).map(|key| ("GEMINI_API_KEY", key)));
        let status = ProcessGroup::spawn(command).await?.0.wait().await?;

        blocking(move || {
            let mut reply = Vec::new();
            output.rewind()?;
            output.take(MAX_REPLY_BYTES).read_to_end(&mut reply)?;
            Ok((status, String::from_utf8_lossy(&reply).into_owned()))
        })
        .await
    }
}

fn key_of(environment: &Environment) -> Option<&str> {
    variable(environment, "GEMINI_API_KEY").or(variable(environment, "GOOGLE_API_KEY"))
}

/// An empty folder, and the program's input and output. This blocks.
fn prepare(scratch: &Path, text: &str) -> io::Result<(PathBuf, File, File)> {
    // Not the shared temporary folder: the program looks for settings in the folders above its own.
    // Always the same one, because it keeps a record of its chats for each.
    let folder = scratch.join("gemini");
    paths::create_private_folder(&folder)?;
    // Files rather than pipes, so that neither side can keep the other waiting.
    let mut input = tempfile::tempfile_in(scratch)?;
    input.write_all(text.as_bytes())?;
    input.rewind()?;
    Ok((folder, input, tempfile::tempfile_in(scratch)?))
}
