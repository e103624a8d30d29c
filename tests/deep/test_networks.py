"""These tests compare each network with a slow twin that takes one document at a time."""

from itertools import pairwise
from math import ceil
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from tests.helpers.jobs import compose
from xmtc.deep import XMLCNN, Batch, BowCNN, CNNKim, FastText, Network, Sizes, Transformer
from xmtc.errors import SettingError
from xmtc.layers.word_filter import WordFilter

SIZES = Sizes(n_words=7, dim=4, n_labels=3)
DOCUMENTS = [[], [2], [1, 1, 1], [0, 1, 0, 6, 2, 3, 3, 0, 5, 4, 1], [], [5, 0]]
KINDS = {"xmlcnn": XMLCNN, "cnnkim": CNNKim, "bowcnn": BowCNN, "fasttext": FastText}


def batch_of(documents, values=None):
    tokens = torch.tensor([word for words in documents for word in words], dtype=torch.int64)
    offsets = torch.tensor(np.cumsum([0, *map(len, documents)]))
    target = torch.eye(len(documents), 3).to_sparse()
    return Batch(torch.arange(len(documents)), tokens, offsets, target, values)


def randomised(network):
    torch.manual_seed(0)
    for weight in network.parameters():
        weight.detach().normal_()
    return network.eval()


@pytest.mark.parametrize("pooling", ["mean", "max"])
@pytest.mark.parametrize(("region", "stride", "chunks"), [(4, 2, 3), (1, 1, 1), (20, 3, 10)])
def test_bowcnn_is_a_layer_over_each_regions_binary_bag(pooling, region, stride, chunks):
    shape = {"region": region, "stride": stride, "chunks": chunks}
    network = randomised(BowCNN(SIZES, units=5, pooling=pooling, **shape))

    def twin(words):
        ends = range(1, max(len(words) + region, 2), stride)
        bags = [[w in words[max(end - region, 0) : end] for w in range(6)] for end in ends]
        responses = (torch.tensor(bags).float() @ network.words.weight[:6] + network.bias).relu()
        n = len(responses)
        parts = (responses[c * n // chunks : ceil((c + 1) * n / chunks)] for c in range(chunks))
        pooled = [part.mean(0) if pooling == "mean" else part.amax(0) for part in parts]
        return torch.cat([z / (1 + z @ z).sqrt() for z in pooled])

    torch.testing.assert_close(network(batch_of(DOCUMENTS)), torch.stack([*map(twin, DOCUMENTS)]))


@pytest.mark.parametrize("ngrams", [1, 3])
def test_fasttext_is_the_mean_over_words_and_ngrams(ngrams):
    network = randomised(FastText(SIZES, dim=5, ngrams=ngrams, buckets=101))

    def twin(words):
        rows = list(words)
        for start, code in enumerate(words):
            for word in words[start + 1 : start + ngrams]:
                code = (code * 1_000_003 + word) % (2**31 - 1)
                rows.append(7 + code % 101)
        return network.words.weight[rows].sum(0) / max(len(rows), 1)

    torch.testing.assert_close(network(batch_of(DOCUMENTS)), torch.stack([*map(twin, DOCUMENTS)]))


def test_fasttext_has_the_dimension_of_the_embeddings():
    networks = [FastText(SIZES._replace(dim=dim), dim=None) for dim in (4, None)]
    assert [network.words.weight.shape[1] for network in networks] == [4, 100]


def test_fasttext_weighs_features_by_their_values():
    network = randomised(FastText(SIZES, dim=5))
    [mean] = network(batch_of([[1, 4]], values=torch.tensor([3.0, -1.0])))
    torch.testing.assert_close(mean, (3 * network.words.weight[1] - network.words.weight[4]) / 4)


@pytest.mark.parametrize("kind", KINDS.values())
def test_removing_unknown_words_equals_reading_the_text_without_them(kind):
    removing, keeping = (randomised(kind(SIZES, unknown_words=way)) for way in ("remove", "keep"))
    documents = [*DOCUMENTS, [6, 6]]
    known = [[word for word in words if word != 6] for words in documents]
    torch.testing.assert_close(removing(batch_of(documents)), keeping(batch_of(known)))
    assert not torch.allclose(removing(batch_of(documents)), keeping(batch_of(documents)))


def test_word_dropout_spares_the_opening_and_acts_only_in_training():
    torch.manual_seed(0)
    layer, batch = WordFilter(9999, "keep", dropout=0.4), batch_of([range(5), [], range(3012)])
    tokens, offsets = layer(batch.tokens, batch.offsets)
    assert tokens[:17].tolist() == [*range(5), *range(12)]
    assert offsets.tolist() == [0, 5, 5, len(tokens)]
    assert (len(tokens) - 17) / 3000 == pytest.approx(0.6, abs=0.03)
    assert torch.equal(layer.eval()(batch.tokens, batch.offsets)[0], batch.tokens)


def test_sharpness_is_the_length_of_the_output_layers_inputs():
    features = randomised(XMLCNN(SIZES, sharpness=3, activation="linear"))(batch_of(DOCUMENTS))
    torch.testing.assert_close(features.norm(dim=1), torch.full((len(DOCUMENTS),), 3.0))
    assert (features < 0).any()


def test_the_last_ablation_of_cnnkim_is_xmlcnn():
    settings = compose("paper=liu2017", "model=cnnkim", "ablation=v3").model.settings
    assert settings == compose("paper=liu2017").model.settings
    ablated = randomised(CNNKim(SIZES, **settings))
    plain = XMLCNN(SIZES, unknown_words="remove").eval()
    plain.load_state_dict(ablated.state_dict())
    torch.testing.assert_close(*(n.rank(batch_of(DOCUMENTS), 3) for n in (ablated, plain)))


def test_each_ablation_changes_one_setting():
    steps = [
        compose("model=cnnkim", f"ablation={a}").model.settings for a in ("none", "v1", "v2", "v3")
    ]
    changed = [[key for key in a if a[key] != b[key]] for a, b in pairwise(steps)]
    assert changed == [["loss"], ["hidden"], ["chunks"]]


@pytest.mark.parametrize("kind", [*KINDS.values(), Transformer])
def test_the_training_settings_reach_the_base_class(kind):
    arguments = [SIZES]
    if kind is Transformer:
        backbone = torch.nn.Module()
        backbone.model = SimpleNamespace(config=SimpleNamespace(hidden_size=4))
        arguments.append(backbone)
    changes = {"lr": 0.7, "embedding_lr": 0.6, "batch_size": 9, "max_tokens": 8, "patience": 7}
    plain, changed = kind(*arguments), kind(*arguments, **changes)
    for key in Network.defaults():
        assert getattr(plain, key) == kind.defaults()[key]
        assert getattr(changed, key) == (kind.defaults() | changes)[key]


def test_defaults_are_inherited_for_as_long_as_keywords_are_passed_on():
    class Unchanged(CNNKim):
        pass

    class Open(Unchanged):
        def __init__(self, sizes, *, depth=2, lr=0.5, filters, **shared):
            super().__init__(sizes, lr=lr, filters=filters, **shared)

    class Closed(Open):
        def __init__(self, sizes, *, depth=3):
            super().__init__(sizes, depth=depth, filters=4)

    assert Unchanged.defaults() == CNNKim.defaults()
    expected = CNNKim.defaults() | {"depth": 2, "lr": 0.5}
    del expected["filters"]  # Open requires it, so it has no default.
    assert Open.defaults() == expected
    assert Closed.defaults() == {"depth": 3}


def test_a_mistyped_choice_gets_a_suggestion():
    with pytest.raises(SettingError, match=r"model\.pooling .* Did you mean mean\?"):
        BowCNN(SIZES, pooling="maen")


@pytest.mark.gpu
@pytest.mark.parametrize("name", KINDS)
def test_a_gpu_computes_what_the_cpu_does(name):
    def outputs(device):
        network = randomised(KINDS[name](SIZES)).double().to(device)
        batch = network.transfer_batch_to_device(batch_of(DOCUMENTS), torch.device(device), 0)
        loss = network.output.loss(network(batch), batch.target, batch.rows)
        return [loss, *torch.autograd.grad(loss, [*network.parameters()])]

    torch.testing.assert_close(
        outputs("cuda"), outputs("cpu"), check_device=False, rtol=1e-4, atol=1e-4
    )


def test_a_subclass_that_looks_at_the_gradients_gets_them_all():
    class Watching(FastText):
        def on_before_optimizer_step(self, optimizer):
            pass

    def has_gradient(network):
        batch = batch_of(DOCUMENTS)
        loss = network.output.loss(network(batch), batch.target, batch.rows)
        network.configure_optimizers().step(loss.backward)
        return network.output.linear.weight.grad is not None

    assert has_gradient(Watching(SIZES))
    assert not has_gradient(FastText(SIZES))
