"""An agent CLI as an agent: one headless run for each call."""

import math
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from council.agents.cli.catalog import CLIS
from council.agents.cli.profile import (
    HOST_VARIABLES,
    CliCall,
    CliOutput,
    Launch,
    basic_variables,
)
from council.agents.cli.refresh import one_refresh_at_a_time
from council.agents.cli.view import View, reviewer_view
from council.agents.failures import classify, match_wording, retry_delay
from council.agents.families import family_of
from council.agents.pricing import cost_of
from council.agents.protocol import MAX_REPLY_BYTES, AgentError, Reply, Request
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec
from council.core.text import one_line, size
from council.system import process
from council.system.environment import without_credentials
from council.system.sandbox import bubblewrap, read_only_view

# The event stream also carries the prompt and every file that the model reads.
_MAX_STREAM_BYTES = 16 * MAX_REPLY_BYTES
_SILENCE = re.compile(r"idle timeout|timed out|stalled|no response from", re.IGNORECASE)
_UNKNOWN_FLAG = r"unknown (option|argument|feature flag)|unexpected argument|unrecognized arguments"


class CliAgent:
    def __init__(self, spec: AgentSpec) -> None:
        self._spec, self._profile = spec, CLIS[spec.provider or ""]
        self._account = self._profile.account(spec.model)
        self._is_patient = False
        # Made now, because only a folder that exists can be hidden from the other seats.
        with suppress(OSError):
            self._profile.home().mkdir(parents=True, exist_ok=True)

    async def ask(self, request: Request) -> Reply:
        found = shutil.which(self._profile.name)
        if found is None:
            raise AgentError("unavailable", f"it is not installed: {self._profile.install}")
        executable = str(Path(found).absolute())
        view = reviewer_view(self._profile, request, executable)
        sandboxed = request.stage != "implement" and bool(bubblewrap())
        with tempfile.TemporaryDirectory(prefix="council-", ignore_cleanup_errors=True) as scratch:
            call = CliCall(
                request=request,
                executable=executable,
                spec=self._spec,
                scratch=Path(scratch),
                hidden=view.wholly_hidden,
                sandboxed=sandboxed,
                is_patient=self._is_patient,
            )
            launch = self._profile.launch(call)
            async with one_refresh_at_a_time(self._profile):
                finished = await self._run(call, launch, view)
            try:
                output = self._profile.read(finished, call)
            except (AttributeError, TypeError, ValueError, LookupError) as error:
                raise AgentError("failed", f"its output has an unknown form ({error})") from error
        if finished.overflowed or size(output.text) > MAX_REPLY_BYTES:
            raise AgentError("failed", "its output passed the limit of 1 MB")
        reply = self._reply(output, enforced=not call.writes and (launch.confined or sandboxed))
        # Long thinking looks the same as a dead connection, so the next call waits.
        self._is_patient |= finished.timed_out or bool(_SILENCE.search(output.error or ""))
        if finished.timed_out:
            reason = f"its model sent no answer for {launch.time_limit:.0f} s"
            raise AgentError("transient", reason, reply=reply)
        if output.error or finished.code != 0:
            raise self._failure(output, finished, reply)
        return reply

    async def _run(self, call: CliCall, launch: Launch, view: View) -> process.Finished:
        (empty := call.scratch / "empty").mkdir()
        folder = (call.tree if launch.in_tree else None) or empty
        bwrap = bubblewrap() if call.sandboxed else None
        wrapper = read_only_view(bwrap, view.read_only, view.hidden, view.programs) if bwrap else []
        try:
            return await process.run(
                [*wrapper, *launch.argv],
                stdin=launch.stdin.encode(),
                cwd=folder,
                env={**self._environment(call), **launch.variables, "PWD": str(folder)},
                limit=_MAX_STREAM_BYTES,
                # An executor is left to its own retries, since a new call would start again.
                stop_at=None if call.writes else self._profile.should_stop,
                timeout=launch.time_limit or math.inf,
            )
        except process.StartError as error:
            raise AgentError("unavailable", str(error)) from error

    def _environment(self, call: CliCall) -> dict[str, str]:
        # An executor builds and tests, so it needs the person's toolchain; a reviewer does not.
        toolchain = without_credentials() if call.writes else {}
        variables = {
            **basic_variables(),
            **{k: v for k, v in toolchain.items() if not k.startswith(HOST_VARIABLES)},
            **self._account.variables,
            **call.request.variables,
            "TMPDIR": str(call.scratch),
            "NO_COLOR": "1",
        }
        if not call.writes:
            # A relative entry would find programs in the tree under review.
            entries = os.get_exec_path(variables)
            variables["PATH"] = os.pathsep.join(e for e in entries if Path(e).is_absolute())
        return variables

    def _reply(self, output: CliOutput, enforced: bool) -> Reply:
        model, usage = output.model or self._spec.model, output.usage
        if self._spec.price or (usage.cost_usd is None and usage.input_tokens):
            priced = self._spec.copy_with(model=model)
            cost = cost_of(priced, usage.input_tokens, usage.output_tokens, usage.cached_tokens)
            usage = usage.copy_with(cost_usd=cost)
        guessed = self._spec.family in (UNKNOWN_FAMILY, self._profile.family)
        family = family_of(output.model or "") if guessed else UNKNOWN_FAMILY
        return Reply(
            text=output.text,
            usage=usage,
            model=model,
            family=None if family == UNKNOWN_FAMILY else family,
            isolation="enforced" if enforced else "requested",
        )

    def _failure(self, output: CliOutput, finished: process.Finished, reply: Reply) -> AgentError:
        lines = (finished.stderr.strip() or finished.stdout).splitlines()
        without_trace = [line for line in lines if not line.startswith((" ", "\t", "}"))]
        said = output.error or " ".join(without_trace[-3:]) or f"exit {finished.code}"
        if not output.error and match_wording(finished.stderr, {"unavailable": _UNKNOWN_FLAG}):
            reason = f"this version does not take council's flags: {one_line(finished.stderr, 150)}"
            return AgentError("unavailable", f"{reason}. Upgrade it: {self._profile.upgrade}")
        kind = (
            output.failure
            or match_wording(said, self._profile.wording)
            or classify(said, output.status)
        )
        reason = one_line(said, 400)
        if kind == "auth":
            reason = f"{reason.rstrip('.')}. Log in with: {self._profile.login}"
        delay = output.retry_after or retry_delay(said)
        return AgentError(kind, reason, retry_after=delay, reply=reply)
