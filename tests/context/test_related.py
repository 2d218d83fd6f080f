"""The code that seats are shown beside a change, a plan or a question."""

import pytest

from support.sight import change, preview, related, tagged

STEPS = "".join(f"        step_{number}()\n" for number in range(120))
FILLER = "".join(f"def other_{n}():\n    first = {n}\n    return first\n\n\n" for n in range(300))
STORE = f"""\
from shop.limits import clamp_size


class Store:
    def save_order(self, order):
        begin_saving()
{STEPS}\
        self.pending_bytes = clamp_size(order)
{STEPS}\
        end_saving()


{FILLER}"""
SHOP = {
    "shop/store.py": STORE,
    "shop/limits.py": f"{FILLER}def clamp_size(order):\n    return min(len(order), 512)\n",
    "shop/cached.py": "class Cached(Store):\n    def save_order(self, order):\n        memo()\n",
    "web/views.py": f"def checkout(store):\n    lock()\n    store.save_order([])\n\n\n{FILLER}",
    "web/stats.py": "def backlog(store):\n    return store.pending_bytes > 0\n",
    "web/colours.py": "def unrelated(order):\n    return 'red'\n",
    "tests/test_store.py": "def test_saving():\n    assert Store().save_order([1]) is None\n",
}
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def shop(project):
    project.commit(SHOP)
    return project


def edit_saving(shop):
    change(shop, "shop/store.py", "clamp_size(order)", "clamp_size(order) - 1")


def test_a_change_comes_with_what_a_reviewer_would_open(shop):
    edit_saving(shop)

    shown = related(shop, "--related-bytes", 12_000)

    assert "begin_saving()" in shown
    assert "end_saving()" in shown
    assert "shop/limits.py (defines clamp_size)" in shown
    assert "return min(len(order), 512)" in shown
    assert "web/views.py (calls save_order)\n   1 def checkout(store):\n   2     lock()" in shown
    assert "shop/cached.py (also defines save_order, in Cached)" in shown
    assert "web/stats.py (uses pending_bytes)" in shown
    assert "def test_saving():" in shown
    assert "unrelated" not in shown


def test_the_callers_of_a_removed_function_are_shown(shop):
    change(shop, "shop/limits.py", "def clamp_size(order):\n    return min(len(order), 512)\n", "")

    assert "self.pending_bytes = clamp_size(order)" in related(shop)


def test_the_importers_of_a_renamed_module_are_shown(shop):
    shop.git("mv", "shop/limits.py", "shop/bounds.py")

    assert "from shop.limits import clamp_size" in related(shop)


def test_a_file_that_is_reviewed_whole_comes_with_its_callers_and_not_with_itself(shop):
    shown = related(shop, "shop/cached.py")

    assert "store.save_order([])" in shown
    assert "memo()" not in shown


def test_a_plan_comes_with_the_files_and_symbols_that_it_names(shop):
    plan = shop.write("plan.md", "Mend ./web/stats.py and cached.py. Drop `clamp_size`.\n")

    shown = related(shop, plan)

    assert "def backlog(store):" in shown
    assert "memo()" in shown
    assert "return min(len(order), 512)" in shown
    assert "unrelated" not in shown


def test_a_named_line_and_symbol_come_before_the_rest_of_a_long_file(shop):
    question = "Is shop/limits.py:1002 needed, and does checkout() take a lock?"

    shown = related(shop, question, "--related-bytes", 1000, command="ask")

    assert "def other_200():" in shown
    assert "lock()" in shown


def test_a_question_about_a_file_comes_with_its_users_and_not_with_its_packages(shop):
    files = {"my_shop/cache.py": "class Cache:\n    def load(self):\n        return 1\n"}
    files["my_shop/user.py"] = "def use(app):\n    return app.cache.load()\n"
    files["my_shop/other.py"] = "import my_shop.stranger\n"
    shop.commit(files)

    by_path = related(shop, "Is my_shop/cache.py too slow?", command="ask")
    by_name = related(shop, "Cache.load is slow. What now?", command="ask")

    assert "app.cache.load()" in by_path
    assert "stranger" not in by_path
    assert "app.cache.load()" in by_name
    assert "class Cache:" in by_name


def test_a_question_that_names_no_code_gets_none(shop):
    assert related(shop, "Should we order a new store sign?", command="ask") == ""


def test_a_commit_is_shown_with_its_own_tree(shop):
    edit_saving(shop)
    commit = shop.commit()
    shop.commit({"web/stats.py": "def later(store):\n    return store.pending_bytes\n"})
    shop.write("web/new.py", "uncommitted.save_order()\n")

    shown = related(shop, "--commit", commit)

    assert "def backlog(store):" in shown
    assert "later" not in shown
    assert "uncommitted" not in shown


def test_staged_changes_are_shown_with_the_index(shop):
    edit_saving(shop)
    shop.git("add", "-A")
    change(shop, "web/stats.py", "backlog", "unstaged")

    shown = related(shop, "--staged")

    assert "def backlog(store):" in shown
    assert "unstaged" not in shown


def test_nothing_outside_the_tree_is_shown_even_if_it_is_named(shop):
    private = "def private():\n    clamp_size('private')\n"
    (shop.home / "outside.py").write_text(private)
    (shop.repo / "link.py").symlink_to(shop.home / "outside.py")
    (shop.repo / "inner.py").symlink_to("ignored.py")
    names = ["ignored.py", ".git/notes.py", ".council/runs/x/reply.py", ".env", "secrets.yml"]
    for name in names:
        shop.write(name, private)
    shop.git("add", "--force", ".council")
    shop.commit({".gitignore": "ignored.py\n"})
    names += ["link.py", "inner.py", "../home/outside.py", str(shop.home / "outside.py")]

    shown = related(shop, f"Do {' and '.join(names)} call clamp_size()?", command="ask")

    assert "def clamp_size" in shown
    assert "private" not in shown


def test_credentials_in_related_code_are_masked(shop):
    shop.commit({"web/sync.py": f"def sync(store):\n    store.save_order('{TOKEN}')\n"})
    edit_saving(shop)

    shown = related(shop)

    assert "store.save_order('[masked GitHub token]')" in shown
    assert TOKEN not in shown


def test_vendored_and_generated_code_is_not_shown(shop):
    call = "copied.save_order()\n"
    shop.commit({"vendor/lib.py": call, "web/api.py": f"# @generated\n{call}"})
    edit_saving(shop)

    assert "copied" not in related(shop)


def test_zero_bytes_turns_it_off(shop):
    edit_saving(shop)

    planned = preview(shop, "--related-bytes", 0)

    assert planned["related"] == []
    assert "Related code" not in planned["prefixes"][0]


@pytest.mark.parametrize("budget", [700, 5000])
def test_it_keeps_within_its_budget_in_bytes(shop, budget):
    shop.commit({"shop/store.py": STORE.replace("step_", "étape_→_")})
    edit_saving(shop)

    assert 0 < len(related(shop, "--related-bytes", budget).encode()) <= budget


def test_it_shrinks_for_a_small_agent_and_never_causes_a_split(shop):
    shop.seat_agents(agent_settings="max_prompt_bytes = 20000")
    edit_saving(shop)
    roomy = related(shop)
    shop.write("web/long.py", "print('a line that is to be reviewed')\n" * 180)

    crowded = preview(shop, "--related-bytes", 1_000_000)

    (prefix,) = crowded["prefixes"]
    assert prefix.count("a line that is to be reviewed") == 180
    assert 0 < len(tagged(prefix, "related")) < len(roomy) < 20_000 / 3
    assert max(len((prefix + seat["task"]).encode()) for seat in crowded["seats"]) <= 20_000


def test_a_dry_run_shows_what_every_seat_is_then_sent(shop):
    edit_saving(shop)
    planned, listed = preview(shop), shop.council("review", "--dry-run").stdout

    shop.council("review")

    assert "web/stats.py:1-2" in planned["related"]
    assert "web/stats.py:1-2" in listed
    for seat in planned["seats"]:
        (call,) = shop.calls(seat=seat["name"], stage="review")
        assert call["prompt"].startswith(planned["prefixes"][0])


def test_the_estimate_counts_it(shop):
    edit_saving(shop)

    without = preview(shop, "--related-bytes", 0)

    assert preview(shop)["input_tokens"] > without["input_tokens"] + 5000


def test_files_in_other_encodings_and_with_broken_syntax_are_shown(shop):
    source = "def café(store):\r\n    store.save_order('{}')\r\n"
    shop.commit(
        {
            "web/wide.py": source.format("wide").encode("utf-8-sig"),
            "web/old one.py": source.format("old").encode("cp1252"),
            "web/broken.py": "def f(((:\n    store.save_order('broken')\n",
        }
    )
    edit_saving(shop)

    shown = related(shop)

    assert "   1 def café(store):\n   2     store.save_order('wide')\n" in shown
    assert "   1 def café(store):\n   2     store.save_order('old')\n" in shown
    assert "store.save_order('broken')" in shown


def test_a_change_to_prose_brings_only_the_code_that_it_names(shop):
    shop.write("NEWS.md", "* The store counts an order first: see `clamp_size`.\n")

    shown = related(shop)

    assert "def clamp_size" in shown
    assert "def other_7(" not in shown
    assert "unrelated" not in shown


def test_a_changed_comment_comes_with_its_function(shop):
    change(shop, "shop/store.py", "begin_saving()\n", "begin_saving()\n        # In order\n")

    assert "step_12()" in related(shop)
