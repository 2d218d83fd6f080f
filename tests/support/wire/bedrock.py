"""Amazon Bedrock's Converse, whose stream is AWS's binary event stream. It has no tool calls."""

import json
import struct
from zlib import crc32

from support.wire import texts

STREAM_TYPE = "application/vnd.amazon.eventstream"
_FINISH = {"stop": "end_turn", "cut off": "max_tokens", "refusal": "content_filtered"}
_STRING = 7


def read(body):
    said = [text for message in body["messages"] for text in texts(message["content"])]
    return [*texts(body.get("system")), *said], [], []


def whole(answer, model):
    message = {"role": "assistant", "content": [{"text": answer.text}]}
    return {"output": {"message": message}, "stopReason": _FINISH[answer.finish]} | _usage(answer)


def events(answer, model):
    yield "messageStart", {"role": "assistant"}
    yield "contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": answer.text}}
    yield "contentBlockStop", {"contentBlockIndex": 0}
    yield "messageStop", {"stopReason": _FINISH[answer.finish]}
    yield "metadata", _usage(answer)


def frame(name, data):
    headers = _header(":message-type", "event") + _header(":event-type", name)
    payload = json.dumps(data).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    return _with_checksum(_with_checksum(lengths) + headers + payload)


def _header(name, value):
    typed_value = struct.pack(">BH", _STRING, len(value)) + value.encode()
    return bytes([len(name)]) + name.encode() + typed_value


def _with_checksum(data):
    return data + struct.pack(">I", crc32(data))


def _usage(answer):
    tokens = answer.usage
    usage = {
        "inputTokens": tokens.input - tokens.cached - tokens.cache_written,
        "cacheReadInputTokens": tokens.cached,
        "cacheWriteInputTokens": tokens.cache_written,
        "outputTokens": tokens.output,
        "totalTokens": tokens.input + tokens.output,
    }
    return {"usage": usage, "metrics": {"latencyMs": 1}}
