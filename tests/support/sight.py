"""What seats would be shown beside the artifact."""

import re


def preview(machine, *arguments, command="review"):
    ran = machine.council(command, *arguments, "--dry-run", "--json")
    assert ran.code == 0, ran
    return ran.json


def tagged(prompt, tag):
    """All that the prompt holds between tags of that kind."""
    found = re.findall(rf"^<({tag}-\w+)>\n(.*?)\n</\1>$", prompt, re.DOTALL | re.MULTILINE)
    return "\n".join(text for _, text in found)


def related(machine, *arguments, **options):
    return tagged(preview(machine, *arguments, **options)["prefixes"][0], "related")


def background(machine, *arguments, **options):
    return tagged(preview(machine, *arguments, **options)["prefixes"][0], "context")


def change(machine, path, old, new):
    text = (machine.repo / path).read_text()
    assert old in text
    machine.write(path, text.replace(old, new))
