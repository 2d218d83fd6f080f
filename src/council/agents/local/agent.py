"""The embedded model: llama.cpp in this process."""

import atexit
import os
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import anyio
import psutil

from council.agents.local.catalog import CONTEXT_TOKENS, REPLY_TOKENS
from council.agents.local.schemas import schema_for
from council.agents.local.weights import gguf_file
from council.agents.protocol import Agent, AgentError, Reply, Request
from council.agents.spec import AgentSpec
from council.core.events import Listener
from council.core.text import one_line
from council.core.usage import Usage
from council.errors import CouncilError
from council.system.tasks import in_thread

_SYSTEM_PROMPT = "You are a careful senior engineer."


@asynccontextmanager
async def open_local(spec: AgentSpec, listener: Listener) -> AsyncIterator[Agent]:
    file = await in_thread(lambda: gguf_file(spec.model or "", listener))
    agent = _LocalAgent(await anyio.to_thread.run_sync(_load, file))
    try:
        yield agent
    finally:
        agent.close()


@lru_cache(maxsize=1)
def _load(file: Path) -> Any:
    import xllamacpp  # type: ignore[import-untyped]

    with file.open("rb") as weights:
        if weights.read(4) != b"GGUF":
            raise CouncilError(f"{file} is not a GGUF file. Name one, or a model's folder")
    params = xllamacpp.CommonParams()
    params.model.path = str(file)
    params.n_ctx = CONTEXT_TOKENS
    # One slot, seats in turn: parallel slots would each read the shared prefix again.
    params.n_parallel = 1
    params.cache_ram_mib = 0
    # Small batches keep memory down, and let a cancelled call stop soon.
    params.n_batch = params.n_ubatch = 64
    # Weights are repacked for the CPU as they load, and a mapping would hold a second copy.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    params.warmup = False
    params.verbosity = -1
    # The library always opens a loopback port. With a key that nobody holds, it serves no one.
    params.api_keys = [secrets.token_urlsafe(32)]
    params.ui = False
    # Releasing the server ends its thread, which would crash if the exit came in mid-batch.
    atexit.register(_load.cache_clear)
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise CouncilError(f"cannot load {file}: {error}. Is the file whole?") from error


def _threads() -> int:
    """A thread that must wait for a core holds up all the others, so busy cores are left alone."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    idle = sum(1 - load / 100 for load in psutil.cpu_percent(0.2, percpu=True))
    cores = min(allowed or 1, max(psutil.cpu_count(logical=False) or 1, 2))
    return max(1, min(cores, round(idle)))


class _LocalAgent:
    def __init__(self, server: Any) -> None:
        self._server = server
        self._busy = threading.Lock()

    async def ask(self, request: Request) -> Reply:
        abandoned = threading.Event()
        try:
            return await in_thread(lambda: self._generate(request, abandoned))
        finally:
            abandoned.set()

    def close(self) -> None:
        """Python must not exit while llama.cpp can still call back into it."""
        with self._busy:
            self._server = None

    def _generate(self, request: Request, abandoned: threading.Event) -> Reply:
        body: dict[str, Any] = {
            "messages": [
                {"role": "system", "content": _SYSTEM_PROMPT},
                {"role": "user", "content": request.prompt},
            ],
            "max_tokens": REPLY_TOKENS,
            "temperature": 0,
            "stream": True,
            "stream_options": {"include_usage": True},
            "return_progress": True,
        }
        if schema := schema_for(request):
            body["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
        chunks: list[dict[str, Any]] = []

        def receive(received: dict[str, Any] | list[dict[str, Any]]) -> bool:
            chunks.extend(received if isinstance(received, list) else [received])
            return abandoned.is_set()

        with self._busy:
            if not abandoned.is_set():
                self._server.handle_chat_completions(body, receive)
        return _reply(chunks)


def _reply(chunks: list[dict[str, Any]]) -> Reply:
    choices = [choice for chunk in chunks for choice in chunk.get("choices", [])]
    counts: dict[str, Any] = next((chunk["usage"] for chunk in chunks if chunk.get("usage")), {})
    usage = Usage(
        calls=1,
        input_tokens=counts.get("prompt_tokens", 0),
        cached_tokens=counts.get("prompt_tokens_details", {}).get("cached_tokens", 0),
        output_tokens=counts.get("completion_tokens", 0),
        cost_usd=0,
    )
    text = "".join(choice["delta"].get("content") or "" for choice in choices)
    reply = Reply(text=text, usage=usage, isolation="enforced")
    if failed := next((chunk for chunk in chunks if "choices" not in chunk), None):
        said = failed.get("error", failed).get("message", failed)
        raise AgentError(
            "failed", f"the embedded model failed: {one_line(str(said), 300)}", reply=reply
        )
    if not any(choice.get("finish_reason") == "stop" for choice in choices):
        raise AgentError("failed", "the reply was cut off at the model's output limit", reply=reply)
    return reply
