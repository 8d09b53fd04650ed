"""A chat model that runs in this process, through transformers."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import PIL.Image
import torch
import transformers
from torch import Tensor

from headway.errors import HeadwayError
from headway_export.teachers.clips import Prompt, shrink
from headway_export.teachers.hub import load_weights, loading

TILED = ("idefics3", "smolvlm")
"""Models that would cut each image into tiles, at 17 times the cost."""
IMAGE_CACHE_BYTES = 512 << 20


class LocalChat:
    """A `Chat` whose model is loaded in this process."""

    def __init__(self, name: str, size: int) -> None:
        self._name, self._size = name, size
        with loading(name) as place:
            config = transformers.AutoConfig.from_pretrained(place, trust_remote_code=False)
            self._sees = hasattr(config, "vision_config")
            self._processor = transformers.AutoProcessor.from_pretrained(
                place, trust_remote_code=False, **_one_tile(config, size)
            )
            kind = "AutoModelForImageTextToText" if self._sees else "AutoModelForCausalLM"
            self.model = load_weights(getattr(transformers, kind), place)
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)

    @property
    def side(self) -> int:
        """The side, in pixels, of the square that a SmolVLM model stretches each frame to."""
        return int(self._processor.image_processor.max_image_size["longest_edge"])

    def write(self, prompt: Prompt, most_tokens: int) -> str:
        inputs = self.encode(prompt, reply=True)
        with torch.no_grad():
            [tokens] = self.model.generate(**inputs, max_new_tokens=most_tokens, do_sample=False)
        written = tokens[inputs["input_ids"].shape[1] :]
        return str(self._tokenizer.decode(written, skip_special_tokens=True)).strip()

    def score_words(
        self, prompt: Prompt, words: Sequence[str], *, reply: bool = True
    ) -> list[float]:
        with torch.no_grad():
            return self.log_probabilities(prompt, words, reply=reply).tolist()

    def log_probabilities(self, prompt: Prompt, words: Sequence[str], *, reply: bool) -> Tensor:
        inputs = self.encode(prompt, reply=reply)
        logits = self.model(**inputs, logits_to_keep=1, use_cache=False).logits[0, -1]
        scores = logits.float().log_softmax(dim=0)
        return torch.stack([scores[self._tokens(word)].logsumexp(dim=0) for word in words])

    def cache_images(self) -> None:
        """Encode each frame once. That is the main cost, and many questions share frames."""
        if self.model.config.model_type not in TILED:
            return
        tower, seen = self.model.model.vision_model, dict[bytes, Any]()
        forward = tower.forward

        def cached_forward(
            pixel_values: Tensor, patch_attention_mask: Tensor, **options: Any
        ) -> Any:
            states = []
            for pixels, mask in zip(pixel_values, patch_attention_mask, strict=True):
                key = hashlib.sha256(pixels.float().cpu().numpy().tobytes()).digest()
                if key not in seen:
                    seen[key] = forward(pixels[None], mask[None], **options).last_hidden_state
                states.append(seen[key])
                if len(seen) * states[-1].nbytes > IMAGE_CACHE_BYTES:
                    del seen[next(iter(seen))]
            return transformers.modeling_outputs.BaseModelOutput(torch.cat(states))

        tower.forward = cached_forward

    def _tokens(self, word: str) -> list[int]:
        spellings = (s + cased for s in ("", " ") for cased in (word.lower(), word.capitalize()))
        encoded = (self._tokenizer.encode(s, add_special_tokens=False) for s in spellings)
        return sorted(
            {tokens[0] for tokens in encoded if self._tokenizer.decode(tokens[0]).strip()}
        )

    def encode(self, prompt: Prompt, *, reply: bool) -> Any:
        images = [
            PIL.Image.fromarray(shrink(p, self._size)) for p in prompt if not isinstance(p, str)
        ]
        if not self._processor.chat_template or (images and not self._sees):
            raise HeadwayError(
                f"The model {self._name} cannot {'see images' if images else 'chat'}. "
                "Give an instruction-tuned vision-language model."
            )
        parts = [
            {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
            for part in prompt
        ]
        content = parts if self._sees else "".join(map(str, prompt))
        text = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=reply,
            continue_final_message=not reply,
            tokenize=False,
        )
        pictures = {"images": images} if images else {}
        inputs = self._processor(
            text=text, **pictures, add_special_tokens=False, return_tensors="pt"
        )
        return inputs.to(self.model.device)


@lru_cache(maxsize=1)
def load_local_chat(name: str, size: int) -> LocalChat:
    """Load the model once, as several teachers may ask it."""
    chat = LocalChat(name, size)
    chat.cache_images()
    return chat


def is_smolvlm(name: str) -> bool:
    """Whether the model is of the family that an `Adapter` fits."""
    with loading(name) as place:
        config = transformers.AutoConfig.from_pretrained(place, trust_remote_code=False)
    return config.model_type in TILED


def _one_tile(config: Any, size: int) -> dict[str, Any]:
    if config.model_type not in TILED:
        return {}
    token = config.vision_config.patch_size * config.scale_factor
    across = max(min(size, config.vision_config.image_size) // token, 1)
    edge = {"longest_edge": across * token}
    return {
        "do_image_splitting": False,
        "size": edge,
        "max_image_size": edge,
        "image_seq_len": across**2,
    }
