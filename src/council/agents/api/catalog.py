"""The API providers, as data."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from council.agents.extras import missing_extra
from council.agents.families import family_of
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec, Price

OPUS_MODEL = "claude-opus-5-5"


@dataclass(frozen=True)
class Provider:
    keys: tuple[str, ...]
    """The variables that may hold its key. None is needed where the SDK finds the credentials."""
    url_variable: str
    url: str | None = None
    """None where the address depends on the account or the region."""
    default_model: str | None = None
    """What is seated when only a key is found."""
    family: str = UNKNOWN_FAMILY
    needs: str | None = None
    """A variable that it cannot be reached without, other than its key."""
    sdk: str | None = None
    """A module that only the extra of this provider's name installs."""
    caches: bool = False
    """Whether it charges less for a prefix that it has just read."""


PROVIDERS = {
    "anthropic": Provider(
        keys=("ANTHROPIC_API_KEY",),
        url_variable="ANTHROPIC_BASE_URL",
        url="https://api.anthropic.com",
        default_model=OPUS_MODEL,
        family="anthropic",
        caches=True,
    ),
    "openai": Provider(
        keys=("OPENAI_API_KEY",),
        url_variable="OPENAI_BASE_URL",
        url="https://api.openai.com/v1",
        default_model="gpt-6.2-sol",
        family="openai",
        caches=True,
    ),
    "google": Provider(
        keys=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        url_variable="GOOGLE_GEMINI_BASE_URL",
        url="https://generativelanguage.googleapis.com/",
        default_model="gemini-3.1-pro-preview",
        family="google",
        caches=True,
    ),
    "xai": Provider(
        keys=("XAI_API_KEY",),
        url_variable="XAI_BASE_URL",
        url="https://api.x.ai/v1",
        default_model="grok-4.7",
        family="xai",
        caches=True,
    ),
    "deepseek": Provider(
        keys=("DEEPSEEK_API_KEY",),
        url_variable="DEEPSEEK_BASE_URL",
        url="https://api.deepseek.com",
        default_model="deepseek-v4-pro",
        family="deepseek",
        caches=True,
    ),
    "mistral": Provider(
        keys=("MISTRAL_API_KEY",),
        url_variable="MISTRAL_BASE_URL",
        url="https://api.mistral.ai",
        default_model="mistral-large-latest",
        family="mistral",
        sdk="mistralai",
    ),
    "openrouter": Provider(
        keys=("OPENROUTER_API_KEY",),
        url_variable="OPENROUTER_BASE_URL",
        url="https://openrouter.ai/api/v1",
        caches=True,
    ),
    "azure": Provider(
        keys=("AZURE_OPENAI_API_KEY",),
        url_variable="AZURE_OPENAI_ENDPOINT",
        family="openai",
        needs="AZURE_OPENAI_ENDPOINT",
        caches=True,
    ),
    "bedrock": Provider(
        keys=(),
        url_variable="AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        sdk="boto3",
        caches=True,
    ),
    "vertex": Provider(
        keys=(),
        url_variable="GOOGLE_VERTEX_BASE_URL",
        needs="GOOGLE_CLOUD_PROJECT",
        caches=True,
    ),
    "ollama": Provider(keys=(), url_variable="OLLAMA_BASE_URL", url="http://127.0.0.1:11434/v1"),
}
OPENROUTER_MODELS = {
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


def api_problem(spec: AgentSpec) -> str | None:
    """Why that API cannot be called from here and what to do, or None if it can."""
    wanted = key_variables(spec)
    if wanted and not key_in(wanted):
        return f"{spec.name} needs a key: set {wanted[0]}"
    if spec.provider is None:
        return None
    provider = PROVIDERS[spec.provider]
    is_address_given = provider.needs == provider.url_variable and spec.base_url
    if provider.needs and not os.environ.get(provider.needs) and not is_address_given:
        return f"{spec.name} needs the variable {provider.needs}. Set it"
    return missing_extra(spec.name, spec.provider, [provider.sdk]) if provider.sdk else None


def address(spec: AgentSpec) -> str | None:
    """None where the SDK works it out from the region."""
    if spec.base_url:
        return spec.base_url
    provider = PROVIDERS[spec.provider or "openai"]
    return os.environ.get(provider.url_variable) or provider.url


def unused_keys() -> Iterator[str]:
    """Why a key that is set seats nobody by itself."""
    for name, provider in PROVIDERS.items():
        if key_in(provider.keys) and name != "openrouter":
            if problem := api_problem(api_spec(name, "MODEL").copy_with(name=name)):
                yield problem
            elif not provider.default_model:
                yield f"{name} sits only when it is named: --seats {name}:MODEL"


def discover_apis() -> list[AgentSpec]:
    """One model for each key. OpenRouter supplies the families that have no key of their own."""
    defaults = [
        api_spec(name, provider.default_model)
        for name, provider in PROVIDERS.items()
        if provider.default_model
    ]
    found = [spec for spec in defaults if not api_problem(spec)]
    if key_in(PROVIDERS["openrouter"].keys):
        seated = {spec.family for spec in found}
        lacking = (model for family, model in OPENROUTER_MODELS.items() if family not in seated)
        found += [api_spec("openrouter", model) for model in lacking]
    return found
