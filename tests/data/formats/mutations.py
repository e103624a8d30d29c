"""These functions damage a valid file at random, for the fuzzer. Each takes and returns bytes."""

import gzip
import io
import json
import re
import zipfile
from datetime import date
from decimal import Decimal

import pyarrow
import pyarrow.parquet

from tests.helpers.packing import as_tar, as_zip

_SIGNS = (*"\"'`\\,;|\t\n\r :#&<>()[]{}.-+*/%@=?_\0", "\r\n", "  ", '""', "::", "||")
_NUMBERS = (
    *("0", "-1", "-0", "1.", ".5", "1e999", "1e-999", "NaN", "Infinity", "1_0", "99999", "65536"),
    *map(str, (999_999, 2**31 - 1, 2**31, 2**32, 2**63, 2**64, -(2**63), 10**29, 10**400)),
    *("9" * 5000, "0" * 5000, "0x" + "f" * 5000, "1j"),
    *("\u0663", "\u00b2", "\u2460", "\uff11\uff12", "\u0967.\u0968"),  # digits, but not ASCII
)
_UNICODE = (
    *("\ud800", "\udfff", "\ufeff", "\ufffe", "\x85", "\x1c", "\x0c", "\u2028", "\u2029", "\u00a0"),
    *("\u200b", "\u202e", "\u0301", "\u0130", "\u017f", "\ufdfa", "\U0001f600", "\uff1b", "\u3001"),
    *("\\ud800", "\\u0000", "\\U00110000", "\\N{", "&#xD800;", "&#0;", "&amp;"),
    *(f"&#{'9' * 30};", f"&#{'9' * 5000};"),
)
_VALUES = (
    *("", "null", "true", "None", "[]", "{}", "()", "[[]]", "[{}]", "[null]", '{"": ""}', "..."),
    *('[["a", 1]]', '[["a", 1e999]]', "[[[1], 1]]", "[0, 1, 1]", '{"0": "a", "1": "b"}', "{1, 2}"),
    *("[('a', 0.5)]", "{'a': {1: b'x', None: (1,)}}", "[{(1, 2): 1j}]", "{'a': ...}", "[{'a'}]"),
    *('{"name": [1], "value": {}}', '{"a": {"b": ["c"]}}', '{"lang": "en", "value": 1}'),
    *(f"[{{'name': 0x{'f' * 5000}}}]", f"[[1, {10**400}]]", "[{'name': '\\ud800'}]"),
)
_WORDS = (
    *("id", "text", "labels", "title", "name", "uri", "data", "label_en", "Tag 1", "text.a", "*"),
    *("__label__", "sep=;\n", 'sep="\n', "<a:b>", "a:1", "@data\n", "@attribute a {}\n", " -C 1"),
    *(
        "TY  - ",
        "\nER  - \n",
        "\nPT J\n",
        "\nER\n",
        "\nUK  - ",
        "<?xml ",
        "<!--",
        "@prefix ",
        "@a{",
    ),
    *("<p>", "</p>", "<table>", "<svg>", "<select>", "<frameset>", '<meta charset="utf-16">'),
    *("pattern", "complex", "symmetric", "array", "@", "0.0E+0", "# ?/?", "[h]:mm:ss.000"),
)
_ODD = (_SIGNS, _SIGNS, _NUMBERS, _UNICODE, _VALUES, _WORDS)
# In these, "N" stands for a number that counts up, so that each repeat differs.
_UNITS = (
    *(*"[{(<\"' 01,\t\n\\", "\\'", '\\"', "1 ", ", A", "a:", "&a", "<a>", "'a',", "1+", "1,"),
    *("cN,", "cN;", "cN\t", "cN\n", "N:1 ", '"cN": 1, ', '{"cN": 1}, ', "<b a=N>", "<p>x"),
)
_NESTS = (
    *(("[", "]"), ("(", ")"), ('{"a": ', "}"), ("{'a': ", "}"), ('[{"name": ', "}]")),
    *((f"<{tag}>", f"</{tag}>") for tag in ("div", "b", "a", "li", "table", "template", "svg")),
)
_TOKENS = (
    rb'"(?:[^"\\\n]|\\.){0,200}+"',  # a string
    rb"\[[^\[\]]{0,200}\]|\{[^{}]{0,200}\}",  # a list or an object
    rb"[^,;|\t\r\n]+",  # a cell
    rb"[^<>\r\n]+",  # a line, or the text of an element
    rb"[A-Za-z_]+",
    rb"\d+",
)
_ARRAYS = (
    *(pyarrow.array([2**62], pyarrow.timestamp("s")), pyarrow.array([2**31 - 1], pyarrow.date32())),
    *(pyarrow.array([1], pyarrow.timestamp("ns", "No/Where")), pyarrow.array([date(1, 1, 1)])),
    *(pyarrow.array([2**62], pyarrow.duration("s")), pyarrow.array([Decimal("1.50")])),
    *(pyarrow.array([b"\xff"]), pyarrow.array([b"\xff"]).view(pyarrow.string())),
    *(pyarrow.array([[("a", 1)]], pyarrow.map_(pyarrow.string(), pyarrow.int8())),),
    *(pyarrow.array([None]), pyarrow.array([[[float("nan")]]]), pyarrow.array([{"a": [b"b"]}])),
)


def mutate(rng, data, other, longest):
    """Return `data` with one fault. `other` is another valid file, and `longest` bounds a run."""
    if rng.random() < 0.85:
        if data.startswith(b"PK\x03\x04") and (members := zip_members(data)):
            is_telling = re.compile(r"sheet1|Strings|styles|workbook.xml$|npy").search
            name = rng.choice([name for name in members if is_telling(name)] or list(members))
            return as_zip(members | {name: mutate(rng, members[name], other, longest)})
        if data.startswith(b"PAR1") and (changed := _with_odd_column(rng, data, longest)):
            return changed
    at = rng.choice([0, len(data), *(rng.randint(0, len(data)) for _ in range(6))])
    end = min(at + rng.choice([1, 4, 40, 400]), len(data))
    match rng.choice(["flip", "cut", "drop", "splice", "repeat", "pack", *["odd", "swap"] * 5]):
        case "flip":
            return data[:at] + rng.randbytes(1) + data[at + 1 :]
        case "cut":
            return rng.choice([data[:at], data[at:]])
        case "drop":
            return data[:at] + data[end:]
        case "splice":
            return data[:at] + other[rng.choice([0, rng.randint(0, len(other))]) :]
        case "repeat":
            return data[:at] + data[at:end] * (_length(rng, longest) // (end - at + 1)) + data[at:]
        case "pack":
            packers = (gzip.compress, lambda d: as_zip({"a": d}), lambda d: as_tar({"a": d}))
            return rng.choice(packers)(data)
        case "odd":
            at = rng.choice([at, at, rng.randint(0, 30), data.find(b"\n")])
            return (
                data[:at] + _encoded(odd_text(rng, longest)) + rng.choice([data[at:]] * 3 + [b""])
            )
    return _swap_token(rng, data, longest)


def odd_text(rng, longest):
    """Return a few odd pieces, perhaps around a long run or a deep nest."""

    def pieces():
        return "".join(rng.choice(rng.choice(_ODD)) for _ in range(rng.choice([0, 0, 1, 1, 2])))

    length, kind = _length(rng, longest), rng.random()
    if kind < 0.5:
        return rng.choice(rng.choice(_ODD)) + (pieces() if kind < 0.2 else "")
    if kind < 0.85:
        unit = rng.choice([rng.choice(_UNITS), rng.choice(_UNITS), pieces() or " "])
        repeats = range(length // (len(unit) + 4 * unit.count("N")))
        middle = "".join(unit.replace("N", str(n)) for n in repeats)
    else:
        left, right = rng.choice(_NESTS)
        # Just under Python's limit on recursion, a value can be parsed but not printed.
        depth = rng.choice([length // len(left + right), rng.randint(900, 1000), 150])
        middle = f"{left * depth}1{right * depth}"
    left, right = rng.choice([("", ""), "[]", "{}", (pieces(), pieces()), (pieces(), pieces())])
    return left + middle + right


def _length(rng, longest):
    return int(longest ** rng.choice([0.3, 0.5, 0.5, 0.7, 0.7, 0.85, 1]))


def _encoded(text):
    return text.encode(errors="surrogatepass")


def _swap_token(rng, data, longest):
    """Replace one token, or it and its copies, with odd text that may be quoted to fit there."""
    tokens = list(re.finditer(rng.choice(_TOKENS), data[:20_000]))
    if not tokens:
        return data
    token, text = rng.choice(rng.choice([tokens, tokens[:8]])), odd_text(rng, longest)
    quoted = [json.dumps(text), '"' + text.replace('"', '""') + '"']
    new = _encoded(rng.choice([text, text, *quoted]))
    n_copies = rng.choice([1, 1, max(longest // (len(new) + 1), 1)])
    return data[: token.start()] + data[token.start() :].replace(token[0], new, n_copies)


def zip_members(data):
    """Return the members of a zip file, or None if an earlier fault has broken it."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except Exception:
        return None


def _with_odd_column(rng, data, longest):
    """Return a Parquet file with one odd column, or None if an earlier fault has broken it."""
    text = odd_text(rng, longest // 20).encode(errors="replace").decode()
    value, file = rng.choice([*_ARRAYS, *[pyarrow.array([text])] * 10]), io.BytesIO()
    try:
        table = pyarrow.parquet.ParquetFile(io.BytesIO(data)).read(use_threads=False)
        at, cells = rng.randrange(table.num_columns), value.take([0] * table.num_rows)
        name = rng.choice([table.column_names[at]] * 5 + table.column_names[:1])
        pyarrow.parquet.write_table(table.set_column(at, name, cells), file)
    except (pyarrow.ArrowException, OSError, ValueError):
        return None
    return file.getvalue()
