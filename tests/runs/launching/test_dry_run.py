from tests.helpers.jobs import finished, xmtc


def test_a_dry_run_lists_jobs_and_runs_none(toy_job, tmp_path):
    done = finished(*toy_job, "model=popularity")
    grid = ["-m", "model=popularity,cnnkim", "ablation=none,v1", "hydra/launcher=submitit_slurm"]
    lines = xmtc("run", "--dry-run", *grid, *toy_job).strip().splitlines()
    assert lines[0] == "2 to do, 1 done, 1 impossible"
    assert [" ".join(line.split()) for line in lines[3:]] == [
        f"popularity-custom done {done.path.name}",
        "popularity-custom-v1 impossible popularity has no ablation v1",
        "cnnkim-custom to do 0.8 GiB",
        "cnnkim-custom-v1 to do 0.8 GiB",
    ]
    assert list((tmp_path / "out").iterdir()) == [done.path]

    named = xmtc("run", "--dry-run", "-m", "dataset=eurlex,tib", f"data_dir={tmp_path / 'data'}")
    assert "downloads eurlex_raw_texts_train.txt.bz2, eurlex_raw_texts_test.txt.bz2, glove" in named
    assert "impossible tib: put train.jsonl.gz" in " ".join(named.split())
    assert not (tmp_path / "data").exists()
