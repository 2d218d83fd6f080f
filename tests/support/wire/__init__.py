"""One module for each provider's wire format.

Each has `read(body)`, which gives the prompt's texts, the tools offered and the tool results;
`whole(answer, model)`, a response body; and `events(answer, model)`, the same as a stream of
(event name or None, data). One whose stream is not server-sent events also has `STREAM_TYPE`, and
`frame(name, data)`, which gives the bytes of an event.
"""

import json


def texts(content):
    """The text in a message's content: a string, or a list of blocks."""
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content or [] if "text" in block]


def arguments(call):
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
