"""Putting the three skills where a host looks for them, and taking them away again."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from council.agents.cli.catalog import CLIS
from council.agents.cli.profile import folder, settings_text
from council.core.text import suggestion
from council.errors import CouncilError
from council.system.files import write_atomically

SKILLS = ("council", "ralplan", "ralph")
_SIGNATURE = re.compile(r"(?m)^(?:<!--|#) Written by council install: (\w+).*\n")
_RIVAL = "oh-my-claudecode"


@dataclass(frozen=True)
class Host:
    user_folder: Path
    project_folder: str | None
    sigil: str = "/"
    command: tuple[str, str] | None = None
    """For a host whose skills are not slash commands: a command file's suffix and text."""


def _hosts() -> dict[str, Host]:
    gemini_command = (
        'description = "Run {name}"\nprompt = "Use the {name} skill for: {{{{args}}}}"\n'
    )
    opencode_command = "---\ndescription: Run {name}\n---\nUse the {name} skill for: $ARGUMENTS\n"
    return {
        "claude": Host(CLIS["claude"].home(), ".claude"),
        "codex": Host(CLIS["codex"].home(), ".codex", sigil="$"),
        "gemini": Host(CLIS["gemini"].home(), ".gemini", command=("toml", gemini_command)),
        "opencode": Host(
            folder("XDG_CONFIG_HOME", ".config") / "opencode",
            ".opencode",
            command=("md", opencode_command),
        ),
        "hermes": Host(CLIS["hermes"].home(), None),
    }


def install(name: str, project: Path | None) -> Iterator[str]:
    """What was done, a line at a time."""
    host, home = _locate(name, project)
    has_rival = name == "claude" and _has_rival(host.user_folder, project or Path.cwd())
    typed = []
    for skill in SKILLS:
        shown = f"council-{skill}" if has_rival and skill != "council" else skill
        if shown != skill:  # An earlier install would shadow the rival's skill.
            yield from filter(None, (_remove(path) for path in _files(host, home, skill, skill)))
        for path, text in _files(host, home, skill, shown).items():
            yield _write(path, text)
        typed.append(host.sigil + shown)
    if has_rival:
        yield (
            f"{_RIVAL} already has /ralph and /ralplan, so they are left to it. With council's "
            "plugin, the same two are /council:ralph and /council:ralplan."
        )
    yield f"Restart {name}, then type {', '.join(typed[:-1])} or {typed[-1]}."


def uninstall(name: str, project: Path | None) -> list[str]:
    host, home = _locate(name, project)
    names = [(skill, shown) for skill in SKILLS for shown in (skill, f"council-{skill}")]
    done = [_remove(path) for skill, shown in names for path in _files(host, home, skill, shown)]
    return list(filter(None, done)) or ["Nothing of council's was installed there."]


def _locate(name: str, project: Path | None) -> tuple[Host, Path]:
    hosts = _hosts()
    if name not in hosts:
        raise CouncilError(f"there is no host called '{name}'. {suggestion(name, hosts)}")
    host = hosts[name]
    if project is None:
        return host, host.user_folder
    if host.project_folder is None:
        raise CouncilError(f"{name} reads skills only from the user's folder. Leave out --project")
    return host, project / host.project_folder


def _files(host: Host, home: Path, skill: str, shown: str) -> dict[Path, str]:
    text = (Path(__file__).with_name("skills") / skill / "SKILL.md").read_text(encoding="utf-8")
    files = {
        home / "skills" / shown / "SKILL.md": text.replace(f"name: {skill}", f"name: {shown}", 1)
    }
    if host.command:
        suffix, template = host.command
        files[home / "commands" / f"{shown}.{suffix}"] = template.format(name=shown)
    return files


def _has_rival(home: Path, project: Path) -> bool:
    settings = [home / "settings.json", home / "plugins" / "installed_plugins.json"]
    settings += [project / ".claude" / name for name in ("settings.json", "settings.local.json")]
    named = any(_RIVAL in settings_text(path) for path in settings)
    return named or any(home.glob(f"plugins/*/{_RIVAL}")) or any(home.glob(f"plugins/*/*/{_RIVAL}"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _is_ours(path: Path) -> bool:
    """Written by council, and not edited since."""
    text = settings_text(path)
    signed = _SIGNATURE.search(text)
    return (
        not path.is_symlink()
        and signed is not None
        and signed[1] == _digest(_SIGNATURE.sub("", text))
    )


def _write(path: Path, text: str) -> str:
    if (path.exists() or path.is_symlink()) and not _is_ours(path):
        return f"Left alone, since council did not write it or you have edited it: {path}"
    signature = f"Written by council install: {_digest(text)}"
    write_atomically(
        path, text + (f"# {signature}\n" if path.suffix == ".toml" else f"<!-- {signature} -->\n")
    )
    return f"Installed {path}"


def _remove(path: Path) -> str | None:
    if not _is_ours(path):
        return f"Left alone, since it is not as council wrote it: {path}" if path.exists() else None
    path.unlink()
    with suppress(OSError):
        path.parent.rmdir()
    return f"Removed {path}"
