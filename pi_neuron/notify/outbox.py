"""The lines that wait to be sent to one address, and when to try again. It has no clock or I/O."""

from dataclasses import dataclass, field

MOST_LINES = 30
FIRST_PAUSE, LONGEST_PAUSE = 2.0, 300.0
MOST_TRIES = 300  # about a day


@dataclass
class Outbox:
    waiting: list[str] = field(default_factory=list)
    sending: list[str] = field(default_factory=list)
    failures: int = 0  # since the newest line
    retry_at: float = 0.0

    @property
    def unsent(self) -> list[str]:
        return (self.sending + self.waiting)[-MOST_LINES:]

    def add(self, lines: list[str]) -> None:
        """Queue new lines. They are sent at once, even if earlier lines were waiting for a retry."""
        self.waiting = (self.waiting + lines)[-MOST_LINES:]
        self.failures, self.retry_at = 0, 0.0

    def is_due(self, now: float) -> bool:
        return bool(self.waiting) and not self.sending and now >= self.retry_at

    def take(self) -> list[str]:
        self.sending, self.waiting = self.waiting, []
        return self.sending

    def sent(self) -> None:
        self.sending, self.failures = [], 0

    def failed(self, now: float) -> bool:
        """Plan another try. Returns False if it gives up instead."""
        self.waiting, self.sending = self.unsent, []
        self.retry_at = now + min(FIRST_PAUSE * 2**self.failures, LONGEST_PAUSE)
        self.failures += 1
        if self.failures >= MOST_TRIES:
            self.waiting = []
        return bool(self.waiting)
