"""These helpers save a table of records in the many ways in which people do."""

import csv
import io
import json

import openpyxl
import pandas as pd


def as_csv(rows, delimiter=",", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return file.getvalue()


def as_xlsx(sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def _rows(records, join="; ".join, header=("id", "text", "labels")):
    return [list(header), *([r["id"], r["text"], join(r["labels"])] for r in records)]


def _plain(records, **options):
    return as_csv(_rows(records), **options)


def _in_columns(records):
    width = max(len(record["labels"]) for record in records)
    header = ["Record ID", "Title", "Description", *(f"Tag {n + 1}" for n in range(width))]
    return as_csv(
        [header, *([r["id"], *r["text"].partition(" ")[::2], *r["labels"]] for r in records)]
    )


def _titled(records):
    return [
        ["Export of the catalogue"],
        ["Title", "All records"],
        [],
        *_rows(records),
        ["", "", ""],
    ]


def _broken_lines(records):
    return _plain([record | {"text": record["text"].replace(" ", "\r\n", 1)} for record in records])


SAVED = {
    "a.csv": _plain,
    "no-suffix": _plain,
    "commas.csv": lambda records: as_csv(_rows(records, ", ".join)),
    "bars.csv": lambda records: as_csv(_rows(records, "|".join)),
    "json-lists.csv": lambda records: as_csv(_rows(records, json.dumps)),
    "python-lists.csv": lambda records: as_csv(_rows(records, repr)),
    "columns.csv": _in_columns,
    "quoted.csv": lambda records: _plain(records, quoting=csv.QUOTE_ALL),
    "semicolons.csv": lambda records: _plain(records, delimiter=";"),
    "declared.csv": lambda records: "sep=;\n" + _plain(records, delimiter=";"),
    "marked.csv": lambda records: _plain(records).encode("utf-8-sig"),
    "windows.csv": lambda r: _plain(r).replace("\n", "\r\n").encode("cp1252", "replace"),
    "unicode.txt": lambda records: _plain(records, delimiter="\t").encode("utf-16"),
    "capitals.csv": lambda records: as_csv(_rows(records, header=["ID", " Text ", "LABELS"])),
    "titled.csv": lambda records: as_csv(_titled(records)),
    "blank-rows.csv": lambda records: _plain(records).replace("\n", "\n\n,,\n"),
    "broken-lines.csv": _broken_lines,
    "a.tsv": lambda records: "".join("\t".join(row) + "\n" for row in _rows(records)),
    "a.xlsx": lambda records: as_xlsx({"About": [["Made in May"]], "Data": _titled(records)}),
    "a.parquet": lambda records: pd.DataFrame(records).to_parquet(),
    "a.json": json.dumps,
    "indented.json": lambda records: json.dumps(records, indent=2).encode("utf-16"),
    "wrapped.json": lambda r: json.dumps({"name": "all", "data": r, "next": None}, indent=1),
    "pandas.json": lambda records: pd.DataFrame(records).to_json(orient="table", index=False),
    "a.jsonl": lambda records: "".join(json.dumps(record) + "\n" for record in records),
    "cells.jsonl": lambda r: "".join(
        json.dumps(x | {"labels": "|".join(x["labels"])}) + "\n" for x in r
    ),
}
