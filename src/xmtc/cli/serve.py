"""`xmtc serve` answers Annif's REST API with saved models, until it is stopped."""

import os
import re
from argparse import Namespace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from xmtc.cli.arguments import Commands, add_command, add_loading, load_tagger
from xmtc.errors import how_to_install, require, require_count, require_positive


def add_to(commands: Commands) -> None:
    """Declare `xmtc serve` and its arguments."""
    parser = add_command(
        commands, "serve", run, "serve saved models over HTTP, with Annif's REST API"
    )
    option = parser.add_argument
    option(
        "models",
        nargs="+",
        type=Path,
        metavar="MODEL_DIR",
        help="a model; its folder's name is its project's id",
    )
    option("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    option("--port", type=int, default=5000, help="0 takes any free one (default: %(default)s)")
    option(
        "--allow-origin",
        action="append",
        default=[],
        metavar="URL",
        help="a site whose pages may call the server; repeat it for several",
    )
    option(
        "--token-file",
        type=Path,
        metavar="FILE",
        help="a file with the token to require (default: $XMTC_TOKEN, or none)",
    )
    option(
        "--max-body-mb",
        type=float,
        default=4,
        metavar="N",
        help="the largest request, in megabytes (default: %(default)s)",
    )
    option(
        "--max-queue",
        type=int,
        default=128,
        metavar="N",
        help="the most requests to hold at once (default: %(default)s)",
    )
    option(
        "--language",
        help="the language that the projects state (default: that of the labels' names)",
    )
    add_loading(parser, trusts_classes=False)


def run(options: Namespace) -> None:
    is_installed = all(map(find_spec, ("fastapi", "fastapi_offline", "uvicorn")))
    require(is_installed, f"the server needs an extra: {how_to_install('serve')}")
    from xmtc.serving.guards import Rules
    from xmtc.serving.server import serve

    require_positive("--max-body-mb", options.max_body_mb)
    require_count("--max-queue", options.max_queue)
    origins = list(map(_origin, options.allow_origin))
    rules = Rules(
        int(min(options.max_body_mb, 1e9) * 1e6),
        options.max_queue,
        _token(options.token_file),
        origins,
    )
    load = partial(load_tagger, options=options)
    serve(options.models, load, options.host, options.port, rules, options.language)


def _origin(url: str) -> str:
    """Return a site's address as a browser states it, which is without a path or a usual port."""
    origin = url.lower().removesuffix("/")
    require(
        re.fullmatch(r"\*|https?://[^/\s*]+", origin),
        f"--allow-origin takes an address such as https://example.org, or *; got {url!r}",
    )
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


def _token(file: Path | None) -> str | None:
    """Return the token to require. An empty one is refused, as it would let anyone in."""
    token = file.read_text("utf-8-sig", "replace") if file else os.getenv("XMTC_TOKEN")
    is_valid = token is None or re.fullmatch(r"[!-~]+", token.strip())
    require(
        is_valid, f"{file or 'XMTC_TOKEN'}: must hold one token of ASCII characters, without spaces"
    )
    return token and token.strip()
