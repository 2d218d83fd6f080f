"""An agent's own HTTP headers, which are read from its settings file and stored nowhere else."""

import tomllib

from council.agents.protocol import AgentError
from council.agents.spec import HeaderSource
from council.errors import CouncilError
from council.system.text import read_text


def read_headers(source: HeaderSource) -> dict[str, str]:
    try:
        headers = tomllib.loads(read_text(source.file))["agents"][source.agent]["headers"]
        return {name: value.strip() for name, value in headers.items()}
    except (CouncilError, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        reason = f"agents.{source.agent}.headers cannot be read from {source.file}. Put them back"
        raise AgentError("unavailable", reason) from error
