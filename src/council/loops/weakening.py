"""Signs that a change passes its tests by asking less of them."""

import re
from collections import Counter
from collections.abc import Iterator

from council.artifacts.diff import FileDiff, parse_diff
from council.artifacts.paths import TEST_FILES, matcher
from council.core.text import count, one_line

_ASSERTION = re.compile(r"assert|expect\s*\(|\.should\b|raises|\bt\.(Error|Fatal)|\brequire\.")
_TEST = re.compile(r"\b(def test|func Test|fn test)|\b(it|test)\s*\(|@Test\b|#\[test\]")
_SKIP = re.compile(
    r"\b(skip|skipif|skipIf|skipTest|xfail|Skip|xit|xdescribe|expectedFailure)\b"
    r"|\.only\(|@Disabled|@Ignore|#\[ignore\]|--deselect|--ignore"
)
_TEST_SETTINGS = (
    "pytest.ini",
    "tox.ini",
    "setup.cfg",
    "pyproject.toml",
    "package.json",
    "Makefile",
)


def weakened_tests(diff: str) -> list[str]:
    is_test = matcher(TEST_FILES)
    signs: list[str] = []
    for file in (file for file in parse_diff(diff) if file.path):
        was_test = is_test(file.old_path)
        if was_test and file.deleted:
            signs.append(f"{file.path} was deleted")
        elif was_test and not is_test(file.path):
            signs.append(f"{file.old_path} was renamed to {file.path}, where it may not run")
        elif was_test or file.path.endswith(_TEST_SETTINGS):
            signs += _signs_in(file)
    return signs


def _signs_in(file: FileDiff) -> Iterator[str]:
    removed, added = (Counter(map(str.strip, file.lines(kind))) for kind in ("removed", "added"))
    for lines, pattern, noun, what in (
        (removed - added, _TEST, "test", "removed or renamed"),
        (removed - added, _ASSERTION, "assertion", "removed or changed"),
        (added - removed, _SKIP, "skip", "added"),
    ):
        if found := [line for line in lines if pattern.search(line)]:
            example = one_line(found[0], 160)
            yield f"{file.path}: {count(len(found), noun)} {what}, such as: {example}"
