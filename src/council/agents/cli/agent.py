"""An agent CLI as an agent: one headless run for each call."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from council.agents.cli.catalog import CLIS
from council.agents.cli.profile import CliCall, CliOutput, inherited
from council.agents.failures import classify
from council.agents.families import family_of
from council.agents.pricing import cost_of
from council.agents.protocol import MAX_REPLY_BYTES, AgentError, Reply, Request
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec
from council.core.text import one_line, size
from council.system import process
from council.system.environment import BASIC_VARIABLES, without_credentials
from council.system.sandbox import bubblewrap, read_only_view

# The event stream also carries the prompt and every file that the model reads.
_MAX_STREAM_BYTES = 16 * MAX_REPLY_BYTES
_HOST_VARIABLES = ("CLAUDE", "CODEX_", "GEMINI_", "OPENCODE", "HERMES_", "ANTHROPIC_", "OPENAI_")


class CliAgent:
    def __init__(self, spec: AgentSpec) -> None:
        self._spec, self._profile = spec, CLIS[spec.provider or ""]
        self._account = self._profile.account(spec.model)
        # Made now, because only a folder that exists can be hidden from the other seats.
        with suppress(OSError):
            self._profile.home().mkdir(parents=True, exist_ok=True)

    async def ask(self, request: Request) -> Reply:
        executable = shutil.which(self._profile.name)
        if executable is None:
            raise AgentError("unavailable", f"it is not installed: {self._profile.install}")
        bwrap = None if request.stage == "implement" else bubblewrap()
        with tempfile.TemporaryDirectory(prefix="council-", ignore_cleanup_errors=True) as scratch:
            hidden = self._hidden(request, executable)
            call = CliCall(
                request, executable, self._spec.model, Path(scratch), hidden, bool(bwrap)
            )
            launch = self._profile.launch(call)
            (empty := call.scratch / "desk").mkdir()
            folder = (call.tree if launch.in_tree else None) or empty
            wrapper = read_only_view(bwrap, self._protected(request), hidden) if bwrap else []
            try:
                finished = await process.run(
                    [*wrapper, *launch.argv],
                    stdin=launch.stdin.encode(),
                    cwd=folder,
                    env={**self._environment(call), **launch.variables, "PWD": str(folder)},
                    limit=_MAX_STREAM_BYTES,
                    stop_at=self._profile.hopeless,
                )
            except process.StartError as error:
                raise AgentError("unavailable", str(error)) from error
            try:
                reading = self._profile.read(finished.stdout, call)
            except (AttributeError, TypeError, ValueError, LookupError) as error:
                raise AgentError("failed", f"its output has an unknown form ({error})") from error
        if finished.overflowed or size(reading.text) > MAX_REPLY_BYTES:
            raise AgentError("failed", "its output passed the limit of 1 MB")
        reply = self._reply(reading, enforced=not call.writes and (launch.confined or bool(bwrap)))
        if reading.error or finished.code != 0:
            raise self._failure(reading, finished, reply)
        return reply

    def _environment(self, call: CliCall) -> dict[str, str]:
        # An executor builds and tests, so it needs the person's toolchain; a reviewer does not.
        toolchain = without_credentials() if call.writes else {}
        return {
            **{k: v for k, v in toolchain.items() if not k.startswith(_HOST_VARIABLES)},
            **inherited(*BASIC_VARIABLES),
            **self._account.variables,
            **call.request.variables,
            "TMPDIR": str(call.scratch),
            "NO_COLOR": "1",
        }

    def _hidden(self, request: Request, executable: str) -> tuple[Path, ...]:
        """The run folders, and the other CLIs' homes, which hold their transcripts and logins."""
        needed = [self._profile.home(), Path(executable), Path(executable).resolve()]
        homes = dict.fromkeys(profile.home() for profile in CLIS.values())
        others = [home for home in homes if not any(path.is_relative_to(home) for path in needed)]
        in_use = [path.resolve() for path in (request.repository, request.checkout) if path]
        paths = (path.resolve() for path in (*request.hidden, *others) if path.is_dir())
        return tuple(
            path for path in paths if not any(used.is_relative_to(path) for used in in_use)
        )

    def _protected(self, request: Request) -> list[Path]:
        """A review started in the home folder must still let the CLI keep its own state."""
        trees = filter(None, [request.repository, request.checkout])
        return [tree for tree in trees if not self._profile.home().is_relative_to(tree)]

    def _reply(self, reading: CliOutput, enforced: bool) -> Reply:
        model, usage = reading.model or self._spec.model, reading.usage
        if self._spec.price or (usage.cost_usd is None and usage.input_tokens):
            priced = self._spec.copy_with(model=model)
            cost = cost_of(priced, usage.input_tokens, usage.output_tokens, usage.cached_tokens)
            usage = usage.copy_with(cost_usd=cost)
        guessed = self._spec.family in (UNKNOWN_FAMILY, self._profile.family)
        family = family_of(reading.model or "") if guessed else UNKNOWN_FAMILY
        return Reply(
            text=reading.text,
            usage=usage,
            model=model,
            family=None if family == UNKNOWN_FAMILY else family,
            isolation="enforced" if enforced else "requested",
        )

    def _failure(self, reading: CliOutput, finished: process.Finished, reply: Reply) -> AgentError:
        lines = (finished.stderr.strip() or finished.stdout).splitlines()
        without_trace = [line for line in lines if not line.startswith((" ", "\t", "}"))]
        said = one_line(reading.error or " ".join(without_trace[-3:]), 400)
        kind = classify(said, reading.status)
        hint = f". Log in with: {self._profile.login}" if kind == "auth" else ""
        return AgentError(kind, (said or f"exit {finished.code}") + hint, reply=reply)
