"""Anthropic Messages."""

from support.wire import arguments, texts

_FINISH = {"stop": "end_turn", "cut off": "max_tokens", "refusal": "refusal"}


def read(body):
    prompt, results = texts(body.get("system")), []
    for message in body["messages"]:
        content = message["content"]
        prompt += texts(content)
        for block in content if isinstance(content, list) else []:
            if block["type"] == "tool_result":
                results.append("\n".join(texts(block.get("content"))))
    return prompt, [tool["name"] for tool in body.get("tools") or []], results


def whole(answer, model):
    call, usage = answer.tool, answer.usage
    if call:
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
    else:
        block = {"type": "text", "text": answer.text}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": "tool_use" if call else _FINISH[answer.finish],
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage.input - usage.cached - usage.cache_written,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.cache_written,
            "output_tokens": usage.output,
        },
    }


def events(answer, model):
    for name, data in _steps(answer, whole(answer, model)):
        yield name, {"type": name, **data}


def _steps(answer, message):
    (block,) = message["content"]
    if answer.tool:
        empty, delta = (
            {"input": {}},
            {"type": "input_json_delta", "partial_json": arguments(answer.tool)},
        )
    else:
        empty, delta = {"text": ""}, {"type": "text_delta", "text": answer.text}
    usage = message["usage"] | {"output_tokens": 0}
    yield (
        "message_start",
        {"message": message | {"content": [], "stop_reason": None, "usage": usage}},
    )
    yield "content_block_start", {"index": 0, "content_block": block | empty}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield "message_delta", {"delta": ending, "usage": {"output_tokens": answer.usage.output}}
    yield "message_stop", {}
