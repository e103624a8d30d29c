"""These tests cover how an encoder reads a long text."""

import numpy as np
import pytest

from tests.helpers import toy
from tests.helpers.encoder import add_modules, write_encoder, write_static_encoder
from xmtc.data.texts import Texts
from xmtc.encoders.files import Pretrained
from xmtc.encoders.passages import FIRST_WEIGHT
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.errors import SettingError

MAX_TOKENS = 20
ENCODERS = {
    "mean": write_encoder,
    "first token": lambda folder: add_modules(write_encoder(folder), {"pooling_mode": "cls"}),
    "marks at the end": lambda folder: write_encoder(folder, template="$A [SEP] [CLS]"),
    "static": write_static_encoder,
}


def encoder(folder, passages):
    settings = Pretrained(str(folder), MAX_TOKENS, "filler1 filler2 ", passages)
    return SentenceEncoder.of(settings, folder / "cache")


def texts(*spans):
    return Texts.of(" ".join(toy.WORDS[start:end]) for start, end in spans)


@pytest.mark.parametrize("kind", ENCODERS)
def test_a_vector_is_the_weighted_mean_of_the_passages_read_alone(kind, tmp_path):
    folder = ENCODERS[kind](tmp_path)
    one, three = encoder(folder, 1), encoder(folder, 3)
    room = MAX_TOKENS - len(one.backbone.tokenise(Texts.of([""])).values)

    def mean(*lengths):
        ends = np.cumsum(lengths)
        vectors = one.vectors(texts(*zip(ends - lengths, ends, strict=True)))
        total = np.array([FIRST_WEIGHT * room, *lengths[1:]]) @ vectors
        return total / np.linalg.norm(total)

    lengths = {
        0: [0],
        3: [3],
        room + 1: [room],  # So short a tail is not worth a passage.
        room + 5: [room, 5],
        4 * room: [room, room, room],
    }
    found = three.vectors(texts(*((0, n) for n in lengths)))
    np.testing.assert_allclose(found, [mean(*each) for each in lengths.values()], atol=1e-5)


@pytest.mark.parametrize("setting", [{"passages": 0}, {"passages": 1.5}, {"precision": "int4"}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(SettingError, match=f"encoder.{next(iter(setting))}"):
        Pretrained(**setting)
