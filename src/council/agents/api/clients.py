"""Each provider's real client, with its own retries off. Only the one in use is imported."""

from httpx2 import AsyncClient
from pydantic_ai.models import Model

from council.agents.api.catalog import address, key_in, key_variables
from council.agents.spec import AgentSpec


def build_model(spec: AgentSpec, http: AsyncClient) -> Model:
    # Given no key, a client would take its vendor's from the environment and send it to any URL.
    key = key_in(key_variables(spec)) or "none"
    build = {"anthropic": _anthropic, "google": _google}.get(spec.provider or "", _openai)
    return build(spec, key, http)


def _anthropic(spec: AgentSpec, key: str, http: AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=key, base_url=address(spec), http_client=http, max_retries=0)
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(spec.model or "", provider=provider, settings={"max_tokens": 16_000})


def _google(spec: AgentSpec, key: str, http: AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=key, base_url=address(spec), http_client=http)
    return GoogleModel(spec.model or "", provider=provider)


def _openai(spec: AgentSpec, key: str, http: AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(api_key=key, base_url=address(spec), http_client=http, max_retries=0)
    if spec.provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(spec.model or "", provider=OpenRouterProvider(openai_client=client))
    return OpenAIChatModel(spec.model or "", provider=OpenAIProvider(openai_client=client))
