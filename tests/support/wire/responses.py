"""OpenAI Responses."""

from support.wire import arguments, texts

_INCOMPLETE = {"cut off": "max_output_tokens", "refusal": "content_filter"}


def read(body):
    prompt, results, tools = texts(body.get("instructions")), [], _names(body.get("tools"))
    items = [{"content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    for item in items:
        prompt += texts(item.get("content"))
        tools += _names(item.get("tools"))
        if "output" in item:
            results.append("\n".join(texts(item["output"])))
    return prompt, tools, results


def whole(answer, model):
    reason = _INCOMPLETE.get(answer.finish)
    usage = answer.usage
    return _started(model) | {
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "output": [_item(answer)],
        "usage": {
            "input_tokens": usage.input,
            "input_tokens_details": {"cached_tokens": usage.cached},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input + usage.output,
        },
    }


def events(answer, model):
    for number, (name, data) in enumerate(_steps(answer, model)):
        yield f"response.{name}", {"type": f"response.{name}", "sequence_number": number, **data}


def _steps(answer, model):
    item, response = _item(answer), whole(answer, model)
    yield "created", {"response": _started(model)}
    if answer.tool:
        yield "output_item.added", {"output_index": 0, "item": item}
    else:
        place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        yield "output_item.added", {"output_index": 0, "item": item | {"content": []}}
        yield "content_part.added", place | {"part": item["content"][0] | {"text": ""}}
        yield "output_text.delta", place | {"delta": answer.text, "logprobs": []}
        yield "output_text.done", place | {"text": answer.text, "logprobs": []}
    yield "output_item.done", {"output_index": 0, "item": item}
    yield response["status"], {"response": response}


def _names(tools):
    """A namespace holds tools of its own; a built-in tool has only a type."""
    return [
        name
        for tool in tools or []
        for name in _names(tool.get("tools")) or [tool.get("name") or tool["type"]]
    ]


def _started(model):
    response = {"id": "resp_1", "object": "response", "created_at": 1_790_000_000, "model": model}
    return response | {"status": "in_progress", "output": []}


def _item(answer):
    if not (call := answer.tool):
        content = [{"type": "output_text", "text": answer.text, "annotations": []}]
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        return message | {"content": content}
    item = {"id": f"item_{call.id}", "call_id": call.id, "name": call.name, "status": "completed"}
    if call.namespace:
        item["namespace"] = call.namespace
    if isinstance(call.arguments, str):
        return item | {"type": "custom_tool_call", "input": call.arguments}
    return item | {"type": "function_call", "arguments": arguments(call)}
