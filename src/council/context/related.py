"""Related code: what a reviewer would open beside the artifact, best first."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from council.artifacts.diff import parse_diff
from council.artifacts.paths import is_code
from council.artifacts.tree import Tree
from council.context.languages import grammar, is_prose, is_test
from council.context.names import (
    Name,
    changed_code,
    names_in_change,
    names_in_prose,
    names_in_source,
    names_of_file,
)
from council.context.outline import Outline
from council.context.ranking import Ranking
from council.core.artifact import Artifact, Excerpt
from council.core.text import one_line

DEFAULT_BYTES = 60_000

_AROUND_CHANGE, _SAME_DEFINITION, _NEIGHBOUR, _NAMED_FILE = 100.0, 30.0, 1.0, 4.0
_MINOR_CHANGE = 0.03
"""What is left of those scores around a change to tests, prose or comments."""
_PATH = re.compile(r"(?<![\w./-])([\w./-]{1,200}\w)(?:(?::|#L)(\d{1,7}))?")
_MAX_CHANGED_FILES = 40
_MOST_NAMESAKES = 3
_SMALL_FILE_LINES = 200


def related_code(artifact: Artifact, tree: Tree, budget: int) -> list[Excerpt]:
    """The best excerpts that `written_out` can fit in `budget` bytes. None overlaps another."""
    if budget <= 0 or not tree.id:
        return []
    ranking = Ranking(tree)
    if artifact.kind == "diff":
        ranking.add_uses(_add_changes(ranking, artifact))
    else:
        ranking.add_uses(_add_named_files(ranking, artifact, tree))
    return written_out(ranking.excerpts(), budget)[1]


def written_out(excerpts: Sequence[Excerpt], budget: int) -> tuple[str, list[Excerpt]]:
    """The text of the best excerpts that fit in `budget` bytes, and which those are."""
    chosen = []
    for excerpt in excerpts:
        size = len(_written([excerpt]).encode(errors="replace"))
        if size <= budget:
            chosen.append(excerpt)
            budget -= size
    return "".join(map(_written, in_runs(chosen))).rstrip("\n"), chosen


def in_runs(excerpts: Sequence[Excerpt]) -> list[list[Excerpt]]:
    """The best file first, each in its own order, with excerpts that follow each other together."""
    files = {path: at for at, path in enumerate(dict.fromkeys(each.path for each in excerpts))}
    runs: list[list[Excerpt]] = []
    for excerpt in sorted(excerpts, key=lambda each: (files[each.path], each.line)):
        if runs and runs[-1][-1].holds(excerpt.path, excerpt.line - 1):
            runs[-1].append(excerpt)
        else:
            runs.append([excerpt])
    return runs


def _written(run: Sequence[Excerpt]) -> str:
    by_tie: dict[str, str] = {}
    for excerpt in run:
        by_tie.setdefault(excerpt.reason.partition(",")[0], excerpt.reason)
    reasons = "; ".join(list(by_tie.values())[:3])
    lines = "\n".join(excerpt.numbered for excerpt in run)
    return f"{one_line(run[0].path)} ({reasons})\n{lines}\n\n"


def _add_changes(ranking: Ranking, artifact: Artifact) -> dict[str, Name]:
    """Scores the code around each change, and returns the names that the changes touch."""
    files = [f for f in parse_diff(artifact.text) if f.hunks or f.deleted or f.path != f.old_path]
    # The largest changes to the product's code first, in case not all can be read.
    files.sort(key=lambda file: (is_prose(file.path), is_test(file.path), -len(changed_code(file))))
    outlines = ranking.open([file.path for file in files[:_MAX_CHANGED_FILES]])
    names: dict[str, Name] = {}
    for file in files:
        ranking.mark_shown(file.path, {r.line for r in file.rows if r.kind in ("added", "kept")})
    for file in files[:_MAX_CHANGED_FILES]:
        outline, changed = outlines.get(file.path), changed_code(file)
        if outline:
            lines = changed or {row.line for row in file.rows if row.kind in ("added", "removed")}
            is_minor = not changed or is_test(file.path) or is_prose(file.path)
            share = _MINOR_CHANGE if is_minor else 1
            _add_surroundings(ranking, file.path, outline, lines, "the change", share)
        for word, name in names_in_change(file, outline, changed).items():
            if word not in names or names[word].weight < name.weight:
                names[word] = name
    return names


def _add_surroundings(
    ranking: Ranking, path: str, outline: Outline, lines: set[int], what: str, share: float = 1
) -> None:
    touched = sorted(set(map(outline.index_at, lines)))
    definitions = {outline.blocks[index].within for index in touched}
    for index, block in enumerate(outline.blocks if touched else ()):
        after = bisect_left(touched, index)
        distance = min(abs(index - other) for other in touched[max(after - 1, 0) : after + 1])
        if not distance:
            score, reason = _AROUND_CHANGE, f"around {what}"
        elif block.within in definitions:
            score, reason = _SAME_DEFINITION / distance**2, f"around {what}"
        else:
            score, reason = _NEIGHBOUR / distance, f"near {what}"
        ranking.add((path, index), score * share, reason)


def _add_named_files(ranking: Ranking, artifact: Artifact, tree: Tree) -> dict[str, Name]:
    """Scores the files that a plan or a question names, and returns the symbols that it names."""
    path, text = artifact.path or "", "\n".join([artifact.text, *artifact.options])
    ranking.mark_shown(path, set(range(text.count("\n") + 2)))
    named, names = _named_files(text, tree), dict[str, Name]()
    for found, outline in ranking.open(list(named)).items():
        # A long file must not push out the definitions of the symbols that are named.
        score = _NAMED_FILE * min(1, _SMALL_FILE_LINES / len(outline.lines))
        for index in range(len(outline.blocks)):
            ranking.add((found, index), score, "named")
        _add_surroundings(ranking, found, outline, named[found], "the named line")
        if grammar(found) and len(outline.lines) <= _SMALL_FILE_LINES:
            names |= names_of_file(found, outline)
    is_source = bool(grammar(path)) or is_code(path)
    return names_in_source(path, text) if is_source else names | names_in_prose(text)


def _named_files(text: str, tree: Tree) -> dict[str, set[int]]:
    """With the lines that are named in each. The end of a path will do, if few paths have it."""
    by_name = defaultdict(list)
    for path in tree.paths:
        by_name[path.rpartition("/")[2]].append(path)
    named: dict[str, set[int]] = {}
    for written, line in dict.fromkeys(_PATH.findall(text)):
        end = written.lstrip("./") if written.startswith(("./", "../", "/")) else written
        namesakes = by_name.get(end.rpartition("/")[2], []) if {".", "/"} & set(end) else []
        found = [end] if end in tree else [path for path in namesakes if path.endswith(f"/{end}")]
        for path in found if len(found) <= _MOST_NAMESAKES else ():
            named.setdefault(path, set()).update([int(line)] if line else [])
    return named
