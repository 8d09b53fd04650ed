"""The launch description of the node, with every parameter as an argument."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

from headway.ros.launching import params_file
from headway.ros.launching.arguments import DESCRIPTIONS, choose, parameters_of
from headway.ros.parameters import Parameters

# By name, since a type checker takes this repository's folder `launch` for the package.
launch, launch_ros = import_module("launch"), import_module("launch_ros")


def describe(launch_file: str, beside: Sequence[str] = (), **defaults: str) -> Any:
    """Describe the node and the executables `beside` it. `defaults` yield to params_file."""

    def nodes(context: Any) -> list[Any]:
        around = context.launch_configurations
        given = _given(launch_file, context)
        typed = dict(each.split(":=", 1) for each in context.argv if ":=" in each)
        chosen = choose(given, {k: v for k, v in around.items() if k not in defaults}, typed)
        unused = ", ".join(name for name in typed if name in DESCRIPTIONS and name not in chosen)
        note = f"Headway does not get {unused}, which the including launch file does not pass on."
        notes = [launch.actions.LogInfo(msg=note)] if unused else []
        return notes + _nodes(chosen, defaults, beside, around, shared="params_file" not in given)

    shown = asdict(Parameters()) | {"use_sim_time": False} | defaults
    declarations = [
        launch.actions.DeclareLaunchArgument(
            name, default_value=str(shown.get(name, "")).replace("()", "[]"), description=text
        )
        for name, text in DESCRIPTIONS.items()
    ]
    # They are for --show-args. The group keeps their defaults from the rest of the launch.
    return launch.LaunchDescription(
        [launch.actions.OpaqueFunction(function=nodes), launch.actions.GroupAction(declarations)]
    )


def _nodes(
    chosen: Mapping[str, str],
    defaults: Mapping[str, str],
    beside: Sequence[str],
    around: Mapping[str, Any],
    *,
    shared: bool,
) -> list[Any]:
    namespace = chosen.get("namespace", defaults.get("namespace", ""))
    files = [Path(path).expanduser()] if (path := chosen.get("params_file")) else []
    for file in files:
        full = str(Path("/", around.get("ros_namespace") or "", namespace, "headway"))
        in_file = params_file.names_for(full, file, shared=shared)
        defaults = {name: text for name, text in defaults.items() if name not in in_file}
    if parameters := parameters_of({**defaults, **chosen}):
        files.append(params_file.write_overrides(parameters))
    common = {"package": "headway", "namespace": namespace, "output": "screen"}
    return [
        *(launch_ros.actions.Node(executable=each, **common) for each in beside),
        launch_ros.actions.Node(executable="monitor", name="headway", parameters=files, **common),
    ]


def _given(launch_file: str, context: Any) -> dict[str, str]:
    """Return the arguments of the action that includes the file, as `ros2 launch` too has one.

    launch merges them into the configurations of all files, and only its stack still has them.
    """
    around, tools = context.launch_configurations, launch.utilities
    for frame in inspect.stack(0):
        for each in list(frame.frame.f_locals.values()):
            if isinstance(each, launch.actions.IncludeLaunchDescription) and (
                Path(each.launch_description_source.location).resolve()
                == Path(launch_file).resolve()
            ):
                parts = (
                    tools.normalize_to_list_of_substitutions(n) for n, _ in each.launch_arguments
                )
                names = (tools.perform_substitutions(context, part) for part in parts)
                return {name: around[name] for name in names}
    # Another file has made this description its own, and so its configurations are ours.
    return {name: around[name] for name in DESCRIPTIONS if name in around}
