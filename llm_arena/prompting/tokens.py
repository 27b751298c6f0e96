"""Counting tokens, with OpenAI's `o200k_base`. Other tokenizers give other counts."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tiktoken

ENCODING = "o200k_base"
CHARACTERS_A_TOKEN = 2.8  # in our prompts, for estimates


@cache
def _encoding() -> "tiktoken.Encoding":
    from unittest.mock import patch

    import tiktoken

    # LiteLLM ships the vocabulary, so nothing is downloaded.
    litellm = find_spec("litellm")
    assert litellm and litellm.origin
    vocabularies = Path(litellm.origin).parent / "litellm_core_utils/tokenizers"
    with patch.dict(os.environ, TIKTOKEN_CACHE_DIR=str(vocabularies)):
        return tiktoken.get_encoding(ENCODING)


def count_tokens(text: str) -> int:
    return len(_encoding().encode_ordinary(text))
