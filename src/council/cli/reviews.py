"""The commands that start one review."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from council.cli.flags import (
    AsJson,
    ConfigFile,
    CouncilFlags,
    Detach,
    DryRun,
    Format,
    NamedRun,
    OutputFlags,
    ReviewFlags,
)
from council.cli.sources import SourceFlags
from council.errors import CouncilError

QuestionText = Annotated[
    str, Argument(metavar="QUESTION", help="The question, or - for standard input.")
]
Choices = Annotated[
    list[str] | None,
    Option("--option", metavar="TEXT", help="An answer to choose from. Give two or more."),
]


def review(
    source: SourceFlags,
    flags: ReviewFlags,
    output: OutputFlags,
    if_triggered: Annotated[
        bool, Option("--if-triggered", help="Only if `council trigger` says so.")
    ] = False,
    comment: Annotated[
        bool, Option("--comment", help="Keep the result as a comment on the --pr.")
    ] = False,
    dry_run: DryRun = False,
    detach: Detach = False,
) -> None:
    """Review a file or a change.

    Exits 0 for APPROVE, 10 for ITERATE, 11 for REJECT and 12 for BLOCKED.
    """
    from council.cli.output import conclude, print_json, say
    from council.cli.running import run_planned
    from council.core.events import Note
    from council.reports.progress import PlainProgress
    from council.reviews.start import plan_review
    from council.trigger import trigger_for

    if comment and (source.pr is None or detach):
        raise CouncilError("--comment needs --pr N and no --detach. For any run: council comment")
    invocation, artifact = flags.invocation(), source.read()
    if if_triggered:
        fired = trigger_for(artifact, invocation.settings(artifact).trigger)
        if not fired.convene:
            if output.chosen == Format.json:
                print_json(fired)
            else:
                say(f"No council was convened, and nothing was reviewed: {fired.explanation}")
            return
        PlainProgress()(Note(f"Convening, because of: {fired.explanation}"))
    result = run_planned(plan_review(artifact, invocation, source.pr), output, dry_run, detach)
    if comment and source.pr:
        from council.github.comments import post_comment

        try:
            post_comment(result, source.pr, Path.cwd())
        except CouncilError as error:
            PlainProgress()(Note(str(error), warning=True))
    conclude(result, output)


def ask(
    question: QuestionText,
    flags: CouncilFlags,
    output: OutputFlags,
    options: Choices = None,
    dry_run: DryRun = False,
    detach: Detach = False,
) -> None:
    """Put a question to the council. Also: council "QUESTION"."""
    from council.artifacts.sources import Source, read_artifact, words_or_stdin
    from council.cli.output import conclude
    from council.cli.running import run_planned
    from council.reviews.start import plan_review

    artifact = read_artifact(Source(question=words_or_stdin(question)), Path.cwd(), options or ())
    prompts = plan_review(artifact, flags.invocation())
    conclude(run_planned(prompts, output, dry_run, detach), output)


def followup(
    run: NamedRun,
    question: QuestionText,
    flags: CouncilFlags,
    output: OutputFlags,
    options: Choices = None,
    dry_run: DryRun = False,
    detach: Detach = False,
) -> None:
    """Ask a narrower question of an earlier council."""
    from council.artifacts.sources import words_or_stdin
    from council.cli.output import conclude
    from council.cli.running import run_planned
    from council.reviews.start import plan_followup
    from council.runs.folder import find_run

    earlier = find_run(run, Path.cwd())
    prompts = plan_followup(earlier, words_or_stdin(question), options or (), flags.invocation())
    conclude(run_planned(prompts, output, dry_run, detach), output)


def trigger(
    source: SourceFlags,
    task: Annotated[str | None, Option(metavar="TEXT", help="A task, instead of a change.")] = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a change deserves a council. Calls no model."""
    from council.cli.output import print_json, say
    from council.runs.folder import project_root
    from council.settings.config import load_settings
    from council.trigger import trigger_for, trigger_for_task

    if task is not None and (source != SourceFlags() or not task.strip()):
        raise CouncilError("give either --task with some text, or a change")
    artifact = source.read() if task is None else None
    rules = load_settings(project_root(Path.cwd()), None, config, artifact).trigger
    fired = trigger_for(artifact, rules) if artifact else trigger_for_task(task or "", rules)
    if as_json:
        print_json(fired)
    else:
        say(f"{'Convene' if fired.convene else 'Do not convene'}: {fired.explanation}")
