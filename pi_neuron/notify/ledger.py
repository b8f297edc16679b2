"""Tracks the troubles (faults, latches, stops and crashes), and decides when to report them. It has no clock or I/O.

A trouble is reported at once, unless it is already reported as open. Its end is reported only after a quiet time, which
grows each time that it comes back. So a flapping fault sends few messages, and an all-clear never hides a new one.
"""

from dataclasses import dataclass, field

# How long a trouble must stay away before its first end is reported, its second, and so on.
QUIET_TIMES = (0.0, 20.0, 60.0, 300.0, 900.0, 3600.0)
# After this long without it, a trouble counts as new.
FORGET_AFTER = 6 * 3600.0


@dataclass
class Trouble:
    is_open: bool = False  # its beginning has been reported, and its end has not
    ends_told: int = 0
    times: int = 0  # how often it has begun since it was opened
    gone_at: float | None = None
    ending: str = ""


@dataclass
class Ledger:
    troubles: dict[str, Trouble] = field(default_factory=dict)  # by subject, such as "fault of temp"
    lines: list[str] = field(default_factory=list)  # waiting for `take_lines`

    @property
    def open(self) -> list[str]:
        return [subject for subject, trouble in self.troubles.items() if trouble.is_open]

    def holds(self, subject: str) -> bool:
        trouble = self.troubles.get(subject)
        return trouble is not None and trouble.gone_at is None

    def begin(self, subject: str, text: str, times: int = 1) -> None:
        if self.holds(subject):
            return
        trouble = self.troubles.setdefault(subject, Trouble())
        if not trouble.is_open:
            self.lines.append(text)
            trouble.is_open, trouble.times = True, 0
        trouble.times += times
        trouble.gone_at = None

    def end(self, subject: str, text: str, now: float) -> None:
        """Note that a trouble is absent. When its end is reported, the latest text is used."""
        if trouble := self.troubles.get(subject):
            trouble.ending = text
            if trouble.gone_at is None:
                trouble.gone_at = now

    def take_lines(self, now: float) -> list[str]:
        """Return the lines that are due, and remove them."""
        for subject, trouble in list(self.troubles.items()):
            if trouble.gone_at is None:
                continue
            away = now - trouble.gone_at
            if trouble.is_open and away >= QUIET_TIMES[min(trouble.ends_told, len(QUIET_TIMES) - 1)]:
                often = f" It happened {trouble.times} times." if trouble.times > 1 else ""
                self.lines.append(f"Over: {subject}. {trouble.ending}{often}")
                trouble.is_open = False
                trouble.ends_told += 1
            elif away >= FORGET_AFTER:
                del self.troubles[subject]
        lines, self.lines = self.lines, []
        return lines
