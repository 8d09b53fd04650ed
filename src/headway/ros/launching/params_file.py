"""Files of ROS parameters. ROS passes over a missing file, and a section for another node."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import yaml

from headway.errors import HeadwayError
from headway.files.yaml_file import YamlFile
from headway.ros.parameters import Parameters

_REMEDY = "Begin it with `/**:` and, indented below that, `ros__parameters:`"


def names_for(node: str, path: Path, *, shared: bool) -> set[str]:
    """Return the parameters that the file gives the node of that full name.

    Raise if it seems meant for the node, and misses it. A `shared` file may be for others alone.
    """
    file = YamlFile(path, f"{_REMEDY}.")
    sections = list(_sections(file, file.root, ""))
    ours = [names for pattern, names in sections if _matches(pattern, node)]
    reaching = {name for names in ours for name in names}
    lost = any("dry_run" in names for _, names in sections)
    lost &= reaching.isdisjoint(each.name for each in fields(Parameters))
    if lost or not (ours or shared):
        others = ", ".join(pattern for pattern, _ in sections if not _matches(pattern, node))
        found = f"its parameters are for {others}" if others else "it has no `ros__parameters`"
        raise HeadwayError(f"{path} does not reach the node {node}, as {found}. {_REMEDY}.")
    return reaching


def write_overrides(parameters: Mapping[str, Any]) -> Path:
    """Write parameters that win over those of any earlier file.

    JSON quotes all text, where launch_ros would leave 1e3 or y for ROS to misread.
    """
    # ROS applies the sections in the order in which their names first came, so this one's is new.
    content = {"/**/**": {"ros__parameters": parameters}}
    with NamedTemporaryFile("w", encoding="utf-8", prefix="launch_params_", delete=False) as file:
        json.dump(content, file, ensure_ascii=False, indent=1)
    return Path(file.name)


def _sections(file: YamlFile, node: yaml.Node, name: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each node's name, which may be nested, with the names of its parameters."""
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if not isinstance(value, yaml.MappingNode):
            continue
        if key.value == "ros__parameters":
            yield name, [file.text(each) for each, _ in value.value]
        else:
            yield from _sections(file, value, f"{name}/{file.text(key).strip('/')}")


def _matches(pattern: str, node: str) -> bool:
    wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
    parts = (wildcards.get(part, re.escape(f"/{part}")) for part in pattern.split("/") if part)
    return bool(re.fullmatch("".join(parts), node))
