"""What every back end must do. Those on a GPU skip where there is none."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from headway import HeadwayError, Monitor
from headway.errors import MissingBackendError
from headway.runtime.backends.graphs import TEST_VECTORS, Graphs
from headway.runtime.backends.reference_outputs import MEAN, ReferenceOutputs, output_summary
from headway.runtime.backends.registry import BACKENDS, ENGINES, open_network
from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip

GRAPHS = Graphs(DEMO_BUNDLE, read_bundle(DEMO_BUNDLE).checksums)
STORED = ReferenceOutputs.unpack(GRAPHS.read(TEST_VECTORS))


@pytest.fixture(params=[*BACKENDS, *(f"fake {name}" for name in ENGINES)])
def backend(request):
    if request.param.startswith("fake"):
        request.getfixturevalue("gpu")
    return request.param.removeprefix("fake ")


@pytest.fixture
def network(backend):
    try:
        opened = open_network(backend, GRAPHS)
    except MissingBackendError as error:
        pytest.skip(str(error))
    with closing(opened):
        yield opened


def test_it_gives_the_reference_outputs(network):
    assert (STORED.gaps(network).mean(axis=0) < 0.02).all()
    assert np.ptp(STORED.outputs[:, :4], axis=0).min() > 0.5


@pytest.mark.slow
def test_it_searches_a_memory_bank_that_is_in_the_graph(backend, trained, monkeypatch):
    # The toy scenes are so alike that int8 moves these two by about their tolerance.
    wider = MEAN._replace(novelty=0.01, patches=0.01)
    monkeypatch.setattr(f"{ReferenceOutputs.__module__}.MEAN", wider)
    graphs = Graphs(trained[0], read_bundle(trained[0]).checksums)
    stored = ReferenceOutputs.unpack(graphs.read(TEST_VECTORS))
    try:
        network = open_network(backend, graphs)
    except MissingBackendError as error:
        pytest.skip(str(error))
    with closing(network):
        assert stored.gaps(network)[:, -1].mean() < MEAN.distances
        for field in ("to_stage", "to_goal"):
            wrong = partial(replacing, network, **{field: 0 * stored.distances[0, 0]})
            assert stored.gaps(wrong)[:, -1].mean() > MEAN.distances


def replacing(network, views, **fields):
    return network(views)._replace(**fields)


def test_an_answer_is_the_callers_to_keep_and_depends_on_its_frame_alone(network):
    first = network(STORED.views[0])
    progress, anomaly_map = first.progress.copy(), first.anomaly_map.copy()
    network(STORED.views[-1])
    for answer in (first, network(np.asfortranarray(STORED.views[0]))):
        assert np.array_equal(answer.progress, progress)
        assert np.array_equal(answer.anomaly_map, anomaly_map)


def test_it_runs_on_another_thread_than_loaded_it(network):
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(network, STORED.views[0]).result()
    assert np.array_equal(output_summary(answer), output_summary(network(STORED.views[0])))


def test_a_wrong_shape_is_refused(network):
    with pytest.raises(HeadwayError):
        network(STORED.views[0][:, :1])


def test_it_closes_twice_and_then_refuses(network):
    network.close()
    network.close()
    with pytest.raises(HeadwayError, match="closed"):
        network(STORED.views[0])


@pytest.mark.slow
@pytest.mark.usefixtures("network")
def test_the_monitor_comes_to_the_true_outcomes(backend):
    with closing(Monitor.load(DEMO_BUNDLE, backend)) as monitor:
        assert monitor.backend == backend
        for name, state in (("success", "succeeded"), ("stall", "stalled")):
            monitor.reset()
            assert getattr([monitor.step(image, t) for t, image in clip(name)[::2]][-1], state)
