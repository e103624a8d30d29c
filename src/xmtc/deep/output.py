"""This module keeps an import path that users' networks may have. New code uses `xmtc.deep`."""

from xmtc.layers.label_output import LabelOutput as LabelOutput
