"""This module reads Apache Parquet files."""

from xmtc.data.formats.archives import open_unpacked
from xmtc.data.formats.blocks import Rows, check_declared
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.errors import InputError

_BATCH_ROWS = 2048


def is_parquet(source: Source) -> bool:
    """Return whether the file starts as Parquet does, and is not a text that starts with PAR1."""
    return source.start.startswith(b"PAR1") and b"\0" in source.start


def rows(source: Source, options: ReadOptions) -> Rows:
    """Yield each row as a dict by column name, without the index columns that pandas adds."""
    import pyarrow
    import pyarrow.parquet

    source.unit = "record"
    with open_unpacked(source.path) as stream:
        try:
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            check_declared(source, None, rows=file.metadata.num_rows)
            names = [name for name in file.schema_arrow.names if not name.startswith("__index_")]
            batches = file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
        except InputError:
            raise
        # Python's errors come from a cell that it cannot hold, such as a date after the year 9999.
        except (pyarrow.ArrowException, OverflowError, ValueError) as error:
            raise source.error(f"is not a valid Parquet file ({error}); export it again") from None
