"""This evidence measures how much of a label's name a text holds, in any order and any form.

Character n-grams find a name in an inflected word or in a compound, where a search for whole words
would miss it. No signal tells which languages a label has names in, since that can betray whether
the label set was compiled from the training data.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.features.terms import Terms
from xmtc.data.features.words import Bag, Words
from xmtc.ensemble.reranking.evidence import Finding, wording_of
from xmtc.ensemble.reranking.naming import Naming
from xmtc.ensemble.reranking.pairs import TINY, Pairs, Signals, row_shares, with_data
from xmtc_baselines.parallel import Workers
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.selection import top_k_of_product

_PROPOSED = 15  # The title proposes this many names, and so does the text.
_ROUNDING = 1e-5  # Taking a label's own part out of a sum leaves an error below this.
_SAMPLE = 20_000  # So many training texts give the terms their IDF.


class Overlap(NamedTuple):
    """`Overlap` holds each term's share in each name, by its IDF.

    Attributes:
        naming: The label of each name.
        words: The names' words.
        grams: The names' character 4-grams.
        word_shares: The words' shares in each name, without its qualifier, as (names, words).
        full_shares: The same with the qualifier.
        gram_shares: The 4-grams' shares, as (names, grams).
        search: Those shares as (grams, names), raised for long names and frequent labels.
        facts: What does not depend on a text, of shape (4, names).
        label_grams: The 4-grams of all of a label's names, as a unit row for each label.
    """

    naming: Naming
    words: Terms
    grams: Terms
    word_shares: csr_array
    full_shares: csr_array
    gram_shares: csr_array
    search: csr_array
    facts: np.ndarray
    label_grams: csr_array

    @classmethod
    def fit(cls, train: Documents, names: Documents, workers: Workers) -> Self:
        texts = wording_of(train).text.take(np.arange(0, len(train), 1 + len(train) // _SAMPLE))
        short, full = wording_of(names).title, wording_of(names).text
        full_bag, gram_bag = full.singles(), _grams(short)
        words = Terms.weighed(full_bag.keys, workers.map(Words.singles, texts.blocks()))
        grams = Terms.weighed(gram_bag.keys, workers.map(_grams, texts.blocks()))
        word_idf, gram_idf = (
            _idf(words, words.counts(short.singles())),
            _idf(grams, gram_bag.counts),
        )
        gram_shares, n_grams = row_shares(gram_idf), np.diff(gram_idf.indptr)
        naming, gram_mass = Naming.of(names), gram_idf.sum(axis=1)
        counts = train.labels.sum(axis=0)[naming.owners]
        boosts = (1 + 0.05 * np.log1p(counts) + 0.1 * (counts > 0)) * gram_mass**0.15
        search = with_data(gram_shares, gram_shares.data * np.repeat(boosts, n_grams))
        facts = [short.tokens.lengths, word_idf.sum(axis=1), n_grams, gram_mass]
        return cls(
            naming,
            words,
            grams,
            row_shares(word_idf),
            row_shares(_idf(words, full_bag.counts)),
            gram_shares,
            search.T.tocsr(),
            np.array(facts, np.float32),
            unit_rows(csr_array(names.labels.T @ gram_shares)),
        )

    def examine(self, documents: Documents, likely: csr_array) -> Finding:
        wording = wording_of(documents)
        parts = wording.text, wording.title
        words, title_words = (self.words.counts(part.singles()) for part in parts)
        grams, title_grams = (self.grams.counts(_grams(part)).sorted_indices() for part in parts)
        found = [top_k_of_product(g.sign(), self.search, _PROPOSED) for g in (grams, title_grams)]

        def signals(pairs: Pairs) -> Signals:
            names = self.naming.expand(pairs)
            of_names = {
                "words": names.pairs.dots(words.sign(), self.word_shares),
                "title_words": names.pairs.dots(title_words.sign(), self.word_shares),
                "repeated_words": names.pairs.dots(words.log1p(), self.word_shares),
                "qualified_words": names.pairs.dots(words.sign(), self.full_shares),
                "grams": names.pairs.dots(grams.sign(), self.gram_shares),
                "title_grams": names.pairs.dots(title_grams.sign(), self.gram_shares),
                "repeated_grams": names.pairs.dots(grams.log1p(), self.gram_shares),
            }
            n_words, word_mass, n_grams, gram_mass = self.facts[:, names.pairs.labels]
            title_mass = (title_grams.sign() @ self.grams.idf).clip(TINY)[names.pairs.rows]
            of_names["title_covered"] = of_names["title_grams"] * gram_mass / title_mass
            of_names["mass"] = np.log1p(of_names["repeated_grams"] * np.sqrt(gram_mass))
            values = {name: names.highest(each) for name, each in of_names.items()}
            for name in ("title_covered", "mass", "repeated_grams"):
                values[f"relative_{name}"] = pairs.relative(values[name])
            of_best = names.chooser(of_names["grams"] + of_names["title_grams"])
            alike = pairs.dots((likely @ self.label_grams), self.label_grams) - pairs.values(likely)
            return values | {
                "name_words": of_best(np.log1p(n_words)),
                "name_idf": of_best(np.log1p(word_mass)),
                "name_grams": of_best(np.log1p(n_grams)),
                "name_gram_idf": of_best(gram_mass / n_grams.clip(1)),
                "like_likely": np.sqrt((alike - _ROUNDING).clip(0)),
            }

        return Finding([each.renamed(self.naming.owners).labels for each in found], signals)


def _grams(words: Words) -> Bag:
    return words.grams(4, 4)


def _idf(terms: Terms, counts: csr_array) -> csr_array:
    """Return the matrix with each term's IDF in place of its count."""
    return with_data(counts, terms.idf[counts.indices])
