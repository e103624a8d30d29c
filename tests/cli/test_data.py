import re

from tests.helpers import ROOT, toy
from tests.helpers.jobs import xmtc

NAMES = sorted(path.stem for path in (ROOT / "conf/dataset").glob("*.yaml"))


def test_one_config_file_adds_a_dataset(write, tmp_path):
    write("data/mine/all.txt", toy.as_libmultilabel(toy.records(40, seed=0)))
    write("conf/dataset/mine.yaml", "about: '[bold]My notes'\ntrain: all.txt\ntest_last: 7\n")
    where = [f"data_dir={tmp_path / 'data'}", "--config-dir", tmp_path / "conf"]
    listing = xmtc("data", "list", *where)
    assert re.search(r"\nmine +\[bold\]My notes +here", listing)
    assert all(f"\n{name} " in listing for name in NAMES)
    assert re.search(r"M +test documents +7\b", xmtc("data", "stats", "mine", *where))


def test_the_statistics_of_a_file(write):
    lines = ["a b\tone two three\n"] + ["a\tone two\n"] * 4 + ["\tone\n"]
    train, test = write("a b.txt", "".join(lines)), write("test.txt", "c\tOne  two\n")
    printed = xmtc("data", "stats", train, f"dataset.test={test}")
    values = [line.split()[-1] for line in printed.strip().splitlines()[3:15]]
    assert values == ["6", "1", "2", "3", "1.00", "2.00", "2.00", "2.00", "2", "50.00", "1", "1"]
    assert re.search(r"N +training documents +6", xmtc("data", "stats", train))


def test_the_first_records_are_shown_as_they_were_understood(write):
    path = write("a.csv", 'id,text,tags\nx7,"<p>one</p>\x1b[2J","a, b;c"\n')
    record = "  id     'x7'\n  text   'one\\n\\x1b[2J'\n  labels 'a, b', 'c'\n"
    assert xmtc("data", "stats", path, "vocabulary.min_df=1").endswith(record)
