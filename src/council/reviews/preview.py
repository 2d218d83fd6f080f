"""What a council would be asked and what it might cost. Nothing is called."""

from council.agents.pricing import estimate, tokens_in
from council.context.related import in_runs
from council.core.artifact import Excerpt
from council.core.preview import PlannedSeat, Preview
from council.core.text import size
from council.reviews.prompts import Prompts

# Round 2 and the chair also read the findings, which do not exist yet.
_EXPECTED_FINDINGS_BYTES = 6000


def preview(prompts: Prompts) -> Preview:
    spec, council = prompts.spec, prompts.spec.council
    prefixes = list(prompts.prefixes.values())
    sizes = list(map(size, prefixes))
    tasks = {
        seat.name: prompts.tasks[seat.name] + prompts.sight(seat.agent) for seat in council.seats
    }
    first = [(s.agent, shared + size(tasks[s.name])) for s in council.seats for shared in sizes]
    second = [
        (s.agent, shared + _EXPECTED_FINDINGS_BYTES) for s in council.seats for shared in sizes
    ]
    chairing = size(prompts.chair_prefix) + _EXPECTED_FINDINGS_BYTES
    last = [(council.chair, chairing)] if council.chair else []
    most = [*first, *(second if council.rounds != 1 else []), *last]
    if spec.unchanged:
        most = []
    costs = [estimate(agent, prompt_bytes) for agent, prompt_bytes in most]
    return Preview(
        artifact=spec.artifact.name,
        seats=[
            PlannedSeat(
                name=seat.name,
                agent=seat.agent.name,
                family=seat.agent.family,
                model=seat.agent.model,
                task=tasks[seat.name],
            )
            for seat in council.seats
        ],
        chair=council.chair.name if council.chair else None,
        threshold=council.rules.threshold,
        min_families=council.rules.min_families,
        prefixes=prefixes,
        most_calls=len(most),
        input_tokens=sum(tokens_in(prompt_bytes) for _, prompt_bytes in most),
        cost_usd=None if None in costs else round(sum(filter(None, costs)), 4),
        left_out=list(spec.artifact.left_out),
        warnings=spec.warnings,
        related=[_place(run[0], run[-1]) for run in in_runs(prompts.related)],
        related_bytes=sum(size(excerpt.numbered) for excerpt in prompts.related),
        lookups=max(prompts.lookups_for(seat.agent) for seat in council.seats),
    )


def _place(first: Excerpt, last: Excerpt) -> str:
    end = last.line + last.text.count("\n")
    return f"{first.path}:{first.line}-{end}"
