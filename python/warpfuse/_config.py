"""From the configs that users have to the JSON that the library reads."""

import json
import operator
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from warpfuse import _native
from warpfuse.errors import ConfigError

Settings = Mapping[str, Any]
Config = Settings | str | os.PathLike[str]


def _plain(value: object) -> object:
    """Settings are often NumPy's numbers, or the containers of a library for configs."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"{value!r} has no form in JSON")


def to_json(settings: Settings) -> str:
    try:
        return json.dumps(settings, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ConfigError(f"config: {error}") from None


def read_config(config: Config) -> str:
    """JSON with every setting spelt out, from settings or the path of a file. Unknown keys get a warning."""
    if isinstance(config, str | os.PathLike):
        text, remarks = _native.load_config(config)
    else:
        text, remarks = _native.parse_config(to_json(config))
    for remark in remarks:
        warnings.warn(remark, stacklevel=3)
    return text


def whole_number(name: str, value: Any, bits: int = 31) -> int:  # noqa: ANN401
    """The library has the real limits. This one keeps the number within its C++ type."""
    if not hasattr(value, "__index__") or not 0 <= operator.index(value) < 2**bits:
        raise ConfigError(f"{name} is {value!r}, but must be a whole number from 0 to 2^{bits} - 1")
    return operator.index(value)
