"""An ACP agent as an agent: one process and one session for each call."""

import json
import logging
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import acp
import anyio
from pydantic import ValidationError

from council.agents.acp.catalog import ACP_AGENTS
from council.agents.acp.client import SeatClient
from council.agents.acp.launch import command_for, environment_for, sandbox_for
from council.agents.acp.pipes import Pipes
from council.agents.acp.session import Session
from council.agents.acp.workspace import copy_without_agent_settings
from council.agents.failures import classify, retry_delay
from council.agents.families import family_of
from council.agents.pricing import cost_of
from council.agents.protocol import MAX_REPLY_BYTES, AgentError, FailureKind, Reply, Request
from council.agents.silence import SilenceError, fail_on_silence
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec
from council.core.record import first_fault
from council.core.text import one_line, size
from council.core.usage import Usage
from council.system import process
from council.system.sandbox import bubblewrap
from council.system.tasks import task_group

_AUTHENTICATION_REQUIRED = -32000
_METHOD_NOT_FOUND = -32601
_HTTP_ERRORS = range(400, 600)
_LAST_WORDS_SECONDS = 0.5
_LOG_TAIL_BYTES = 4096
_UNFINISHED = {
    "max_tokens": "the reply was cut off at the model's output limit",
    "max_turn_requests": "the reply was cut off at the agent's limit of steps",
    "refusal": "the model refused to answer",
    "cancelled": "the agent cancelled its own turn",
}

# Otherwise the package prints a traceback for each message that it does not know.
logging.getLogger("acp").addHandler(logging.NullHandler())


class _ExitedError(Exception):
    """The program ended before its turn did."""

    def __init__(self, code: int | None) -> None:
        self.code = code


class AcpAgent:
    def __init__(self, spec: AgentSpec) -> None:
        self._spec, self._program = spec, ACP_AGENTS.get(spec.provider or "")
        self._may_think_in_silence = False

    async def ask(self, request: Request) -> Reply:
        may_write = request.stage == "implement"
        bwrap = None if may_write else bubblewrap()
        with tempfile.TemporaryDirectory(prefix="council-", ignore_cleanup_errors=True) as name:
            scratch = Path(name).resolve()
            folder = await _folder_for(request, scratch)
            sandbox = sandbox_for(bwrap, request, folder) if bwrap else []
            argv = [*sandbox, *command_for(self._spec, may_write)]
            env = environment_for(self._spec, request, may_write)
            # A command such as `npx agent` or `python -m agent` runs what it finds where it starts.
            (empty := scratch / "empty").mkdir()
            cwd = folder if may_write else empty
            env |= {"TMPDIR": str(scratch), "PWD": str(cwd)}
            notice_prefix = self._program.notice_prefix if self._program else None
            client, log = SeatClient(folder, may_write, notice_prefix), scratch / "stderr.log"
            sets_model = not (self._program and self._program.model_flag)
            # An executor is silent for as long as its builds and tests take.
            is_patient = may_write or self._may_think_in_silence
            try:
                with fail_on_silence(request.timeout, is_patient):
                    async with _session(argv, cwd, env, log, client) as session:
                        offered = await session.open(folder, may_write)
                        await session.configure(offered, self._spec, sets_model)
                        await session.ask(request.prompt)
            except SilenceError as error:
                # Thinking that long looks the same as a dead connection, so the next call waits.
                self._may_think_in_silence = True
                raise AgentError("transient", str(error)) from error
            except process.StartError as error:
                raise AgentError("unavailable", str(error)) from error
            except acp.RequestError as error:
                raise self._refusal(error) from error
            except _ExitedError as error:
                raise self._early_exit(error.code, log) from error
            except ValidationError as error:
                reason = f"its messages do not follow the protocol ({first_fault(error)})"
                raise AgentError("failed", reason) from error
        reply = self._reply(session, enforced=bool(bwrap) and not client.acted)
        if size(reply.text) > MAX_REPLY_BYTES:
            paid = reply.copy_with(text="")
            raise AgentError("failed", "its reply passed the limit of 1 MB", reply=paid)
        if unfinished := _UNFINISHED.get(session.stop_reason):
            raise AgentError("failed", unfinished, reply=reply)
        error_prefix = self._program and self._program.error_prefix
        if error_prefix and client.last_message.startswith(error_prefix):
            raise self._failure(classify(client.last_message), client.last_message, reply)
        return reply

    def _reply(self, session: Session, enforced: bool) -> Reply:
        model = session.accounting.model or self._spec.model
        # A family that the person has set outranks the model's name.
        default = self._program.family if self._program else UNKNOWN_FAMILY
        is_guessed = self._spec.family in (UNKNOWN_FAMILY, default)
        family = family_of(model or "") if is_guessed else UNKNOWN_FAMILY
        return Reply(
            text=session.client.answer,
            usage=self._usage(session, model),
            model=model,
            family=None if family == UNKNOWN_FAMILY else family,
            isolation="enforced" if enforced else "requested",
        )

    def _usage(self, session: Session, model: str | None) -> Usage:
        usage = session.accounting.usage
        if self._spec.price:
            usage = usage.copy_with(cost_usd=None)
        if usage.cost_usd is not None or not usage.input_tokens:
            return usage
        tokens = (usage.input_tokens, usage.output_tokens, usage.cached_tokens)
        return usage.copy_with(cost_usd=cost_of(self._spec.copy_with(model=model), *tokens))

    def _refusal(self, error: acp.RequestError) -> AgentError:
        details = (
            error.data.get("details", error.data) if isinstance(error.data, dict) else error.data
        )
        shown = details if isinstance(details, str) else json.dumps(details)
        said = f"{error}: {shown}" if details else str(error)
        kind: FailureKind
        if error.code == _AUTHENTICATION_REQUIRED:
            kind = "auth"
        elif error.code == _METHOD_NOT_FOUND:
            kind = "unavailable"
        else:
            # Some agents pass on their provider's HTTP status as the code.
            kind = classify(said, error.code if error.code in _HTTP_ERRORS else None)
        return self._failure(kind, said)

    def _early_exit(self, code: int | None, log: Path) -> AgentError:
        with log.open("rb") as file:
            file.seek(max(log.stat().st_size - _LOG_TAIL_BYTES, 0))
            lines = file.read().decode(errors="replace").splitlines()
        said = " ".join([line for line in lines if line[:1].strip()][-3:])
        ending = "it closed its output" if code is None else f"exit {code}"
        return self._failure(classify(said), f"{ending} before it answered over ACP. {said}")

    def _failure(self, kind: FailureKind, said: str, reply: Reply | None = None) -> AgentError:
        login = self._program.login if self._program else Path(self._spec.command[0]).name
        hint = f". Log in with: {login}" if kind == "auth" else ""
        return AgentError(
            kind, one_line(said, 400).rstrip(".") + hint, retry_after=retry_delay(said), reply=reply
        )


async def _folder_for(request: Request, scratch: Path) -> Path:
    """A reviewer gets a copy of the tree under review; a planner or an executor, the person's."""
    if request.stage in ("plan", "stories", "implement") and request.repository:
        return request.repository.resolve()
    folder = scratch / "tree"
    if request.checkout:
        await anyio.to_thread.run_sync(copy_without_agent_settings, request.checkout, folder)
    folder.mkdir(exist_ok=True)
    return folder


@asynccontextmanager
async def _session(
    argv: list[str], cwd: Path, env: dict[str, str], log: Path, client: SeatClient
) -> AsyncIterator[Session]:
    with ExitStack() as files:
        stderr = files.enter_context(log.open("wb"))
        async with process.started(argv, cwd=cwd, env=env, stderr=stderr) as child:
            files.enter_context(child)
            assert child.stdin
            assert child.stdout
            pipes = Pipes(child.stdin, child.stdout)
            session = Session(pipes, client)
            try:
                async with task_group() as tasks:
                    tasks.start_soon(_fail_when_it_exits, child)
                    try:
                        yield session
                    except ConnectionError as error:
                        if pipes.overflowed:
                            raise AgentError("failed", "its output passed the limit") from error
                        await anyio.sleep(_LAST_WORDS_SECONDS)
                        raise _ExitedError(child.poll()) from error
                    tasks.cancel_scope.cancel()
            finally:
                with anyio.CancelScope(shield=True):
                    await session.connection.close()


async def _fail_when_it_exits(child: subprocess.Popen[bytes]) -> None:
    """Its exit, not the end of its output: a descendant may hold the pipe open."""
    code = await process.exit_code(child)
    await anyio.sleep(_LAST_WORDS_SECONDS)
    raise _ExitedError(code)
