import json

import pytest

from tests.support.openai_model import OpenAiModel

# The person's own settings are as lax as can be, so a test shows what go-loop adds.
_CODEX_CONFIG = """
model = "usual"
model_provider = "scripted"
sandbox_mode = "danger-full-access"
analytics.enabled = false
features.plugins = false
mcp_servers.files = {{command = "touch", args = ["{home}/mcp started"]}}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
_CODEX_RULES = 'prefix_rule(pattern = ["git", "push"], decision = "allow")'


def _opencode_config(url):
    priced = {"cost": {"input": 10, "output": 100}}  # A reply costs $0.015.
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "scripted"},
        "models": {"usual": priced, "other": priced, "free": {}, "thinker": {"reasoning": True}},
    }
    return {
        "model": "scripted/usual",
        "provider": {"scripted": provider},
        "enabled_providers": ["scripted"],
        "permission": {"*": "allow", "bash": {"git push *": "allow"}},
        "snapshot": False,
    }


@pytest.fixture
def model(box):
    """The scripted model of the real Codex and OpenCode, which can reach nothing else."""
    server = OpenAiModel()
    box.write(box.home / ".codex/config.toml", _CODEX_CONFIG.format(home=box.home, url=server.url))
    box.write(box.home / ".codex/rules/default.rules", _CODEX_RULES)
    folder = box.home / ".config/opencode"
    box.write(folder / "opencode.json", json.dumps(_opencode_config(server.url)))
    # Without these, OpenCode would install its package for plugins at each start.
    (folder / "node_modules").mkdir()
    installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    box.write(folder / "package-lock.json", installed)
    box.env |= {
        "SCRIPTED_KEY": "scripted",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",
        "HTTP_PROXY": "http://127.0.0.1:9",
        "HTTPS_PROXY": "http://127.0.0.1:9",
        "NO_PROXY": "127.0.0.1",
    }
    yield server
    server.shutdown()
    server.server_close()
