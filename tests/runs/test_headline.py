"""This test runs the README's grid as a user does, against stand-ins for the hosts and for W&B."""

import json

from tests.helpers.jobs import results, run_py
from tests.helpers.mirror import headline_files, mirroring
from tests.helpers.wandb_file import read_run
from tests.helpers.wandb_server import DROP, logged_in


def test_the_grid_survives_cut_downloads_and_an_outage_of_wandb(tmp_path):
    out, files = tmp_path / "outputs", headline_files()

    def down_during_the_second_job(request):
        running = [path for path in out.glob("xmlcnn-eurlex-*") if not any(path.glob("result.*"))]
        return DROP if running else None

    with mirroring(files, tmp_path / "data", cut_first=True) as mirror, logged_in() as server:
        server.fault = down_during_the_second_job
        grid = ["-m", "model=xmlcnn,cnnkim", "dataset=rcv1,eurlex"]
        done = run_py(*grid, *mirror.overrides, "threads=1", "trainer.max_epochs=1", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.partition("All jobs")[2].count("finished") == 4
    assert done.stderr.count("Training on ") == 4

    for path, content in files.items():
        cut, resumed = (transfer for transfer in mirror.transfers if transfer[0] == path)
        assert 0 < cut[2] == resumed[1] < resumed[2] == len(content)
        assert (tmp_path / f"data{path}").read_bytes() == content
    assert {json.loads(path.read_text())["dim"] for path in out.glob("*/*/sizes.json")} == {300}
    assert "eurlex: the count of train is 40, but 15,449 is published" in done.stderr

    [offline] = (path.parents[1] for path in out.glob("*/wandb/offline-run-*"))
    assert offline.name.startswith("xmlcnn-eurlex")
    assert done.stderr.count("W&B logs offline") == 1
    logged = {run.name: run for run in server.runs} | {offline.name: read_run(offline)}
    assert len(server.runs) == 3
    for name, result in zip(sorted(logged), results(out), strict=True):
        assert logged[name].exit_code == 0
        assert logged[name].summary["test/P@1"] == result["metrics"]["P@1"]
        assert any("val/nDCG@5" in points for points in logged[name].history)
