"""A model API as an agent."""

import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from functools import cache
from ssl import SSLContext

import anyio
import httpx2
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import CachePoint, ModelRequest, ModelResponse, UserPromptPart
from pydantic_ai.models import Model

from council.agents.api.catalog import address, key_in, key_variables
from council.agents.api.clients import build_model
from council.agents.failures import classify
from council.agents.pricing import cost_of
from council.agents.protocol import MAX_REPLY_BYTES, Agent, AgentError, Reply, Request
from council.agents.spec import AgentSpec
from council.core.text import one_line, size
from council.core.usage import Usage

_CACHING_PROVIDERS = ("anthropic", "openai", "google", "openrouter")
# No provider caches under 1,024 tokens.
_SMALLEST_CACHED_BYTES = 4096
_LONGEST_WAIT_FOR_CACHE = 10
# A stream wraps each few characters in an event.
_MAX_BODY_BYTES = 32 * MAX_REPLY_BYTES
_UNFINISHED = {
    "length": "the reply was cut off at the model's output limit",
    "content_filter": "the model refused to answer",
    "error": "the provider ended the reply with an error",
}


@cache
def _certificates() -> SSLContext:
    """Loaded once, not for each agent."""
    return httpx2.create_ssl_context()


@asynccontextmanager
async def open_api(spec: AgentSpec) -> AsyncIterator[Agent]:
    hooks = {"response": [_bound]}
    async with httpx2.AsyncClient(timeout=None, verify=_certificates(), event_hooks=hooks) as http:
        yield _ApiAgent(spec, build_model(spec, http))


class _ApiAgent:
    def __init__(self, spec: AgentSpec, model: Model) -> None:
        self._spec, self._model = spec, model
        self._cached: dict[int, anyio.Event] = {}

    async def ask(self, request: Request) -> Reply:
        try:
            response = await self._request(request)
        except Exception as error:  # The SDKs raise anything at all for a body that is not theirs.
            raise self._failure(error) from error
        reply = Reply(
            text=response.text or "",
            usage=self._usage(response),
            model=response.model_name,
            isolation="enforced",
        )
        if size(reply.text) > MAX_REPLY_BYTES:
            paid = reply.copy_with(text="")
            raise AgentError("failed", "its reply passed the limit of 1 MB", reply=paid)
        if reason := _UNFINISHED.get(response.finish_reason or ""):
            raise AgentError("failed", reason, reply=reply)
        return reply

    async def _request(self, request: Request) -> ModelResponse:
        """A cache entry can be read once a response to it has begun, so one call goes first."""
        caches = self._spec.provider in _CACHING_PROVIDERS
        if not caches or size(request.prefix) < _SMALLEST_CACHED_BYTES:
            whole = ModelRequest(parts=[UserPromptPart(request.prompt)])
            return await model_request(self._model, [whole])
        marked = ModelRequest(parts=[UserPromptPart([request.prefix, CachePoint(), request.task])])
        if begun := self._cached.get(hash(request.prefix)):
            with anyio.move_on_after(min(_LONGEST_WAIT_FOR_CACHE, request.timeout / 4)):
                await begun.wait()
            return await model_request(self._model, [marked])
        begun = self._cached[hash(request.prefix)] = anyio.Event()
        try:
            return await self._streamed(marked, begun.set)
        finally:
            begun.set()

    async def _streamed(self, message: ModelRequest, began: Callable[[], None]) -> ModelResponse:
        async with model_request_stream(self._model, [message]) as stream:
            began()
            async for _ in stream:
                pass
        response = stream.get()
        if response.finish_reason is None:
            raise AgentError("transient", "the reply was cut off: its stream ended early")
        return response

    def _usage(self, response: ModelResponse) -> Usage:
        used = response.usage
        cost = (response.provider_details or {}).get("cost")
        if cost is None and (used.input_tokens or self._spec.price):
            counts = (used.input_tokens, used.output_tokens)
            cost = cost_of(self._spec, *counts, used.cache_read_tokens, used.cache_write_tokens)
        return Usage(
            calls=1,
            input_tokens=used.input_tokens,
            cached_tokens=used.cache_read_tokens,
            output_tokens=used.output_tokens,
            cost_usd=cost,
        )

    def _failure(self, error: BaseException) -> AgentError:
        causes = list(_causes(error))
        if ours := next((cause for cause in causes if isinstance(cause, AgentError)), None):
            return ours
        if isinstance(error, ModelHTTPError):
            body = (
                error.body if isinstance(error.body, str) else json.dumps(error.body, default=str)
            )
            reason = f"HTTP {error.status_code}: {self._safe(_message_in(error.body) or body)}"
            unbilled = Reply(text="", usage=Usage(calls=1, cost_usd=0))
            kind = classify(body, error.status_code)
            return AgentError(kind, reason, retry_after=error.retry_after, reply=unbilled)
        if any(isinstance(cause, httpx2.TransportError) for cause in causes):
            said = self._safe(str(causes[-1]) or type(causes[-1]).__name__)
            host = httpx2.URL(address(self._spec)).netloc.decode()
            return AgentError("transient", f"no connection to {host}: {said}")
        return AgentError("failed", f"the server's answer is not a reply: {self._safe(str(error))}")

    def _safe(self, text: str) -> str:
        """Servers repeat the key that they reject."""
        key = key_in(key_variables(self._spec))
        return one_line(text.replace(key, "[the key]") if key and len(key) > 7 else text, 300)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _message_in(body: object) -> str | None:
    if isinstance(body, dict):
        return _message_in(body.get("message") or body.get("error"))
    return body if isinstance(body, str) else None


async def _bound(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _BoundedStream(response.stream)


class _BoundedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        received = 0
        async for chunk in self._stream:
            received += len(chunk)
            if received > _MAX_BODY_BYTES:
                raise AgentError("failed", "its reply passed the limit of 1 MB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
