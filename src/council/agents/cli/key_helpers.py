"""The commands with which people have a CLI fetch its credentials."""

import re
from pathlib import Path

from council.agents.cli.profile import HOST_VARIABLES, inherited, settings_text
from council.system.environment import without_credentials

AWS_VARIABLES = ("AWS_*",)
GOOGLE_VARIABLES = (
    *("CLOUD_ML_REGION", "GOOGLE_CLOUD_*", "GOOGLE_APPLICATION_*"),
    *("GCLOUD_*", "CLOUDSDK_*"),
)
_SECRET_STORES = (*AWS_VARIABLES, *GOOGLE_VARIABLES, "AZURE_*", "VAULT_*", "OP_*", "BW_*")


def helper_variables(command: str) -> dict[str, str]:
    """Of the person's credentials, a helper gets those of secret stores and those it names.

    It runs in the home folder, so that it finds no script or module of the tree under review.
    """
    words = command.replace("$HOME", "~").replace("~", str(Path.home())).split()
    scripts = [Path.home() / word.strip("'\"") for word in words]
    text = " ".join([command, *map(settings_text, scripts)])
    harmless = {k: v for k, v in without_credentials().items() if not k.startswith(HOST_VARIABLES)}
    harmless.pop("NODE_OPTIONS", None)
    return harmless | inherited(*_SECRET_STORES, *set(re.findall(r"\b[A-Z][A-Z0-9_]+\b", text)))
