import pytest

from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE
from headway_export.config import TrainingConfig
from headway_export.data.subgoals import choose_subgoals
from tests.scenes import demo_bank


@pytest.mark.parametrize(("names", "kept"), [("ab", False), ("abc", True), ("abcd", False)])
def test_names_rename_as_many_marks_and_replace_others_only_with_a_warning(caplog, names, kept):
    bundle, config = read_bundle(DEMO_BUNDLE), TrainingConfig(subgoals=dict.fromkeys(names, ()))
    subgoals, source = choose_subgoals(bundle, None, demo_bank(), config)
    assert "".join(each.name for each in subgoals) == names
    assert (source == "marked in the data", "replace the 3 marked" in caplog.text) == (
        kept,
        not kept,
    )
