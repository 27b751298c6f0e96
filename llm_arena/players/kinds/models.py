"""The kinds of player that are sent requests."""

from llm_arena.players.kinds.base import PlayerKind
from llm_arena.providers.base import Settings
from llm_arena.providers.registry import LOCAL_MODEL, Api
from llm_arena.support.errors import InputError
from tactics_engine.errors import quote


class HostedKind(PlayerKind):
    """The models of one provider."""

    is_prompted = is_model = True

    def __init__(self, name: str, api: Api) -> None:
        self.name, self.form, self._api = name, f"{name}:{api.model_form}", api
        settings = (key for key in Settings.model_fields if api.has_tiers or key != "service_tier")
        self.options = ("name", "prompt", *settings)

    def read_model(self, written: str) -> str:
        if not written or ("/" in self._api.model_form and "/" not in written[1:-1]):
            head = f"{self.name}:{written}".removesuffix(":")
            raise InputError(f"{quote(head)} names no model. Write {self.form}.")
        return written

    def completions(self) -> list[str]:
        return [f"{self.name}:"]


class LocalKind(PlayerKind):
    name, form = "local", "local[:REPO_OR_FOLDER]"
    options, templates = ("name", "prompt", "memory", "temperature"), ("question", "choice")
    is_prompted = is_model = is_in_process = True

    def read_model(self, written: str) -> str:
        return written or LOCAL_MODEL
