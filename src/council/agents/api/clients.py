"""Each provider's real client. Only the SDK in use is imported."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from httpx2 import AsyncClient
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile

from council.agents.api.catalog import address, key_in, key_variables
from council.agents.spec import AgentSpec


def build_model(spec: AgentSpec, http: AsyncClient) -> Model:
    return _client_for(spec).build(spec, http)


def sdk_module(spec: AgentSpec) -> str:
    """The module that takes most of the time when that agent's client is first built."""
    return f"pydantic_ai.models.{_client_for(spec).module}"


def _key(spec: AgentSpec) -> str:
    # Given no key, a client would take its vendor's from the environment and send it to any URL.
    return key_in(key_variables(spec)) or "none"


def _anthropic(spec: AgentSpec, http: AsyncClient) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    provider = AnthropicProvider(api_key=_key(spec), base_url=address(spec), http_client=http)
    return AnthropicModel(spec.model or "", provider=provider)


def _google(spec: AgentSpec, http: AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=_key(spec), base_url=address(spec), http_client=http)
    return GoogleModel(spec.model or "", provider=provider)


def _vertex_location() -> str:
    return os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"


def _gemini_on_vertex(spec: AgentSpec, http: AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    provider = GoogleCloudProvider(
        project=os.environ.get("GOOGLE_CLOUD_PROJECT"),
        location=_vertex_location(),
        base_url=address(spec),
        http_client=http,
    )
    return GoogleModel(spec.model or "", provider=provider)


def _claude_on_vertex(spec: AgentSpec, http: AsyncClient) -> Model:
    from anthropic import AsyncAnthropicVertex
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropicVertex(
        project_id=os.environ.get("GOOGLE_CLOUD_PROJECT", ""),
        region=_vertex_location(),
        base_url=address(spec),
        http_client=http,
    )
    return AnthropicModel(spec.model or "", provider=AnthropicProvider(anthropic_client=client))


def _bedrock(spec: AgentSpec, http: AsyncClient) -> Model:
    """boto3 makes its own connections, and finds the credentials as the AWS CLI does."""
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    key = key_in((*key_variables(spec), "AWS_BEARER_TOKEN_BEDROCK"))
    config = Config(
        # The seat's deadline and the limit on silence end a call, and the caller retries it.
        read_timeout=None,
        retries={"total_max_attempts": 1},
        max_pool_connections=spec.concurrency,
        # With a key there is nothing to sign, and no search for other credentials.
        signature_version=UNSIGNED if key else None,
    )
    session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
    client = session.client("bedrock-runtime", endpoint_url=address(spec), config=config)
    if key:
        client.meta.events.register(
            "request-created",
            lambda request, **_: request.headers.add_header("Authorization", f"Bearer {key}"),
        )
    return BedrockConverseModel(spec.model or "", provider=BedrockProvider(bedrock_client=client))


def _mistral(spec: AgentSpec, http: AsyncClient) -> Model:
    from pydantic_ai.models.mistral import MistralModel
    from pydantic_ai.providers.mistral import MistralProvider

    provider = MistralProvider(api_key=_key(spec), base_url=address(spec), http_client=http)
    return MistralModel(spec.model or "", provider=provider)


def _chat_profile(profile: ModelProfile) -> ModelProfile:
    """By default, a stream that broke off would pass for a finished reply."""
    from pydantic_ai.profiles.openai import OpenAIModelProfile

    return profile | OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)


def _openai(spec: AgentSpec, http: AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(api_key=_key(spec), base_url=address(spec), http_client=http)
    return OpenAIChatModel(spec.model or "", provider=provider, profile=_chat_profile)


def _compatible(spec: AgentSpec, http: AsyncClient) -> Model:
    """A server that speaks Chat Completions, for a model of which the name may say nothing."""
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    assumed = OpenAIModelProfile(
        supports_thinking=True,
        # Other servers know only the older `max_tokens`, which OpenAI's models refuse.
        openai_chat_supports_max_completion_tokens=spec.family == "openai",
    )
    provider = OpenAIProvider(api_key=_key(spec), base_url=address(spec), http_client=http)
    return OpenAIChatModel(
        spec.model or "", provider=provider, profile=lambda known: _chat_profile(known | assumed)
    )


def _azure(spec: AgentSpec, http: AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.azure import AzureProvider

    endpoint = (address(spec) or "").rstrip("/")
    if not endpoint.endswith("/v1") and not os.environ.get("OPENAI_API_VERSION"):
        endpoint = endpoint.removesuffix("/openai") + "/openai/v1"
    provider = AzureProvider(api_key=_key(spec), azure_endpoint=endpoint, http_client=http)
    # A deployment's name need not say which model it is.
    assumed = ModelProfile(supports_thinking=True)
    return OpenAIChatModel(
        spec.model or "", provider=provider, profile=lambda known: _chat_profile(known | assumed)
    )


def _deepseek(spec: AgentSpec, http: AsyncClient) -> Model:
    from pydantic_ai.models.deepseek import DeepSeekChatModel
    from pydantic_ai.providers.deepseek import DeepSeekProvider

    provider = DeepSeekProvider(api_key=_key(spec), base_url=address(spec), http_client=http)
    return DeepSeekChatModel(spec.model or "", provider=provider, profile=_chat_profile)


def _openrouter(spec: AgentSpec, http: AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    client = AsyncOpenAI(api_key=_key(spec), base_url=address(spec), http_client=http)
    provider = OpenRouterProvider(openai_client=client)
    return OpenRouterModel(spec.model or "", provider=provider, profile=_chat_profile)


@dataclass(frozen=True)
class _Client:
    module: str
    build: Callable[[AgentSpec, AsyncClient], Model]


_CLIENTS = {
    "anthropic": _Client("anthropic", _anthropic),
    "openai": _Client("openai", _openai),
    "google": _Client("google", _google),
    "deepseek": _Client("deepseek", _deepseek),
    "mistral": _Client("mistral", _mistral),
    "openrouter": _Client("openrouter", _openrouter),
    "azure": _Client("openai", _azure),
    "bedrock": _Client("bedrock", _bedrock),
    "vertex": _Client("google", _gemini_on_vertex),
}


def _client_for(spec: AgentSpec) -> _Client:
    if spec.provider == "vertex" and (spec.model or "").startswith("claude"):
        return _Client("anthropic", _claude_on_vertex)
    return _CLIENTS.get(spec.provider or "", _Client("openai", _compatible))
