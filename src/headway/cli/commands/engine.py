"""Build a bundle's TensorRT engine ahead of time, and keep it."""

import argparse

from headway.cli import options
from headway.errors import BackendError, MissingBackendError
from headway.runtime.backends.graphs import Graphs
from headway.runtime.backends.registry import ENGINES, as_backend_error, engine_of
from headway.runtime.bundle import read_bundle, setup_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser)
    parser.add_argument(
        "--backend",
        choices=ENGINES,
        default="tensorrt",
        help="the back end that will run it; tensorrt-rtx builds with no GPU (default: tensorrt)",
    )


def run(arguments: argparse.Namespace) -> None:
    for number, setup in enumerate(read_bundle(arguments.bundle).setups):
        _build(Graphs(setup_folder(arguments.bundle, number), setup.checksums), arguments.backend)


def _build(graphs: Graphs, backend: str) -> None:
    try:
        with as_backend_error():
            engine = engine_of(backend, graphs)
            print(f"Building for {engine.library.platform()}...", flush=True)
            obstacle = None
            try:
                with as_backend_error():
                    engine.library.require_gpu()
            except MissingBackendError as error:
                obstacle = error
            engine.rebuild(verify=not obstacle)
    except BackendError as error:
        raise BackendError(f"Cannot build an engine for {graphs.folder}. {error}") from error
    check = f"the bundle's {len(engine.vectors.views)} test vectors"
    if obstacle:
        print(f"Wrote {engine.path}.")
        print(f"It is not verified, as it cannot run here. {obstacle}")
        print(f"It must pass {check} when {backend} loads it on a GPU.")
        print(f"For another machine, copy {engine.path.parents[1]} into Headway's cache there.")
    else:
        print(f"It passes {check}. Wrote {engine.path}.")
        print(f"The back end {backend} now starts without building.")
