"""A model API as an agent."""

import math
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property

import anyio
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import (
    CachePoint,
    ModelRequest,
    ModelResponse,
    PartStartEvent,
    TextPart,
    UserPromptPart,
)
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from council.agents.api.catalog import PROVIDERS, key_in, key_variables
from council.agents.api.clients import build_model
from council.agents.api.failures import failure_of, is_unreachable, message_of
from council.agents.api.headers import read_headers
from council.agents.api.http_client import new_http_client
from council.agents.pricing import cost_of
from council.agents.protocol import MAX_REPLY_BYTES, Agent, AgentError, Reply, Request
from council.agents.silence import SilenceError, fail_on_silence
from council.agents.spec import AgentSpec
from council.core.text import one_line, size
from council.core.usage import Usage

# No provider caches under 1,024 tokens.
_SMALLEST_CACHED_BYTES = 4096
_LONGEST_WAIT_FOR_CACHE = 10
# Enough to think and to answer, and within the limit of nearly every current model.
_AMPLE_OUTPUT_TOKENS = 32_000
_LONGEST_WAIT_FOR_A_SERVER = 5
_SHORTEST_SECRET = 8
_UNFINISHED = {
    "content_filter": "the model refused to answer",
    "error": "the provider ended the reply with an error",
}


@asynccontextmanager
async def open_api(spec: AgentSpec) -> AsyncIterator[Agent]:
    async with AsyncExitStack() as cleanup:
        yield _ApiAgent(spec, cleanup)


class _ApiAgent:
    def __init__(self, spec: AgentSpec, cleanup: AsyncExitStack) -> None:
        self._spec, self._cleanup = spec, cleanup
        self._headers: dict[str, str] = {}
        self._cached: dict[int, anyio.Event] = {}
        """By the hash of a prefix: set once a response to that prefix has begun."""
        self._raised_limits: dict[int, int] = {}
        self._streams = True
        self._takes_effort = True
        self._may_think_in_silence = False
        self._was_reached = False
        self._first_missed_at = math.inf

    @cached_property
    def _model(self) -> Model:
        """Built at the first call, so that a fault in its set-up fails only this agent."""
        if self._spec.headers_from:
            self._headers = read_headers(self._spec.headers_from)
        http = new_http_client()
        self._cleanup.push_async_callback(http.aclose)
        return build_model(self._spec, http)

    async def ask(self, request: Request) -> Reply:
        try:
            response = await self._request(request)
        except SilenceError as error:
            # Thinking that long looks the same as a dead connection, so the next call waits.
            self._may_think_in_silence |= not error.text_had_begun
            raise AgentError("transient", str(error)) from error
        except Exception as error:  # The SDKs raise anything at all for a body that is not theirs.
            raise self._without_secrets(self._failure(error)) from error
        self._was_reached = True
        reply = Reply(
            text=response.text or "",
            usage=self._usage(response),
            model=response.model_name,
            isolation="enforced",
        )
        if size(reply.text) > MAX_REPLY_BYTES:
            paid = reply.copy_with(text="")
            raise AgentError("failed", "its reply passed the limit of 1 MB", reply=paid)
        if response.finish_reason == "length":
            raise self._cut_off(request, reply)
        if response.finish_reason is None and self._streams:
            raise AgentError("transient", "the reply was cut off: its stream ended", reply=reply)
        if reason := _UNFINISHED.get(response.finish_reason or ""):
            raise AgentError("failed", reason, reply=reply)
        return reply

    def _failure(self, error: Exception) -> AgentError:
        """A server that was never there is a mistake in the set-up, not an outage to wait out."""
        failure, now = failure_of(error, self._spec), anyio.current_time()
        self._was_reached |= not is_unreachable(error)
        if self._was_reached or failure.kind != "transient":
            return failure
        self._first_missed_at = min(self._first_missed_at, now)
        if now - self._first_missed_at < _LONGEST_WAIT_FOR_A_SERVER:
            return failure
        advice = "Check that the server is running, and the address and any proxy"
        return AgentError("unavailable", f"{advice}: {failure.reason}")

    async def _request(self, request: Request) -> ModelResponse:
        """A cache entry can be read once a response to it has begun, so one call goes first."""
        caches = self._spec.provider and PROVIDERS[self._spec.provider].caches
        if not caches or size(request.prefix) < _SMALLEST_CACHED_BYTES:
            return await self._send(UserPromptPart(request.prompt), request)
        marked = UserPromptPart([request.prefix, CachePoint(), request.task])
        if begun := self._cached.get(hash(request.prefix)):
            with anyio.move_on_after(min(_LONGEST_WAIT_FOR_CACHE, request.timeout / 4)):
                await begun.wait()
            return await self._send(marked, request)
        begun = self._cached[hash(request.prefix)] = anyio.Event()
        try:
            return await self._send(marked, request, begun.set)
        finally:
            begun.set()

    async def _send(
        self, prompt: UserPromptPart, request: Request, began: Callable[[], None] = lambda: None
    ) -> ModelResponse:
        """A server that refuses a stream or an effort, which is free, is asked without it."""
        model, messages = self._model, [ModelRequest(parts=[prompt])]
        streams, settings = self._streams, self._settings(request)
        try:
            if not streams:
                return await model_request(model, messages, model_settings=settings)
            with fail_on_silence(request.timeout, self._may_think_in_silence) as timer:
                async with model_request_stream(model, messages, model_settings=settings) as stream:
                    began()
                    async for event in stream:
                        if isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                            timer.text_has_begun = True
                        timer.restart()
            return stream.get()
        except ModelHTTPError as error:
            words = _words_of_refusal(error)
            if streams and "stream" in words:
                self._streams = False
            elif "thinking" in settings and words & {"reasoning", "thinking", "effort"}:
                self._takes_effort = False
            else:
                raise
        return await self._send(prompt, request, began)

    def _settings(self, request: Request) -> ModelSettings:
        settings = ModelSettings(extra_headers=dict(self._headers))
        # The caller retries, so that each attempt is recorded. boto3 is told so in its client.
        if self._spec.provider != "bedrock":
            settings["max_retries"] = 0
        if self._spec.effort and self._takes_effort:
            settings["thinking"] = self._spec.effort
        if limit := self._raised_limits.get(_identity(request)) or self._output_limit():
            settings["max_tokens"] = limit
        return settings

    def _output_limit(self) -> int | None:
        """None leaves it to the server. Only Claude must be told, and has a low default."""
        is_claude = "anthropic_max_output_tokens" in self._model.profile
        default = (self._known_limit() or _AMPLE_OUTPUT_TOKENS) if is_claude else None
        return self._spec.max_output_tokens or default

    def _known_limit(self) -> int | None:
        limit = self._model.profile.get("anthropic_max_output_tokens")
        return limit if isinstance(limit, int) else None

    def _cut_off(self, request: Request, reply: Reply) -> AgentError:
        """The call is worth one retry, if it can be given more tokens than it has just spent."""
        if limit := self._spec.max_output_tokens:
            reason = f"the reply was cut off at {limit} tokens. Raise its max_output_tokens"
            return AgentError("failed", reason, reply=reply)
        spent = reply.usage.output_tokens
        more = self._known_limit() or max(
            2 * max(spent, self._output_limit() or 0), _AMPLE_OUTPUT_TOKENS
        )
        if _identity(request) in self._raised_limits or more <= spent:
            reason = "the reply was cut off at the model's output limit. Try a lower --effort"
            return AgentError("failed", reason, reply=reply)
        self._raised_limits[_identity(request)] = more
        reason = f"the reply was cut off after {spent} tokens, so it is allowed {more}"
        return AgentError("transient", reason, retry_after=0, reply=reply)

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

    def _without_secrets(self, error: AgentError) -> AgentError:
        """Servers repeat the key or the header that they reject, often without its "Bearer"."""
        reason = error.reason
        for value in (key_in(key_variables(self._spec)) or "", *self._headers.values()):
            for word in value.split():
                reason = (
                    reason.replace(word, "[secret]") if len(word) >= _SHORTEST_SECRET else reason
                )
        return AgentError(
            error.kind, one_line(reason, 360), retry_after=error.retry_after, reply=error.reply
        )


def _identity(request: Request) -> int:
    """The same for each attempt at one question."""
    return hash((request.run_id, request.seat, request.prompt))


def _words_of_refusal(error: ModelHTTPError) -> set[str]:
    is_refusal = error.status_code in (400, 422) and not error.in_stream
    message = message_of(error).lower().replace("streaming", "stream") if is_refusal else ""
    return set(re.findall("[a-z]+", message))
