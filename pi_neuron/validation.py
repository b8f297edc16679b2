"""The pydantic base and field types that configs, model files and requests share."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from pi_neuron.errors import InvalidError, shown, suggest

SECONDS_IN = {"ms": 0.001, "s": 1.0, "m": 60.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
LONGEST_DURATION = 366 * SECONDS_IN["d"]
_AMOUNT = r"([0-9]{1,12}(?:\.[0-9]{1,12})?) ?(ms|min|s|m|h|d) ?"


class Strict(BaseModel):
    """Refuses unknown keys, numbers written as text, and numbers that are not finite.

    A validator that raises `InvalidError` gives `where` relative to its own object.
    """

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise InvalidError("", f"unknown key {shown(key)}", suggest(str(key), known))
        return data

    @classmethod
    def parse(cls, data: object, where: str = "") -> Self:
        """Validate `data`, which stands at `where` in its document."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise explain(error.errors(include_url=False)[0], where) from None


def explain(problem: Any, where: str = "") -> InvalidError:
    """One entry of pydantic's error list as our own error."""
    place = dotted([where, *problem["loc"]])
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, InvalidError):
        return type(cause)(dotted([place, cause.where]) or "top level", cause.found, cause.expected)
    if problem["type"] == "missing":
        return InvalidError(place or "top level", "missing", "it is required")
    if problem["type"] in ("model_type", "model_attributes_type", "dict_type"):
        advice = "it should be a set of keys and values"
    else:
        advice = str(cause) if cause else re.sub(r"^(Input|List|String|Dictionary)", "it", problem["msg"])
    return InvalidError(place or "top level", f"found {shown(problem['input'])}", advice)


def dotted(path: Sequence[str | int]) -> str:
    """["layers", 0, "gain"] gives "layers[0].gain"."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path if part != "").lstrip(".")


def parse_duration(text: object) -> float:
    """Seconds in "20ms", "2s", "1.5h" or "1h30m"."""
    if not isinstance(text, str) or not re.fullmatch(f"(?:{_AMOUNT}){{1,5}}", text.strip()):
        bare = re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", str(text))
        example = f'"{text}s"' if bare else '"30s"'
        raise ValueError(f"a duration needs a unit (ms, s, m, h or d), such as {example}")
    seconds = sum(float(amount) * SECONDS_IN[unit] for amount, unit in re.findall(_AMOUNT, text))
    if seconds > LONGEST_DURATION:
        raise ValueError("a duration is at most 366d")
    return seconds


def write_duration(seconds: float) -> str:
    """Seconds as a config would have them: 5400 gives "1h30m"."""
    text, left = "", round(seconds, 3)
    for unit in ("d", "h", "m"):
        count, left = divmod(left, SECONDS_IN[unit])
        text += f"{count:.0f}{unit}" if count else ""
    return text + (f"{round(left, 3):g}s" if left or not text else "")


def _parse_positive_duration(text: object) -> float:
    if seconds := parse_duration(text):
        return seconds
    raise ValueError("it must be longer than zero")


def _parse_range(pair: object) -> tuple[object, ...]:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise ValueError("write it as [lowest, highest]")
    if all(isinstance(end, int | float) for end in pair) and pair[0] > pair[1]:
        raise ValueError("the lower end comes first")
    return tuple(pair)


_DurationText = Annotated[
    float,
    PlainSerializer(lambda seconds: f"{seconds:f}s"),
    WithJsonSchema({"type": "string", "pattern": f"^(?:{_AMOUNT}){{1,5}}$", "examples": ["30s"]}),
]
Duration = Annotated[_DurationText, BeforeValidator(parse_duration)]
PositiveDuration = Annotated[_DurationText, BeforeValidator(_parse_positive_duration)]
# true and false count as 1 and 0.
Number = Annotated[
    float,
    Field(strict=True, allow_inf_nan=False),
    BeforeValidator(lambda value: float(value) if isinstance(value, bool) else value),
]
Range = Annotated[tuple[float, float], BeforeValidator(_parse_range)]
