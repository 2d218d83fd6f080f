"""One persistent Hermes profile for each perspective."""

import subprocess
from collections.abc import Iterator

from council.agents.cli.catalog import cli_spec, not_usable
from council.agents.cli.hermes import home, profile_folder
from council.agents.cli.profile import inherited
from council.core.text import one_line
from council.errors import CouncilError
from council.prompts.perspectives import COUNCIL, built_in
from council.system.environment import BASIC_VARIABLES
from council.system.files import write_atomically


def create_profiles() -> Iterator[str]:
    if problem := not_usable(cli_spec("hermes")):
        raise CouncilError(problem)
    for name in COUNCIL:
        profile = profile_folder(name)
        if profile.exists():
            yield f"Left alone, since it exists: {profile}"
            continue
        created = subprocess.run(
            ["hermes", "profile", "create", profile.name, "--clone", "--no-alias"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**inherited(*BASIC_VARIABLES), "HERMES_HOME": str(home())},
        )
        if created.returncode or not profile.is_dir():
            said = one_line((created.stderr or created.stdout).decode(errors="replace"), 300)
            raise CouncilError(f"Hermes could not create the profile {profile.name}: {said}")
        # A clone starts with the person's own memories, which are none of a reviewer's business.
        for inherited_memory in profile.glob("memories/*.md"):
            inherited_memory.unlink()
        persona = f"You are the {name} seat of a review council.\n\n{built_in(name).prompt}\n"
        write_atomically(profile / "SOUL.md", persona)
        yield f"Created {profile}"
