"""Turning a Llama or Granite checkpoint in safetensors into GGUF, without PyTorch."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from council.errors import CouncilError

_QUANT = gguf.GGMLQuantizationType
_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "granite": gguf.MODEL_ARCH.GRANITE}
_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
# Below this many weights, four bits cost too much sense and save little.
_SMALL_MODEL = 1_000_000_000
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class _Tensor:
    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def read(self) -> NDArray[Any]:
        count = int(np.prod(self.shape))
        stored = np.fromfile(self.file, _STORED_AS[self.dtype], count, offset=self.offset)
        return stored.reshape(self.shape)


def convert(folder: Path, target: Path, advance: Callable[[int, int], None]) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    kind = config.get("model_type")
    if kind not in _ARCHITECTURES or config.get("rope_scaling"):
        raise CouncilError(
            f"council converts plain Llama and Granite checkpoints, and {folder} is neither. "
            "Name a GGUF build of the model instead"
        )
    tensors = list(_tensors(folder))
    if not tensors:
        raise CouncilError(f"{folder} holds no .safetensors or .gguf file")
    small = sum(int(np.prod(tensor.shape)) for tensor in tensors) < _SMALL_MODEL
    writer = gguf.GGUFWriter(target, kind, use_temp_file=False)
    _describe_model(writer, config)
    _describe_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(_ARCHITECTURES[kind], config["num_hidden_layers"])
    for tensor in tensors:
        quant = _quantisation(tensor, small)
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, quant)
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias")) or tensor.name
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), quant)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, tensor in enumerate(tensors, 1):
        writer.write_tensor_data(_converted(tensor, config, _quantisation(tensor, small)))
        advance(done, len(tensors))
    writer.close()


def _tensors(folder: Path) -> Iterator[_Tensor]:
    for file in sorted(folder.glob("*.safetensors")):
        with file.open("rb") as stream:
            length = int.from_bytes(stream.read(8), "little")
            header = json.loads(stream.read(min(length, file.stat().st_size)))
        for name, entry in header.items():
            if name != "__metadata__" and not name.endswith("inv_freq"):
                offset = 8 + length + entry["data_offsets"][0]
                yield _Tensor(name, file, offset, entry["dtype"], tuple(entry["shape"]))


def _quantisation(tensor: _Tensor, small: bool) -> gguf.GGMLQuantizationType:
    if len(tensor.shape) == 1 or tensor.shape[-1] % 32:
        return _QUANT.F32
    return _QUANT.Q8_0 if small or ".layers." not in tensor.name else _QUANT.Q4_0


def _converted(
    tensor: _Tensor, config: dict[str, Any], quant: gguf.GGMLQuantizationType
) -> NDArray[Any]:
    weights = tensor.read()
    if projection := re.search(r"\.([qk])_proj\.", tensor.name):
        # llama.cpp rotates neighbouring pairs, where the checkpoint rotates a head's two halves.
        heads = config["num_attention_heads"] if projection[1] == "q" else _key_heads(config)
        halves = weights.reshape(heads, 2, -1, *tensor.shape[1:])
        weights = halves.swapaxes(1, 2).reshape(tensor.shape)
    slices = []
    for start in range(0, len(weights), _ROWS_AT_ONCE):
        rows = weights[start : start + _ROWS_AT_ONCE]
        if tensor.dtype == "BF16":
            rows = (rows.astype(np.uint32) << 16).view(np.float32)
        slices.append(gguf.quants.quantize(rows.astype(np.float32, copy=False), quant))
    return np.concatenate(slices)


def _key_heads(config: dict[str, Any]) -> int:
    return int(config.get("num_key_value_heads", config["num_attention_heads"]))


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_key_heads(config))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config.get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    splitting = json.dumps(tokenizer.get("pre_tokenizer"))
    if "ByteLevel" not in splitting or '"Split"' in splitting:
        raise CouncilError(f"council cannot convert the tokenizer of {folder}. Name a GGUF build")
    known = {
        number: (text, gguf.TokenType.NORMAL)
        for text, number in tokenizer["model"]["vocab"].items()
    }
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        known[added["id"]] = added["content"], kind
    tokens = [
        known.get(n, (f"[PAD{n}]", gguf.TokenType.UNUSED)) for n in range(config["vocab_size"])
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("refact" if config["model_type"] == "granite" else "smollm")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer, quiet=True)
