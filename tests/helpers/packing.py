"""These helpers return archives and sparse matrices as bytes."""

import io
import tarfile
import zipfile

from scipy.sparse import save_npz


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def as_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_tar(members, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(as_bytes(content))
            archive.addfile(info, io.BytesIO(as_bytes(content)))
    return buffer.getvalue()


def as_npz(matrix):
    buffer = io.BytesIO()
    save_npz(buffer, matrix)
    return buffer.getvalue()
