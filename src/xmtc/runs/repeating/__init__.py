"""This package repeats a run from its folder, for `xmtc rerun`."""
