"""The cache of TensorRT engines. None is used before its outputs are checked."""

import logging
from contextlib import suppress

from headway.errors import BackendError, BackendMismatchError, HeadwayError
from headway.files.caches import cache_folder
from headway.files.outputs import staged
from headway.runtime.backends.graphs import checksum
from headway.runtime.backends.network import Network
from headway.runtime.backends.reference_outputs import ReferenceOutputs
from headway.runtime.backends.trt_library import TensorRt

log = logging.getLogger(__name__)


class Engine:
    """The kept engine of one graph, for one library and the GPUs that it builds for."""

    def __init__(self, library: TensorRt, model: bytes, vectors: ReferenceOutputs) -> None:
        self.library, self._model, self.vectors = library, model, vectors
        folder = cache_folder("engines") / checksum(library.platform().encode())[:16]
        self.path = folder / f"{checksum(model)[:32]}.engine"

    def open(self, *, may_build: bool) -> Network:
        """Load the kept engine, or else build one. Either is checked by its outputs."""
        self.library.require_gpu()
        if kept := self._read():
            try:
                return self._verified(kept)
            except BackendError as error:
                if not may_build:
                    raise
                log.warning("The kept engine is of no use. %s", str(error))
                if isinstance(error, BackendMismatchError):
                    with suppress(OSError):
                        self.path.unlink()
        if not may_build:
            raise BackendError("No engine is kept, and none is built in mid-run. Load it again.")
        log.warning("Building a TensorRT engine. `headway engine` does this ahead of time.")
        plan = self.library.build(self._model)
        network = self._verified(plan)
        try:
            self._keep(plan)
        except HeadwayError as error:
            log.warning("The engine will be built again at each start. %s", str(error))
        return network

    def rebuild(self, *, verify: bool) -> None:
        plan = self.library.build(self._model)
        if verify:
            self._verified(plan).close()
        self._keep(plan)

    def _verified(self, plan: bytes) -> Network:
        from headway.runtime.backends.trt_network import TensorRtNetwork  # Only this needs CUDA.

        network = TensorRtNetwork(self.library, plan)
        try:
            self.vectors.verify(network)
        except BaseException:
            network.close()
            raise
        return network

    def _keep(self, plan: bytes) -> None:
        try:
            with staged(self.path) as file:
                file.write_bytes(checksum(plan).encode() + plan)
        except HeadwayError as error:
            raise HeadwayError(f"{error} HEADWAY_CACHE sets where engines are kept.") from error

    def _read(self) -> bytes:
        """Empty if the file is missing or damaged: TensorRT may crash on a damaged one."""
        try:
            stored = self.path.read_bytes()
        except OSError:
            return b""
        return stored[64:] if checksum(stored[64:]).encode() == stored[:64] else b""
