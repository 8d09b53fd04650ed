"""Reads recovery rules from YAML, and finds every mistake that can be found without ROS."""

from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from functools import partial
from math import inf, nan
from pathlib import Path
from typing import Any, get_args

import yaml

from headway.core.alarms.signals import SIGNALS
from headway.core.calibration import episodes_needed
from headway.core.observation import BlindCause
from headway.core.status import ALARMS
from headway.core.task_names import task_key
from headway.files.yaml_file import YamlFile, word_key
from headway.recovery.config import RECOVERY
from headway.recovery.rules import LAST_STEPS, Rule, Step
from headway.session.session import AnyMonitor

FORMAT_VERSION = 1
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_RULE_KEYS = ("name", "when", "steps", "escalate", "false_alarm_rate", "cooldown", "tries")
_WHEN_KEYS = ("kind", "cause", "subgoal", "task")
_MESSAGE_KEYS = ("type", "with", "timeout", "optional")
_VERBS = {
    "cancel": ("timeout", "optional"),
    "call": (*_MESSAGE_KEYS, "expect"),
    "publish": _MESSAGE_KEYS,
    "goal": (*_MESSAGE_KEYS, "expect", "await"),
    "rest": ("speed", "joints", "timeout", "optional"),
    "wait": (),
}
_CAUSES = {
    "stall": ("no_headway",),
    "failure": (*sorted({each.cause for each in SIGNALS if each.kind == "failure"}), "undone"),
    "blind": get_args(BlindCause),
    "success": ("goal_reached",),
    "cleared": ("success", "stall", "failure", "blind"),
    "invalid_start": ("not_ready",),
    "stop": ("time_limit", "goal_reached", "back_at_start", "requested", "cancelled", "alarm"),
}
_SUBGOAL_KINDS = ("subgoal_done", "subgoal_undone")


class RuleFile(YamlFile):
    """A file of recovery rules, checked against the monitors whose events they will match."""

    def __init__(
        self,
        path: Path,
        monitors: Sequence[AnyMonitor],
        named: Callable[[str], Sequence[AnyMonitor]] | None = None,
    ) -> None:
        """`named` gives the monitors that a rule's `task` means. By default, those of that task."""
        super().__init__(path, "List the rules under `rules:`.")
        self._monitors, self._step_count = monitors, 0
        self._named = named or (lambda n: [m for m in monitors if task_key(m.task) == task_key(n)])
        top = {"rules": self.root}
        if not isinstance(self.root, yaml.SequenceNode):
            top = self._checked_keys(self.root, ("version", "rules"), needed=("rules",))
        if "version" in top and self._number(top["version"], "a version") > FORMAT_VERSION:
            raise self.error(top["version"], "these rules are for a newer Headway. Upgrade it")
        self.rules: list[Rule] = []
        for node in self.items(top["rules"]):
            self.rules.append(self._rule(node))

    def _rule(self, node: yaml.Node) -> Rule:
        keys = self._checked_keys(node, _RULE_KEYS, needed=("when", "steps"))
        name = self.text(keys["name"]) if "name" in keys else f"rule {len(self.rules) + 1}"
        if any(rule.name == name for rule in self.rules):
            raise self.error(node, f"two rules are named '{name}'. Rename one")
        when = {"kind": keys["when"]}
        if isinstance(keys["when"], yaml.MappingNode):
            when = self._checked_keys(keys["when"], _WHEN_KEYS, needed=("kind",))
        scope = self._scope(when["task"]) if "task" in when else ()
        monitors = scope or self._monitors
        subgoals = list(dict.fromkeys(name for each in monitors for name in each.subgoals))
        kinds = self._choices(when["kind"], [*_CAUSES, *_SUBGOAL_KINDS])
        causes = [cause for kind in sorted(kinds) for cause in _CAUSES.get(kind, subgoals)]
        chosen = self._choices(when.get("cause"), causes)
        if chosen == {"unexpected_state"} and not any(m.joints for m in monitors):
            problem = "`unexpected_state` can never match, as no bundle was trained on joints"
            remedy = "Train on recordings with joints, or choose another cause"
            raise self.error(when["cause"], f"{problem}. {remedy}")
        options: dict[str, Any] = {"monitors": scope}
        if "false_alarm_rate" in keys:
            options["false_alarm_rate"] = self._rate(keys["false_alarm_rate"], kinds, monitors)
        if "cooldown" in keys:
            options["cooldown"] = self._number(keys["cooldown"])
        if "tries" in keys:
            tries = self._number(keys["tries"], "a whole number from 1", minimum=1, whole=True)
            options["tries"] = int(tries)
        return Rule(
            name,
            kinds,
            # Any other stop is over at once, as the next episode or the node's end follows it.
            chosen or frozenset(causes if "stop" in kinds else ()),
            self._choices(when.get("subgoal"), subgoals),
            self._steps(keys["steps"], kinds),
            self._steps(keys["escalate"], kinds) if "escalate" in keys else (),
            **options,
        )

    def _scope(self, node: yaml.Node) -> tuple[AnyMonitor, ...]:
        scope: list[AnyMonitor] = []
        for item in self.items(node):
            if not (found := self._named(name := self.text(item))):
                folders = [b.folder.name for m in self._monitors for b in m.bundles if b.folder]
                names = dict.fromkeys([*(monitor.task for monitor in self._monitors), *folders])
                remedy = _suggestion(name, [each for each in names if self._named(each)])
                raise self.error(item, f"the task '{name}' is not loaded. {remedy}")
            scope += found
        return tuple(dict.fromkeys(scope))

    def _steps(self, node: yaml.Node, kinds: Collection[str]) -> tuple[Step, ...]:
        nodes = self.items(node)
        self._step_count += len(nodes)
        if self._step_count > RECOVERY.most_steps:
            raise self.error(node, f"the file has over {RECOVERY.most_steps} steps. Use fewer")
        steps = tuple(map(self._step, nodes))
        for each, step in zip(nodes, steps, strict=True):
            if step.verb in LAST_STEPS and "stop" in kinds:
                raise self.error(each, f"after a stop, there is no episode to {step}. Remove it")
            if step.verb in LAST_STEPS and step is not steps[-1]:
                raise self.error(each, f"`{step}` ends the recovery. Make it the last step")
        return steps

    def _step(self, node: yaml.Node) -> Step:
        line, value = self.line(node), node.value
        if isinstance(value, str) and word_key(value) in LAST_STEPS:
            return Step(line, word_key(value))
        verbs = [v for v in _VERBS if isinstance(node, yaml.MappingNode) and v in self.keys(node)]
        if len(verbs) != 1:
            choices = ", ".join(f"`- {verb}: ...`" for verb in _VERBS)
            raise self.error(node, f"this is not one step. Write {choices}, `- retry` or `- stop`")
        verb, options = verbs[0], _VERBS[verbs[0]]
        keys = self._checked_keys(node, (verb, *options), needed=("type",) * ("type" in options))
        if verb == "wait":
            return Step(line, verb, seconds=self._number(keys[verb]))
        readers: dict[str, tuple[str, Callable[[yaml.Node], Any]]] = {
            verb: ("name", self.text),
            "type": ("type", self.text),
            "with": ("values", self._message_values),
            "expect": ("expected", self._expected),
            "timeout": ("seconds", partial(self._number, minimum=1e-3)),
            "await": ("awaited", self._flag),
            "optional": ("optional", self._flag),
            "speed": ("speed", partial(self._number, what="a speed, such as 0.02", minimum=1e-9)),
            "joints": ("joints", lambda each: tuple(map(self.text, self.items(each)))),
        }
        given = {field: read(keys[key]) for key, (field, read) in readers.items() if key in keys}
        step = Step(line, verb, **given)
        if step.expected and not step.awaited:
            raise self.error(node, "a goal that is not awaited has no result. Remove `expect`")
        return step

    def _expected(self, node: yaml.Node) -> Any:
        if not self.pairs(node):
            raise self.error(node, "`expect` is empty. Fill it in, or remove it")
        return self._message_values(node)

    def _rate(
        self, node: yaml.Node, kinds: Collection[str], monitors: Sequence[AnyMonitor]
    ) -> float:
        rate = self._number(node, "a share between 0 and 1, such as 0.01", minimum=1e-6, maximum=1)
        if not set(kinds) <= set(ALARMS):
            raise self.error(node, "only a stall or a failure has a rate. Split the rule")
        for monitor in monitors:
            if rate < monitor.strictest_rate - 1e-9:
                raise self.error(
                    node,
                    f"'{monitor.task}' holds the scores of {round(1 / monitor.strictest_rate) - 1} "
                    f"successes, too few to set a rate of {rate:g}. "
                    f"Run `headway calibrate` on {max(episodes_needed(rate), 5)} or more successes",
                )
        return rate

    def _checked_keys(
        self, node: yaml.Node, known: Sequence[str], needed: Sequence[str]
    ) -> dict[str, yaml.Node]:
        keys = self.keys(node)
        if len(keys) < len(node.value):
            raise self.error(node, "a key is given twice, in two spellings. Remove one")
        for key in (key for key in keys if key not in known):
            misplaced = "when" in known and key in _WHEN_KEYS
            remedy = "Put it under `when`, beside `kind`" if misplaced else _suggestion(key, known)
            raise self.error(keys[key], f"`{key}` does not belong here. {remedy}")
        for key in (key for key in needed if key not in keys):
            raise self.error(node, f"`{key}` is missing. Add it")
        return keys

    def _choices(self, node: yaml.Node | None, known: Sequence[str]) -> frozenset[str]:
        chosen: set[str] = set()
        for item in self.items(node) if node else ():
            text = self.text(item)
            if not (found := {name for name in known if word_key(name) == word_key(text)}):
                raise self.error(item, f"'{text}' can never match. {_suggestion(text, known)}")
            chosen |= found
        return frozenset(chosen)

    def _number(
        self,
        node: yaml.Node,
        what: str = "seconds, such as 1.5",
        minimum: float = 0,
        maximum: float = inf,
        whole: bool = False,
    ) -> float:
        text = node.value.strip() if isinstance(node.value, str) else ""
        try:
            value = float(text.rstrip("s%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            value = nan
        if not minimum <= value <= min(maximum, 1e6) or (whole and value % 1):
            raise self.error(node, f"cannot read '{text}'. Write {what}")
        return value

    def _flag(self, node: yaml.Node) -> bool:
        if not isinstance(node.value, str) or node.value.lower() not in BOOLEANS:
            raise self.error(node, "a switch is neither true nor false. Write one of them")
        return BOOLEANS[node.value.lower()]

    def _message_values(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            return {key: self._message_values(value) for key, value in self.pairs(node).items()}
        if isinstance(node, yaml.SequenceNode):
            return list(map(self._message_values, node.value))
        return node.value


def _suggestion(given: str, known: Sequence[str]) -> str:
    meant = get_close_matches(given, known, n=1)
    return f"Write `{meant[0]}`" if meant else f"Choose from {', '.join(known)}"
