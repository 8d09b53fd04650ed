"""From the launch arguments and a params_file to the parameters that real rclpy gives the node."""

from dataclasses import fields

import pytest
import rclpy

from headway import HeadwayError
from headway.ros import parameters
from headway.ros.launching.arguments import DESCRIPTIONS, choose, parameters_of
from headway.ros.launching.params_file import names_for, write_overrides


def received(*files, namespace="/"):
    words = [word for file in files for word in ("--params-file", str(file))]
    node = rclpy.create_node("headway", namespace=namespace, cli_args=["--ros-args", *words])
    try:
        parameters.declare(node)
        return vars(parameters.read(node)) | {
            "use_sim_time": node.get_parameter("use_sim_time").value
        }
    finally:
        node.destroy_node()


@pytest.fixture
def launched(ros, tmp_path):
    """Gives the parameters after these arguments, and a params_file with this text."""

    def launch(text="/**: {ros__parameters: {log_rate: 3}}", **given):
        (tmp_path / "my.yaml").write_text(text)
        overrides = write_overrides(parameters_of(choose(given, {}, {})))
        return received(tmp_path / "my.yaml", overrides.replace(tmp_path / "overrides"))

    return launch


def test_every_parameter_is_an_argument():
    assert {each.name for each in fields(parameters.Parameters)} < set(DESCRIPTIONS)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        *(("tag", t, t) for t in ("007", "089", "1e3", "y", "true", "a: b", "[a]", 'Zoë "🙂" #1')),
        ("recovery", "''", ""),
        *(("cameras", text, ("/a", "/b")) for text in ("[/a,/b]", "/a,/b", "['/a', \"/b\"]")),
        ("cameras", "/a", ("/a",)),
        ("cameras", "[top=/a]", ("top=/a",)),
        ("joints", "[]", ()),
        *(("dry_run", text, True) for text in ("true", "True", "yes", "1")),
        ("autostart", "false", False),
        ("use_sim_time", "true", True),
        ("time_limit", "30", 30.0),
        ("false_alarm_rate", "1e-5", 1e-5),
    ],
)
def test_an_argument_arrives_as_it_was_meant_and_leaves_the_rest_alone(launched, name, text, value):
    found = launched(**{name: text})
    assert (found[name], found["log_rate"]) == (value, 3)


@pytest.mark.parametrize("sections", [("/**", "headway"), ("/headway", "/**"), ("/**/headway",)])
def test_an_argument_wins_over_any_section_of_the_file(launched, sections):
    text = "".join(f"{each}: {{ros__parameters: {{dry_run: false}}}}\n" for each in sections)
    assert launched(text, dry_run="true")["dry_run"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"dryrun": "true"}, "no launch argument dryrun. Write dry_run"),
        ({"colour": "red"}, "Choose from params_file"),
        ({"dry_run": "ture"}, "true or false"),
        ({"dry_run": ""}, "true or false"),
        ({"time_limit": "soon"}, "time_limit cannot be 'soon'"),
        ({"time_limit": "nan"}, "time_limit cannot be nan"),
    ],
)
def test_a_wrong_argument_is_refused(given, cause):
    with pytest.raises(HeadwayError, match=cause):
        parameters_of(choose(given, {}, {}))


def test_of_a_parents_values_only_the_customary_ones_and_a_typed_dry_run_count():
    around = {"namespace": "r1", "autostart": "false", "log": "debug", "dry_run": "false"}
    given = {"bundle": "b", "launch-prefix": "gdb"}
    assert choose(given, around, around) == {"namespace": "r1", "bundle": "b"}
    assert choose({"dry_run": "false"}, {}, {"dry_run": "True"}) == {"dry_run": "true"}


@pytest.mark.parametrize(
    "section",
    [
        *(
            "/**: %s",
            "/r1/headway: %s",
            "r1: {headway: %s}",
            "/*/headway: %s",
            "/**: {headway: %s}",
        ),
        *("headway: %s", "/r1/monitor: %s", "/r2/**: %s", "/*: %s"),
        "/**: {ros__parameters: {use_sim_time: true}}\n/r1/hedway: %s",
    ],
)
def test_a_file_is_refused_just_if_rclpy_would_drop_its_dry_run(ros, tmp_path, section):
    (path := tmp_path / "my.yaml").write_text(section % "{ros__parameters: {dry_run: true}}")
    if received(path, namespace="/r1")["dry_run"]:
        assert names_for("/r1/headway", path, shared=False) == {"dry_run"}
    else:
        with pytest.raises(HeadwayError, match="does not reach the node /r1/headway"):
            names_for("/r1/headway", path, shared=True)


@pytest.mark.parametrize(
    "text", [None, "", "a: [", "dry_run: true", "/**: {ros_parameters: {a: 1}}", "- a"]
)
def test_a_missing_or_malformed_file_is_refused(tmp_path, text):
    if text is not None:
        (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(HeadwayError, match=r"my\.yaml"):
        names_for("/headway", tmp_path / "my.yaml", shared=False)


def test_a_parents_file_may_be_for_other_nodes_alone(tmp_path):
    (tmp_path / "nav2.yaml").write_text("amcl: {ros__parameters: {alpha1: 0.2}}")
    assert names_for("/headway", tmp_path / "nav2.yaml", shared=True) == set()
