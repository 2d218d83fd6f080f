"""The HTTP client that the providers' SDKs are given."""

import json
from collections.abc import AsyncIterator
from functools import cache
from ssl import SSLContext

import httpx2

from council.agents.protocol import MAX_REPLY_BYTES, AgentError
from council.agents.silence import note_bytes
from council.core.text import one_line

# A stream wraps each few characters in an event, and also carries the model's thinking.
_MAX_BODY_BYTES = 64 * MAX_REPLY_BYTES
_CONNECT_SECONDS = 20


def new_http_client() -> httpx2.AsyncClient:
    """It honours the proxy and certificate variables."""
    try:
        return httpx2.AsyncClient(
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            verify=_certificates(),
            event_hooks={"response": [_watch_body, _accept_whole_reply]},
        )
    except (ValueError, httpx2.InvalidURL) as error:
        # The error is not repeated, because a proxy's address can hold a password.
        raise AgentError(
            "unavailable",
            "the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. Write it as "
            "http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT",
        ) from error
    except OSError as error:
        reason = f"the certificates in SSL_CERT_FILE or SSL_CERT_DIR cannot be loaded: {error}"
        raise AgentError("unavailable", reason) from error


@cache
def _certificates() -> SSLContext:
    """Loaded once, not for each agent."""
    return httpx2.create_ssl_context()


async def _watch_body(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _WatchedStream(response.stream)


class _WatchedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        received = 0
        async for chunk in self._stream:
            note_bytes()
            received += len(chunk)
            if received > _MAX_BODY_BYTES:
                raise AgentError("failed", "its reply passed the limit of 1 MB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _accept_whole_reply(response: httpx2.Response) -> None:
    """Some servers and gateways send one JSON object when they are asked for a stream.

    That reply is paid for, so it is handed to the SDK as a stream of one event.
    """
    is_whole = response.status_code == 200 and not response.headers.get(
        "content-type", "text/event-stream"
    ).startswith("text/event-stream")
    request = response.request
    if not is_whole or not request.url.path.endswith("/chat/completions"):
        return
    if not json.loads(request.content).get("stream"):
        return
    body = await response.aread()
    if body.lstrip().startswith((b"data:", b":")):
        return
    try:
        whole = json.loads(body)
        for choice in whole.get("choices", []):
            choice["delta"] = choice.pop("message")
            choice["finish_reason"] = choice.get("finish_reason") or "stop"
    except (ValueError, AttributeError, LookupError, TypeError) as error:
        shown = one_line(response.text, 200)
        raise AgentError("failed", f"the server's answer is not a reply: {shown}") from error
    event = json.dumps({**whole, "object": "chat.completion.chunk"})
    # httpx has no public way to replace a body that it has read.
    response._content = f"data: {event}\n\ndata: [DONE]\n\n".encode()
    response.headers["content-type"] = "text/event-stream"
