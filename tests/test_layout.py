"""Rules of the code that neither ruff nor mypy checks."""

import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions

from support.machine import PROJECT

SOURCES = {path: path.read_text() for path in (PROJECT / "src").rglob("*.py")}
NODES = [node for text in SOURCES.values() for node in ast.walk(ast.parse(text))]


def test_no_class_name_is_used_for_two_things():
    names = Counter(node.name for node in NODES if isinstance(node, ast.ClassDef))

    assert [name for name, uses in names.items() if uses > 1] == []


def test_records_change_only_through_the_copy_that_validates():
    assert [path.name for path, text in SOURCES.items() if "model_copy(" in text] == []


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    extras = {**project["optional-dependencies"], "dev": project["dependencies"]}
    declared = {re.match(r"[\w-]+", line)[0] for lines in extras.values() for line in lines}
    modules = {node.module for node in NODES if isinstance(node, ast.ImportFrom)}
    modules |= {name.name for node in NODES if isinstance(node, ast.Import) for name in node.names}
    owners = packages_distributions()

    undeclared = [
        package
        for package in {module.partition(".")[0] for module in modules}
        if package not in (*sys.stdlib_module_names, "council", "_typeshed")
        if declared.isdisjoint(name.lower().replace("_", "-") for name in owners[package])
    ]

    assert undeclared == []
