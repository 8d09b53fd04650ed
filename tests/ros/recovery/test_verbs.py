"""The shipped switch of controllers, against a controller manager that is as strict as upstream."""

import sys
from contextlib import suppress

import pytest

from headway.recovery.rule_file import RuleFile
from headway.recovery.run import StepError
from headway.ros.recovery.verbs import Call
from headway.shipped import LAUNCH
from tests.ros.recovery import stacks

SHIPPED = (LAUNCH / "recovery/controller_switch.yaml").read_text()
STREAMING = {"forward_position_controller": "active", "arm_controller": "inactive"}
HOLDING = {"forward_position_controller": "inactive", "arm_controller": "active"}


@pytest.fixture
def switch(monkeypatch, tmp_path):
    for name, module in stacks.modules.items():
        monkeypatch.setitem(sys.modules, name, module)

    def run(manager, text=SHIPPED):
        (tmp_path / "rules.yaml").write_text(text)
        for step in RuleFile(tmp_path / "rules.yaml", []).rules[0].steps[:-1]:
            client = Call(manager, step)
            client.check(step)
            with suppress(*[StepError] * step.optional):
                assert not list(client.run(step, {}))

    return run


def test_the_switch_is_done_also_when_an_earlier_alarm_has_made_it(switch):
    manager = stacks.ControllerManager(dict(STREAMING))
    for _ in range(2):
        switch(manager)
        assert (manager.states, manager.warnings) == (HOLDING, [])


@pytest.mark.parametrize("name", STREAMING)
@pytest.mark.parametrize("strictness", ["STRICT", "BEST_EFFORT"])
def test_a_wrong_controller_name_fails_and_best_effort_is_warned_of(switch, name, strictness):
    manager = stacks.ControllerManager(dict(STREAMING))
    text = SHIPPED.replace(name, "typo").replace(": STRICT", f": {strictness}")
    with pytest.raises(StepError, match=r"controller has no .*typo"):
        switch(manager, text)
    assert (manager.states == STREAMING) == (strictness == "STRICT") == (not manager.warnings)
