"""A `Tagger` is a trained model as Python's users have it, with a method for each command."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from xmtc.arguments import Data, PathLike, in_python
from xmtc.errors import naming_the_full_install, require, require_count
from xmtc.support import devices
from xmtc.tagging import contents, saved
from xmtc.tagging.base import BaseTagger

if TYPE_CHECKING:  # These load torch, which a CPU model does not need in order to predict.
    from xmtc.upkeep.assessment import Assessment
    from xmtc.upkeep.auditing import Doubt
    from xmtc.upkeep.updating import Update

logger = logging.getLogger(__name__)


class Tagger(BaseTagger):
    """A `Tagger` gives labels to new documents. `xmtc.fit` and `Tagger.load` return one.

    Its public members are `predict`, `with_labels`, `evaluate`, `update`, `audit`, `save`, `load`,
    `label_names` and `recipe`.
    """

    @classmethod
    def of(cls, trained: BaseTagger) -> Self:
        """Return what training has made as a `Tagger`."""
        return cls(**{each.name: getattr(trained, each.name) for each in fields(trained)})

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        *,
        device: str = "auto",
        threads: int | None = None,
        outside_classes: bool = True,
    ) -> Self:
        """Read a model that `save` wrote, in this or any earlier version of xmtc.

        Args:
            folder: The model's folder, or the run folder around it.
            device: Where a network or an encoder runs: "cpu", "cuda", "cuda:N", or "auto" for a
                GPU if one is usable. CPU methods always run on the CPU.
            threads: The number of cores to predict with. By default it takes all.
            outside_classes: If false, a model whose class is not one of xmtc's is refused before
                anything is imported. Importing a class runs the code of its module.
        """
        device = devices.checked(device)
        if threads is not None:
            require_count("threads", threads)
        build = partial(
            contents.read, cls, device=device, threads=threads, outside_classes=outside_classes
        )
        with naming_the_full_install():
            tagger = saved.read(Path(folder), build)
        if device == "auto" and tagger.method.can_use_gpu:
            devices.warn_of_an_unusable_gpu()
        return tagger

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model to `folder`, which must be new, be empty or hold a model to replace."""
        saved.require_replaceable(Path(folder))
        if self.target.startswith("__main__.") or "<locals>" in self.target:
            logger.warning(
                f"other programs cannot import {self.target}, so they cannot load this model; "
                "define the class at the top level of a module"
            )
        contents.write(self, Path(folder))

    def evaluate(
        self,
        data: Data,
        *,
        k: Sequence[int] | None = None,
        against: "Tagger | None" = None,
        verbose: bool = True,
        **dataset: Any,
    ) -> "Assessment":
        """Score the model on every record of a tagged file, as `xmtc evaluate` does.

        Args:
            data: The tagged records, in any form that `load_corpus` takes.
            k: The cut-offs of the metrics. By default they are those of the model's training.
            against: Another tagger, to compare with by a paired test.
            verbose: If false, neither progress nor warnings are shown.
            **dataset: Keywords of `load_corpus` that say how the records are read, where that
                differs from training. `test_labels`, `filter` and `skip_untagged` apply too.
        """
        require(
            against is None or isinstance(against, Tagger),
            "against takes a Tagger; see Tagger.load",
        )
        with in_python({"test": data, **dataset}, verbose) as (changes, _):
            from xmtc.upkeep.assessment import assess

            files = changes.pop("dataset.test")
            return assess(self, files, changes | ({} if k is None else {"metrics.k": k}), against)

    def update(
        self,
        data: Data,
        *,
        label_set: PathLike | None = None,
        settings: Mapping[str, Any] | None = None,
        verbose: bool = True,
        **dataset: Any,
    ) -> "Update[Self]":
        """Train a new model by this one's recipe, and compare the two, as `xmtc update` does.

        Args:
            data: All the records to train on, old and new, in any form that `load_corpus` takes.
            label_set: A label set to take the place of the model's own.
            settings: Changes to the recipe, under the dotted keys of conf/config.yaml.
            verbose: If false, neither progress nor warnings are shown.
            **dataset: Keywords of `load_corpus` that say how the records are read and split.
        """
        given = {"train": data, **dataset} | ({"label_set": label_set} if label_set else {})
        with in_python(given, verbose) as (changes, scratch):
            from xmtc.upkeep.setup import Setup
            from xmtc.upkeep.updating import update

            done: Any = update(
                self, Setup.of_recipe(self, {**(settings or {}), **changes}, scratch)
            )
        return replace(done, tagger=self.of(done.tagger))

    def audit(
        self,
        data: Data,
        *,
        settings: Mapping[str, Any] | None = None,
        verbose: bool = True,
        **dataset: Any,
    ) -> "list[Doubt]":
        """List the tags that are probably missing or wrong, surest first, as `xmtc audit` does.

        The models that judge the records are trained by this one's recipe, each without a fold of
        them. The arguments are as for `update`.
        """
        with in_python({"train": data, **dataset}, verbose) as (changes, scratch):
            from xmtc.upkeep.auditing import audit
            from xmtc.upkeep.setup import Setup

            return audit(Setup.of_recipe(self, {**(settings or {}), **changes}, scratch))
