import logging

from xmtc.support.progress import messages, progress_bar

logger = logging.getLogger("xmtc.example")


def work():
    logger.info("a step")
    logger.warning("something odd")
    with progress_bar("Working", 1) as bar:
        bar.update()


def test_messages_and_bars_appear_once_however_deep_the_blocks_nest(capsys):
    with messages(), messages():
        work()
    shown = capsys.readouterr()
    assert shown.out == ""
    assert shown.err.startswith("a step\nwarning: something odd\n")
    assert "Working" in shown.err
    assert not logging.getLogger("xmtc").handlers


def test_a_silent_block_shows_nothing(capsys):
    with messages(), messages(verbose=False):
        work()
    assert capsys.readouterr() == ("", "")


def test_a_level_that_the_program_has_set_holds(capsys, caplog):
    with caplog.at_level(logging.WARNING, "xmtc"), messages():
        work()
    assert capsys.readouterr().err == "warning: something odd\n"
