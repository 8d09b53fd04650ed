"""Build a bundle's TensorRT engine ahead of time, and keep it."""

import argparse

from headway.cli import options
from headway.errors import BackendError, MissingBackendError
from headway.runtime.backends.graphs import TEST_VECTORS, Graphs
from headway.runtime.backends.reference_outputs import ReferenceOutputs
from headway.runtime.backends.registry import ENGINES, as_backend_error, engines_of
from headway.runtime.backends.trt_engines import Engines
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
            model = graphs.whole(ENGINES[backend])
            vectors = ReferenceOutputs.unpack(graphs.read(TEST_VECTORS))
            engines = engines_of(backend)
            obstacle = _why_it_cannot_run(engines)
            print(f"Building for {engines.platform}...", flush=True)
            engines.rebuild(model, None if obstacle else vectors)
    except BackendError as error:
        raise BackendError(f"Cannot build an engine for {graphs.folder}. {error}") from error
    path, check = engines.path(model), f"the bundle's {len(vectors.views)} test vectors"
    if obstacle:
        print(f"Wrote {path}.")
        print(f"It is not verified, as it cannot run here. {obstacle}")
        print(f"It must pass {check} when {backend} loads it on a GPU.")
        print(f"For another machine, copy {path.parents[1]} into Headway's cache there.")
    else:
        print(f"It passes {check}. Wrote {path}.")
        print(f"The back end {backend} now starts without building.")


def _why_it_cannot_run(engines: Engines) -> str:
    try:
        with as_backend_error():
            engines.library.require_gpu()
    except MissingBackendError as error:
        return str(error)
    return ""
