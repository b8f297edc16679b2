"""Inputs that a request sets, over HTTP or MQTT."""

from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, model_validator

from pi_neuron.devices.driver import CONDITIONING, Input, Subscription
from pi_neuron.validation import PositiveDuration


def _one_topic(topic: str) -> str:
    if not 0 < len(topic) <= 1000 or not topic.isprintable() or topic != topic.strip() or {"+", "#"} & set(topic):
        raise ValueError("name one MQTT topic, without the wildcards + and #, and with no space at either end")
    return topic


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
    """A set-point: never expires, and survives restarts."""

    initial: float

    settable: ClassVar[bool] = True

    @property
    def setting_initial(self) -> float:
        return self.initial

    @model_validator(mode="after")
    def _never_faults(self) -> Self:
        self.require_valid("initial", self.initial)
        self.refuse_options(("max_age", "fallback", *CONDITIONING), "a setting is kept just as it was set")
        return self
