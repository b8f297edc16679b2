import subprocess
from pathlib import Path

import pytest

from tests.daemons import lacking, program


@pytest.fixture
def small_disk(tmp_path):
    """A tmpfs in a namespace of its own: its folder, a command prefix that sees it, and its path from here."""
    folder = tmp_path / "disk"
    folder.mkdir()
    script = 'mount -t tmpfs -o size=512k none "$0" && echo mounted && read _'
    command = [program("unshare"), "-rm", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            lacking("user namespaces")
        prefix = [program("nsenter"), f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        yield folder, prefix, Path(f"/proc/{holder.pid}/root{folder}")
