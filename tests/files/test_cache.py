"""These tests damage the cache, one file at a time."""

import pytest

from tests.helpers import toy
from tests.helpers.jobs import finished
from xmtc.files import cache

DAMAGE = {
    "cut short": lambda data: data[: len(data) // 2],
    "changed": lambda data: bytes(b ^ (at == len(data) // 2) for at, b in enumerate(data)),
}


def outcome(job):
    folder = finished(*job)
    return folder.path.name, folder.result["metrics"], folder.predictions.read_bytes()


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_job_scores_as_with_a_clean_cache_whichever_file_is_damaged(
    toy_job, tiny_encoder, tmp_path, write, monkeypatch, caplog, damage
):
    monkeypatch.setattr(cache, "_REHASH_BYTES", 10_000)  # The hashes of small files are cached too.
    train = toy.write_jsonl(tmp_path / "train.jsonl", toy.records(100, seed=0))
    job = [*toy_job, f"dataset.train={train}", f"cache_dir={tmp_path / 'cache'}"]
    job += ["model=knn", "features=both"]
    clean = outcome(job)
    files = [p for p in tmp_path.glob("cache/**/*") if p.is_file() and p.stat().st_size]
    assert {path.relative_to(tmp_path).parts[1] for path in files} >= {
        *("digests", "parsed", "prepared", "vectors")
    }
    for path in files:
        intact = path.read_bytes()
        path.write_bytes(DAMAGE[damage](intact))
        caplog.clear()
        assert outcome(job) == clean, path
        assert "is damaged, so it is made again" in caplog.text
        assert path.read_bytes() == intact


def test_an_intact_entry_is_written_once_and_a_missing_file_is_noticed(tmp_path):
    drafts = []

    def write(draft):
        drafts.append(draft)
        draft.mkdir()
        for name in "ab":
            (draft / name).write_text(name)

    entry = cache.cached(tmp_path / "entry", write)
    (entry / ".DS_Store").write_text("a file manager's")
    cache.cached(entry, write)
    assert len(drafts) == 1
    (entry / "b").unlink()
    assert (cache.cached(entry, write) / "b").read_text() == "b"
