"""The tables' columns, with their types in pandas. `docs/export.md` says what they hold."""

from llm_arena.results.analysis.habits import HABITS
from llm_arena.results.analysis.judgements import CAUSES

TEXT, WHOLE, NUMBER, FLAG = "string", "Int64", "Float64", "boolean"

_WHO = {"seat": WHOLE, "player": TEXT}
COUNTS = {
    **dict.fromkeys(("requests", "calls", "refused", "skipped", "faults"), WHOLE),
    **dict.fromkeys(("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens"), WHOLE),
    "cost": NUMBER,
    "seconds": NUMBER,
}
JUDGED = {
    **dict.fromkeys(("before", "after", "loss", "luck", "weight", "true_chance"), NUMBER),
    "shown_chance": NUMBER,
    "open": FLAG,
    "label": TEXT,
}
TABLES = {
    "games": {
        "game_id": TEXT,
        "pair_id": TEXT,
        **_WHO,
        **dict.fromkeys(("player_fingerprint", "kind", "model", "pack", "opponents"), TEXT),
        "result": TEXT,
        "place": NUMBER,
        "score": NUMBER,
        "loss": NUMBER,
        "effort": WHOLE,
        "margin": NUMBER,
        "rated": FLAG,
        "reason": TEXT,
        "turns": WHOLE,
        **dict.fromkeys(("fingerprint", "conditions", "map", "goal", "theme", "length"), TEXT),
        "seed": WHOLE,
        "began": TEXT,
        **COUNTS,
        "dir": TEXT,
    },
    "turns": {
        "game_id": TEXT,
        "turn": WHOLE,
        "ply": WHOLE,
        **_WHO,
        **COUNTS,
        "ended_by": TEXT,
        "notes": TEXT,
        **dict.fromkeys(("gold", "income"), WHOLE),
        "material": NUMBER,
        **dict.fromkeys(("kills", "captures", *HABITS), WHOLE),
        **JUDGED,
        **{f"loss_{cause}": NUMBER for cause in CAUSES},
    },
    "calls": {
        "game_id": TEXT,
        "call": WHOLE,
        "turn": WHOLE,
        "ply": WHOLE,
        **_WHO,
        "reply": WHOLE,
        **dict.fromkeys(("tool", "arguments", "status", "code"), TEXT),
        "slips": WHOLE,
        "action": WHOLE,
    },
    "events": {
        "game_id": TEXT,
        "event": WHOLE,
        "turn": WHOLE,
        "ply": WHOLE,
        **_WHO,
        "action": WHOLE,
        **dict.fromkeys(("type", "unit"), TEXT),
        "unit_seat": WHOLE,
        "target": TEXT,
        **dict.fromkeys(("target_seat", "x", "y", "amount"), WHOLE),
        "details": TEXT,
    },
}
