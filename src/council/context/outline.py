"""A file cut into blocks that can be read alone: functions, types, and what lies between them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from council.context.languages import grammar

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MAX_PARSED_CHARACTERS = 1_000_000
_MAX_DEPTH = 12
_WHOLE_LINES = 70
"""A longer definition is cut into blocks of about half as many lines."""
_SHORT_LINES = 10

# The grammars name their nodes alike, so a few words serve for all of them.
_FUNCTION = re.compile(
    r"(?:function|method|constructor|destructor|init_decl|macro_def)(?!_call|_invocation)"
)
_TYPE = re.compile(
    r"class|struct_|interface|trait|impl_|enum_(?:decl|item|spec)|object_de|protocol_decl"
    r"|record_decl|contract|union_|extension|^module$|mod_item|type_spec"
)
_WRAPPER = re.compile(
    r"decorated_|export_statement|template_decl|class_member|namespace|internal_module|preproc_(?:if"
    r"|el)|linkage_|body|_list$|^block$|^declarations$|^(?:type|const|var)_declaration$|ERROR"
)
_PREAMBLE = re.compile(r"comment|attribute_item|decorator|annotation|template_parameter")
_IMPORT = re.compile(r"import|include|^use_decl|^using_dir|^package")
_DECLARATIONS = ("expression_statement", "lexical_declaration", "variable_declaration")
_NAMING_FIELDS = ("name", "declarator", "left", "key", "pattern")
_OPENS_A_FUNCTION = re.compile(r"\b(?:function|func|do)\b|(?:=>|->|\))\s*\{\s*$|=>\s*\(?$")
_CONTROL = re.compile(r"(?:if|unless|for|while|until|do|try|switch|case|match|when|with)(?:_|$)")
_WORD = re.compile(r"[^\W\d]\w*")
_DEFINES = re.compile(
    r"\s*(?:[\w@]+\s+){0,3}?(?:def\w*|fn|func?|function|sub|proc|procedure|macro|class|struct|enum"
    r"|type|interface|module|message|let|const|table|view)[\s(]+([^\W\d]\w*)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Definition:
    name: str
    """Empty for a statement that names nothing."""
    first: int
    last: int
    owner: str = ""
    """The class or the like that it is a member of."""
    is_function: bool = False
    members: frozenset[str] = frozenset()
    """The fields of a type that is kept in one piece."""


@dataclass
class Block:
    first: int
    last: int
    within: Definition
    """Longer than the block if that is one piece of it."""
    defines: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Scope:
    owner: str = ""
    depth: int = 0
    is_local: bool = False
    """Inside a statement, where a variable is no definition."""


class Outline:
    """Every line is in one block, so blocks never overlap."""

    def __init__(self, path: str, text: str) -> None:
        self.lines = text.removesuffix("\n").split("\n")
        self.blocks: list[Block] = []
        language = grammar(path)
        if language and len(text) <= _MAX_PARSED_CHARACTERS:
            from ast_grep_py import SgRoot

            root = SgRoot(text.encode(errors="replace").decode(), language).root()
            self._add_all(list(_members(root, _Scope())))
        else:
            self._add_all(_by_indentation(self.lines))
        self._starts = [block.first for block in self.blocks]

    @cached_property
    def words(self) -> set[str]:
        return set(_WORD.findall("\n".join(self.lines)))

    def index_at(self, line: int) -> int:
        return max(bisect_right(self._starts, line) - 1, 0)

    def text(self, block: Block) -> str:
        return "\n".join(self.lines[block.first - 1 : block.last])

    def _add_all(self, definitions: list[Definition]) -> None:
        """Each reaches to the start of the next, so that no closing brace is left over."""
        first, names = 1, set[str]()
        following = [definition.first for definition in definitions[1:]] + [len(self.lines) + 1]
        for definition, end in zip(definitions, following, strict=False):
            names |= {definition.name, *definition.members}
            last = min(end - 1, len(self.lines))
            if last >= first:
                self._add(replace(definition, first=first, last=last), names - {""})
                first, names = last + 1, set()
        if not self.blocks:
            self._add(Definition("", 1, len(self.lines)), set())

    def _add(self, definition: Definition, names: set[str]) -> None:
        first, last = definition.first, definition.last
        previous = self.blocks[-1] if self.blocks else None
        is_one_liner = last - first < 2
        if previous and is_one_liner and last - previous.within.first < _SHORT_LINES:
            name = previous.within.name if previous.last - previous.first >= 2 else ""
            previous.within = replace(previous.within, name=name, last=last)
            previous.last = last
            previous.defines |= names
            return
        while last - first >= _WHOLE_LINES:
            cut = min(range(first + 25, first + 45), key=self._cost_of_cutting)
            self.blocks.append(Block(first, cut - 1, definition, names))
            first, names = cut, set()
        self.blocks.append(Block(first, last, definition, names))

    def _cost_of_cutting(self, line: int) -> tuple[bool, bool, int]:
        """Best is the start of a paragraph that is little indented."""
        before, text = self.lines[line - 2 : line]
        return not text.strip(), bool(before.strip()), _indent(text)


def _members(parent: SgNode, scope: _Scope) -> Iterator[Definition]:
    """In the file's order. A comment or an annotation belongs to what follows it."""
    preamble, previous_end = None, 0
    for node in parent.named_children():
        kind, (first, last) = node.kind(), _span(node)
        if _PREAMBLE.search(kind):
            preamble = preamble or (first if first > previous_end else None)
            continue
        for definition in _definitions(node, scope, first, last):
            yield replace(definition, first=preamble) if preamble else definition
            preamble = None
        preamble, previous_end = None, last


def _definitions(node: SgNode, scope: _Scope, first: int, last: int) -> Iterator[Definition]:
    if node.is_named_leaf():
        return
    kind, inner = node.kind(), _Scope(scope.owner, scope.depth + 1, scope.is_local)
    can_descend, is_long = scope.depth < _MAX_DEPTH, last - first >= _WHOLE_LINES
    if can_descend and _WRAPPER.search(kind):
        if not scope.is_local:
            yield Definition("", first, first, scope.owner)
        yield from _members(node, inner)
        return
    name = "" if _IMPORT.search(kind) else _name(node)
    definition = Definition(name, first, last, scope.owner, bool(name) and _is_function(node))
    if definition.is_function or not can_descend:
        yield definition
    elif _TYPE.search(kind):
        members = list(_members(node, _Scope(name, inner.depth)))
        if is_long or any(each.is_function and each.last > each.first for each in members):
            yield from (definition, *members)
        else:
            yield replace(definition, members=frozenset(each.name for each in members))
    else:
        if not scope.is_local:
            yield definition
        elif last > first and not _CONTROL.match(kind) and _opens_a_function(node):
            yield replace(definition, name="")
        # A long statement is often a suite of tests, or a module written as one call.
        if is_long:
            yield from _members(node, replace(inner, is_local=True))


def _is_function(node: SgNode) -> bool:
    """Also a name that is given one, as in `const save = () => {}`."""
    if node.kind() in _DECLARATIONS:
        node = next(iter(node.named_children()), node)
    value = node.field("value") or node.field("right")
    return any(_FUNCTION.search(each.kind()) for each in (node, value) if each)


def _opens_a_function(node: SgNode) -> bool:
    return bool(_OPENS_A_FUNCTION.search(node.text()[:300].partition("\n")[0]))


def _name(node: SgNode) -> str:
    """The last word of the naming field: `save` in `Store::save` or `Store.prototype.save`."""
    kind, named = node.kind(), node
    if kind == "impl_item":
        return _first_word(node.field("type"))
    if kind in _DECLARATIONS:
        named = next(iter(node.named_children()), node)
    start = named
    while inner := next(filter(None, map(named.field, _NAMING_FIELDS)), None):
        named = inner
    if named is not start:
        words = _WORD.findall(named.text()[:200].partition("<")[0])
        return str(words[-1]) if words else ""
    if kind.endswith(("_declaration", "_definition")):
        return _first_word(_named(node))
    found = _DEFINES.match(node.text()[:200])
    return found[1] if found else ""


def _named(node: SgNode) -> SgNode | None:
    """For grammars that give the name no field."""
    naming = ("identifier", "variable_declaration", "_element", "_signature")
    return next((child for child in node.named_children() if child.kind().endswith(naming)), None)


def _first_word(node: SgNode | None) -> str:
    found = _WORD.search(node.text()) if node else None
    return found[0] if found else ""


def _span(node: SgNode) -> tuple[int, int]:
    span = node.range()
    return span.start.line + 1, max(span.end.line + bool(span.end.column), span.start.line + 1)


def _by_indentation(lines: list[str]) -> list[Definition]:
    """With no grammar, a block starts at a paragraph that is not indented, or at a keyword."""
    found = []
    for number, line in enumerate(lines, 1):
        defined = _DEFINES.match(line[:200]) if _indent(line) <= 4 else None
        opens_paragraph = number == 1 or not lines[number - 2].strip()
        if defined or (opens_paragraph and line.strip() and not _indent(line)):
            found.append(Definition(defined[1] if defined else "", number, number))
    return found


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
