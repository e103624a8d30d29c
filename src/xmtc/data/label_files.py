"""This module packs the files that describe a dataset's labels, so that a model can keep them.

With them, a later file's labels are understood as those of training were, and the model can be
trained again without the originals.
"""

import io
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from xmtc.data.dataset import Dataset
from xmtc.data.formats.archives import open_unpacked

ROLES = ("label_names", "label_set", "label_texts")


def pack(dataset: Dataset) -> bytes:
    """Return a zip file with a folder for each such file, or no bytes if the dataset has none."""
    if not (sources := {role: dataset.source(role) for role in ROLES if role in dataset.files}):
        return b""
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for role, source in sources.items():
            # Unpacking would take a workbook for an archive.
            with (
                source.path.open("rb") if source.path.is_file() else open_unpacked(source.path) as f
            ):
                # A `ZipInfo` has a fixed date, so the same files give the same bytes.
                archive.writestr(ZipInfo(f"{role}/{source.path.name}"), f.read(), ZIP_DEFLATED, 1)
    return packed.getvalue()


def unpack(packed: bytes, folder: Path) -> dict[str, str]:
    """Write the packed files into `folder`, and return their paths by their roles."""
    if packed:
        with ZipFile(io.BytesIO(packed)) as archive:
            archive.extractall(folder)
    return {role: str(path) for role in ROLES for path in (folder / role).glob("*")}
