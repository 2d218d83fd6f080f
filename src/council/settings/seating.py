"""Who sits where, and under which rules."""

import re
from collections.abc import Sequence
from itertools import cycle

from pydantic import AliasChoices, Field

from council.agents.cli.catalog import notices
from council.agents.local.catalog import local_spec, not_installed
from council.agents.panes.choice import no_multiplexer
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec
from council.core.quorum import VoteRules, default_threshold
from council.core.record import Record
from council.core.seat_names import RESERVED_SEAT_NAMES, check_seat_name
from council.core.text import count, suggestion
from council.errors import CouncilError
from council.prompts.perspectives import BUILT_IN, COUNCIL, Perspective, built_in
from council.settings.agents import resolve
from council.settings.config import Settings
from council.settings.discovery import default_chair, discover
from council.settings.options import Rounds

MAX_SEATS = 25
ADVISORY = (
    "advisory: no agent CLI or API key was found, so a small embedded model took every seat. Its "
    "findings are hints and its votes gate nothing. `council doctor` shows how to seat real agents"
)


class Seat(Record):
    name: str
    perspective: Perspective | None
    agent: AgentSpec


class Council(Record):
    """Who sits, and how their votes count."""

    seats: list[Seat]
    pool: list[AgentSpec]
    """Every agent that may take a seat."""
    chair: AgentSpec | None
    rules: VoteRules = Field(validation_alias=AliasChoices("rules", "bar"))
    """Version 1 stored these as `bar`."""
    rounds: Rounds = "auto"
    advisory: bool = False
    warnings: list[str] = []

    @property
    def agents(self) -> list[AgentSpec]:
        return [*self.pool, *filter(None, [self.chair])]

    def limited_to(self, calls_at_once: int | None) -> "Council":
        """The embedded model takes one call at a time, whatever is asked."""

        def limited(spec: AgentSpec) -> AgentSpec:
            is_kept = calls_at_once is None or spec.kind == "local"
            return spec if is_kept else spec.copy_with(concurrency=calls_at_once)

        seats = [seat.copy_with(agent=limited(seat.agent)) for seat in self.seats]
        chair = self.chair and limited(self.chair)
        return self.copy_with(seats=seats, pool=list(map(limited, self.pool)), chair=chair)


def seat_council(settings: Settings, panel: Sequence[str] | None = None, last: str = "") -> Council:
    """`panel` names the perspectives of a loop's own gate. Agents of family `last` sit last."""
    pinned, pool, warnings = _agents(settings)
    if settings.panes:
        from council.settings.panes import in_panes

        pinned, pool = in_panes(pinned, pool)
    advisory = not pool
    if advisory:
        if problem := not_installed():
            found = "no working agent CLI" if warnings else "no agent CLI"
            cause = f"{found} or API key was found (`council doctor` shows how to add one)"
            raise CouncilError("\n- ".join([f"{cause}, and {problem}", *warnings]))
        pool, warnings = [local_spec(None)], [*warnings, ADVISORY]
    pool.sort(key=lambda spec: spec.family == last)
    seats = _assign_agents(_perspectives(settings, pinned, pool, panel), pinned, pool, settings)
    if settings.quick and panel is None:
        seats = _two_of(seats, pool)
    rules = _vote_rules(settings, seats, unanimous=panel is not None)
    if not advisory:
        warnings += _warnings(seats)
    return Council(
        seats=seats,
        pool=pool,
        chair=_chair(settings, pool, needless=advisory or settings.quick or panel is not None),
        rules=rules,
        rounds=settings.rounds or (1 if advisory or panel else "auto"),
        advisory=advisory,
        warnings=warnings,
    )


def _agents(settings: Settings) -> tuple[dict[str, AgentSpec], list[AgentSpec], list[str]]:
    """The agents pinned to a perspective, all agents, and any that were passed over."""
    if settings.seats is None:
        return {}, *discover(settings)
    if not settings.seats:
        raise CouncilError("the list of seats is empty. Name some: --seats claude,codex")
    pinned, pool = dict[str, AgentSpec](), dict[str, AgentSpec]()
    problems = []
    for entry in settings.seats:
        perspective, _, name = (word.strip() for word in entry.rpartition("="))
        try:
            spec = pool.setdefault(name, resolve(name, settings))
        except CouncilError as error:
            problems.append(str(error))
            continue
        if perspective in pinned:
            raise CouncilError(f"the perspective '{perspective}' is given two agents. Keep one")
        if perspective:
            pinned[perspective] = spec
    if problems:
        problems += filter(None, [no_multiplexer() if settings.panes else None])
        listed = "\n- ".join(["the council cannot be seated:", *dict.fromkeys(problems)])
        raise CouncilError(problems[0] if len(problems) == 1 else listed)
    return pinned, list(pool.values()), []


def _perspectives(
    settings: Settings,
    pinned: dict[str, AgentSpec],
    pool: list[AgentSpec],
    panel: Sequence[str] | None,
) -> list[str]:
    """Empty for one seat an agent."""
    if panel is not None:
        return list(panel)
    if settings.perspectives == ["none"]:
        if pinned:
            raise CouncilError("--perspectives none leaves no perspective to pin an agent to")
        return []
    if settings.perspectives is None and settings.panes and not pinned:
        return []
    if settings.perspectives == []:
        raise CouncilError("the list of perspectives is empty. Name some, or say `none`")
    return list(dict.fromkeys([*(settings.perspectives or COUNCIL), *pinned]))


def _assign_agents(
    names: list[str], pinned: dict[str, AgentSpec], pool: list[AgentSpec], settings: Settings
) -> list[Seat]:
    if not names:
        seats: list[Seat] = []
        for spec in pool:
            seats.append(Seat(name=_seat_name(spec, seats), perspective=None, agent=spec))
        return seats
    free = cycle([spec for spec in pool if spec not in pinned.values()] or pool)
    return [
        Seat(
            name=name, perspective=perspective(name, settings), agent=pinned.get(name) or next(free)
        )
        for name in names
    ]


def _two_of(seats: list[Seat], pool: list[AgentSpec]) -> list[Seat]:
    """The first two seats, on two families if there are two."""
    if len(seats) < 2:
        return seats
    first, second = seats[:2]
    others = [seat for seat in seats if seat.agent.family != first.agent.family]
    if first.perspective is None:
        return [first, others[0] if others else second]
    agents = (spec for spec in (second.agent, *pool) if spec.family != first.agent.family)
    return [first, second.copy_with(agent=next(agents, second.agent))]


def perspective(name: str, settings: Settings) -> Perspective:
    if entry := settings.definitions.get(name):
        return Perspective(name=check_seat_name(name), **dict(entry))
    if name not in BUILT_IN:
        known = [*BUILT_IN, *settings.definitions]
        raise CouncilError(f"there is no perspective called '{name}'. {suggestion(name, known)}")
    return built_in(name)


def _seat_name(spec: AgentSpec, taken: Sequence[Seat]) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", spec.name.lower()).strip("-")[:32] or "seat"
    in_use = name in (*RESERVED_SEAT_NAMES, *(seat.name for seat in taken))
    return f"{name[:28]}-{len(taken) + 1}" if in_use else name


def _vote_rules(settings: Settings, seats: Sequence[Seat], unanimous: bool) -> VoteRules:
    families = len({seat.agent.family for seat in seats})
    if unanimous:
        wanted = min(settings.min_families or 1, families)
        return VoteRules(
            threshold=len(seats),
            min_families=wanted,
            min_replies=len(seats),
            veto=settings.veto,
        )
    if not 2 <= len(seats) <= MAX_SEATS:
        raise CouncilError(
            f"a council has from 2 to {MAX_SEATS} seats, and this one would have {len(seats)}. "
            "Change --seats or --perspectives"
        )
    threshold = settings.threshold or default_threshold(len(seats))
    if threshold > len(seats):
        raise CouncilError(
            f"a threshold of {threshold} cannot be met by {count(len(seats), 'seat')}. Lower it"
        )
    wanted = settings.min_families or min(2, families)
    return VoteRules(threshold=threshold, min_families=wanted, veto=settings.veto)


def _chair(settings: Settings, pool: list[AgentSpec], needless: bool) -> AgentSpec | None:
    if settings.chair is None:
        callers = [spec for spec in pool if spec.kind == "self"]
        return None if needless else default_chair(callers or pool)
    if settings.chair == "none":
        return None
    seated = (spec for spec in pool if spec.name == settings.chair)
    return next(seated, None) or resolve(settings.chair, settings)


def _warnings(seats: Sequence[Seat]) -> list[str]:
    families = {seat.agent.family for seat in seats}
    clis = dict.fromkeys(seat.agent for seat in seats if seat.agent.kind == "cli")
    warnings = list(dict.fromkeys(notice for spec in clis for notice in notices(spec)))
    if len(seats) > 1 and families == {UNKNOWN_FAMILY}:
        warnings.append(
            "the seats count as one family, since none is known. Set `family` for each agent"
        )
    elif len(seats) > 1 and len(families) == 1:
        warnings.append(
            f"every seat is of one family ({families.pop()}), so they may share blind spots"
        )
    return warnings
