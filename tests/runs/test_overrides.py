import pytest

from xmtc.errors import SettingError
from xmtc.runs.composition import compose
from xmtc.runs.overrides import quote_overrides


@pytest.mark.parametrize(
    "path",
    [
        "My Data/a b.txt",
        "données/é.txt",
        "[old] (2)/{x}",
        "a=b",
        "it's",
        "a,b",
        "2024",
        r"C:\new\a",
    ],
)
def test_a_path_arrives_as_typed(path):
    assert compose([f"dataset.train={path}"]).settings.dataset.train == path


def test_hydras_own_syntax_still_works():
    settings = compose(
        ["metrics.k=[1,10]", "dataset.train='a b'", "dataset.test=${seed}.txt"]
    ).settings
    assert (settings.metrics.k, settings.dataset.train) == ([1, 10], "a b")
    assert settings.dataset.test == "0.txt"


def test_commas_sweep_unless_they_are_in_an_existing_name(write):
    path = write("Twain, Mark/a.txt", "")
    arguments = ["-m", "seed=range(3)", "dataset.test=é.txt,b.txt", f"dataset.train={path}"]
    assert quote_overrides(arguments)[1:] == [
        "seed=range(3)",
        "dataset.test='é.txt','b.txt'",
        f"dataset.train='{path}'",
    ]


@pytest.mark.parametrize(
    ("override", "message"), [("model=nope", "Available.* xmlcnn"), ("model.nope=1", "model.nope")]
)
def test_a_mistyped_override_gets_one_line(override, message):
    with pytest.raises(SettingError, match=message) as error:
        compose([override])
    assert "\n" not in str(error.value)
