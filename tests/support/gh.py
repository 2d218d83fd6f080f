"""A stand-in for GitHub's `gh`, with one pull request. Its first argument is a file of comments."""

import json
import sys
from pathlib import Path

store, arguments = Path(sys.argv[1]), sys.argv[2:]
comments = json.loads(store.read_text())
if arguments[:3] == ["pr", "diff", "7"]:
    print("--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-old\n+new")
elif "--paginate" in arguments:
    print(json.dumps([comments]))
elif "POST" in arguments:
    author = {"login": "github-actions[bot]"}
    comments.append({"id": len(comments) + 1, "user": author, **json.load(sys.stdin)})
elif "PATCH" in arguments:
    comments[int(arguments[3].rpartition("/")[2]) - 1] |= json.load(sys.stdin)
else:
    sys.exit("HTTP 403")
store.write_text(json.dumps(comments))
