"""The commands that teach the council, and show what it has learnt."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from council.cli.flags import AsJson, NamedRun
from council.errors import CouncilError

FindingName = Annotated[str, Argument(metavar="FINDING", help="Its id, such as F2.")]
PerspectiveName = Annotated[str | None, Option(metavar="NAME", help="Default: all of them.")]

app = Typer(rich_markup_mode=None)


def _root() -> Path:
    from council.runs.folder import project_root

    return project_root(Path.cwd())


def _judge(run: str, name: str, dismissed: bool, reason: str, share: bool = False) -> None:
    from council.artifacts.sources import as_text
    from council.cli.output import say
    from council.memory.lessons import judge
    from council.memory.shared import SHARED_FILE, is_ignored_by_git, shared_dismissals
    from council.runs.folder import find_run

    root = _root()
    shared_before = [] if dismissed else shared_dismissals(root)
    finding = judge(find_run(run, Path.cwd()), name, root, dismissed, as_text(reason), share)
    say(f"{'Dismissed' if dismissed else 'Confirmed'} {finding.id}: {finding.title}")
    if share:
        say(f"Commit {SHARED_FILE}. It holds for every change that starts from that commit.")
        if is_ignored_by_git(root):
            say(f"git ignores that file here. Add it with: git add --force {SHARED_FILE}")
    elif shared_before and len(shared_dismissals(root)) < len(shared_before):
        say(f"Took its dismissal out of {SHARED_FILE}. Commit that file.")


def dismiss(
    run: NamedRun,
    finding: FindingName,
    reason: Annotated[str, Option(metavar="TEXT", help="Why. Later councils are told.")],
    share: Annotated[
        bool, Option("--share", help="Also write it to a file to commit, for colleagues and CI.")
    ] = False,
) -> None:
    """Say that a finding is wrong. If it returns, it is folded away."""
    _judge(run, finding, True, reason, share)


def confirm(
    run: NamedRun,
    finding: FindingName,
    reason: Annotated[str, Option(metavar="TEXT", help="What you saw.")] = "",
) -> None:
    """Say that a finding is real, which undoes a dismissal. Those who raised it remember."""
    _judge(run, finding, False, reason)


@app.callback(invoke_without_command=True)
def memory(context: Context, as_json: AsJson = False) -> None:
    """List or change what councils remember of this repository."""
    if context.invoked_subcommand is None:
        list_memories(as_json=as_json)


@app.command("list")
def list_memories(perspective: PerspectiveName = None, as_json: AsJson = False) -> None:
    """List the memories."""
    from council.cli.output import print_json, print_table, say
    from council.memory.manage import memories_of

    found = memories_of(_root(), perspective)
    if as_json:
        print_json(found)
    elif found:
        print_table(("Id", "For", "Memory"), [(str(m.id), m.perspective, m.line) for m in found])
    else:
        say("Nothing yet. `council dismiss`, `council confirm` and the loops add memories.")


@app.command()
def add(
    text: Annotated[str, Argument(metavar="TEXT", help="The note.")],
    perspective: PerspectiveName = None,
) -> None:
    """Add a note for later councils."""
    from council.artifacts.sources import words_or_stdin
    from council.memory.manage import add_note

    added = add_note(_root(), words_or_stdin(text), perspective)
    print(f"Added memory {added.id}." if added else "That is already remembered.")


@app.command()
def forget(
    numbers: Annotated[
        list[int] | None, Argument(metavar="ID", help="From `council memory list`.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="All of this repository's.")] = False,
) -> None:
    """Forget memories."""
    from council.memory.manage import forget_numbered

    if bool(numbers) == everything:
        raise CouncilError("give either the ids that `council memory list` shows, or --all")
    print(f"Forgot {forget_numbered(_root(), numbers)}.")


@app.command()
def export(
    file: Annotated[Path | None, Argument(metavar="FILE", help="Default: stdout.")] = None,
) -> None:
    """Write the memories as JSON."""
    from council.cli.output import print_json
    from council.memory.manage import Export, memories_of
    from council.system.files import write_atomically

    exported = Export(memories=memories_of(_root()))
    if file and file != Path("-"):
        write_atomically(file, exported.model_dump_json(indent=2) + "\n")
    else:
        print_json(exported)


@app.command("import")
def import_file(file: Annotated[Path, Argument(metavar="FILE", help="Or - for stdin.")]) -> None:
    """Add exported memories. Those already here are skipped."""
    from council.memory.manage import import_memories
    from council.system.text import read_text

    text = read_text(Path("/dev/stdin") if file == Path("-") else file, limit=1 << 30)
    print(f"Imported {import_memories(_root(), text, str(file))}.")


@app.command()
def stats(as_json: AsJson = False) -> None:
    """Show each perspective's and family's confirmed and dismissed findings."""
    from council.cli.output import print_json, print_table
    from council.memory.manage import memories_of, track_record

    record = track_record(memories_of(_root()))
    if as_json:
        print_json(record)
        return
    for title, scores in (("Perspective", record.perspectives), ("Family", record.families)):
        rows = [(name, str(s.confirmed), str(s.dismissed)) for name, s in scores.items()]
        print_table((title, "Confirmed", "Dismissed"), rows)
