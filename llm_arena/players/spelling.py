"""Guessing which player was meant by a text that names none."""

import re
from difflib import get_close_matches

from llm_arena.players.bots import BOTS
from llm_arena.players.kinds import KINDS
from llm_arena.providers.prices import listed_providers
from llm_arena.providers.registry import HOSTED

_OTHER_NAMES = {
    "claude": "anthropic",
    **dict.fromkeys(("gpt", "chatgpt"), "openai"),
    **dict.fromkeys(("google", "googleai"), "gemini"),
    **dict.fromkeys(("hf", "huggingface", "transformers"), "local"),
    "hostedvllm": "vllm",
    "ollamachat": "ollama",
    "person": "human",
}
_CHAT_SERVERS = ("llamacpp", "llamaserver", "llamafile", "sglang", "tgi", "mlx", "koboldcpp")
_LITELLM_NAMES = {"together": "together_ai", "fireworks": "fireworks_ai", "vertex": "vertex_ai"}
_FAMILIES = {
    r"gpt-(?!oss)|o\d": "openai",
    "claude-": "anthropic",
    "gemini-": "gemini",
    r"[\w.-]+:([\d.x]+[bm]\b|latest$)": "ollama",  # its tags, as in qwen3:8b
}
_CLOSE, _LONGEST = 0.7, 100


def likely_player(text: str) -> str | None:
    """The right spelling of a near miss, such as `ollama/qwen3`, `olama:qwen3` or `greedy`."""
    if len(text) > _LONGEST or not text.isprintable():
        return None
    for pattern, kind in _FAMILIES.items():
        if re.match(pattern, text.lower()):
            return f"{kind}:{text}"
    first, model = (*re.split(r"[:/ =]+", text, maxsplit=1), "")[:2]
    word = re.sub(r"[-_.]", "", first.lower())
    names = {name: name for name, kind in KINDS.items() if kind.form} | _OTHER_NAMES
    if word in _CHAT_SERVERS:
        return f"chat:{model or 'MODEL'},base_url=URL"
    provider = _LITELLM_NAMES.get(word, first.lower())
    if word not in names and model and provider in listed_providers():
        return f"litellm:{provider}/{model}"
    if close := get_close_matches(word, names, 1, _CLOSE):
        kind = names[close[0]]
        if model or kind in HOSTED:
            return f"{kind}:{model or HOSTED[kind].model_form}"
        return kind
    bots = get_close_matches(text.lower().removeprefix("bot"), BOTS, 1, _CLOSE)
    return f"bot:{bots[0]}" if bots else None
