"""The commands about runs that exist."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from council.cli.flags import AsJson, Detach, OutputFlags, RunName, flag

if TYPE_CHECKING:
    from council.runs.watch import RunSummary


def runs(as_json: AsJson = False) -> None:
    """List this repository's runs, the latest first."""
    from council.cli.output import print_json, print_table, say
    from council.core.text import one_line
    from council.runs.folder import project_root
    from council.runs.watch import run_summaries

    found = run_summaries(project_root(Path.cwd()))
    if as_json:
        print_json(found)
    elif found:
        rows = [
            (run.run_id, run.kind, run.heading or run.state, _cost(run), one_line(run.title, 28))
            for run in found
        ]
        print_table(("Run", "Kind", "Outcome", "Cost", "Subject"), rows)
    else:
        say("No runs yet. Start one with `council review`.")


def _cost(run: "RunSummary") -> str:
    """In calls, where no price is known."""
    from council.core.text import count, dollars

    if run.cost_usd is not None:
        return dollars(run.cost_usd)
    return "" if run.calls is None else count(run.calls, "call")


def clean(
    older_than: Annotated[
        str, Option(metavar="AGE", help="A number and s, m, h, d or w, such as 30d.")
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove old runs, and their worktrees once merged.

    A run that is going or waiting stays, and so does every branch.
    """
    from council.cli.output import print_json, say
    from council.runs.clean import clean_up, parse_age
    from council.runs.folder import project_root

    folders = clean_up(project_root(Path.cwd()), parse_age(older_than), dry_run)
    if as_json:
        return print_json(folders)
    if not folders:
        return say(f"No run is older than {older_than}.")
    for folder in folders:
        name = folder.run_id if folder.kind == "run" else f"the worktree {folder.dir}"
        if folder.kept:
            say(f"Kept {name}: {folder.kept}")
        else:
            say(f"{'Would remove' if dry_run else 'Removed'} {name}")
    return None


def show(
    output: OutputFlags,
    run: RunName = None,
    open_page: Annotated[bool, Option("--open", help="Open the report in a browser.")] = False,
) -> None:
    """Show a run's result again, in any format."""
    from council.cli.output import report, say
    from council.runs.folder import find_run
    from council.runs.watch import outcome_of

    outcome = outcome_of(find_run(run, Path.cwd()))
    if not open_page:
        return report(outcome, output.chosen)
    from council.reports.page_data import open_page_of

    return say(f"The report is at {open_page_of(outcome)}")


def resume(
    output: OutputFlags,
    run: RunName = None,
    max_cost: Annotated[float | None, flag("max_cost")] = None,
    timeout: Annotated[float | None, flag("timeout")] = None,
    max_iterations: Annotated[
        int | None, Option(metavar="N", help="A loop's new limit, counted from its start.")
    ] = None,
    detach: Detach = False,
) -> None:
    """Finish a run that was stopped, blocked or exhausted. No finished call is repeated."""
    from council.cli.running import run_to_end
    from council.runs.control import Limits
    from council.runs.folder import find_run
    from council.settings.config import checked

    checked({"max_cost": max_cost, "timeout": timeout, "max_iterations": max_iterations})
    found = find_run(run, Path.cwd())
    if max_iterations is not None:
        from council.loops.run import extend

        extend(found, max_iterations)
    run_to_end(found, output, detach, Limits(max_cost, timeout))


def wait(
    output: OutputFlags,
    run: RunName = None,
    seconds: Annotated[
        float, Option("--timeout", metavar="SECONDS", min=0, help="How long to wait.")
    ] = 45,
) -> None:
    """Wait for a run in the background. Exits 13 if it is still going."""
    from council.cli.running import report_progress
    from council.runs import watch
    from council.runs.folder import find_run

    report_progress(watch.wait(find_run(run, Path.cwd()), seconds), output)


def cancel(run: RunName = None, as_json: AsJson = False) -> None:
    """Stop a run from another terminal. It can be resumed."""
    from council.cli.output import print_json, say
    from council.runs import control
    from council.runs.folder import find_run

    found = find_run(run, Path.cwd())
    stopped = control.cancel(found)
    if as_json:
        print_json({"run_id": found.id, "cancelled": stopped})
    elif stopped:
        say(f"Cancelled. To go on: council resume {found.id}")
    else:
        say(f"{found.id} is not running.")


def comment(
    pr: Annotated[str, Option(metavar="N|URL", help="The pull request.")],
    run: RunName = None,
) -> None:
    """Post a result on a pull request. A later one replaces it."""
    from council.cli.output import say
    from council.github.comments import post_comment
    from council.runs.folder import find_run
    from council.runs.watch import outcome_of

    say(post_comment(outcome_of(find_run(run, Path.cwd())), pr, Path.cwd()))
