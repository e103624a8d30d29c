"""These helpers draw a random corpus, and save it in any of the shapes that xmtc reads.

`SHAPES` has a writer for each shape, by name. It takes a `random.Random`, and returns a `Saved`.
"""

import html
import io
import json
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow
import pyarrow.parquet
from scipy.io import mmwrite
from scipy.sparse import coo_array, csr_array

from tests.helpers.packing import as_bytes, as_npz
from tests.helpers.tables import as_csv, as_xlsx

LABELS = (
    *("tea", "bread", "sourdough", "Physics", "cast iron", "machine learning", "New York"),
    *("Crème brûlée", "Ökologie", "日本語", "料理 器具", "Москва", "C#", "F#", "C++", "node.js"),
    *("Mercury (planet, inner)", "salts [Na, K]", "007", "004.6", "1984", "NA", "None", "R&D"),
    *("O'Brien", 'the "best" buy', "TCP/IP", "Twain, Mark", "http://example.org/s/p12"),
)
NUMBERS = tuple(map(str, range(12)))
_WORDS = (
    *("the", "of", "and", "river", "stone", "market", "winter", "engine", "letter", "garden"),
    *("salt,", "well;", "either|or", '"quoted"', "it's", "(aside)", "3.5", "a<b", "R&D", "50%"),
    *("back\\slash", "café", "Straße", "東京都", "слово", "#7", "note:", "{x}"),
)


@dataclass
class Saved:
    """A `Saved` corpus has its files, and what must come of reading them.

    Args:
        documents: Each document's text or features, with its set of labels.
        files: The content of each file, by its relative path.
        settings: The arguments that `load_corpus` needs, with `train` and any other paths.
        deciding: The settings that decide, if this corpus can be read in several ways.
        captions: The name of each label, if a vocabulary is among the files.
    """

    documents: list
    files: dict
    settings: dict
    deciding: dict = field(default_factory=dict)
    captions: dict | None = None

    def write(self, folder):
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(as_bytes(content))


class Document(NamedTuple):
    id: str
    text: str
    labels: list


def draw(rng, labels=LABELS, words=_WORDS):
    """Return documents with different texts, and with one to three of a few of the `labels`."""
    pool, documents = rng.sample(labels, rng.randint(4, min(10, len(labels)))), []
    for number in rng.sample(range(100, 1000), rng.randint(15, 40)):
        text = " ".join(["the", *rng.choices(words, k=rng.randint(6, 14)), f"no{number}"])
        documents.append(Document(f"d{number}", text, rng.sample(pool, rng.randint(1, 3))))
    return documents


def _without(*signs):
    return [label for label in LABELS if not any(sign in label for sign in signs)]


def _pool(documents):
    return sorted({label for document in documents for label in document.labels})


def _expected(documents):
    return [(document.text, set(document.labels)) for document in documents]


def _lines(lines):
    return "".join(f"{line}\n" for line in lines)


def _as_html(rng, text):
    first, *middle, last = map(html.escape, text.split(" "))
    tag = rng.choice(["b", "em", 'a href="x.html?a=1&amp;b=2"'])
    inner = f"{first} <{tag}>{' '.join(middle)}</{tag.split()[0]}>\n {last}"
    return rng.choice(["<p>{}</p>", "<div>{}<script>var a;</script></div>"]).format(inner)


# Tables. A label shape makes a `Table`, and a container saves it.


@dataclass
class Table:
    """A `Table` has a document for each row, and its columns of labels as (heading, cells)."""

    rows: list
    labels: list
    settings: dict = field(default_factory=dict)
    deciding: dict = field(default_factory=dict)
    documents: list | None = None  # if they are not the rows
    has_ids: bool | None = None  # if that matters


def _in_one_column(rng, rows, cell, **more):
    heading = rng.choice(["labels", "tags", "subjects", "keywords", "categories"])
    return Table(rows, [(heading, [cell(row.labels) for row in rows])], **more)


def _detected(sign, setting, rng):
    labels = _without({",": "Twain", " ": " "}.get(sign.strip() or sign, "\0"))
    return _in_one_column(rng, draw(rng, labels), sign.join, deciding={"label_separator": setting})


def _given_separator(rng):
    signs = rng.sample(["/", "::", " - ", "+", "~", "^", " > ", "§", "__", "*", "$", "\\", "."], 2)
    signs = signs[: rng.randint(1, 2)]

    def cell(labels):
        return labels[0] + "".join(rng.choice(signs) + label for label in labels[1:])

    settings = {"label_separator": signs if signs[1:] else signs[0]}
    return _in_one_column(rng, draw(rng, _without(*signs)), cell, settings=settings)


def _one_label(rng):
    documents = [d._replace(labels=d.labels[:1]) for d in draw(rng)]
    return _in_one_column(rng, documents, "".join, deciding={"label_separator": "none"})


def _structured(cell, rng):
    return _in_one_column(rng, draw(rng), cell)


def _postgresql(labels):
    def item(label):
        is_plain = not set(label) & set(' ,"{}\\')
        return label if is_plain else json.dumps(label, ensure_ascii=False)

    return "{" + ",".join(map(item, labels)) + "}"


def _objects(rng):
    key = rng.choice(["name", "label", "uri", "term", "Bezeichnung"])
    return _structured(lambda labels: [{"id": len(x), key: x} for x in labels], rng)


def _mapping(rng):
    documents, (no, yes) = draw(rng), rng.choice([(False, True), (0, 1), ("no", "yes")])
    pool = _pool(documents)
    return _in_one_column(rng, documents, lambda own: {x: yes if x in own else no for x in pool})


def _path(rng):
    def cell(labels):
        return {"found": [{"name": "a name", "about": {"code": x}} for x in labels], "by": ["me"]}

    documents, settings = draw(rng), {"label_fields": ["notes.found.about.code"]}
    return Table(documents, [("notes", [cell(d.labels) for d in documents])], settings)


def _several_columns(heading, rng):
    documents = draw(rng)
    columns = zip_longest(*(d.labels for d in documents), fillvalue="")
    labels = [(heading.format(n), cells) for n, cells in enumerate(columns, 1)]
    return Table(documents, labels, deciding={"label_separator": "none"})


def _flags(rng):
    documents = draw(rng)
    no, yes = rng.choice([(0, 1), (False, True), ("no", "yes"), ("", "x"), (0.0, 1.0)])
    columns = [(x, [yes if x in d.labels else no for d in documents]) for x in _pool(documents)]
    return Table(documents, columns, deciding={"label_fields": _pool(documents)})


def _multi_hot(cell, rng):
    def bits(labels):
        return cell([int(label in labels) for label in NUMBERS])

    return _in_one_column(rng, draw(rng, NUMBERS), bits, deciding={"label_separator": "multi_hot"})


def _weighted(rng):
    sign, name = rng.choice([(";", "semicolon"), ("|", "bar"), (" ", "space")])
    documents = draw(rng, _without(sign))
    pool = _pool(documents)

    def cell(labels):
        pairs = [f"{label}:{rng.choice(['1', '0.5', '0.25', '1.0'])}" for label in labels]
        return sign.join(pairs + [f"{x}:0" for x in rng.sample(pool, 1) if x not in labels])

    deciding = {"label_separator": name, "weighted_labels": True}
    return _in_one_column(rng, documents, cell, deciding=deciding)


def _row_for_each_label(has_ids, rng):
    documents = draw(rng)
    rows = [d._replace(labels=[label]) for d in documents for label in d.labels]
    if rng.random() < 0.5:
        rng.shuffle(rows)
    deciding = {"label_separator": "none", "merge_rows": True}
    return _in_one_column(
        rng, rows, "".join, deciding=deciding, documents=documents, has_ids=has_ids
    )


_SIGNS = {
    ";": "semicolon",
    "; ": "semicolon",
    "|": "bar",
    ",": "comma",
    ", ": "comma",
    " ": "space",
    "\t": "tab",
    "\n": "none",
    **{sign: sign for sign in ("||", "#", *"\uff1b\u061b\uff5c\uff0c\u3001\u060c\u2022")},
}
LABEL_SHAPES = {
    **{f"separated by {s!a}": partial(_detected, s, name) for s, name in _SIGNS.items()},
    "given separator": _given_separator,
    "one label": _one_label,
    "list": partial(_structured, list),
    "JSON list": partial(_structured, json.dumps),
    "Python list": partial(_structured, repr),
    "PostgreSQL list": partial(_structured, _postgresql),
    "objects": _objects,
    "mapping": _mapping,
    "wrapped list": partial(_structured, lambda labels: {"choices": labels}),
    "wrapped objects": partial(_structured, lambda xs: {"nodes": [{"name": x} for x in xs]}),
    "path": _path,
    "repeated columns": partial(_several_columns, "Labels"),
    "numbered columns": partial(_several_columns, "Tag {}"),
    "flags": _flags,
    "multi-hot list": partial(_multi_hot, list),
    "multi-hot string": partial(_multi_hot, lambda bits: "".join(map(str, bits))),
    "multi-hot with spaces": partial(_multi_hot, lambda bits: " ".join(map(str, bits))),
    "weights": _weighted,
    "pairs with ids": partial(_row_for_each_label, True),
    "pairs without ids": partial(_row_for_each_label, False),
}


def _other_columns(rng, table):
    """Return the columns of ids, texts and other things, the settings, and how a text changes."""
    ids, texts = [d.id for d in table.rows], [d.text for d in table.rows]
    has_ids = rng.random() < 0.7 if table.has_ids is None else table.has_ids
    columns, settings, as_read = [("id", ids)] if has_ids else [], {}, str
    heading = rng.choice(["text", "abstract", "body", "content", "description"])
    match rng.choice(["plain", "plain", "html", "titled", "broken", "nested", "named"]):
        case "plain":
            columns.append((heading, texts))
        case "html":
            columns.append((heading, [_as_html(rng, text) for text in texts]))
        case "titled":
            titles, rests = zip(*(text.split(" ", 1) for text in texts), strict=True)
            columns += [("title", titles), (heading, rests)]
            as_read = lambda text: text.replace(" ", "\n", 1)  # noqa: E731
        case "broken":
            as_read = lambda text: text.replace(" ", "\n", 2)  # noqa: E731
            columns.append((heading, list(map(as_read, texts))))
        case "nested":
            cells = [{"ref": d.id, "page": {"words": d.text}} for d in table.rows]
            columns, settings = [("data", cells)], {"text_fields": ["data.page.words"]}
            settings |= {"id_field": "data.ref"} if has_ids else {}
        case "named":
            columns.append(("memo", texts))
            settings = {"text_fields": ["memo"]}
    if rng.random() < 0.5:
        columns.append(("year", [rng.randint(1950, 2020) for _ in ids]))
    return columns, settings, as_read


def _flat(rng, rows):
    """Return the rows with each list or object written out, in JSON or in Python."""
    write = rng.choice([json.dumps, partial(json.dumps, ensure_ascii=False), repr])
    return [[write(c) if isinstance(c, list | dict) else c for c in row] for row in rows]


def _delimited(name, delimiter, rng, header, rows):
    text = as_csv([header, *_flat(rng, rows)], delimiter, quoting=rng.choice([0, 0, 1]))
    text = text.replace("\n", rng.choice(["\n", "\r\n"]))
    return name, text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"])), {}


def _headerless(rng, header, rows):
    return "a.csv", as_csv(_flat(rng, rows), rng.choice(",;\t|")), {"columns": header}


def _xlsx(rng, header, rows):
    return "a.xlsx", as_xlsx({"Sheet": [header, *_flat(rng, rows)]}), {}


def _records(header, rows):
    return [dict(zip(header, row, strict=True)) for row in rows]


def _parquet(rng, header, rows):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(_records(header, rows)), file)
    return "a.parquet", file.getvalue(), {}


def _json(rng, header, rows):
    return "a.json", json.dumps(_records(header, rows), indent=rng.choice([None, 1])), {}


def _wrapped_json(rng, header, rows):
    value = {rng.choice(["data", "issues", "Einträge", "hits"]): _records(header, rows)}
    value = rng.choice([value, {"total": len(rows), **value, "next": None}, {"response": value}])
    return "a.json", json.dumps(value, indent=rng.choice([None, 1])), {}


def _jsonl(rng, header, rows):
    write = partial(json.dumps, ensure_ascii=rng.random() < 0.5)
    return "a.jsonl", _lines(map(write, _records(header, rows))), {}


_WITH_KEYS = {"parquet": _parquet, "json": _json, "wrapped json": _wrapped_json, "jsonl": _jsonl}
CONTAINERS = {
    "csv with commas": partial(_delimited, "a.csv", ","),
    "csv with semicolons": partial(_delimited, "a.csv", ";"),
    "csv with bars": partial(_delimited, "a.csv", "|"),
    "tsv": partial(_delimited, "a.tsv", "\t"),
    "headerless": _headerless,
    "xlsx": _xlsx,
    **_WITH_KEYS,
}


def _table(container, label_shape, rng):
    table = LABEL_SHAPES[label_shape](rng)
    others, settings, as_read = _other_columns(rng, table)
    case = rng.choice([str, str.upper, str.title])
    columns = [(case(heading), cells) for heading, cells in others]
    columns += [(h if label_shape == "flags" else case(h), cells) for h, cells in table.labels]
    rng.shuffle(columns)
    header, cells = map(list, zip(*columns, strict=True))
    name, content, more = CONTAINERS[container](rng, header, list(zip(*cells, strict=True)))
    documents = [(as_read(text), own) for text, own in _expected(table.documents or table.rows)]
    settings |= {"train": name, **table.settings, **more}
    # With a semicolon in each of its lines, a cell of HTML looks like several records.
    has_script = any("<script>" in str(cell) for column in cells for cell in column)
    deciding = table.deciding | {"quotes": True} if has_script else table.deciding
    return Saved(documents, {name: content}, settings, deciding)


TABLES = {
    f"{container}, {shape}": partial(_table, container, shape)
    for container in CONTAINERS
    for shape in LABEL_SHAPES
    if not (shape == "repeated columns" and container in _WITH_KEYS)
}


# Formats with a line for each document.


def _one_file(documents, name, lines, **deciding):
    return Saved(_expected(documents), {name: _lines(lines)}, {"train": name}, deciding)


def _libmultilabel(rng):
    documents, first = draw(rng, _without(" ")), rng.randint(0, 1)
    written = partial(_as_html, rng) if rng.random() < 0.2 else str
    rows = ([d.id, " ".join(d.labels), written(d.text).replace("\n", "")] for d in documents)
    return _one_file(documents, "a.txt", ("\t".join(row[first:]) for row in rows))


def _fasttext(rng):
    documents, form = draw(rng, _without(" ")), rng.choice(["{0} {1}", "{1} {0}"])
    lines = (form.format(" ".join(f"__label__{x}" for x in d.labels), d.text) for d in documents)
    return _one_file(documents, "a.txt", lines)


def _annif(rng):
    documents = draw(rng, [f"http://example.org/{label}" for label in _without(" ")])
    lines = (f"{d.text}\t{' '.join(f'<{x}>' for x in d.labels)}" for d in documents)
    return _one_file(documents, "a.tsv", lines)


def _label_matrix(documents):
    return csr_array(np.array([[x in d.labels for x in NUMBERS] for d in documents], np.float32))


def _sparse_text(documents):
    rows = (" ".join(f"{label}:1.0" for label in d.labels) for d in documents)
    return _lines([f"{len(documents)} {len(NUMBERS)}", *rows])


def _matrix_market(documents):
    file = io.BytesIO()
    mmwrite(file, coo_array(_label_matrix(documents)))
    return file.getvalue()


def _label_lines(write):
    return lambda documents: _lines(write(document.labels) for document in documents)


_LABEL_FILES = {
    "words": (_without(" "), _label_lines(" ".join), "space"),
    "numbers": (NUMBERS, _label_lines(",".join), None),
    "semicolons": (LABELS, _label_lines(";".join), "semicolon"),
    "lists": (LABELS, _label_lines(json.dumps), None),
    "npz": (NUMBERS, lambda documents: as_npz(_label_matrix(documents)), None),
    "sparse text": (NUMBERS, _sparse_text, None),
    "Matrix Market": (NUMBERS, _matrix_market, None),
}


def _text_with_labels(labels, write, separator, rng):
    documents = draw(rng, labels)
    files = {"x.txt": _lines(d.text for d in documents), "y": write(documents)}
    deciding = {"label_separator": separator} if separator else {}
    return Saved(_expected(documents), files, {"train": "x.txt", "train_labels": "y"}, deciding)


# Formats with features. A document's `text` is then a dict of them.

_WIDTH = 9


def _with_features(rng, labels):
    def features():
        indices = sorted({0, *rng.sample(range(_WIDTH), rng.randint(1, 4))})
        return {index: rng.randint(1, 400) / 8 for index in indices}

    return [document._replace(text=features()) for document in draw(rng, labels)]


def _sparse(rng):
    documents, first = _with_features(rng, NUMBERS), rng.randint(0, 1)
    header = [f"{len(documents)} {_WIDTH} {len(NUMBERS)}"] if rng.randint(0, 1) > first else []
    lines = (
        " ".join([",".join(d.labels), *(f"{at + first}:{v}" for at, v in d.text.items())])
        for d in documents
    )
    return _one_file(documents, "a.txt", [*header, *lines])


def _npz(rng):
    documents = _with_features(rng, NUMBERS)
    matrix = csr_array([[d.text.get(at, 0) for at in range(_WIDTH)] for d in documents])
    matrix = matrix.asformat(rng.choice(["csr", "csc", "coo"]))
    files = {"x.npz": as_npz(matrix), "y.npz": as_npz(_label_matrix(documents))}
    return Saved(_expected(documents), files, {"train": "x.npz", "train_labels": "y.npz"})


def _arff(is_meka, rng):
    documents, labels_first = _with_features(rng, LABELS), rng.random() < 0.5
    pool, is_sparse = _pool(documents), rng.random() < 0.5
    columns = [*pool, *range(_WIDTH)] if labels_first else [*range(_WIDTH), *pool]
    count = len(pool) if labels_first else -len(pool)
    lines = [f"@relation 'a: -C {count}'" if is_meka else "@RELATION a", "% a comment"]
    for column in columns:
        name = str(column).replace("'", "\\'")
        lines.append(
            f"@attribute '{name}' {{0,1}}" if column in pool else f"@attribute f{name} real"
        )
    lines.append("@data")
    for document in documents:
        values = [document.text.get(c, int(c in document.labels)) for c in columns]
        pairs = ", ".join(f"{at} {value}" for at, value in enumerate(values) if value)
        lines.append(f"{{{pairs}}}" if is_sparse else ",".join(map(str, values)))
    saved = _one_file(documents, "a.arff", lines)
    if not is_meka:
        elements = "".join(f'<label name="{html.escape(label)}"/>' for label in pool)
        saved.files["a.xml"] = f'<?xml version="1.0" encoding="utf-8"?><labels>{elements}</labels>'
    return saved


# Bibliographic formats.


def _references(name, start, record, rng):
    documents = draw(rng)
    lines = [line for d in documents for line in record(d, *d.text.split(" ", 1))]
    documents = [d._replace(text=d.text.replace(" ", "\n", 1)) for d in documents]
    return _one_file(documents, name, [*start, *lines])


def _ris(document, title, abstract):
    fields = [("TY", "JOUR"), ("ID", document.id), ("AU", "Lee, A."), ("TI", title)]
    fields += [("AB", abstract), *(("KW", label) for label in document.labels), ("ER", "")]
    return [*(f"{tag}  - {value}" for tag, value in fields), ""]


def _web_of_science(document, title, abstract):
    values = (abstract, "; ".join(document.labels))
    abstract, keywords = (value.replace(" ", "\n   ", 1) for value in values)
    return ["PT J", f"TI {title}", f"DE {keywords}", f"AB {abstract}", f"UT {document.id}", "ER"]


# Several files.


def _list_of_files(rng):
    documents, files = draw(rng), {}
    n_files = rng.randint(2, 4)
    for n in range(n_files):
        rows = [(d.id, d.text, d.labels) for d in documents[n::n_files]]
        container = CONTAINERS[rng.choice([name for name in CONTAINERS if name != "headerless"])]
        name, content, _ = container(rng, ["id", "text", "labels"], rows)
        files[f"{n}{name}"] = content
    return Saved(_expected(documents), files, {"train": list(files)})


def as_pdf(text):
    """Return a PDF file of one page, with one line of text in Windows-1252."""
    stream = b"BT /F 9 Tf 20 700 Td <%s> Tj ET" % text.encode("cp1252").hex().encode()
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        b"/Resources<</Font<</F 5 0 R>>>>>>",
        b"<</Length %d>>\nstream\n%s\nendstream" % (len(stream), stream),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    body, offsets = b"%PDF-1.4\n", b""
    for number, content in enumerate(objects, 1):
        offsets += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    end = b"trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(body)
    return body + b"xref\n0 6\n0000000000 65535 f \n" + offsets + end


def _folder(suffix, rng):
    def page(text):
        return f'<!DOCTYPE html><html><meta charset="utf-8"><body>{_as_html(rng, text)}</html>'

    write = {"txt": str, "html": page, "pdf": as_pdf}[suffix]
    words = [word for word in _WORDS if suffix != "pdf" or max(word) <= "\xff"]
    documents, files = draw(rng, words=words), {}
    beside, line = rng.choice([("key", "{}"), ("labels", "{}"), ("tsv", "{}\tits name")])
    for document in documents:
        stem = f"docs/{rng.choice(['', 'more/'])}{document.id}"
        files[f"{stem}.{suffix}"] = write(document.text)
        files[f"{stem}.{beside}"] = _lines(map(line.format, document.labels))
    return Saved(_expected(documents), files, {"train": "docs"})


def _with_vocabulary(container, rng):
    """Return a corpus whose labels are URIs, with a file that names them in two languages."""
    names = {f"http://example.org/p{n}": name for n, name in enumerate(LABELS)}
    documents, language = draw(rng, list(names)), rng.choice(["en", "de"])
    rows = [(uri, name, f"das {name}") for uri, name in names.items()]
    name, content, _ = container(rng, ["uri", "label_en", "label_de"], rows)
    lines = (json.dumps({"text": d.text, "labels": d.labels}) for d in documents)
    saved = _one_file(documents, "train.jsonl", lines)
    saved.files[name] = content
    saved.settings |= {"label_names": name, "label_language": language}
    saved.captions = {row[0]: row[1 if language == "en" else 2] for row in rows}
    return saved


def _mapping_of_names(rng, header, rows):
    return "a.json", json.dumps({uri: {"en": en, "de": de} for uri, en, de in rows}), {}


_VOCABULARIES = {
    **{n: CONTAINERS[n] for n in ("csv with commas", "tsv", "xlsx", "json", "jsonl")},
    "mapping": _mapping_of_names,
}
FORMATS = {
    "libmultilabel": _libmultilabel,
    "fasttext": _fasttext,
    "annif": _annif,
    **{f"text, {n}": partial(_text_with_labels, *how) for n, how in _LABEL_FILES.items()},
    "sparse": _sparse,
    "npz": _npz,
    "Mulan": partial(_arff, False),
    "MEKA": partial(_arff, True),
    "RIS": partial(_references, "a.ris", [], _ris),
    "Web of Science": partial(_references, "a.txt", ["FN Export", "VR 1.0"], _web_of_science),
    "list of files": _list_of_files,
    **{f"folder, {suffix}": partial(_folder, suffix) for suffix in ("txt", "html", "pdf")},
    **{f"vocabulary, {n}": partial(_with_vocabulary, c) for n, c in _VOCABULARIES.items()},
}
SHAPES = TABLES | FORMATS
