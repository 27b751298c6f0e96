"""How many requests a model's recorded replies take under today's turn protocol.

    python -m benchmarks.holds FOLDER_OF_GAMES

Each of the model's turns is played again from its recorded position, and given the recorded replies
until it ends. An order is lost if it was in a reply that is no longer asked for.
"""

import sys
from collections import Counter
from pathlib import Path

from llm_arena.entries import ActionEntry, ReplyEntry, ResultEntry, TurnEntry
from llm_arena.records.playback import restore_game
from llm_arena.records.transcript import TRANSCRIPT, Transcript, read_transcript


def replay_turn(transcript: Transcript, start: int, end: int) -> Counter[str]:
    """The counts for the turn whose entries lie between those indexes."""
    recorded, written = transcript.entries[start:end], list[object]()
    replies = [entry.reply for entry in recorded if isinstance(entry, ReplyEntry)]
    counts = Counter({"turns": bool(replies), "requests before": len(replies)})
    if not replies:
        return counts
    env = transcript.header.new_env(written.append)
    restore_game(env, Transcript(transcript.header, transcript.entries[: start + 1]))
    seat = env.advance()
    for reply in replies:
        if seat and seat.to_move:
            env.step(reply)
            counts["requests now"] += 1
    for when, entries in (("before", recorded), ("now", written)):
        held = (isinstance(entry, ResultEntry) and entry.status == "held" for entry in entries)
        counts[f"holds {when}"] = sum(held)
    was, now = (sum(isinstance(e, ActionEntry) for e in each) for each in (recorded, written))
    counts["orders lost"] = was - now
    return counts


def main(folder: Path) -> None:
    columns = [
        "turns",
        "requests before",
        "requests now",
        "holds before",
        "holds now",
        "orders lost",
    ]
    print(f"{'':28}", *(f"{column:>16}" for column in columns))
    for path in sorted(folder.glob(f"*/{TRANSCRIPT}")):
        transcript = read_transcript(path)
        starts = [n for n, entry in enumerate(transcript.entries) if isinstance(entry, TurnEntry)]
        spans = zip(starts, [*starts[1:], len(transcript.entries)], strict=True)
        total = sum((replay_turn(transcript, *span) for span in spans), Counter[str]())
        print(f"{path.parent.name:28}", *(f"{total[column]:16}" for column in columns))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
