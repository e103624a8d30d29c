"""`xmtc update` trains a saved model again by its recipe, and compares the new one with it."""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from xmtc.cli.arguments import Commands, add_command, add_loading, files_and_overrides, load_tagger
from xmtc.cli.output import print_differences, require_writable
from xmtc.errors import require


def add_to(commands: Commands) -> None:
    """Declare `xmtc update` and its arguments."""
    parser = add_command(commands, "update", run, "train a saved model again, by its own recipe")
    option = parser.add_argument
    option("model", type=Path, metavar="MODEL_DIR", help="a run folder, or its model/")
    about = (
        "all the tagged files to train on, old and new, and any changes to the recipe as KEY=VALUE"
    )
    option("overrides", nargs="+", metavar="FILE", help=about)
    option("--label-set", metavar="FILE", help="a label set to take the place of the model's own")
    option("--output", "-o", type=Path, required=True, metavar="DIR", help="the new model's folder")
    add_loading(parser)


def run(options: Namespace) -> None:
    from xmtc.runs.overrides import as_changes
    from xmtc.tagger import Tagger
    from xmtc.tagging import saved
    from xmtc.upkeep.setup import Setup
    from xmtc.upkeep.updating import update

    files, overrides = files_and_overrides(options.overrides)
    changes = {"dataset.train": files, "threads": options.threads}
    changes |= {"dataset.label_set": options.label_set} if options.label_set else {}
    changes |= {"trainer.accelerator": "cpu"} if options.device == "cpu" else {}
    changes |= as_changes(overrides)
    folder, output = saved.model_folder(options.model).resolve(), options.output.resolve()
    is_in_run = (output / "config.json").is_file() or (output.parent / "result.json").is_file()
    require(not is_in_run, f"{options.output}: a run keeps its own model; name another folder")
    require_writable(options.output)
    saved.require_replaceable(options.output)
    old = load_tagger(options.model, options)
    with TemporaryDirectory() as scratch:
        done = update(
            old, Setup.of_recipe(old, changes, Path(scratch)), replaces_old=output == folder
        )
    Tagger.of(done.tagger).save(options.output)
    if done.against:
        title = f"Scores in percent on {done.documents:,} records that neither model trained on"
        print_differences(done.against, "new", "old", title)
    then = ", and has since been trained with those records too" if done.is_trial else ""
    print(f"The new model is in {options.output}{then}.")
