"""In each language, a caller is shown whole, and without the functions beside it."""

import pytest

from support.sight import change, related

# A file around its functions, and one function around its statements.
SHAPES = {
    "c": ("{}", "int {name}(void)\n{{\n{body}}}\n\n"),
    "cpp": ("namespace shop {{\n{}}}\n", "int Of{name}::{name}() {{\n{body}}}\n\n"),
    "cs": ("class Store {{\n{}}}\n", "  int {name}() {{\n{body}  }}\n\n"),
    "go": ("package shop\n\n{}", "func (s *Of{name}) {name}() {{\n{body}}}\n\n"),
    "java": ("class Store {{\n{}}}\n", "  int {name}() {{\n{body}  }}\n\n"),
    "js": ("{}", "function {name}() {{\n{body}}}\n\n"),
    "kt": ("class Store {{\n{}}}\n", "  fun {name}() {{\n{body}  }}\n\n"),
    "php": ("<?php\nclass Store {{\n{}}}\n", "  function {name}() {{\n{body}  }}\n\n"),
    "rb": ("module Shop\nclass Store\n{}end\nend\n", "  def {name}\n{body}  end\n\n"),
    "rs": ("impl Store {{\n{}}}\n", "  fn {name}(&self) {{\n{body}  }}\n\n"),
    "swift": ("class Store {{\n{}}}\n", "  func {name}() {{\n{body}  }}\n\n"),
    "ts": ("{}", "export const {name} = async () => {{\n{body}}}\n\n"),
    # These have no parser.
    "pl": ("{}", "sub {name} {{\n{body}}}\n\n"),
    "zig": ("{}", "pub fn {name}() void {{\n{body}}}\n\n"),
}


def source(suffix, **functions):
    file, function = SHAPES[suffix]
    return file.format(
        "".join(
            function.format(name=name, body="".join(f"    {call}();\n" for call in calls))
            for name, calls in functions.items()
        )
    )


@pytest.mark.parametrize("suffix", SHAPES)
def test_the_changed_function_its_caller_and_its_callee_are_shown_whole(project, suffix):
    steps, beside = [f"step{number}" for number in range(8)], ["stranger"] * 3
    saving = ["beginSaving", *steps, "oldWrite", *steps, "endSaving"]
    caller = ["takeLock", "saveOrder", "freeLock"]
    project.commit(
        {
            f"store.{suffix}": source(suffix, saveOrder=saving),
            f"web.{suffix}": source(suffix, earlier=beside, checkOut=caller, later=beside),
            f"disk.{suffix}": source(suffix, first=beside, newWrite=["seek", "flush"], last=beside),
        }
    )
    change(project, f"store.{suffix}", "oldWrite", "newWrite")

    shown = related(project)

    assert "beginSaving" in shown
    assert "endSaving" in shown
    assert f"web.{suffix} (calls saveOrder" in shown
    assert "checkOut" in shown
    assert "freeLock" in shown
    assert f"disk.{suffix} (defines newWrite" in shown
    assert "flush" in shown
    assert "stranger" not in shown


def test_one_test_of_a_long_suite_is_shown_whole(project):
    def test(name, call):
        return f"  it('{name}', () => {{\n    const cart = []\n\n    {call}(cart)\n  }})\n"

    others = "".join(test(f"other {number}", "stranger") for number in range(20))
    suite = f"describe('store', () => {{\n{others}{test('saves', 'saveOrder')}{others}}})\n"
    store = "function saveOrder(cart) {\n  return 1\n}\n"
    project.commit({"store.js": store, "store.test.js": suite})
    change(project, "store.js", "1", "2")

    shown = related(project)

    assert "it('saves'" in shown
    assert "saveOrder(cart)" in shown
    assert "stranger" not in shown
