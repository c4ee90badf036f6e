"""A HOME and an environment in which the coding CLIs reach their prompt and talk to a scripted model."""

import json
from pathlib import Path

from rigs.tools import clean_env

KEY = "sk-ant-made-up-" + "0" * 24


def cli_env(home, model, trusted=()):
    """The environment for tmux and for Baton. A folder that is not in `trusted` shows a trust dialog."""
    home, folders = Path(home), [str(Path(folder).resolve()) for folder in trusted]
    claude = {
        "hasCompletedOnboarding": True,
        "hasSeenAutoDefaultNudge": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {folder: {"hasTrustDialogAccepted": True} for folder in folders},
    }
    codex = [
        'model_provider = "scripted"\ncheck_for_update_on_startup = false',
        f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{model.url}/v1"',
        'env_key = "SCRIPTED_KEY"\nwire_api = "responses"',
        # Else all of a test's folders would be inside its sandbox, and a killed one would leave a /tmp/.git.
        "[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true",
        *(
            f'[projects.{json.dumps(folder, ensure_ascii=False)}]\ntrust_level = "trusted"'
            for folder in folders
        ),
    ]
    gemini = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    files = {
        ".claude.json": json.dumps(claude),
        # Claude Code's default, auto mode, would have the scripted model judge each tool call.
        ".claude/settings.json": json.dumps({"permissions": {"defaultMode": "default"}}),
        ".codex/config.toml": "\n".join(codex) + "\n",
        ".gemini/settings.json": json.dumps(gemini),
        ".gemini/trustedFolders.json": json.dumps(dict.fromkeys(folders, "TRUST_FOLDER")),
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")
    return clean_env(
        home,
        ANTHROPIC_BASE_URL=model.url,
        ANTHROPIC_API_KEY=KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        SCRIPTED_KEY=KEY,
        GOOGLE_GEMINI_BASE_URL=model.url,
        GEMINI_API_KEY=KEY,
    )


def add_claude_command(home, name="o", text="Become the agent named $ARGUMENTS."):
    """Install a slash command for Claude Code, as Orchestrix installs /o."""
    path = Path(home, ".claude/commands", f"{name}.md")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
