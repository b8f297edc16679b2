import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = Path(__file__).parents[2]
LOCK = (PROJECT / "deploy/requirements.txt").read_text()
LINES = [line for line in LOCK.splitlines() if not line.startswith("#")]
DECLARED = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
EXTRAS = DECLARED["optional-dependencies"]


@pytest.mark.parametrize("text", DECLARED["dependencies"] + EXTRAS["mqtt"] + EXTRAS["notify"])
def test_each_dependency_is_pinned_to_a_version_that_fits(text):
    requirement = Requirement(text)
    pin = dict(line.split("==") for line in LINES).get(canonicalize_name(requirement.name))
    assert pin is not None and pin in requirement.specifier, "run deploy/update-lock.sh"


def test_it_holds_exact_pins_and_no_marker_option_or_address():
    assert [line for line in LINES if not re.fullmatch(r"[a-z0-9-]+==[\w.]+", line)] == []
    assert "://" not in LOCK
