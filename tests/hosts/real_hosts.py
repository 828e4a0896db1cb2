"""Running Claude Code, Codex and Gemini CLI for one turn, with no account."""

import json
import subprocess

from scripted_model import Anthropic, Google, OpenAi, ScriptedModel


class Host:
    """A host in a test's home, which has trusted one folder."""

    def __init__(self, home, folder):
        self.home, self.folder = home, folder
        self.trust()

    def write(self, path, text):
        file = self.home.root / path
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)

    def run(self, script, prompt="hello"):
        model = ScriptedModel(self.api, script)
        command, variables = self.command(model.url, prompt)
        # Only the entry that `toolbay install` has written may tell toolbay where its home is.
        env = {name: value for name, value in self.home.env.items() if name != "TOOLBAY_HOME"} | variables
        try:
            done = subprocess.run(
                command,
                env=env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=600,
            )
        finally:
            model.shutdown()
            model.server_close()
        if model.failure:
            raise model.failure
        assert model.is_done and done.returncode == 0, (model.calls, done.stdout, done.stderr)


class ClaudeCode(Host):
    name, api = "claude-code", Anthropic()
    max_result_bytes, follows_list_changes, has_elicitation = 40_000, True, True

    def trust(self):
        self.write(
            ".claude.json", json.dumps({"projects": {str(self.folder): {"hasTrustDialogAccepted": True}}})
        )

    def command(self, url, prompt):
        return ["claude", "-p", prompt, "--allowedTools", "mcp__toolbay"], {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ENABLE_TOOL_SEARCH": "false",
        }


class Codex(Host):
    name, api = "codex", OpenAi()
    max_result_bytes, follows_list_changes, has_elicitation = 10_000, False, True
    options = ()

    def trust(self):
        self.write(".codex/config.toml", f'[projects."{self.folder}"]\ntrust_level = "trusted"\n')

    def command(self, url, prompt):
        settings = [
            # With its default model, Codex does not put an MCP server's tools in the request.
            'model="script"',
            'model_provider="script"',
            f'model_providers.script={{name="s", base_url="{url}", env_key="KEY", wire_api="responses"}}',
            'mcp_servers.toolbay.default_tools_approval_mode="approve"',
            # Without this, the turn may start before the server has.
            "mcp_servers.toolbay.required=true",
            "analytics.enabled=false",
            "check_for_update_on_startup=false",
        ]
        overrides = [word for setting in settings for word in ["--config", setting]]
        return ["codex", "exec", *self.options, *overrides, prompt], {"KEY": "none"}


class GeminiCli(Host):
    name, api = "gemini", Google()
    max_result_bytes, follows_list_changes, has_elicitation = 38_000, True, False

    def trust(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.write(".gemini/settings.json", json.dumps(settings))
        self.write(".gemini/trustedFolders.json", json.dumps({str(self.folder): "TRUST_FOLDER"}))

    def command(self, url, prompt):
        variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}
        return ["gemini", "-m", "gemini-2.5-flash", "--yolo", "-p", prompt], variables
