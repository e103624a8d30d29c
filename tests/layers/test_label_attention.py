"""These tests compare label-wise attention with its definition, one document at a time."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from xmtc.layers import label_attention
from xmtc.layers.cpu import attention
from xmtc.layers.label_attention import LabelAttention, Text
from xmtc.layers.token_states import BiLSTM, Convolution

LENGTHS = [5, 0, 1, 17, 3]
OFFSETS = F.pad(torch.tensor(LENGTHS).cumsum(0), (1, 0))
N_LABELS, WIDTH = 300, 12
VARIANTS = {"CAML": (None, None), "LAAT": (7, None), "AttentionXML": (None, [9, 6])}


@pytest.fixture
def states():
    torch.manual_seed(0)
    return torch.randn(sum(LENGTHS), WIDTH, requires_grad=True)


def head_of(variant="CAML", loss="bce"):
    head = LabelAttention(WIDTH, N_LABELS, *VARIANTS[variant], loss)
    for parameter in head.parameters():
        nn.init.normal_(parameter, std=0.6)
    return head


def defined_logits(head, states):
    rows = []
    for its in states.split(LENGTHS):
        keys = its if isinstance(head.keys, nn.Identity) else (its @ head.keys[0].weight.T).tanh()
        attended = (head.queries @ keys.T).softmax(1) @ its
        if head.shared is None:
            rows.append((head.weight * attended).sum(1) + head.bias)
        else:
            rows.append(head.shared(attended)[:, 0])
    return torch.stack(rows)


def assert_same_with_gradients(found, expected, inputs):
    weights = torch.randn_like(expected)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
    gradients = (torch.autograd.grad((x * weights).sum(), inputs) for x in (found, expected))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("is_shortlisted", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_logits_and_their_gradients_follow_the_definition(
    states, monkeypatch, variant, is_shortlisted
):
    monkeypatch.setattr(attention, "_BLOCK_FLOATS", 1)  # The labels then take several blocks.
    head, shortlist = head_of(variant), None
    expected = defined_logits(head, states)
    if is_shortlisted:
        shortlist = torch.rand(len(LENGTHS), N_LABELS).argsort(1)[:, :20]
        expected = expected.gather(1, shortlist)
    found = head.logits(Text(states, OFFSETS, shortlist))
    assert_same_with_gradients(found, expected, [states, *head.parameters()])


@pytest.mark.parametrize("loss", ["bce", "softmax"])
def test_a_shortlists_loss_leaves_out_other_labels_and_empty_places(states, loss):
    head, truth = head_of(loss=loss), torch.zeros(len(LENGTHS), N_LABELS)
    truth[0, [3, 8]] = truth[3, 8] = truth[4, 200] = 1
    shortlist = torch.tensor([[8, -1, 5, 3]] * len(LENGTHS))
    logits, wanted = defined_logits(head, states)[:, [8, 5, 3]], truth[:, [8, 5, 3]]
    expected = F.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
    if loss == "softmax":
        expected = F.cross_entropy(logits, F.normalize(wanted, p=1), reduction="sum")
    found = head.loss(Text(states, OFFSETS, shortlist), truth.to_sparse(), torch.arange(5))
    assert found.item() == pytest.approx(expected.item() / len(LENGTHS), rel=1e-4)


def test_ranking_multiplies_by_the_priors_and_puts_empty_places_last(states, monkeypatch):
    monkeypatch.setattr(label_attention, "_RANKING_FLOATS", 1)  # Each document is ranked alone.
    head, priors = head_of(), torch.tensor([[1.0, 1.0, 1e-9]] * len(LENGTHS))
    text = Text(states, OFFSETS, torch.tensor([[-1, 5, 3]] * len(LENGTHS)), priors.log())
    labels, scores = head.top(text, 5)
    assert labels.tolist() == [[5, 3, -1]] * len(LENGTHS)
    expected = defined_logits(head, states)[:, [5, 3]].sigmoid() * priors[:, 1:]
    torch.testing.assert_close(scores[:, :2], expected, rtol=1e-3, atol=0)
    assert (scores[:, 2] == -torch.inf).all()


@pytest.mark.parametrize("window", [1, 3, 10])
def test_the_convolution_is_pytorchs_with_zeros_around_each_document(states, window):
    layer, index = Convolution(WIDTH, 6, window), torch.randint(9, (len(states),))
    weight = layer.weight.permute(1, 2, 0)
    expected = [
        F.conv1d(its.T, weight, layer.bias, padding=window // 2).T[: len(its)].tanh()
        for its in states[index].split(LENGTHS)
        if len(its)
    ]
    found = layer(states, index, OFFSETS)
    assert_same_with_gradients(found, torch.cat(expected), [states, *layer.parameters()])


def test_the_bilstm_is_pytorchs_on_each_document_alone(states):
    layer, index = BiLSTM(WIDTH, 4), torch.randint(9, (len(states),))
    both = nn.LSTM(WIDTH, 4, bidirectional=True)
    backwards = {f"{name}_reverse": value for name, value in layer.backwards.state_dict().items()}
    both.load_state_dict(layer.forwards.state_dict() | backwards)
    expected = [both(its)[0] for its in states[index].split(LENGTHS) if len(its)]
    assert_same_with_gradients(layer(states, index, OFFSETS), torch.cat(expected), [states])


@pytest.mark.parametrize("layer", [Convolution(WIDTH, WIDTH, 3), BiLSTM(WIDTH, WIDTH // 2)])
def test_a_batch_may_have_no_token_at_all(layer):
    head, offsets = head_of(), torch.zeros(3, dtype=torch.int64)
    logits = head.logits(Text(layer(torch.zeros(0, WIDTH), offsets[:0], offsets), offsets))
    logits.sum().backward()
    torch.testing.assert_close(logits, head.bias.expand(2, -1))
