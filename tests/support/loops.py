"""Rules for scripted planners and executors, and shorthands for running the loops."""

from support.replies import review

ONE_STORY = {
    "stage": "stories",
    "reply": {"stories": [{"title": "Build it", "acceptance": ["It exists"]}]},
}
BUILDS = {"stage": "implement", "shell": "echo more >> built.txt"}
CHECK = ("--check", "test -e built.txt")


def executor_runs(shell, **more):
    return {"stage": "implement", "shell": shell, **more}


def plans(*texts):
    return [{"stage": "plan", "reply": f"# Plan\n{text}", "times": 1} for text in texts]


def resolves(*ids, **conditions):
    """The rule by which every seat approves, and says that those findings are fixed."""
    earlier = [{"finding": name, "resolved": True, "reason": "It is gone."} for name in ids]
    return {"stage": "review", "reply": review("approve", earlier=earlier), **conditions}


def ralph(project, *rules, flags=CHECK):
    project.script(*rules, ONE_STORY)
    return project.council("ralph", *flags, "build the thing", "--json")


def ralplan(project, *rules, flags=(), **options):
    project.script(*rules)
    return project.council("ralplan", "design the auth system", "--json", *flags, **options)


def changed_files(project, branch):
    return project.git("diff", "--name-only", "main", branch).split()


def subjects(project, commits="main.."):
    """The oldest first."""
    return project.git("log", "--reverse", "--format=%s", commits).splitlines()


def last_prompt(project, stage):
    return project.calls(stage=stage)[-1]["prompt"]
