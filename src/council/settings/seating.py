"""Who sits where, and under which rules."""

import re
from collections.abc import Sequence
from itertools import cycle

from council.agents.cli.catalog import billing_notice
from council.agents.local.catalog import local_spec, not_installed
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec
from council.errors import CouncilError
from council.prompts.perspectives import BUILT_IN, COUNCIL, Perspective, built_in
from council.rules.record import Record
from council.rules.text import count
from council.rules.verdict import Bar, default_threshold
from council.settings.agents import default_chair, discover, resolve
from council.settings.config import Config
from council.settings.options import Rounds, suggestion
from council.store.manifest import check_seat_name

MAX_SEATS = 25
DEFAULT_TIMEOUT = 600
ADVISORY = (
    "advisory: no agent CLI or API key was found, so a small embedded model took every seat. Its "
    "findings are hints and its votes gate nothing. `council doctor` shows how to seat real agents"
)


class Seat(Record):
    name: str
    perspective: Perspective | None
    agent: AgentSpec


class Council(Record):
    """Everything about a council that does not depend on the artifact."""

    seats: list[Seat]
    pool: list[AgentSpec]
    """Every agent that may take a seat."""
    chair: AgentSpec | None
    bar: Bar
    rounds: Rounds = "auto"
    timeout: float = DEFAULT_TIMEOUT
    replace: bool = True
    max_cost: float | None = None
    checks: list[str] = []
    check_timeout: float = DEFAULT_TIMEOUT
    reproduce: bool = False
    memory: bool = True
    advisory: bool = False
    warnings: list[str] = []

    @property
    def agents(self) -> list[AgentSpec]:
        return [*self.pool, *filter(None, [self.chair])]

    def limited_to(self, calls_at_once: int | None) -> "Council":
        """The embedded model takes one call at a time, whatever is asked."""

        def limited(spec: AgentSpec) -> AgentSpec:
            is_kept = calls_at_once is None or spec.kind == "local"
            return spec if is_kept else spec.model_copy(update={"concurrency": calls_at_once})

        seats = [seat.model_copy(update={"agent": limited(seat.agent)}) for seat in self.seats]
        chair = self.chair and limited(self.chair)
        return self.model_copy(
            update={"seats": seats, "pool": list(map(limited, self.pool)), "chair": chair}
        )


def form_council(config: Config, panel: Sequence[str] | None = None, last: str = "") -> Council:
    """`panel` names the perspectives of a loop's own gate. Agents of family `last` sit last."""
    pinned, pool, warnings = _agents(config)
    if config.panes:
        from council.settings.panes import in_panes

        pinned, pool = in_panes(pinned, pool)
    advisory = not pool
    if advisory:
        if problem := not_installed():
            raise CouncilError(
                "no agent CLI or API key was found (`council doctor` shows how to add one), "
                f"and {problem}"
            )
        pool, warnings = [local_spec(None)], [*warnings, ADVISORY]
    pool.sort(key=lambda spec: spec.family == last)
    seats = _deal(_perspectives(config, pinned, pool, panel), pinned, pool, config)
    bar = _bar(config, seats, unanimous=panel is not None)
    if not advisory:
        warnings += _cautions(seats)
    return Council(
        seats=seats,
        pool=pool,
        chair=_chair(config, pool, needless=advisory or panel is not None),
        bar=bar,
        rounds=config.rounds or ("1" if advisory or panel else "auto"),
        timeout=config.timeout or DEFAULT_TIMEOUT,
        replace=config.replace is not False,
        max_cost=config.max_cost,
        checks=config.check or [],
        check_timeout=config.check_timeout or DEFAULT_TIMEOUT,
        reproduce=bool(config.reproduce),
        memory=config.memory is not False,
        advisory=advisory,
        warnings=warnings,
    )


def _agents(config: Config) -> tuple[dict[str, AgentSpec], list[AgentSpec], list[str]]:
    """The agents pinned to a perspective, all agents, and any that were passed over."""
    if config.seats is None:
        return {}, *discover(config)
    if not config.seats:
        raise CouncilError("the list of seats is empty. Name some: --seats claude,codex")
    pinned, pool = dict[str, AgentSpec](), dict[str, AgentSpec]()
    for entry in config.seats:
        perspective, _, name = (word.strip() for word in entry.rpartition("="))
        spec = pool.setdefault(name, resolve(name, config))
        if perspective in pinned:
            raise CouncilError(f"the perspective '{perspective}' is given two agents. Keep one")
        if perspective:
            pinned[perspective] = spec
    return pinned, list(pool.values()), []


def _perspectives(
    config: Config, pinned: dict[str, AgentSpec], pool: list[AgentSpec], panel: Sequence[str] | None
) -> list[str]:
    """Empty for one seat an agent."""
    if panel is not None:
        return list(panel)
    if config.perspectives == ["none"]:
        if pinned:
            raise CouncilError("--perspectives none leaves no perspective to pin an agent to")
        return []
    if config.perspectives is None and config.panes and not pinned:
        return []
    if config.perspectives == []:
        raise CouncilError("the list of perspectives is empty. Name some, or say `none`")
    return list(dict.fromkeys([*(config.perspectives or COUNCIL), *pinned]))


def _deal(
    names: list[str], pinned: dict[str, AgentSpec], pool: list[AgentSpec], config: Config
) -> list[Seat]:
    if not names:
        seats: list[Seat] = []
        for spec in pool:
            seats.append(Seat(name=_seat_name(spec, seats), perspective=None, agent=spec))
        return seats
    free = cycle([spec for spec in pool if spec not in pinned.values()] or pool)
    return [
        Seat(name=name, perspective=perspective(name, config), agent=pinned.get(name) or next(free))
        for name in names
    ]


def perspective(name: str, config: Config) -> Perspective:
    if entry := config.definitions.get(name):
        return Perspective(name=check_seat_name(name), **dict(entry))
    if name not in BUILT_IN:
        known = [*BUILT_IN, *config.definitions]
        raise CouncilError(f"there is no perspective called '{name}'. {suggestion(name, known)}")
    return built_in(name)


def _seat_name(spec: AgentSpec, taken: Sequence[Seat]) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", spec.name.lower()).strip("-")[:32] or "seat"
    in_use = name in ("prompt", "chair", *(seat.name for seat in taken))
    return f"{name[:28]}-{len(taken) + 1}" if in_use else name


def _bar(config: Config, seats: Sequence[Seat], unanimous: bool) -> Bar:
    families = len({seat.agent.family for seat in seats})
    if unanimous:
        wanted = min(config.min_families or 1, families)
        return Bar(
            threshold=len(seats),
            min_families=wanted,
            min_replies=len(seats),
            veto=bool(config.veto),
        )
    if not 2 <= len(seats) <= MAX_SEATS:
        raise CouncilError(
            f"a council has from 2 to {MAX_SEATS} seats, and this one would have {len(seats)}. "
            "Change --seats or --perspectives"
        )
    threshold = config.threshold or default_threshold(len(seats))
    if threshold > len(seats):
        raise CouncilError(
            f"a threshold of {threshold} cannot be met by {count(len(seats), 'seat')}. Lower it"
        )
    wanted = config.min_families or min(2, families)
    return Bar(threshold=threshold, min_families=wanted, veto=bool(config.veto))


def _chair(config: Config, pool: list[AgentSpec], needless: bool) -> AgentSpec | None:
    if config.chair is None:
        callers = [spec for spec in pool if spec.kind == "self"]
        return None if needless else default_chair(callers or pool)
    if config.chair == "none":
        return None
    seated = (spec for spec in pool if spec.name == config.chair)
    return next(seated, None) or resolve(config.chair, config)


def _cautions(seats: Sequence[Seat]) -> list[str]:
    families = {seat.agent.family for seat in seats}
    notices = (billing_notice(seat.agent) for seat in seats if seat.agent.kind == "cli")
    cautions = list(dict.fromkeys(filter(None, notices)))
    if len(seats) > 1 and families == {UNKNOWN_FAMILY}:
        cautions.append(
            "the seats count as one family, since none is known. Set `family` for each agent"
        )
    elif len(seats) > 1 and len(families) == 1:
        cautions.append(
            f"every seat is of one family ({families.pop()}), so they may share blind spots"
        )
    return cautions
