"""This module turns HTML into text, and tells which texts are HTML. The parser is lexbor's."""

import re
from collections import Counter
from collections.abc import Sequence

from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.values import ENTITY

MARKUPS = ("auto", "html", "none")

_TAG = re.compile(r"</[a-z][\w:.-]{0,40}>|<(br|p|li|hr|img)(\s[^<>]*)?/?>", re.IGNORECASE)
_UNSEEN = ["script", "style", "template", "noscript"]
_BLOCKS = (
    "address, article, aside, blockquote, br, caption, dd, details, div, dl, dt, figcaption, "
    "figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, img, li, main, nav, ol, option, p, "
    r"pre, section, summary, table, td, th, title, tr, ul, jats\:p, jats\:title"
)
_BREAK = "\u2029"
_NAME = re.compile(r"<(/?)([a-z][^\s/<>]*)", re.IGNORECASE | re.ASCII)
_MANY_ATTRIBUTES = re.compile(r"(<[a-z][^\s<>]*+)\s[^<>]{20000,}+", re.IGNORECASE | re.ASCII)
_MOST_OPEN_TAGS = 500
# These tags decide what is shown or how it is decoded, so a flat page keeps them.
_KEPT = {*_UNSEEN, "title", "textarea", "meta"}


def to_text(html: str | bytes) -> str:
    """Return the text that a browser shows, with a line for each paragraph.

    Bytes are decoded as the page declares. A string with neither a tag nor an entity is not HTML,
    and stays as it is, so that "a<b" keeps its end.
    """
    if isinstance(html, str) and not (_TAG.search(html) or ENTITY.search(html)):
        return html
    from selectolax.lexbor import LexborHTMLParser

    # Latin-1 keeps the bytes as they are, and tags look the same in most encodings.
    page = _tamed(html) if isinstance(html, str) else _tamed(html.decode("l1")).encode("l1")
    tree = LexborHTMLParser(page, encoding=True)
    tree.strip_tags(_UNSEEN)
    for node in tree.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    paragraphs = (" ".join(part.split()) for part in tree.text().split(_BREAK))
    return "\n".join(filter(None, paragraphs))


def _tamed(html: str) -> str:
    """Return a page with the same text, but without what takes the parser quadratic time.

    That is a tag with thousands of attributes, or a deep nest of tags. In such a nest, each tag
    becomes one that holds nothing: a line break for a block, and an invisible one for any other.
    """
    html = _MANY_ATTRIBUTES.sub(r"\1", html)
    if html.count("<") <= _MOST_OPEN_TAGS or not _is_deep(html):
        return html
    flat = dict.fromkeys(_BLOCKS.replace("\\", "").split(", "), "<br")

    def flatten(tag: re.Match[str]) -> str:
        return tag[0] if (name := tag[2].lower()) in _KEPT else flat.get(name, "<wbr")

    return _NAME.sub(flatten, html)


def _is_deep(html: str) -> bool:
    """Return whether many tags are open at once, if only an end tag were to close one.

    An option counts as open for good, since the parser looks at all the earlier ones for each.
    """
    n_open: Counter[str] = Counter()
    depth = 0
    for is_end, name in _NAME.findall(html):
        if is_end and (not n_open[name] or name.lower() == "option"):
            continue
        step = -1 if is_end else 1
        n_open[name] += step
        if (depth := depth + step) > _MOST_OPEN_TAGS:
            return True
    return False


def with_tags(texts: Sequence[str]) -> list[str]:
    """Return the texts that have a closing tag, or a tag that needs none, such as <br>."""
    return [text for text in texts if "<" in text and _TAG.search(text)]


def holds_html(field: str, texts: Sequence[str], options: ReadOptions) -> bool:
    """Return whether to read a field as HTML. `texts` are the first of its texts that have words.

    In training, a field is HTML if most of its texts have tags. In prediction it is read as the
    model's was, and a field that the model does not know is HTML if any of the model's was.
    """
    known = options.known
    if options.markup != "auto":
        return options.markup == "html"
    if known and field in known.html_fields:
        return True
    if options.ignore_labels:
        return bool(known and known.html_fields and field not in known.text_fields)
    return 2 * len(with_tags(texts)) > len(texts)
