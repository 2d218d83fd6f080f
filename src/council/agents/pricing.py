"""What calls cost: the configured price, else genai-prices' offline table."""

from contextlib import suppress

from council.agents.spec import AgentSpec

_BYTES_PER_TOKEN = 3.5
# A review's prose, its JSON and some hidden reasoning.
_EXPECTED_OUTPUT_TOKENS = 2000
# The providers that genai-prices knows by another name.
_PRICE_LISTS = {"bedrock": "aws", "vertex": "google", "xai": "x-ai"}


def cost_of(
    spec: AgentSpec, input_tokens: int, output_tokens: int, cached: int = 0, cache_written: int = 0
) -> float | None:
    if spec.price:
        return (input_tokens * spec.price.input + output_tokens * spec.price.output) / 1e6
    # What a vendor charges for a model says nothing of what someone's own server does.
    if spec.model is None or spec.provider is None:
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=cached,
        cache_write_tokens=cache_written,
    )
    provider = _PRICE_LISTS.get(spec.provider, spec.provider) if spec.kind == "api" else None
    names = [(provider, spec.model)]
    if provider == "openrouter":
        # It passes on the vendor's price, and its own list lags behind the vendors'.
        names.append((None, spec.model.rpartition("/")[2]))
    for price_list, model in names:
        with suppress(LookupError, ValueError):
            return float(calc_price(usage, model, provider_id=price_list).total_price)
    return None


def tokens_in(prompt_bytes: int) -> int:
    return round(prompt_bytes / _BYTES_PER_TOKEN)


def estimate(spec: AgentSpec, prompt_bytes: int) -> float | None:
    """What a call may cost if nothing is cached."""
    return cost_of(spec, tokens_in(prompt_bytes), _EXPECTED_OUTPUT_TOKENS)
