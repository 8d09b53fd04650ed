"""The clients of all the rules' steps, made when the rules load."""

from collections.abc import Generator, Iterable, Mapping

from rclpy.node import Node

from headway.errors import HeadwayError
from headway.recovery.rules import Step
from headway.ros.interface import resolve_name
from headway.ros.recovery.verbs import CLIENTS, StepClient


class StepClients:
    """The service clients, action clients and publishers that the rules' steps use.

    All are made at once, so that discovery is over before the first failure.
    """

    def __init__(self, node: Node, steps: Iterable[Step]) -> None:
        self._node = node
        self._clients: dict[tuple[str, str], StepClient] = {}
        self._steps = [step for step in steps if step.name]
        self.open()

    def open(self) -> None:
        for step in self._steps:
            try:
                if (step.verb, step.name) not in self._clients:
                    self._clients[step.verb, step.name] = self._open(step)
                self._clients[step.verb, step.name].check(step)
            except HeadwayError as error:
                self.close()
                raise HeadwayError(f"{step.line}: {error}") from error

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def unreachable(self) -> list[str]:
        return [name for (_, name), client in self._clients.items() if not client.ready()]

    def missing(self, step: Step) -> str | None:
        client = self._clients[step.verb, step.name]
        return None if client.ready() else client.peer

    def run(self, step: Step, variables: Mapping[str, str]) -> Generator[str, None, None]:
        """Run a step, yielding what it waits for. Closing the generator early cancels a goal."""
        yield from self._clients[step.verb, step.name].run(step, variables)

    def _open(self, step: Step) -> StepClient:
        resolve_name(self._node, step.name, "Use letters, digits, _ and /.", "a ROS name")
        try:
            return CLIENTS[step.verb](self._node, step)
        except RuntimeError as error:
            message = f"{step.name} has another type in this node. Check the step."
            raise HeadwayError(message) from error
