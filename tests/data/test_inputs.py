"""A dataset's documents may be in a list of files, or in a folder with a file for each."""

import io
import sys

import pytest
from matplotlib.figure import Figure

from tests.helpers.exports import EXPECTED, LABELS, TEXTS, clean, documents, json_lines, load, table
from tests.helpers.jobs import compose
from xmtc.data.dataset import Dataset
from xmtc.errors import InputError, SettingError
from xmtc.files import fingerprint
from xmtc.runs.overrides import quote_overrides


def pdf_from_matplotlib(text):
    figure = Figure()
    figure.text(0.1, 0.5, text)
    figure.savefig(file := io.BytesIO(), format="pdf")
    return file.getvalue()


def test_files_of_different_formats_make_one_corpus(write):
    files = [
        write("a.csv", table(";".join)),
        write("b", json_lines(lambda t, y: {"body": t, "tags": y})),
    ]
    corpus = load(files, test=iter(files[::-1]))
    assert documents(corpus) == documents(corpus, corpus.test) == EXPECTED * 2
    assert corpus.formats == {"train": "csv, jsonl", "test": "jsonl, csv"}


def test_a_list_of_one_file_is_that_file(write, tmp_path):
    path = write("a.csv", table(";".join))
    assert load([path]).source == load(path).source == load("a.csv", folder=tmp_path).source


def test_each_file_of_texts_has_its_file_of_labels(write):
    texts, labels = [write("x1", "one\n"), write("x2", "two\n")], [write("1", "a"), write("2", "b")]
    assert clean(texts, train_labels=labels) == [("one", ["a"]), ("two", ["b"])]
    with pytest.raises(SettingError, match=r"train_labels names 1 file.* one for each in train"):
        load(texts, train_labels=labels[0])
    with pytest.raises(InputError, match="x3: no such file"):
        load([texts[0], texts[0].with_name("x3")])


def test_a_list_of_files_on_the_command_line(write, tmp_path):
    for name in ("a b.csv", "ü.csv"):
        write(name, table(";".join))
    words = [f"dataset.train=[{tmp_path}/a b.csv,{tmp_path}/ü.csv]", "dataset.label_separator=||"]
    config = compose("dataset=custom", *quote_overrides(words), "dataset.test_fraction=0")
    corpus = config.load_corpus()
    assert (len(corpus.train) + len(corpus.val), corpus.layout.label_separator) == (12, "||")


@pytest.mark.parametrize(
    ("suffix", "cell"),
    [
        (".key", "\n".join),
        (".tsv", lambda y: "".join(f"<{label}>\tits name\r\n" for label in y)),
        (".txt.labels", "; ".join),
        (".labels.txt", "\n".join),
        (".cls", ", ".join),
    ],
)
def test_a_folder_has_a_file_of_labels_beside_each_document(write, tmp_path, suffix, cell):
    for n, (text, labels) in enumerate(EXPECTED):
        write(f"docs/part{n // 4}/v1.{n}.txt", text + "\n")
        write(f"docs/part{n // 4}/v1.{n}{suffix}", cell(labels))
    write("docs/.DS_Store", b"\0")
    assert clean(tmp_path / "docs") == EXPECTED


def test_a_folder_may_hold_text_html_and_pdf(write, tmp_path):
    page = "<!DOCTYPE html><meta charset=cp1251><title>Поезд</title><style>p{}</style><p>a<p>b"
    files = {
        "1.html": page.encode("cp1251"),
        "2.PDF": pdf_from_matplotlib(TEXTS[1]),
        "3.txt": TEXTS[2],
    }
    files |= {"3.pdf": b"The text beside it is read in its place.", "notes.docx": b"PK"}
    for name, content in files.items():
        write(f"docs/{name}", content)
    for n in range(3):
        write(f"docs/{n + 1}.key", "\n".join(LABELS[n]))
    corpus = load(tmp_path / "docs")
    assert documents(corpus) == [("Поезд\na\nb", LABELS[0]), *EXPECTED[1:3]]
    assert corpus.first_ids == ["1.html", "2.PDF", "3.txt"]
    assert corpus.warnings == [
        "docs: files skipped that are neither a document nor its labels: 1, first 'notes.docx'"
    ]


def test_a_changed_folder_is_read_again(write, tmp_path):
    write("docs/a.txt", "one")
    for label in "ab":
        write("docs/a.key", label)
        assert clean(tmp_path / "docs") == [("one", [label])]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "text,tags\none,a\n"}, r"no .txt, .html or .pdf document.*'a.csv'.*a list"),
        ({"a.txt": "one"}, "no row has a label: .* a file of labels beside it"),
        ({"a.pdf": "%PDF-1.4 cut", "a.key": "x"}, r"a\.pdf: is a damaged or protected PDF"),
    ],
)
def test_a_folder_that_cannot_be_read_says_why(write, tmp_path, files, message):
    for name, content in files.items():
        write(f"docs/{name}", content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "docs")


def test_pdf_files_name_their_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    write("docs/a.key", "x")
    with pytest.raises(InputError, match=r"pip install 'xmtc\[pdf\]'"):
        load(write("docs/a.pdf", "%PDF-").parent)


@pytest.mark.parametrize(
    ("typed", "quoted"),
    [
        ("dataset.train=[a,b c],d", "dataset.train=['a','b c'],'d'"),
        ("dataset.label_separator=/,comma", "dataset.label_separator='/','comma'"),
        ("dataset.label_separator=[#,comma]", "dataset.label_separator=['#','comma']"),
        ("dataset.label_separator=[,,;]", "dataset.label_separator=['comma',';']"),
        ("dataset.label_separator=choice(comma,bar)", "dataset.label_separator=choice(comma,bar)"),
        ("dataset.label_separator=,", "dataset.label_separator=','"),
    ],
)
def test_a_sweep_may_go_over_lists_and_signs(typed, quoted):
    assert quote_overrides(["-m", typed]) == ["-m", quoted]


def test_the_last_rows_are_not_merged_into_training(write):
    rows = [f"a\ttext {n}\n" for n in range(9)] + [f"late\ttext {n}\n" for n in range(3)]
    path = write("a", "".join(rows))
    assert len(load(path).train) == 9
    corpus = load(path, test_last=3)
    assert [y for _, y in documents(corpus)] == [["a"]] * 9
    assert [y for _, y in documents(corpus, corpus.test)] == [["late"]] * 3


def test_the_training_file_decides_whether_labels_have_weights(write):
    train = write("a.csv", table(lambda y: ";".join(f"{label}:0.5" for label in y)))
    corpus = load(train, test=write("b.csv", table(";".join)))
    assert documents(corpus) == documents(corpus, corpus.test) == EXPECTED


def test_names_for_columns_spare_a_file_that_has_its_own(write):
    train = write("a.csv", "bus,one\nrail,two\n")
    for test in (write("b.csv", table(";".join)), [{"text": t, "tags": y} for t, y in EXPECTED]):
        corpus = load(train, test=test, columns=["labels", "text"])
        assert documents(corpus, corpus.test) == EXPECTED


def test_each_file_of_a_list_is_checked_and_has_its_own_ids(write):
    rows = ["1,one,a,", f"1,,b,{TEXTS[0]} {TEXTS[1]}", "1,three,,"]
    corpus = load([write(f"{n}.csv", f"id,text,tag,notes\n{row}\n") for n, row in enumerate(rows)])
    assert documents(corpus) == [("one", ["a"]), ("", ["b"])]
    assert corpus.warnings[0] == "2.csv: no row has a label in 'tag'"
    assert corpus.warnings[1].startswith("1.csv: the long text in 'notes' was not read")


def test_only_a_converted_file_gets_another_hash_than_its_settings_give(write, tmp_path):
    def hashes(content):
        path = write("a.csv", content)
        dataset = Dataset("custom", tmp_path, {"train": path.name})
        splitting = {"split": None, "test_last": None, "test_fraction": 0, "skip_untagged": True}
        return load(path).source, fingerprint(dataset.content_fingerprint(tmp_path), splitting, 1.0)

    assert len(set(hashes(table(";".join)))) == 1
    assert len(set(hashes("text,tags\n<p>one</p>,a\n"))) == 2
