"""All that decides what a module computes, but for its parameters."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from warpfuse import _native


@dataclass(frozen=True)
class Spec:
    """It travels as text, which compiled graphs and pickles can hold."""

    config: dict[str, Any]
    n_inputs: int
    n_outputs: int | None
    """None for the config's encoding alone."""
    is_padded: bool = False
    """Whether an encoding alone gives the padding that a network would get."""

    @staticmethod
    def parse(text: str) -> "Spec":
        return Spec(**json.loads(text))

    def text(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    def with_settings(self, **settings: object) -> "Spec":
        return replace(self, config=self.config | settings)

    def layout(self) -> _native.Layout:
        return _native.Layout(json.dumps(self.config), self.n_inputs, self.n_outputs, self.is_padded)
