"""Every API provider, pointed at a scripted server with credentials that are good nowhere else."""

import json
from contextlib import asynccontextmanager
from functools import cache

from council.agents.connect import connect
from council.agents.protocol import Request
from council.core.events import ignore
from council.settings.agents import resolve
from council.settings.config import load_settings

KEY = "the-test-key"
ANTHROPIC, OPENAI, GOOGLE = "anthropic:claude-opus-5-5", "openai:gpt-5", "google:gemini-2.5-pro"
AZURE, BEDROCK = "azure:gpt-5", "bedrock:global.anthropic.claude-opus-5-5"
VERTEX, CLAUDE_ON_VERTEX = "vertex:gemini-3.1-pro-preview", "vertex:claude-opus-5-5"
XAI, DEEPSEEK, MISTRAL = "xai:grok-4.7", "deepseek:deepseek-v4-pro", "mistral:mistral-large-latest"
OPENROUTER, OLLAMA = "openrouter:openai/gpt-5", "ollama:qwen3"
AGENTS = [
    *(ANTHROPIC, OPENAI, GOOGLE, AZURE, BEDROCK, VERTEX, CLAUDE_ON_VERTEX),
    *(XAI, DEEPSEEK, MISTRAL, OPENROUTER, OLLAMA),
]
ONE_FOR_EACH_SDK = [ANTHROPIC, OPENAI, GOOGLE, BEDROCK, MISTRAL]
_KEYS = "ANTHROPIC OPENAI GOOGLE AZURE_OPENAI XAI DEEPSEEK MISTRAL OPENROUTER"


def variables_for(machine, url):
    """With static credentials and no metadata service, no SDK has cause to look elsewhere."""
    account = machine.home / "service-account.json"
    account.write_text(json.dumps(_service_account() | {"token_uri": f"{url}/token"}))
    at_the_root = """ANTHROPIC_BASE_URL GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL
    AZURE_OPENAI_ENDPOINT AWS_ENDPOINT_URL_BEDROCK_RUNTIME DEEPSEEK_BASE_URL MISTRAL_BASE_URL"""
    at_v1 = "OPENAI_BASE_URL OPENROUTER_BASE_URL XAI_BASE_URL OLLAMA_BASE_URL"
    return {
        **{f"{name}_API_KEY": KEY for name in _KEYS.split()},
        **dict.fromkeys(at_the_root.split(), url),
        **dict.fromkeys(at_v1.split(), f"{url}/v1"),
        "AWS_ACCESS_KEY_ID": "test-id",
        "AWS_SECRET_ACCESS_KEY": KEY,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "GOOGLE_APPLICATION_CREDENTIALS": str(account),
        "GOOGLE_CLOUD_PROJECT": "test-project",
        "NO_GCE_CHECK": "true",
        # Whatever else an SDK tries to reach ends at the scripted server.
        "HTTP_PROXY": url,
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1",
    }


@cache
def _service_account():
    from cryptography.hazmat.primitives import serialization as formats
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption()
    )
    return {"type": "service_account", "client_email": "t@example.com", "private_key": key.decode()}


def request(prefix="", timeout=60, stage="review", **fields):
    return Request(stage, "outsider", "run", prefix, "Say something.", timeout, **fields)


@asynccontextmanager
async def connected(machine, name, **flags):
    """The agent that `--seats NAME` would seat, in this process."""
    async with connect(resolve(name, load_settings(machine.repo, flags)), ignore) as agent:
        yield agent


async def ask_once(machine, name, asked=None, **flags):
    async with connected(machine, name, **flags) as agent:
        return await agent.ask(asked or request())
