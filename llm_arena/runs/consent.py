"""A file may come from a stranger, who must not choose where our keys go."""

from collections.abc import Callable

from llm_arena.errors import InputError
from llm_arena.providers import keys
from llm_arena.providers.registry import HOMES
from llm_arena.runs.entrant import Entrant

Confirm = Callable[[str], bool]


def refuse(question: str) -> bool:
    return False


def check_destination(entrant: Entrant, source: str, confirm: Confirm) -> None:
    settings = entrant.settings
    if settings is None:
        return
    url, variable = settings.base_url, settings.key_env
    home = HOMES.get(entrant.kind)
    provider = home.prefix if home else entrant.model.partition("/")[0].upper()
    at_home = keys.is_home(settings, home) if home else url is None
    question = None
    if entrant.kind == "litellm" and settings.extra:
        # LiteLLM takes these as its own arguments, some of which name hosts and callbacks.
        question = f"pass {', '.join(settings.extra)} to LiteLLM"
    elif url and keys.is_loopback(url):
        return
    elif variable and not (at_home and provider in variable.upper()):
        question = f"send the key in {variable} to {url or provider.lower()}"
    elif url and not home:  # for some providers LiteLLM signs with credentials that it finds
        question = f"let LiteLLM call {url}"
    if question and not confirm(f"{source} asks to {question}. Allow that?"):
        raise InputError(f"{source} asks to {question}. To allow that, add --yes.")
