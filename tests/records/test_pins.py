"""What a protocol or a method does is pinned, so that it cannot change under the same name.

If one of these fails and the change is meant, raise `PROTOCOL_VERSION` in
`records/identity/fingerprints.py` or the version in `results/ratings/method.py`, and pin both new
digests.
"""

from random import Random

from llm_arena.records.identity.fingerprints import protocol
from llm_arena.records.transcript import read_transcript
from llm_arena.results.ratings.method import method_digest
from llm_arena.runs.match.setup import set_up
from llm_arena.support.text import fingerprint
from tests.support import script
from tests.support.records import VERSION_1
from tests.support.results import rated, rotations
from tests.support.tables import reply

MISTAKES = ["wait W9", "move W1 0 0", "threats", "", "attack W1 eW1", "end_turn; wait W1"]


def test_the_protocol():
    """A script that errs plays with a stored pack, so only the harness's part can change."""
    stored = read_transcript(VERSION_1 / "paused-match/transcript.jsonl").header.players[0]
    written, random = [], Random(0)
    for rules in ("classic", "march"):
        loop = set_up([stored] * 2, map="small", seed=1, max_turns=7, rules=rules).new_loop(
            lambda entry: written.append(entry.to_dict())
        )
        while loop.advance():
            messages = loop.request.messages
            calls = [
                " ".join(map(str, [name, *values.values()][: 1 if name == "end_turn" else None]))
                for name, values in script.batching(messages[0].text, len(messages) - 1)
            ]
            calls.insert(random.randrange(len(calls)), random.choice(MISTAKES))
            loop.step(reply("; ".join(calls)))
    told = [
        [entry.get(key) for key in ("text", "tools", "status", "code", "forced_by")]
        for entry in written
    ]
    assert {"accepted", "answered", "refused", "skipped", "held"} <= {each[2] for each in told}
    assert (protocol(), fingerprint(told)) == ("68ea8cfbd299ecc6", "c435c6661787b9c3")


def test_the_method():
    games = rotations("a", "bot:greedy", "WW WL DL WW") + rotations("b", "a", "WL LL DW")
    (board,) = rated(games).boards
    figures = [[round(n) for n in (row.rating, row.low, row.high)] for row in board.players]
    assert (method_digest(), fingerprint(figures)) == ("7ce49a0d283ea5c7", "e05809ee454054d7")
