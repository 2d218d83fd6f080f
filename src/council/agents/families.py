"""Who trained a model, from its name."""

import re

from council.agents.spec import UNKNOWN_FAMILY

# In order: a distilled model names its maker before its base, as in deepseek-r1-distill-llama.
_FAMILIES = {
    "anthropic": "claude|opus|sonnet|haiku|anthropic",
    "deepseek": "deepseek",
    "google": "gemini|gemma|codegemma|google",
    "qwen": "qwen|qwq",
    "mistral": "mistral|mistralai|mixtral|codestral|devstral|magistral|ministral",
    "xai": "grok",
    "moonshot": "kimi|moonshot|moonshotai",
    "zhipu": "glm|zhipu",
    "minimax": "minimax",
    "ibm": "granite",
    "huggingface": "smollm",
    "microsoft": "phi",
    "cohere": "cohere|command-[ar]",
    "amazon": "nova",
    "nous": "hermes",
    "meta": "llama|codellama",
    "openai": "gpt|chatgpt|codex|o[134]|openai",
}


def family_of(model: str) -> str:
    """The model's own name counts before its host's: `openai/llama-3` is Meta's."""
    for segment in reversed(model.lower().split("/")):
        for family, names in _FAMILIES.items():
            if re.search(rf"(?<![a-z])({names})(?![a-z])", segment):
                return family
    return UNKNOWN_FAMILY
