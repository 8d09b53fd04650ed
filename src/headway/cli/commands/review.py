"""Make a page for reviewing and marking recordings, with a bundle or without."""

import argparse
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from headway.cli import options
from headway.cli.scorers import scorer_and_data
from headway.errors import HeadwayError
from headway.files.outputs import free_name, refuse_existing
from headway.files.shared_file import require_replaceable

_SAVED = (
    "Your first edit saves the monitor's for them, so that they no longer count as successes until "
    "you judge them."
)
_UNSAVED = "Training takes them for successes, so press F on each failure."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "headway review [BUNDLE] DATA... [--out DIR] [--serve] [options]"
    options.add_data(parser)
    parser.add_argument(
        "--out",
        type=options.path,
        metavar="DIR",
        help="a new folder for index.html (default: headway-review, numbered if that exists)",
    )
    parser.add_argument(
        "--serve",
        action="store_true",
        help="serve the page on this machine, and save each edit beside the recordings",
    )
    parser.add_argument(
        "--port",
        type=options.whole(0, 65535),
        metavar="N",
        help="the port for --serve (default: the last one for DATA, or a free one)",
    )
    options.add_backend(parser)
    options.add_rate(parser, "the bundle's")
    options.add_frozen_after(parser)
    options.add_parallel(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars
    from headway.parallel.pool import Parallel
    from headway.review.address import open_server
    from headway.review.report import write_review
    from headway.review.sheets import sheet_path
    from headway.sheet.table import find_sheet

    scorer, data = scorer_and_data(arguments)
    if arguments.port is not None and not arguments.serve:
        raise HeadwayError("--port is for a served review. Add --serve.")
    with ExitStack() as stack:
        server = stack.enter_context(open_server(data, arguments.port)) if arguments.serve else None
        out = arguments.out or free_name("headway-review", "")
        if server and not arguments.out:
            out = Path(stack.enter_context(TemporaryDirectory(prefix="headway-review-")), "review")
        refuse_existing(out)
        episodes = options.episodes(arguments, data, real_time=True)
        for sheet in set(map(sheet_path, episodes)) if server else ():
            try:
                require_replaceable(find_sheet(sheet))
            except HeadwayError as error:
                raise HeadwayError(
                    f"--serve saves to {sheet}. {error} To look without saving, leave --serve out."
                ) from error
        with Bars() as bars:
            parallel = Parallel(arguments.jobs, arguments.ray)
            review = write_review(
                out, episodes, scorer, parallel, bars, cameras=arguments.camera, fps=arguments.fps
            )
        what = f"a review of {len(review.read)} episode(s)"
        if not server:
            print(f"Wrote {what}. Open {out / 'index.html'} in a browser.")
            print("The page only shows. To correct episodes, run this with --serve.")
            return
        with suppress(KeyboardInterrupt):
            print(f"Serving {what}. Open {server.address} in a browser.")
            if unjudged := sum(each.outcome is None for each, _ in review.read):
                print(f"{unjudged} episode(s) have no outcome.", _SAVED if scorer else _UNSAVED)
            print(f"Edits go to {', '.join(map(str, review.paths))}. Ctrl-C stops.", flush=True)
            server.serve(review, out)
