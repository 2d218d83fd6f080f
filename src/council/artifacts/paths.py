"""Kinds of file, as gitignore patterns."""

from collections.abc import Callable, Sequence

from council.errors import CouncilError

LOCK_FILES = (
    *("*.lock", "*.lockb", "*.lockfile", "package-lock.json", "npm-shrinkwrap.json", "go.sum"),
    *("pnpm-lock.yaml", "packages.lock.json", "Package.resolved", ".terraform.lock.hcl"),
)
GENERATED_FILES = (
    *("*.min.js", "*.min.css", "*.js.map", "*.css.map", "*.pb.go", "*_pb2.py", "*_pb2_grpc.py"),
    *("*.pb.cc", "*.pb.h", "*.generated.*", "*.g.dart", "node_modules/", "__generated__/"),
)
TEST_FILES = (
    *("test/", "tests/", "__tests__/", "spec/", "testdata/", "test_*", "*_test.*", "*_spec.*"),
    *("*.test.*", "*.spec.*", "*Test.*", "*Tests.*", "conftest.py", "*.bats"),
)
_SOURCE_SUFFIXES = (
    "py js jsx mjs cjs ts tsx vue svelte go rs java kt scala swift c h cc cpp hpp cs m rb php "
    "ex exs erl hs ml clj dart lua pl r jl zig sh bash sql proto tf"
)
SOURCE_FILES = tuple(f"*.{suffix}" for suffix in _SOURCE_SUFFIXES.split())
# Beside source: scripts, markup, and the settings that decide what is built and run.
_OTHER_CODE = (
    "mts cts pyi pyw pyx ipynb kts cxx hh mm fs vb groovy gradle cmake mk nix zsh fish ps1 psm1 "
    "psd1 bat cmd vbs html htm css scss xml json yml yaml toml ini cfg conf dockerfile makefile "
    "jenkinsfile gemfile rakefile"
)
_CODE_ENDINGS = frozenset(f"{_SOURCE_SUFFIXES} {_OTHER_CODE}".split())
ROUTINE_FILES = (
    *TEST_FILES,
    *LOCK_FILES,
    *GENERATED_FILES,
    *("docs/", "doc/", "examples/", "benchmarks/"),
)
DEFAULT_LEAVE_OUT = (*LOCK_FILES, *GENERATED_FILES)


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except ValueError as error:
        raise CouncilError(f"a path pattern in the settings is not valid: {error}") from error


def is_in_run_folder(path: str) -> bool:
    return ".council" in path.casefold().split("/")[:-1]


def is_code(path: str) -> bool:
    """Whether a review that could not read this file must not approve."""
    return path.casefold().rpartition("/")[2].rpartition(".")[2] in _CODE_ENDINGS


def listed(names: Sequence[str], most: int = 10) -> str:
    """Whole names, and the number of those that there is no room for."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
