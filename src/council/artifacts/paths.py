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
