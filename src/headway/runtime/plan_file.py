"""A plan's YAML, read into a flat list of steps."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from headway.errors import HeadwayError
from headway.texts import read_text

SUFFIXES = (".yaml", ".yml")
MOST_STEPS = 100
_KINDS = {
    "bundle": ("name", "subgoals"),
    "sequence": (),
    "any_order": (),
    "repeat": ("times",),
    "once": (),
}


@dataclass(frozen=True)
class Entry:
    line: str
    """The file and the line, for messages."""
    bundle: Path
    name: str
    subgoals: dict[str, list[Path]]
    """Example images, one for each camera."""
    after: frozenset[int]
    once: bool


class PlanFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.task = path.stem.removesuffix(".plan")
        self.entries: list[Entry] = []
        # Nodes, not values: they know their lines, and leave a folder named 007 or "on" as text.
        text = read_text(path).replace("\xa0", " ").expandtabs(2)
        try:
            self._root = yaml.compose(text, yaml.BaseLoader)
            if self._root is None:
                raise HeadwayError(f"{path} is empty. List the bundles under `sequence:`.")
            self._add(self._root, frozenset(), once=False)
        except yaml.YAMLError as error:
            cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
            remedy = "Indent with spaces, and put quotes around text that has a colon"
            raise HeadwayError(f"{path} is not YAML ({cause}). {remedy}.") from error
        except RecursionError as error:
            raise HeadwayError(f"{path} contains itself. Use `repeat` instead.") from error

    def _add(self, node: yaml.Node, after: frozenset[int], *, once: bool) -> frozenset[int]:
        """Add the node's steps, and return those that whatever comes next has to wait for."""
        if isinstance(node, yaml.ScalarNode):
            return self._add_bundle({"bundle": node}, after, once=once)
        keys = self._keys(node) if isinstance(node, yaml.MappingNode) else {"sequence": node}
        if "bundle" in keys:
            return self._add_bundle(keys, after, once=once)
        if "once" in keys:
            return self._add(keys["once"], after, once=True)
        if "any_order" in keys:
            parts = self._items(keys["any_order"])
            return after.union(*(self._add(part, after, once=once) for part in parts))
        if "repeat" in keys:
            # Each round has to undo the last, or there would be nothing to do.
            parts, once = [keys["repeat"]] * self._times(keys.get("times", node)), True
        else:
            parts = self._items(keys["sequence"])
        for part in parts:
            after = self._add(part, after, once=once)
        return after

    def _add_bundle(
        self, keys: dict[str, yaml.Node], after: frozenset[int], *, once: bool
    ) -> frozenset[int]:
        node = keys["bundle"]
        if len(self.entries) == MOST_STEPS:
            raise self._error(node, f"the plan has over {MOST_STEPS} steps. Split it")
        bundle = self._file(node)
        if bundle.suffix.lower() in SUFFIXES and not bundle.is_dir():
            raise self._error(node, "a plan cannot be a step of another. Copy its steps here")
        name = self._text(keys["name"]) if "name" in keys else bundle.name or self.task
        subgoals = self._subgoals(keys["subgoals"]) if "subgoals" in keys else {}
        self.entries.append(Entry(self._line(node), bundle, name, subgoals, after, once))
        return after | {len(self.entries) - 1}

    def _subgoals(self, node: yaml.Node) -> dict[str, list[Path]]:
        pairs = self._pairs(node) if isinstance(node, yaml.MappingNode) else {}
        if not (pairs and all(images.value for images in pairs.values())):
            raise self._error(node, "subgoals need images. Write each as `name: image.png`")
        return {name: list(map(self._file, self._items(images))) for name, images in pairs.items()}

    def _keys(self, node: yaml.Node) -> dict[str, yaml.Node]:
        keys = {
            "_".join(key.lower().replace("-", " ").split()): value
            for key, value in self._pairs(node).items()
        }
        if node is self._root and "task" in keys:
            self.task = self._text(keys.pop("task"))
        kinds = [kind for kind in _KINDS if kind in keys]
        if len(kinds) != 1:
            found = " and ".join(f"`{key}`" for key in kinds or keys) or "no key"
            raise self._error(node, f"a step has {found}. Give it one of {', '.join(_KINDS)}")
        for key in (key for key in keys if key not in (kinds[0], *_KINDS[kinds[0]])):
            owner = next((kind for kind, options in _KINDS.items() if key in options), None)
            remedy = f"Line it up under a `{owner}:`" if owner else "Remove it"
            raise self._error(keys[key], f"`{key}` does not belong beside `{kinds[0]}`. {remedy}")
        return keys

    def _pairs(self, node: yaml.Node) -> dict[str, yaml.Node]:
        pairs = {}
        for key, value in node.value:
            if (name := self._text(key)) in pairs:
                remedy = "Rename one or, if they are steps, begin each with a dash"
                raise self._error(key, f"`{name}` is given twice. {remedy}")
            pairs[name] = value
        return pairs

    def _items(self, node: yaml.Node) -> list[yaml.Node]:
        if not node.value:
            raise self._error(node, "the list is empty. Fill it in, or remove it")
        return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]

    def _times(self, node: yaml.Node) -> int:
        text = node.value if isinstance(node.value, str) else ""
        if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= MOST_STEPS):
            remedy = f"Write `repeat: STEP` and under it `times: N`, from 1 to {MOST_STEPS}"
            raise self._error(node, f"the repeat has no valid count. {remedy}")
        return int(text)

    def _text(self, node: yaml.Node) -> str:
        if not isinstance(node.value, str) or not node.value.strip() or "\0" in node.value:
            raise self._error(node, "a name or a path is missing. Write one there")
        return node.value.strip()

    def _file(self, node: yaml.Node) -> Path:
        text = self._text(node).replace("\\", "/")
        return Path.home() / text[2:] if text.startswith("~/") else self._path.parent / text

    def _line(self, node: yaml.Node) -> str:
        return f"{self._path}, line {node.start_mark.line + 1}"

    def _error(self, node: yaml.Node, problem: str) -> HeadwayError:
        return HeadwayError(f"{self._line(node)}: {problem}.")
