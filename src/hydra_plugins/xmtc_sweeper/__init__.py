"""This sweeper lets `xmtc.runs.sweep_jobs` settle which jobs a sweep has.

Hydra takes sweepers from its `hydra_plugins` namespace only.
"""

from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper


class GridSweeper(BasicSweeper):
    """This is Hydra's own sweeper, with one more step after it has made the grid."""

    def split_arguments(self, overrides: Any, max_batch_size: int | None) -> Any:  # type: ignore[override]
        from xmtc.runs.sweep_jobs import settled

        assert self.config is not None and self.hydra_context is not None  # noqa: PT018
        [jobs] = super().split_arguments(overrides, None)
        jobs = settled(jobs, self.config, self.hydra_context.config_loader)
        return list(self.split_overrides_to_chunks(jobs, max_batch_size))

    def validate_batch_is_legal(self, batch: Any) -> None:
        """Do nothing, since `settled` has composed the jobs already."""
