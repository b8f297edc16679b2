"""Inputs that a request sets, over HTTP or MQTT."""

from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pi_neuron.devices.driver import CONDITIONING, Input, Subscription
from pi_neuron.devices.programme import Point, Programme
from pi_neuron.validation import PositiveDuration


def _one_topic(topic: str) -> str:
    if not 0 < len(topic) <= 1000 or not topic.isprintable() or topic != topic.strip() or {"+", "#"} & set(topic):
        raise ValueError("name one MQTT topic, without the wildcards + and #, and with no space at either end")
    return topic


def _list_of_points(points: object) -> object:
    if not isinstance(points, list) or not all(isinstance(point, dict) for point in points):
        raise ValueError('write a list of points, such as [{days = "mon-fri", at = "06:30", value = 21}]')
    return points


Topic = Annotated[str, AfterValidator(_one_topic)]


class RemoteInput(Input):
    """A measurement made elsewhere: faulted until its first value, and again after `max_age`."""

    max_age: PositiveDuration | None = 300.0
    topic: Topic | None = None
    field: str | None = Field(None, min_length=1, max_length=200)
    sender_retains: bool = False

    settable: ClassVar[bool] = True

    @property
    def mqtt_subscription(self) -> Subscription | None:
        return Subscription(self.topic, self.field, self.sender_retains) if self.topic else None

    @model_validator(mode="after")
    def _options_have_a_topic(self) -> Self:
        if self.topic is None:
            self.refuse_options(("field", "sender_retains"), "there is no topic to follow")
        return self


class SettingInput(Input):
    """A set-point: never expires, survives restarts, and may follow a weekly programme."""

    initial: float
    schedule: Annotated[list[Point], BeforeValidator(_list_of_points)] = Field(default_factory=list)

    settable: ClassVar[bool] = True

    @property
    def setting_initial(self) -> float:
        return self.initial

    @property
    def setting_programme(self) -> Programme | None:
        return Programme(self.schedule) if self.schedule else None

    @model_validator(mode="after")
    def _schedule_can_be_followed(self) -> Self:
        for index, point in enumerate(self.schedule):
            self.require_valid(f"schedule[{index}].value", point.value)
        Programme(self.schedule)  # refuses two values for one time
        return self

    @model_validator(mode="after")
    def _never_faults(self) -> Self:
        self.require_valid("initial", self.initial)
        self.refuse_options(("max_age", "fallback", *CONDITIONING), "a setting is kept just as it was set")
        return self
