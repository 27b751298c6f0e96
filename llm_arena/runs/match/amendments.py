"""What may change about an entrant when its games are resumed: its address, and a faulty pack."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from llm_arena.players.spec import check_settings
from llm_arena.prompting.folders import load_pack, pack_names
from llm_arena.providers.servers import server_at
from llm_arena.records.header import Entrant
from llm_arena.records.summary import Summary
from llm_arena.support.errors import ErrorCode, InputError
from llm_arena.support.text import listed

_MAYBE_THE_PACK = (ErrorCode.BAD_PACK, "unknown")  # pauses of format version 1 have no code


class Amendments(NamedTuple):
    """What `resume` was asked to change."""

    base_urls: Mapping[str, str] = {}  # the new by the old
    pack: Path | None = None  # where the corrected pack is, if not where it was

    def apply(
        self, entrants: Sequence[Entrant], games: Sequence[Summary], records: Path
    ) -> list[Entrant]:
        """The entrants as they go on. `games` are theirs, and `records` is the folder resumed."""
        stuck = {
            game.players[game.stalled_by - 1].name
            for game in games
            if game.stalled_by and game.pause_code in _MAYBE_THE_PACK
        }
        if self.pack and not stuck:
            raise InputError("No game is stuck on a template, so --pack has nothing to correct.")
        return [
            self._corrected(each, records) if each.name in stuck else each
            for each in self._moved(entrants)
        ]

    def _moved(self, entrants: Sequence[Entrant]) -> list[Entrant]:
        urls = [each.settings.base_url if each.settings else None for each in entrants]
        moved = list(entrants)
        for old, new in self.base_urls.items():
            found = [n for n, url in enumerate(urls) if url and server_at(url) == server_at(old)]
            # The same command may be given again, once the move is on record.
            if not found and new not in urls:
                known = listed(sorted(set(filter(None, urls)))) or "none"
                raise InputError(f"No player's base_url is {old}. They have {known}.")
            for number in found:
                moved[number] = moved[number].with_settings(base_url=new)
                if settings := moved[number].settings:
                    check_settings(settings)
        return moved

    def _corrected(self, entrant: Entrant, records: Path) -> Entrant:
        if not entrant.pack or (entrant.pack in pack_names() and not self.pack):
            return entrant
        usual = (Path(entrant.pack_folder or entrant.pack), records.parent / entrant.pack)
        folder = self.pack or next(filter(Path.is_dir, usual), None)
        templates = load_pack(str(folder.absolute())).sources if folder else entrant.templates
        if templates in (entrant.templates, *entrant.corrections):
            return entrant
        return entrant.model_copy(update={"corrections": (*entrant.corrections, templates)})


NO_AMENDMENTS = Amendments()


def parse_moves(moves: Sequence[str]) -> dict[str, str]:
    """The values of `--base-url`, each OLD=NEW."""
    pairs = [move.partition("=") for move in moves]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise InputError("--base-url takes OLD=NEW, as in http://a:8000/v1=http://b:8000/v1.")
    return {old.strip(): new.strip() for old, _, new in pairs}
