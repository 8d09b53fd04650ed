import numpy as np
import pytest
import torch

from headway.runtime.memory_bank import MemoryBank
from headway.runtime.sightings import in_any_patch
from headway_export.heads.memory_bank import look_alikes
from headway_export.models.detector import SubgoalDetector
from headway_export.models.ensemble import HeadEnsemble, fit_embedding
from headway_export.models.head import batch_normalised, new_head, scene_vectors


@pytest.mark.parametrize("cameras", [1, 3])
@torch.no_grad()
def test_the_ensemble_is_the_mean_of_its_heads(cameras):
    torch.manual_seed(0)
    features = torch.rand(4, cameras, 256, 5, 5)
    heads = [new_head(features * (n + 1), levels=11).eval() for n in range(3)]
    embedding = fit_embedding(features, [64, 64, 128])
    progress, success, goal_state, anomaly, masks = map(
        torch.stack, zip(*(head(features[:1]) for head in heads), strict=True)
    )
    wanted = [
        progress.mean(0).softmax(-1),
        *(flag.sigmoid().mean(0) for flag in (success, goal_state)),
        torch.zeros(1),
        anomaly.mean(0),
        embedding(features[0])[None],
        masks.mean(0).sigmoid(),
    ]
    found = HeadEnsemble(heads, scene_vectors(features), embedding)(features[0])
    for ours, theirs in zip(found, wanted, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, strict=True)


@pytest.mark.parametrize("cameras", [1, 3])
@torch.no_grad()
def test_the_ensemble_is_as_sure_of_a_subgoal_as_its_detectors_wherever_each_sees_it(cameras):
    torch.manual_seed(0)
    features = torch.rand(4, cameras, 256, 5, 5)
    heads = [new_head(features, levels=11).eval() for _ in range(3)]
    detectors = [SubgoalDetector(head.mean, head.gain, 4) for head in heads]
    for each in detectors:
        each.signs.weight *= 30
        each.train()(features)
    wanted = torch.stack([each.eval()(features[:1]) for each in detectors]).mean(0).sigmoid()
    ensemble = HeadEnsemble(heads, scene_vectors(features), torch.nn.Identity(), detectors)
    found = in_any_patch(ensemble(features[0])[ensemble.outputs.index("subgoals")][0].numpy())
    np.testing.assert_allclose(found, wanted[0], atol=1e-4)


@torch.no_grad()
def test_batch_normalisation_is_folded_into_the_stored_weights():
    features = torch.rand(8, 2, 256, 5, 5, generator=torch.manual_seed(0))
    head, plain = new_head(features, levels=11), new_head(features, levels=11).eval()
    with batch_normalised(head):
        for _ in range(10):
            head.train()(features)
        wanted = head.eval()(features)
    plain.load_state_dict(head.state_dict())
    torch.testing.assert_close(plain(features), wanted, atol=1e-4, rtol=0)


def test_an_episode_is_held_out_together_with_its_twin():
    layouts = np.random.default_rng(0).integers(-50, 50, (6, 4, 1, 4, 4, 32), np.int8)
    patches, episode = np.concatenate([*layouts, *layouts]), np.arange(12).repeat(4)
    bank = MemoryBank(patches, episode * 0.0, episode > 0, episode, np.ones((12, 1, 1), bool))
    assert [look_alikes(bank, number) for number in range(12)] == [[n % 12] for n in range(6, 18)]
