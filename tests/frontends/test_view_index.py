from llm_arena.ui.viewer.folder import ServedFolder
from llm_arena.ui.viewer.index import GameIndex


def test_a_large_run_is_read_in_few_refreshes_even_with_no_time(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("llm_arena.ui.viewer.index.read_row", lambda served, path: (None, None))
    index, paths = GameIndex(ServedFolder(tmp_path), tmp_path), [f"games/{n}" for n in range(200)]
    index.refresh(paths, deadline=0)
    assert index.unread == 190
    for _ in range(19):
        index.refresh(paths, deadline=0)
    assert index.unread == 0
