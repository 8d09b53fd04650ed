"""A chat model behind an OpenAI-compatible endpoint."""

import base64
import json
import re
from collections.abc import Sequence
from math import exp, log
from typing import Any

import cv2

from headway.core.arrays import Image
from headway_export.teachers.clips import Prompt, shrink
from headway_export.teachers.contract import NoAnswerError
from headway_export.teachers.vlm.server import RejectedError, Server

WRITTEN = 0.95
"""The probability of a word that was written, where a server gives no log-probabilities."""
UNLISTED = 1e-6
"""Stands for a probability of 0, which has no logarithm."""
_SPELLINGS = {
    **dict.fromkeys(("logprobs", "top_logprobs"), r"log[ _-]?prob"),
    "max_tokens": r"max[ _]?tokens",
    "temperature": "temperature",
}
"""How servers name each option when they reject it, in lower case."""


class RemoteChat:
    """A `Chat` whose model runs on a server."""

    def __init__(self, url: str, model: str, size: int, timeout: float) -> None:
        self._server = Server(url, "/chat/completions", timeout)
        self._model, self._size = model, size
        self._unsupported: set[str] = set()

    def write(self, prompt: Prompt, most_tokens: int) -> str:
        return self._ask(prompt, max_tokens=most_tokens)[0]

    def score_words(
        self, prompt: Prompt, words: Sequence[str], *, reply: bool = True
    ) -> list[float]:
        """Score the words as a reply, since a server cannot continue the prompt itself."""
        prompt = [*prompt, f"\nReply with one word: {' or '.join(words)}."]
        text, tokens = self._ask(prompt, max_tokens=4, logprobs=True, top_logprobs=20)
        first = re.findall(r"[^\W_]+", text)[:1]
        if not tokens and first and first[0].lower() in map(str.lower, words):
            tokens = [(w, WRITTEN if w.lower() == first[0].lower() else 1 - WRITTEN) for w in words]
        found = [sum(p for token, p in tokens if token.strip().lower() == w.lower()) for w in words]
        if not any(found):
            raise NoAnswerError(f"the model answered {text[:60]!r}, not {' or '.join(words)}")
        return [log(max(probability, UNLISTED)) for probability in found]

    def _ask(self, prompt: Prompt, **options: Any) -> tuple[str, list[tuple[str, float]]]:
        """The reply, and the likeliest first tokens with their probabilities."""
        answer = self._post([self._part(part) for part in prompt], {"temperature": 0, **options})
        try:
            choice = answer["choices"][0]
            if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
                raise NoAnswerError("the model refused to answer")
            cut_off = choice.get("finish_reason") == "length" and not choice["message"]["content"]
            if cut_off and "max_tokens" not in self._unsupported:  # A reasoning model needs room.
                self._unsupported.add("max_tokens")
                return self._ask(prompt, **options)
            steps = (choice.get("logprobs") or {}).get("content") or [{"top_logprobs": []}]
            tokens = [
                (str(t["token"]), exp(min(t["logprob"], 0))) for t in steps[0]["top_logprobs"]
            ]
            return choice["message"]["content"].strip(), tokens
        except (AttributeError, LookupError, TypeError) as error:
            raise NoAnswerError("the server's reply is not a chat completion") from error

    def _post(self, content: list[dict[str, Any]], options: dict[str, Any]) -> Any:
        """Send the request, without the options that this server has said it does not take."""
        options = {name: value for name, value in options.items() if name not in self._unsupported}
        request = {"model": self._model, "messages": [{"role": "user", "content": content}]}
        try:
            return self._server.post(json.dumps(request | options).encode(), "application/json")
        except RejectedError as error:
            if not (named := {name for name in options if error.mentions(_SPELLINGS[name])}):
                raise
            self._unsupported |= named
        return self._post(content, options)

    def _part(self, part: str | Image) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(shrink(part, self._size), cv2.COLOR_RGB2BGR))[1]
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
        return {"type": "image_url", "image_url": {"url": url}}
