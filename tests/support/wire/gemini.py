"""Gemini generateContent."""

import json
from dataclasses import replace

from support.wire import texts

_FINISH = {"stop": "STOP", "cut off": "MAX_TOKENS", "refusal": "SAFETY"}


def read(body):
    contents = [body.get("systemInstruction") or {}, *body["contents"]]
    parts = [part for content in contents for part in content.get("parts", [])]
    tools = [
        function["name"]
        for tool in body.get("tools") or []
        for function in tool.get("functionDeclarations", [])
    ]
    results = [
        json.dumps(p["functionResponse"]["response"]) for p in parts if "functionResponse" in p
    ]
    return texts(parts), tools, results


def whole(answer, model):
    call, usage = answer.tool, answer.usage
    if call:
        part = {"functionCall": {"name": call.name, "args": call.arguments}}
    else:
        part = {"text": answer.text}
    content = {"role": "model", "parts": [part]}
    return {
        "responseId": "response-1",
        "modelVersion": model,
        "candidates": [{"index": 0, "content": content, "finishReason": _FINISH[answer.finish]}],
        "usageMetadata": {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cached,
            "candidatesTokenCount": usage.output,
            "totalTokenCount": usage.input + usage.output,
        },
    }


def events(answer, model):
    last = whole(answer, model)
    if answer.text:
        half = len(answer.text) // 2
        content = {"role": "model", "parts": [{"text": answer.text[:half]}]}
        yield None, last | {"candidates": [{"index": 0, "content": content}]}
        last = whole(replace(answer, text=answer.text[half:]), model)
    yield None, last
