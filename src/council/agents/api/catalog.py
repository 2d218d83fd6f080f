"""The API providers, as data."""

import os
from dataclasses import dataclass

from council.agents.families import family_of
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec, Price

OPUS_MODEL = "claude-opus-5-5"


@dataclass(frozen=True)
class Provider:
    keys: tuple[str, ...]
    """The variables that may hold its key."""
    url_variable: str
    url: str
    default_model: str | None = None
    """What is seated when only a key is found."""
    family: str = UNKNOWN_FAMILY


PROVIDERS = {
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY",),
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        OPUS_MODEL,
        "anthropic",
    ),
    "openai": Provider(
        ("OPENAI_API_KEY",), "OPENAI_BASE_URL", "https://api.openai.com/v1", "gpt-6.2-sol", "openai"
    ),
    "google": Provider(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com/",
        "gemini-3.1-pro-preview",
        "google",
    ),
    "openrouter": Provider(
        ("OPENROUTER_API_KEY",), "OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"
    ),
    "ollama": Provider((), "OLLAMA_BASE_URL", "http://127.0.0.1:11434/v1"),
}
_OPENROUTER_MODELS = {
    "anthropic": "anthropic/claude-opus-5.5",
    "openai": "openai/gpt-6.2-sol",
    "google": "google/gemini-3.1-pro-preview",
}
# Ollama drops the start of a prompt that passes its context, 4,096 tokens unless it was raised.
_OLLAMA = {"max_prompt_bytes": 11_000, "concurrency": 1, "price": Price(input=0, output=0)}


def api_spec(provider: str, model: str) -> AgentSpec:
    family = family_of(model)
    spec = AgentSpec(
        name=f"{provider}:{model}",
        kind="api",
        family=PROVIDERS[provider].family if family == UNKNOWN_FAMILY else family,
        provider=provider,
        model=model,
    )
    return spec.copy_with(**_OLLAMA) if provider == "ollama" else spec


def key_variables(spec: AgentSpec) -> tuple[str, ...]:
    if spec.api_key_env:
        return (spec.api_key_env,)
    # A vendor's key goes to another address only when the configuration names that key.
    return PROVIDERS[spec.provider].keys if spec.provider and not spec.base_url else ()


def key_in(variables: tuple[str, ...]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)


def missing_key(spec: AgentSpec) -> str | None:
    wanted = key_variables(spec)
    return f"{spec.name} needs a key: set {wanted[0]}" if wanted and not key_in(wanted) else None


def address(spec: AgentSpec) -> str:
    if spec.base_url:
        return spec.base_url
    provider = PROVIDERS[spec.provider or "openai"]
    return os.environ.get(provider.url_variable) or provider.url


def discover_apis() -> list[AgentSpec]:
    """One model for each key. OpenRouter supplies the families that have no key of their own."""
    found = [
        api_spec(name, provider.default_model)
        for name, provider in PROVIDERS.items()
        if provider.default_model and key_in(provider.keys)
    ]
    if key_in(PROVIDERS["openrouter"].keys):
        seated = {spec.family for spec in found}
        lacking = (model for family, model in _OPENROUTER_MODELS.items() if family not in seated)
        found += [api_spec("openrouter", model) for model in lacking]
    return found
