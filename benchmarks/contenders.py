"""How each tool is pointed at the scripted server, and how its answer is read."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from support.machine import PROJECT, Machine

PEERS = PROJECT / ".tools/peers"
MODELS = [f"vendor{number}/seat{number}" for number in range(5)]
CHAIR = "vendor9/chair"


@dataclass(frozen=True)
class Invocation:
    argv: list[str | Path]
    env: dict[str, str]


def council(machine: Machine, url: str) -> Invocation:
    """The seats are API agents, as the peers' are."""
    names = [model.partition("/")[2] for model in [*MODELS, CHAIR]]
    entries = [
        f'[agents.{name}]\nbase_url = "{url}/v1"\nmodel = "{model}"\nfamily = "{name}"'
        for name, model in zip(names, [*MODELS, CHAIR], strict=True)
    ]
    machine.config.write_text("\n".join([f"seats = {json.dumps(names[:5])}", *entries]))
    return Invocation(
        [Path(sys.executable).with_name("council"), "review", "change.diff", "--json"], {}
    )


def llm_council_core(machine: Machine, url: str) -> Invocation:
    settings = {
        "gateways": {"providers": {"openrouter": {"base_url": f"{url}/v1/chat/completions"}}},
        "tiers": {"pools": {"balanced": {"models": MODELS}}},
    }
    machine.write("llm_council.yaml", json.dumps({"council": settings}))
    env = {
        "OPENROUTER_API_KEY": "none",
        "LLM_COUNCIL_MODELS": ",".join(MODELS),
        "LLM_COUNCIL_MODELS_BALANCED": ",".join(MODELS),
        "LLM_COUNCIL_CHAIRMAN": CHAIR,
        "LLM_COUNCIL_OFFLINE": "true",
        "LLM_COUNCIL_TELEMETRY": "off",
        "LLM_COUNCIL_FILE_SELECTION": "allowlist",
    }
    snapshot = ["--snapshot", machine.git("rev-parse", "HEAD"), "--file-paths", "app.py"]
    return Invocation(
        [PEERS / "llm-council-core/bin/llm-council", "gate", *snapshot, "--output-format", "json"],
        env,
    )


def the_llm_council(machine: Machine, url: str) -> Invocation:
    task = ["run", "critic", "--mode", "review", "Review this diff", "--files", "change.diff"]
    seats = ["--providers", "openrouter", "--models", ",".join(MODELS)]
    env = {"OPENROUTER_BASE_URL": f"{url}/v1", "OPENROUTER_API_KEY": "none"}
    return Invocation([PEERS / "the-llm-council/bin/council", *task, *seats, "--json"], env)


def star_chamber(machine: Machine, url: str) -> Invocation:
    providers = [
        {
            "provider": "openai",
            "model": model,
            "display_name": f"seat{at}",
            "api_base": f"{url}/v1",
            "api_key": "none",
        }
        for at, model in enumerate(MODELS)
    ]
    settings = machine.write("providers.json", json.dumps({"providers": providers}))
    program = PEERS / "star-chamber/bin/star-chamber"
    return Invocation(
        [program, "review", "change.diff", "--config", settings, "--format", "json"], {}
    )


CONTENDERS = {
    "council": council,
    "llm-council-core": llm_council_core,
    "the-llm-council": the_llm_council,
    "star-chamber": star_chamber,
}
