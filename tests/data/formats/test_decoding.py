import codecs
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers.reading import read
from xmtc.data.formats import source as source_module
from xmtc.data.formats.source import Source
from xmtc.data.formats.word_vectors import read_vectors
from xmtc.errors import InputError, SettingError

REMEDY = r"dataset\.encoding \(--encoding when predicting\)"
RUSSIAN = "Съешь ещё этих мягких булок"
# In UTF-8, the closing quotation mark has a byte that Windows-1252 leaves undefined.
UTF8_LINES = ["“crème” &amp; ‘tea’", "cafÃ© is what was typed", "한국어 😊", RUSSIAN]
WINDOWS_LINES = ["é", "aquí", "±½ ©®™ §¶ †‡ ¤¦¬ ×÷", "one\rcafé", "€5 – “crème”", "ÿþ"]


def lines(source):
    return [line for _, line in source.lines()]


def joined(texts, encoding):
    return "".join(f"{text}\n" for text in texts).encode(encoding)


@pytest.mark.parametrize("line", WINDOWS_LINES[:-1])
def test_windows_1252_is_read_however_short_or_odd(write, line):
    source = Source(write("a", joined([line], "cp1252")))
    assert lines(source) == [line]
    assert len(source.warnings) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_altered(write, encoding):
    source = Source(write("a", joined(UTF8_LINES + WINDOWS_LINES, encoding)))
    assert (lines(source), source.warnings) == (UTF8_LINES + WINDOWS_LINES, [])


@pytest.mark.parametrize("gap", [0, 3000])
@pytest.mark.parametrize("order", [1, -1])
def test_a_file_may_be_joined_from_utf8_and_windows_1252(write, monkeypatch, order, gap):
    monkeypatch.setattr(source_module, "_CHUNK_BYTES", 1000)
    plain = (["plain"] * gap, "ascii")
    parts = [plain, (UTF8_LINES, "utf-8-sig"), plain, (WINDOWS_LINES, "cp1252"), plain][::order]
    source = Source(write("a", b"".join(joined(*part) for part in parts)))
    expected = [line for texts, _ in parts for line in texts]
    assert lines(source) == lines(source) == expected
    assert len(source.warnings) == 1
    assert f"Windows-1252: 6, first on line {expected.index('é') + 1};" in source.warnings[0]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff"))))
def test_any_utf8_stays_as_it_is_beside_windows_1252(write, texts):
    assert lines(Source(write("a", b"caf\xe9\n" + joined(texts, "utf-8")))) == ["café", *texts]


def test_a_byte_that_windows_1252_lacks_costs_no_other_character(write):
    assert lines(Source(write("a", b"caf\xe9 \x81\nth\xe9\n"))) == ["café \x81", "thé"]


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_no_character_is_cut_by_a_sample_or_a_piece(write, monkeypatch, encoding, shift):
    monkeypatch.setattr(source_module, "_CHUNK_BYTES", 1001)
    text = "x" * shift + "😊" * 3000
    content = "\ufeff" + json.dumps([{"text": text}], ensure_ascii=False)
    source = Source(write("a", content.encode(encoding)))
    assert (read(source), source.warnings) == ([(text, [])], [])


@pytest.mark.parametrize("text", ["語" * 20, "한국어", ""])
def test_utf16_needs_no_ascii_to_be_recognised(write, text):
    assert "".join(lines(Source(write("a", text.encode("utf-16"))))) == text


def test_half_an_emoji_in_utf16_costs_no_other_character(write):
    path = write("a", "é \ud83d\ntea\n".encode("utf-16", "surrogatepass"))
    assert lines(Source(path)) == ["é \ufffd", "tea"]


def test_a_json_array_may_mix_encodings(write):
    content = '[{"text": "“a”"},\n'.encode() + '{"text": "é"}]'.encode("cp1252")
    source = Source(write("a", content))
    assert read(source) == [("“a”", []), ("é", [])]
    assert "1, first on line 2;" in source.warnings[0]


def test_libsvm_may_be_utf16(write):
    assert read(write("a", "1 4 3\r\n0,2 3:0.5\r\n".encode("utf-16"))) == [({3: 0.5}, ["0", "2"])]


@pytest.mark.parametrize("header", [b"", b"2 2\n", codecs.BOM_UTF8 + b"2 2\r\n"])
def test_a_word_that_was_cut_inside_a_character_spoils_no_other_vector(write, header):
    path = write("a", header + "сон".encode()[:-1] + " 1 2\nсыр 3 4\n".encode())
    assert read_vectors(Source(path), {"сыр": 0})[0].tolist() == [[3, 4]]


def test_another_code_page_gets_a_warning_that_names_the_setting(write):
    source = Source(write("a", joined([RUSSIAN], "cp1251")))
    lines(source)
    assert re.search(f"read as Windows-1252.*{REMEDY}", source.warnings[0])


@pytest.mark.parametrize("encoding", ["cp1251", 1251, "shift_jis", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(
    "content",
    [
        f'text\ttags\n"{RUSSIAN}"\tхлеб; чай\n',
        f'{{"data": [{{"text": "{RUSSIAN}", "tags": "хлеб; чай"}}]}}',
        f"хлеб чай\t{RUSSIAN}\n",
    ],
    ids=["tsv", "json", "libmultilabel"],
)
def test_a_given_encoding_holds_for_every_pass_over_the_file(write, content, encoding):
    source = Source(write("a", content.encode(str(encoding))), encoding=encoding)
    assert (read(source), source.warnings) == ([(RUSSIAN, ["хлеб", "чай"])], [])


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        ("a\tb\n".encode("utf-32"), None, ": is neither text nor"),
        ("a\tb\n".encode("utf-16-le"), None, ": is neither text nor"),
        ("a\tb\n".encode("utf-16"), "cp1252", ": is neither text nor"),
        (b"a\tb\nc\tcaf\xe9\n", "utf-8", ", line 2: cannot be read as utf-8"),
        (b"a\tb\nc\tcaf\xc3", "utf-8", ", line 2: cannot be read as utf-8"),
        (b"a\tb\n", "utf-16", ".* cannot be read as utf-16"),
    ],
)
def test_an_encoding_that_does_not_fit_is_an_error(write, content, encoding, message):
    with pytest.raises(InputError, match=f"bad.txt{message}.*{REMEDY}"):
        read(Source(write("bad.txt", content), encoding=encoding))


@pytest.mark.parametrize("encoding", ["utf-9", "hex", ""])
def test_an_unknown_encoding_is_an_error(write, encoding):
    with pytest.raises(SettingError, match=f"a.txt: '{encoding}' is not a known .*{REMEDY}"):
        Source(write("a.txt", "a"), encoding=encoding)
