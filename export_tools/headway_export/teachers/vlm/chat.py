"""A language model that may see images, here or on a server, and teachers that ask one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from headway.errors import HeadwayError
from headway_export.config import TEACHERS
from headway_export.teachers.clips import Prompt
from headway_export.teachers.contract import NoAnswerError, Opinion, Teacher, require_range

GPU_MODEL = "Qwen/Qwen3-VL-8B-Instruct"
"""It is openly licensed, gives its logits, and takes many images in one prompt."""
CPU_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


class Chat(Protocol):
    """A language model that writes text, or scores the words that could come next."""

    def write(self, prompt: Prompt, most_tokens: int) -> str: ...

    def score_words(
        self, prompt: Prompt, words: Sequence[str], *, reply: bool = True
    ) -> list[float]:
        """The log-probability of each word coming next: in a reply, or else in the prompt."""


def choose_model(model: str, url: str) -> str:
    if model:
        return model
    if url:
        raise HeadwayError("A server needs to be told its model. Give model as well as url.")
    import torch

    return GPU_MODEL if torch.cuda.is_available() else CPU_MODEL


def open_chat(
    model: str, url: str = "", size: int = TEACHERS.image_size, timeout: float = TEACHERS.timeout
) -> Chat:
    if url:
        from headway_export.teachers.vlm.remote_chat import RemoteChat

        return RemoteChat(url, model, size, timeout)
    from headway_export.teachers.vlm.local_chat import load_local_chat

    return load_local_chat(model, size)


@dataclass
class ChatTeacher(Teacher):
    """A teacher that asks a chat model, which it loads on first use. Its fields are its options."""

    model: str = ""
    url: str = ""
    size: int = TEACHERS.image_size
    timeout: float = TEACHERS.timeout

    def __post_init__(self) -> None:
        require_range(self.size, 64, TEACHERS.image_size, "size")
        self.model = choose_model(self.model, self.url)
        self.version = f"1 {self.model}"

    def abstain(self, reason: str) -> Opinion:
        """Give no answer. Only a local model's abstention is cached: a server's may not last."""
        if self.url:
            raise NoAnswerError(reason)
        return Opinion(abstention=reason)

    @cached_property
    def chat(self) -> Chat:
        return open_chat(self.model, self.url, self.size, self.timeout)
