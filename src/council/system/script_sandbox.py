"""The sandbox for scripts that a model wrote: no network, no keys, no home, one writable folder."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from council.errors import CouncilError
from council.system.sandbox import INSTALL_BUBBLEWRAP, bubblewrap

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/etc/alternatives"),
    *("/etc/ld.so.cache", "/etc/ssl/certs", "/etc/localtime", "/etc/passwd", "/etc/group"),
)
_MACOS_SYSTEM = ("/System", "/Library", "/opt/homebrew", "/private/var/db", "/private/etc", "/dev")
_TOOLCHAINS = (
    *(".pyenv", ".nvm", ".volta", ".asdf", ".rustup", ".cargo/bin", ".cargo/registry", "go/pkg"),
    *(".local/share/uv/python", ".local/share/mise/installs", ".sdkman/candidates", ".rbenv"),
)
_DEPENDENCIES = (".venv", "venv", "node_modules")
_TEMP_BYTES = 256 * 1024 * 1024
# 2 GB of memory for each process, files of 256 MB, and no core dumps. `-v` would break Node and Go.
_LIMITS = 'ulimit -d 2097152; ulimit -f 524288; ulimit -c 0; ulimit -p 2048 2>/dev/null; exec "$@"'


@dataclass(frozen=True)
class ScriptSandbox:
    wrapper: list[str]
    env: dict[str, str]


def require_script_sandbox() -> str:
    found = shutil.which("sandbox-exec") if sys.platform == "darwin" else bubblewrap()
    if found is None:
        raise CouncilError(
            "--reproduce runs scripts that a model wrote, so it needs a sandbox, and bubblewrap is "
            f"missing or may not make namespaces here. Install it ({INSTALL_BUBBLEWRAP}), or leave "
            "out --reproduce"
        )
    return found


def script_sandbox(copy: Path, project: Path) -> ScriptSandbox:
    """`copy` is a throwaway copy of `project`, whose installed dependencies it may read."""
    program = require_script_sandbox()
    installed = [project / name for name in _DEPENDENCIES if _is_own_folder(project / name)]
    active = os.environ.get("VIRTUAL_ENV")
    environments = [
        path for path in (*installed, *map(Path, filter(None, [active]))) if _is_venv(path)
    ]
    path = [*(str(venv / "bin") for venv in environments), *os.get_exec_path(), "/usr/bin", "/bin"]
    env = {"PATH": os.pathsep.join(path), "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}
    readable = [*dict.fromkeys(_toolchain(environments, project)), *installed]
    limited = ["/bin/sh", "-c", _LIMITS, "sh"]
    if program.endswith("sandbox-exec"):
        wrapper = [program, "-p", _seatbelt_profile(copy, readable), *limited]
        return ScriptSandbox(wrapper, env | {"HOME": str(copy), "TMPDIR": str(copy)})
    argv = [program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    argv += ["--proc", "/proc", "--dev", "/dev", "--size", str(_TEMP_BYTES), "--tmpfs", "/tmp"]
    # At the project's own path, so that an editable install imports the copy.
    argv += ["--bind", str(copy), str(project), "--chdir", str(project)]
    for folder in (*_SYSTEM, *readable):
        argv += ["--ro-bind-try", str(folder), str(folder)]
    argv += ["--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"]
    return ScriptSandbox([*argv, "--", *limited], env | {"HOME": "/tmp", "TMPDIR": "/tmp"})


def _is_own_folder(path: Path) -> bool:
    """A link in the repository could lead anywhere."""
    return path.is_dir() and not path.is_symlink()


def _is_venv(path: Path) -> bool:
    return (path / "pyvenv.cfg").is_file()


def _toolchain(environments: list[Path], project: Path) -> Iterator[Path]:
    home = Path.home()
    pythons = [(venv / "bin" / "python").resolve().parents[1] for venv in environments]
    # Only a real installation: the environment's own files could point at any folder.
    installations = [prefix for prefix in pythons if any(prefix.glob("lib/python3*/os.py"))]
    programs = [Path(entry) for entry in os.get_exec_path() if Path(entry).name in ("bin", "shims")]
    ours = [Path(sys.base_prefix), Path(sys.prefix)]
    for folder in (
        *(home / name for name in _TOOLCHAINS),
        *installations,
        *ours,
        *programs,
        *environments,
    ):
        too_wide = (
            home.is_relative_to(folder)
            or project.is_relative_to(folder)
            or folder == home / ".local"
        )
        covered = any(folder.is_relative_to(system) for system in _SYSTEM)
        if folder.is_absolute() and folder.is_dir() and not too_wide and not covered:
            yield folder


def _seatbelt_profile(copy: Path, readable: list[Path]) -> str:
    def paths(*folders: str | Path) -> str:
        escaped = (
            str(Path(f).resolve()).replace("\\", "\\\\").replace('"', '\\"') for f in folders
        )
        return " ".join(f'(subpath "{name}")' for name in escaped)

    return (
        "(version 1) (deny default)"
        "(allow process-fork process-exec sysctl-read file-read-metadata)"
        '(allow signal (target same-sandbox)) (allow file-read* (literal "/"))'
        f"(allow file-read* {paths(*_SYSTEM, *_MACOS_SYSTEM, *readable, copy)})"
        f'(allow file-write* {paths(copy)} (literal "/dev/null"))'
    )
