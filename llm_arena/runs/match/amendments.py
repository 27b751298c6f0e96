"""What may change about an entrant when its games are resumed: its server, and a faulty pack."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from llm_arena.players.spec import parse_player
from llm_arena.prompting.folders import load_pack, pack_names
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.providers.servers import server_at
from llm_arena.records.header import Entrant
from llm_arena.records.summary import Summary
from llm_arena.runs.match.lineup import price_of
from llm_arena.support.errors import ErrorCode, InputError
from llm_arena.support.text import listed

_MAYBE_THE_PACK = (ErrorCode.BAD_PACK, "unknown")  # pauses of format version 1 have no code
_PRICES = {"price_in", "price_out", "price_cached", "price_cache_write"}


class Amendments(NamedTuple):
    """What `resume` was asked to change."""

    base_urls: Mapping[str, str] = {}  # the new by the old; prices may follow it
    pack: Path | None = None  # where the corrected pack is, if not where it was

    def apply(
        self,
        entrants: Sequence[Entrant],
        games: Sequence[Summary],
        records: Path,
        budget: float | None,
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
            for each in self._moved(entrants, budget)
        ]

    def _moved(self, entrants: Sequence[Entrant], budget: float | None) -> list[Entrant]:
        urls = [each.settings.base_url if each.settings else None for each in entrants]
        moved = list(entrants)
        for old, new in self.base_urls.items():
            changes = _read_move(new)
            found = [n for n, url in enumerate(urls) if url and server_at(url) == server_at(old)]
            # The same command may be given again, once the move is on record.
            found = found or [n for n, url in enumerate(urls) if url == changes["base_url"]]
            if not found:
                known = listed(sorted(set(filter(None, urls)))) or "none"
                raise InputError(f"No player's base_url is {old}. They have {known}.")
            for number in found:
                moved[number] = entrant = _at_new_address(moved[number], changes)
                if budget is not None and not entrant.price:
                    raise InputError(
                        f"The budget needs to know what {entrant.name} costs at its new address. "
                        f"If it is free there, give --base-url {old}={new},price_in=0,price_out=0. "
                        "Otherwise give its dollars for a million tokens."
                    )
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


def _read_move(new: str) -> dict[str, object]:
    """The settings that a move changes: the address, and any prices that follow it."""
    spec = parse_player(f"chat:m,base_url={new}")
    given = spec.settings.model_fields_set - {"base_url"}
    if given - _PRICES or spec.named or spec.prompt != DEFAULT_PACK:
        raise InputError("Only prices may follow a new address, as in NEW,price_in=1,price_out=2.")
    return spec.settings.model_dump(include={"base_url", *(_PRICES if given else ())})


def _at_new_address(entrant: Entrant, changes: Mapping[str, object]) -> Entrant:
    """A player that was free only for being on this machine is priced afresh."""
    moved = entrant.with_settings(**changes)
    assert moved.settings is not None
    is_same_place = entrant.settings == moved.settings
    if "price_in" not in changes and (is_same_place or (entrant.price and not entrant.is_free)):
        return moved
    return moved.model_copy(update={"price": price_of(moved.kind, moved.model, moved.settings)})


def parse_moves(moves: Sequence[str]) -> dict[str, str]:
    """The values of `--base-url`, each OLD=NEW."""
    pairs = [move.partition("=") for move in moves]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise InputError("--base-url takes OLD=NEW, as in http://a:8000/v1=http://b:8000/v1.")
    return {old.strip(): new.strip() for old, _, new in pairs}
