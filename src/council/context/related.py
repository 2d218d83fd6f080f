"""Related code: what a reviewer would open beside the artifact, best first."""

import re
from collections.abc import Sequence

from council.artifacts.diff import FileDiff, parse_diff
from council.artifacts.tree import Tree
from council.context.languages import grammar, is_prose, is_test
from council.context.names import Name, names_in_change, names_in_text
from council.context.outline import Outline
from council.context.ranking import Ranking
from council.core.artifact import Artifact, Excerpt
from council.core.text import one_line

DEFAULT_BYTES = 40_000

_AROUND_CHANGE, _SAME_DEFINITION, _NEIGHBOUR, _NAMED_FILE = 100.0, 8.0, 1.0, 4.0
_PATH = re.compile(r"(?<![\w./-])([\w./-]{1,200}\w)(?::(\d{1,7}))?")
_MAX_CHANGED_FILES = 40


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
        size = len(_written(excerpt).encode(errors="replace"))
        if size <= budget:
            chosen.append(excerpt)
            budget -= size
    files = {path: at for at, path in enumerate(dict.fromkeys(e.path for e in chosen))}
    in_order = sorted(chosen, key=lambda excerpt: (files[excerpt.path], excerpt.line))
    return "".join(map(_written, in_order)).rstrip("\n"), chosen


def _written(excerpt: Excerpt) -> str:
    return f"{one_line(excerpt.path)} ({excerpt.reason})\n{excerpt.numbered}\n\n"


def _add_changes(ranking: Ranking, artifact: Artifact) -> dict[str, Name]:
    """Scores the code around each change, and returns the names that the changes touch."""
    files = [file for file in parse_diff(artifact.text) if file.lines("added", "removed")]
    files.sort(key=lambda file: (is_prose(file.path), is_test(file.path)))
    outlines = ranking.open([file.path for file in files[:_MAX_CHANGED_FILES]])
    names: dict[str, Name] = {}
    for file in files:
        ranking.mark_shown(file.path, {r.line for r in file.rows if r.kind in ("added", "kept")})
    for file in files[:_MAX_CHANGED_FILES]:
        outline = outlines.get(file.path)
        changed = {row.line for row in file.rows if row.kind in ("added", "removed")}
        if outline:
            _add_surroundings(ranking, file, outline, changed)
        for word, name in names_in_change(file, outline, changed).items():
            if word not in names or names[word].weight < name.weight:
                names[word] = name
    return names


def _add_surroundings(
    ranking: Ranking, file: FileDiff, outline: Outline, changed: set[int]
) -> None:
    touched = sorted({outline.index_at(line) for line in changed})
    definitions = {outline.blocks[index].within for index in touched}
    share = 0.01 if is_prose(file.path) else 0.05 if is_test(file.path) else 1
    for index, block in enumerate(outline.blocks):
        distance = min(abs(index - other) for other in touched)
        if not distance:
            score, reason = _AROUND_CHANGE, "around the change"
        elif block.within in definitions:
            score, reason = _SAME_DEFINITION / distance, "around the change"
        else:
            score, reason = _NEIGHBOUR / distance, "near the change"
        ranking.add((file.path, index), score * share, reason)


def _add_named_files(ranking: Ranking, artifact: Artifact, tree: Tree) -> dict[str, Name]:
    """Scores the files that a plan or a question names, and returns the symbols that it names."""
    text = "\n".join([artifact.text, *artifact.options])
    for path, _ in _PATH.findall(text):
        for found, outline in ranking.open([path] if path in tree else []).items():
            for index in range(len(outline.blocks)):
                ranking.add((found, index), _NAMED_FILE, "named")
    if artifact.path:
        ranking.mark_shown(artifact.path, set(range(text.count("\n") + 2)))
    return names_in_text(text, bool(grammar(artifact.path or "")))
