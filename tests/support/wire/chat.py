"""OpenAI Chat Completions, which OpenRouter, Ollama and most other servers also speak."""

from support.wire import arguments, texts

_FINISH = {"stop": "stop", "cut off": "length", "refusal": "content_filter"}


def read(body):
    prompt, results = [], []
    for message in body["messages"]:
        (results if message["role"] == "tool" else prompt).extend(texts(message.get("content")))
    return prompt, [tool[tool["type"]]["name"] for tool in body.get("tools") or []], results


def whole(answer, model):
    choice = {"index": 0, "message": _message(answer), "finish_reason": _finish(answer)}
    return _envelope(model, "chat.completion", [choice]) | {"usage": _usage(answer.usage)}


def events(answer, model):
    for delta, finish in (
        ({"role": "assistant"}, None),
        (_message(answer), None),
        ({}, _finish(answer)),
    ):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        yield None, _envelope(model, "chat.completion.chunk", [choice])
    yield None, _envelope(model, "chat.completion.chunk", []) | {"usage": _usage(answer.usage)}
    yield None, "[DONE]"


def _envelope(model, kind, choices):
    envelope = {"id": "chatcmpl-1", "object": kind, "created": 1_790_000_000, "model": model}
    return envelope | {"provider": "Scripted", "choices": choices}


def _message(answer):
    if not (call := answer.tool):
        return {"role": "assistant", "content": answer.text}
    function = {"name": call.name, "arguments": arguments(call)}
    calls = [{"index": 0, "id": call.id, "type": "function", "function": function}]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def _finish(answer):
    return "tool_calls" if answer.tool else _FINISH[answer.finish]


def _usage(usage):
    return {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
        "prompt_tokens_details": {"cached_tokens": usage.cached},
    } | ({} if usage.cost is None else {"cost": usage.cost})
