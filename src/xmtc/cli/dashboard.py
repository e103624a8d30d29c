"""`xmtc dashboard` adds a ready-made view to a W&B project."""

from argparse import Namespace

from xmtc.cli.arguments import Commands, add_command


def add_to(commands: Commands) -> None:
    """Declare `xmtc dashboard` and its arguments."""
    option = add_command(
        commands, "dashboard", run, "add a ready view to a W&B project"
    ).add_argument
    option("project", metavar="[ENTITY/]PROJECT")
    option("--name", default="xmtc", help="the view's name (default: xmtc)")
    option("-k", type=int, default=5, help="the largest of the runs' metrics.k (default: 5)")
    option("--metrics", nargs="+", default=[], metavar="NAME", help="the scores to compare")
    option(
        "--settings", nargs="+", default=[], metavar="KEY", help="settings to plot a score against"
    )


def run(options: Namespace) -> None:
    from xmtc.runs.tracking.dashboard import publish

    print(publish(options.project, options.name, options.k, options.metrics, options.settings))
