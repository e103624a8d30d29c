"""This module reads a SKOS vocabulary with rdflib, which is imported only when there is one."""

import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from xmtc.data.display import language_code
from xmtc.data.formats import foreign
from xmtc.data.formats.archives import open_unpacked
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import spreadsheet
from xmtc.data.formats.values import excerpt, truth
from xmtc.data.label_set import Concept, Thesaurus
from xmtc.errors import XmtcError

if TYPE_CHECKING:
    from rdflib import Graph
    from rdflib.term import Node

# Relative URIs start here, so that the labels do not depend on where the file lies.
_BASE = "http://xmtc.invalid/"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_SUFFIXES = {".ttl": "turtle", ".nt": "turtle", ".rdf": "xml", ".owl": "xml"}
_SYNTAXES = {foreign.TURTLE: "turtle", foreign.RDF_XML: "xml"}  # N-Triples are Turtle too.


def syntax_of(source: Source) -> str | None:
    """Return rdflib's name for the file's syntax, if that is Turtle, N-Triples or RDF/XML."""
    if spreadsheet.is_xlsx(source):
        return None
    if (found := foreign.recognise(source)) in _SYNTAXES:
        return _SYNTAXES[found]
    return next(filter(None, (_SUFFIXES.get(s.lower()) for s in source.path.suffixes[-2:])), None)


def is_json_ld(source: Source) -> bool:
    """Tell whether the file is SKOS in JSON-LD, with no context that would have to be fetched."""
    start = "" if spreadsheet.is_xlsx(source) else source.first_piece
    if not (re.match(r"\s*[{\[]", start) and re.search('"@(context|id)"', start)):
        return False

    def refuse_remote(fields: dict[str, Any]) -> dict[str, Any]:
        context = fields.get("@context")
        contexts = context if isinstance(context, list) else [context]
        if "@import" in fields or not all(isinstance(each, dict | None) for each in contexts):
            raise ValueError("the context is remote")
        return fields

    text = _text(source)
    try:
        json.loads(text, object_hook=refuse_remote)
    except (ValueError, RecursionError):
        return False
    return "skos/core" in text.replace("\\/", "/")


def read_skos(source: Source, syntax: str) -> Thesaurus:
    """Return the file's concepts.

    RDF has no order, so the concepts and their values are sorted, and the language with the most
    names comes first. English wins a tie.
    """
    graph = _parse(source, syntax)
    nodes = _concept_nodes(source, graph)
    concepts = sorted((_concept(graph, node) for node in nodes), key=lambda c: c[0])
    if not concepts:
        raise source.error("is RDF, but has no skos:Concept; give a vocabulary in SKOS")
    counts = Counter(language for concept in concepts for language in concept.names)
    languages = sorted(counts, key=lambda code: (-counts[code], code != "en", code))
    return Thesaurus({concept.label: concept for concept in concepts}, languages)


def _parse(source: Source, syntax: str) -> "Graph":
    from rdflib import Graph
    from rdflib.plugins.parsers.jsonld import to_rdf

    graph = Graph()
    with _reporting_errors(source):
        if syntax == "json-ld":  # `Graph.parse` would leave out the triples of named graphs.
            to_rdf(json.loads(_text(source)), graph, _BASE, version=1.1)
        elif syntax == "xml":  # XML states its own encoding.
            with open_unpacked(source.path) as stream:
                graph.parse(data=stream.read(), format=syntax, publicID=_BASE)
        else:
            graph.parse(data=_text(source), format=syntax, publicID=_BASE)
    return graph


@contextmanager
def _reporting_errors(source: Source) -> Iterator[None]:
    """Turn whatever rdflib's parsers raise into an `InputError`, and keep their log quiet.

    They log a traceback for each malformed date, although no date is read here.
    """
    logger = logging.getLogger("rdflib")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    except (XmtcError, MemoryError, OSError):
        raise
    except Exception as error:  # A file that is cut short may even give an IndexError.
        cause = " ".join(str(error).replace(_BASE, "").split())[:200]
        raise source.error(f"is not valid RDF ({cause}); export it again") from None
    finally:
        logger.setLevel(level)


def _text(source: Source) -> str:
    return b"".join(piece for _, piece in source.pieces()).decode()


def _concept_nodes(source: Source, graph: "Graph") -> set["Node"]:
    """Return the concepts. A deprecated one has often lost its type, but not its scheme."""
    from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, URIRef

    def instances(*kinds: URIRef) -> set["Node"]:
        below = (
            each for kind in kinds for each in graph.transitive_subjects(RDFS.subClassOf, kind)
        )
        return {node for kind in below for node in graph.subjects(RDF.type, kind)}

    named = {*graph.subjects(SKOS.prefLabel), *graph.subjects(URIRef(f"{_SKOS_XL}prefLabel"))}
    marked = {*graph.subjects(OWL.deprecated), *graph.subjects(DCTERMS.isReplacedBy)}
    retired = marked & {*named, *graph.subjects(SKOS.inScheme)}
    groups = instances(SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection)
    nodes = instances(SKOS.Concept) or named - groups
    left_out = (node for node in named - nodes - retired if isinstance(node, URIRef))
    if untyped := [_label(node) for node in left_out if (node, RDF.type, None) not in graph]:
        source.remark(
            f"resources with a prefLabel but no type, skipped: {len(untyped):,}, such as "
            f"{excerpt(min(untyped))}; make each a skos:Concept if it is a label"
        )
    return {node for node in nodes | (retired - groups) if isinstance(node, URIRef)}


def _concept(graph: "Graph", node: "Node") -> Concept:
    from rdflib import RDFS, SKOS

    names: dict[str, str] = {}
    preferred = _names(graph, node, "prefLabel") or _literals(graph.objects(node, RDFS.label))
    for language, name in preferred:
        names.setdefault(language, name)
    others = [*preferred, *_names(graph, node, "altLabel"), *_names(graph, node, "hiddenLabel")]
    above = {*graph.objects(node, SKOS.broader), *graph.subjects(SKOS.narrower, node)}
    return Concept(
        _label(node),
        names,
        synonyms=[name for _, name in others if name not in names.values()],
        notations=[text for _, text in _literals(graph.objects(node, SKOS.notation))],
        broader=sorted(map(_label, above)),
        related=sorted(map(_label, graph.objects(node, SKOS.related))),
        is_deprecated=_is_deprecated(graph, node),
    )


def _is_deprecated(graph: "Graph", node: "Node") -> bool:
    """Tell what owl:deprecated says of a concept, or else whether another has replaced it."""
    from rdflib import DCTERMS, OWL

    if stated := list(graph.objects(node, OWL.deprecated)):
        return any(truth(str(value)) for value in stated)
    return any(other != node for other in graph.objects(node, DCTERMS.isReplacedBy))


def _names(graph: "Graph", node: "Node", kind: str) -> list[tuple[str, str]]:
    """Return the language and the text of each name of one kind, in plain SKOS or in SKOS-XL."""
    from rdflib import SKOS, URIRef

    values = set(graph.objects(node, SKOS[kind]))
    for name in graph.objects(node, URIRef(_SKOS_XL + kind)):
        values.update(graph.objects(name, URIRef(f"{_SKOS_XL}literalForm")))
    return _literals(values)


def _literals(values: Iterable["Node"]) -> list[tuple[str, str]]:
    return sorted(
        (language_code(getattr(value, "language", None) or ""), unicodedata.normalize("NFC", text))
        for value in values
        if (text := " ".join(str(value).split()))
    )


def _label(node: "Node") -> str:
    return str(node).removeprefix(_BASE)
