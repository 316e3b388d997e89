"""How an encoder makes one vector of a text, as the files of sentence-transformers state it."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from prodcls.errors import UserError
from prodcls.pretrained.folder import read_optional_json
from prodcls.runs import atomic

_POOLING = "1_Pooling/config.json"
_PROMPTS = "config_sentence_transformers.json"
_MODULES = "modules.json"
FILES = (_POOLING, _PROMPTS, _MODULES)  # Fetched in this order, so the last vouches for all.
_KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")
# Dividing a sum by the root of the length, instead of the length, gives the same direction.
_POOLINGS = {
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",
    "cls_token": "cls",
    "max_tokens": "max",
}
# E5's models were trained with a prefix that only their model cards mention.
_E5_NAME = re.compile(r"\be5-(small|base|large)")


class SentenceSettings(NamedTuple):
    """An encoder's pooling (`mean`, `cls` or `max`), and what it wants before each text."""

    pooling: str = "mean"
    prefix: str = ""

    @classmethod
    def read(cls, folder: Path, name: str = "") -> "SentenceSettings":
        """Reads a folder's settings. A plain encoder has none, and gets the mean of its tokens."""
        pooling = read_optional_json(folder / _POOLING)
        flags = [key for key, is_on in pooling.items() if key.startswith("pooling_mode_") and is_on]
        modes = [key.removeprefix("pooling_mode_") for key in flags]
        mode = pooling.get("pooling_mode") or "+".join(modes) or "mean"
        mode = _POOLINGS.get(str(mode), mode)
        modules = (entry["type"].split(".")[-1] for entry in read_optional_json(folder / _MODULES))
        others = [f"a {module} module" for module in modules if module not in _KNOWN_MODULES]
        if mode not in _POOLINGS.values():
            others.append(f"{mode} pooling")
        if not pooling.get("include_prompt", True):
            others.append("pooling that skips the prompt")
        if others:
            raise UserError(f"{name or folder} is not supported: it has {others[0]}.")
        settings = read_optional_json(folder / _PROMPTS)
        # Products are compared with each other, so both sides take the prompt of a query.
        prompt = settings.get("prompts", {}).get(settings.get("default_prompt_name") or "query")
        return cls(mode, prompt or ("query: " if _E5_NAME.search(name) else ""))

    def write(self, folder: Path) -> None:
        """Writes what `read` reads."""
        for name, content in {
            _POOLING: {"pooling_mode": self.pooling},
            _PROMPTS: {"prompts": {"query": self.prefix}},
        }.items():
            atomic.write_bytes(folder / name, json.dumps(content).encode())
