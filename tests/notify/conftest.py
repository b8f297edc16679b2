import pytest

from tests.notify.inbox import Inbox


@pytest.fixture
def new_inbox(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    made = []

    def make():
        made.append(Inbox())
        return made[-1]

    yield make
    for inbox in made:
        inbox.close()


@pytest.fixture
def inbox(new_inbox):
    return new_inbox()
