import json

import numpy as np

from headway import Reading
from headway.core.camera import HeatMap
from headway.evaluation.config import EVALUATION
from headway.evaluation.heat_maps import HeatMapSampler
from headway.evaluation.record import Record

MAPS = {"top": HeatMap((0, 0, 0.5, 1), np.array([[0, 0.31, 1], [9, 0, 0]]))}


def test_every_cause_has_a_value_a_frame_on_the_true_side_of_its_limit():
    record = Record()
    for signals in ({"a": 0.99996}, {"a": 1.0, "b": 1.00004}, None):
        record.add(0.0, Reading(), signals)
    assert record.signals == {"a": [0.999, 0.999, 0], "b": [0, 1.001, 0]}
    assert Record.from_json(json.loads(json.dumps(vars(record)))) == record


def test_a_long_episode_keeps_few_heat_maps_but_those_of_its_alarm_and_their_end():
    sampler = HeatMapSampler()
    for n in range(3000):
        sampler.add(n / 5, MAPS if n < 2901 else {}, alarm=n == 333)
    [alarm] = [each for each in sampler.samples if each["alarm"]]
    cameras = {"top": {"crop": [0, 0, 0.5, 1], "columns": 3, "cells": "03af00"}}
    assert alarm == {"t": 66.6, "alarm": True, "cameras": cameras}
    assert sampler.samples[-1] == {"t": 580.2, "alarm": False, "cameras": {}}
    assert EVALUATION.most_heat_maps / 2 <= len(sampler.samples) <= EVALUATION.most_heat_maps
