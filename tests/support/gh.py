"""A stand-in for GitHub's `gh`, which refuses what GitHub would. See github.py for its set-up.

Its first argument is the folder that holds `state.json` and the bare repository.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

REPOSITORY = "acme/shop"
URL = f"https://github.com/{REPOSITORY}"
PAGE = 30
LONGEST_BODY = 65_536

folder = Path(sys.argv[1])
state = json.loads((folder / "state.json").read_text())


def refuse(status, message):
    sys.exit(f"gh: {message} (HTTP {status})")


def git(*arguments):
    bare = ["git", "--git-dir", f"{folder}/{REPOSITORY}", "-c", "core.quotePath=false"]
    return subprocess.run([*bare, *arguments], check=True, capture_output=True).stdout


def commit(name):
    return git("rev-parse", name).decode().strip()


def pull(reference):
    number = re.sub(rf"^(#|{URL}/pull/)|/files$", "", reference)
    if number not in state["pulls"]:
        refuse(404, f"Could not resolve to a PullRequest with the number of {reference}")
    return {"number": int(number), "head": f"refs/pull/{number}/head", **state["pulls"][number]}


def changed_files(found, head=None):
    span = f"{found['base']}...{head or found['head']}"
    for name in git("diff", "--name-only", "-z", span).decode().split("\0")[:-1]:
        hunks = git("diff", span, "--", name).decode(errors="replace").partition("\n@@")[2]
        yield {"filename": name, **({"patch": f"@@{hunks}".rstrip("\n")} if hunks else {})}


def pr(arguments):
    parser = argparse.ArgumentParser("gh pr", allow_abbrev=False)
    parser.add_argument("verb", choices=["view", "diff"])
    parser.add_argument("reference")
    for flags in (["--json"], ["--jq"], ["--color"], ["--repo", "-R"]):
        parser.add_argument(*flags)
    given = parser.parse_args(arguments)
    found = pull(given.reference)
    if given.verb == "view":
        return show(view(found, given.json.split(",")), given.jq)
    span = f"{found['base']}...{found['head']}"
    diff = git("diff", span)
    if git("diff", "--name-only", span).count(b"\n") > 300 or diff.count(b"\n") > 20_000:
        refuse(406, "Sorry, the diff exceeded the maximum number of files (300) or lines (20000)")
    return sys.stdout.buffer.write(diff)


def view(found, fields):
    known = {
        **{name: found[name] for name in ("number", "title", "body")},
        "url": f"{URL}/pull/{found['number']}",
        "state": "OPEN",
        "isCrossRepository": False,
        "baseRefName": found["base"],
        "baseRefOid": commit(found["base"]),
        "headRefName": found["branch"],
        "headRefOid": commit(found["head"]),
    }
    if unknown := set(fields) - set(known):
        sys.exit(f'Unknown JSON field: "{unknown.pop()}"')
    return {name: known[name] for name in fields}


def show(answer, jq=None):
    for key in (jq or "").split(".")[1:]:
        answer = answer[key]
    print(answer if isinstance(answer, str) else json.dumps(answer))


def api(arguments):
    parser = argparse.ArgumentParser("gh api", allow_abbrev=False)
    parser.add_argument("path")
    parser.add_argument("--method", "-X", default="GET")
    parser.add_argument("--hostname", default="github.com")
    parser.add_argument("--input", choices=["-"])
    parser.add_argument("--jq")
    parser.add_argument("-f", action="append", default=[])
    for switch in ("--paginate", "--slurp"):
        parser.add_argument(switch, action="store_true")
    given = parser.parse_args(arguments)
    if given.hostname != "github.com":
        sys.exit(f"error connecting to {given.hostname}")
    if given.path == "graphql":
        return show({"data": graphql(**dict(field.split("=", 1) for field in given.f))})
    if given.path == "user":
        if state["account"].endswith("[bot]"):
            refuse(403, "Resource not accessible by integration")
        return show({"login": state["account"]})
    path = given.path.replace("{owner}/{repo}", os.environ.get("GH_REPO", REPOSITORY))
    answer = rest(given.method, path, json.load(sys.stdin) if given.input else None)
    if isinstance(answer, list):
        pages = [answer[at : at + PAGE] for at in range(0, len(answer) or 1, PAGE)]
        answer = pages if given.slurp else answer if given.paginate else pages[0]
    return show(answer, given.jq)


def graphql(query, id=None):
    def actor(login):
        kind = "Bot" if login.endswith("[bot]") else "User"
        return {"__typename": kind, "login": login.removesuffix("[bot]")}

    if "viewer" in query:
        return {"viewer": {"login": state["account"]}}
    (found,) = (comment for comment in state["comments"] if comment["node_id"] == id)
    editor = actor(found["editor"]) if found.get("editor") else None
    author = actor(found["user"]["login"])
    return {"node": {"body": found["body"], "author": author, "editor": editor}}


def rest(method, path, fields):
    if method != "GET" and state["read_only"]:
        refuse(403, "Resource not accessible by integration")
    match [method, *path.removeprefix(f"repos/{REPOSITORY}/").split("/")]:
        case ["GET", "pulls", number]:
            found = pull(number)
            base = {"ref": found["base"], "sha": commit(found["base"])}
            return {"head": {"sha": commit(found["head"])}, "base": base}
        case ["GET", "pulls", number, "files"]:
            return list(changed_files(pull(number)))
        case ["GET", "issues" | "pulls" as kind, number, "comments"]:
            kept = state["comments" if kind == "issues" else "line_comments"]
            listed = [comment for comment in kept if comment["pull"] == pull(number)["number"]]
            return [{key: c[key] for key in c.keys() - {"editor", "pull"}} for c in listed]
        case ["POST", "issues", number, "comments"]:
            return add("comments", pull(number), checked(fields, {"body"}))
        case ["PATCH", "issues", "comments", number]:
            (found,) = (comment for comment in state["comments"] if comment["id"] == int(number))
            found |= checked(fields, {"body"}) | {"updated_at": "later", "editor": state["account"]}
            return found
        case ["POST", "pulls", number, "reviews"]:
            return review(pull(number), checked(fields, {"body", "commit_id", "event", "comments"}))
    return refuse(404, "Not Found")


def checked(fields, allowed):
    if unknown := set(fields) - allowed:
        refuse(422, f"Invalid request: {sorted(unknown)} are not permitted keys")
    if not fields.get("body", "").strip():
        refuse(422, "Validation Failed: body cannot be blank")
    if len(fields["body"]) > LONGEST_BODY:
        refuse(422, f"Validation Failed: body is too long (maximum is {LONGEST_BODY} characters)")
    return fields


def add(kind, found, fields):
    number = len(state["comments"]) + len(state["line_comments"]) + 1
    names = {"id": number, "node_id": f"IC_{number}", "user": {"login": state["account"]}}
    times = {"created_at": "first", "updated_at": "first"}
    state[kind].append({"pull": found["number"], **names, **times, **fields})
    return state[kind][-1]


def review(found, fields):
    """One comment outside the diff fails the whole review."""
    if fields.get("event") != "COMMENT":
        refuse(422, "GitHub Actions is not permitted to approve, and no event leaves it pending")
    head = fields.get("commit_id", commit(found["head"]))
    if head not in git("rev-list", f"{found['base']}..{found['head']}").decode().split():
        refuse(422, "commit_id is not part of the pull request")
    in_diff = {
        (file["filename"], "RIGHT", line)
        for file in changed_files(found, head)
        for first, size in re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@", file.get("patch", ""))
        for line in range(int(first), int(first) + int(size or 1))
    }
    for comment in fields["comments"]:
        checked(comment, {"path", "line", "side", "body"})
        if (comment["path"], comment.get("side", "RIGHT"), comment["line"]) not in in_diff:
            refuse(422, "Unprocessable Entity: Line could not be resolved")
    for comment in fields["comments"]:
        add("line_comments", found, {**comment, "commit_id": head})
    return {"state": "COMMENTED"}


command, *rest_of_line = sys.argv[2:]
with (folder / "requests.jsonl").open("a") as log:
    print(json.dumps(sys.argv[2:]), file=log)
{"pr": pr, "api": api}.get(command, lambda _: sys.exit(f"unknown command {command}"))(rest_of_line)
(folder / "state.json").write_text(json.dumps(state))
