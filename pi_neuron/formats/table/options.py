"""What a user can say about a table, where its cells leave a doubt."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pi_neuron.errors import InvalidError, require_known, shown

SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "days": 86400.0}
DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. What is left out is found from the cells."""

    columns: Mapping[str, str] = field(default_factory=dict)  # for a name, the header or series that holds it
    date_order: str | None = None
    time_unit: str | None = None
    timezone: str | None = None
    empty: str | None = None

    def __post_init__(self) -> None:
        for name, choices in (("date_order", DATE_ORDERS), ("time_unit", SECONDS_IN), ("empty", ("hold", "fault"))):
            if (value := getattr(self, name)) is not None:
                require_known(name.replace("_", " "), value, "choice", choices)
        try:
            if self.timezone is not None:
                ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            found = f"there is no zone {shown(self.timezone)}"
            raise InvalidError("timezone", found, "name one such as Europe/Berlin") from None
