"""A bundle's files for sharing, which hold no picture of its recordings.

Only what is named here is passed on, so neither a stray file nor a later release's can leak.
"""

import logging
from dataclasses import replace

from headway.errors import BackendError, BackendMismatchError, BundleError
from headway.files.bounded import read_bytes
from headway.files.config import LIMITS
from headway.runtime.backends.graphs import (
    FP16,
    INT8,
    MEMORY_BANK,
    MODEL,
    TEST_VECTORS,
    Graphs,
    checksum,
)
from headway.runtime.backends.network import Network
from headway.runtime.backends.reference_outputs import ReferenceOutputs
from headway.runtime.backends.registry import as_backend_error
from headway.runtime.backends.synthetic_vectors import synthetic_vectors
from headway.runtime.bundle import HEADS, MANIFEST, Bundle
from headway.runtime.legacy.bank_search import BANK_ARRAYS, repacked_bank
from headway.runtime.legacy.looks import LOOKS_FILE, pack_looks
from headway.runtime.start_view import VARIATION, pack_variation

log = logging.getLogger(__name__)


def shared_files(bundle: Bundle) -> dict[str, bytes]:
    """The copy's files by name. The manifest and the arrays lose whatever was added to them."""
    assert bundle.folder is not None
    graphs, heads = Graphs(bundle.folder, bundle.checksums), bundle.folder / HEADS
    try:
        files = {n: graphs.read(n) for n in (MODEL, MEMORY_BANK) if n in bundle.checksums}
        if bundle.variation and VARIATION in bundle.checksums:
            files[VARIATION] = pack_variation(bundle.variation)
        if BANK_ARRAYS in bundle.checksums:
            files[BANK_ARRAYS] = repacked_bank(graphs.read(BANK_ARRAYS))
        weights = {HEADS: read_bytes(heads, LIMITS.bundle_file_bytes)} if heads.exists() else {}
        if TEST_VECTORS in bundle.checksums:
            with as_backend_error():
                files |= _gpu_files(bundle, graphs)
    except BackendError as error:
        raise BundleError(f"Cannot share {bundle.folder}. {error}") from error
    except OSError as error:
        raise BundleError(f"Cannot read {heads}: {error.strerror}. Copy it again.") from error
    if bundle.looks:
        files[LOOKS_FILE] = pack_looks(bundle.looks)
    copy = replace(bundle, checksums={name: checksum(data) for name, data in files.items()})
    return {**files, **weights, MANIFEST: copy.manifest}


def _gpu_files(bundle: Bundle, graphs: Graphs) -> dict[str, bytes]:
    """The graphs that pass the bundle's own test vectors, with new vectors that they pass too."""
    from headway.runtime.backends.onnx_runtime import as_written

    own = ReferenceOutputs.unpack(graphs.read(TEST_VECTORS))
    # New vectors are chosen to pass, so they would let through a graph that is unfit.
    networks = _passing(own, {name: as_written(graphs.whole(name)) for name in (FP16, INT8)})
    if FP16 not in networks:
        return {}
    # The float encoder is not stored, and half precision is far closer than the tolerance.
    rounded = [network for name, network in networks.items() if name != FP16]
    vectors = synthetic_vectors(networks[FP16], rounded, len(bundle.cameras), bundle.size)
    kept = {name: graphs.read(name) for name in _passing(vectors, networks)}
    return {**kept, TEST_VECTORS: vectors.pack()}


def _passing(vectors: ReferenceOutputs, networks: dict[str, Network]) -> dict[str, Network]:
    passing = {}
    for name, network in networks.items():
        try:
            vectors.verify(network)
        except BackendMismatchError:
            log.warning("Leaving out %s, which fails the test vectors.", name)
        else:
            passing[name] = network
    return passing
