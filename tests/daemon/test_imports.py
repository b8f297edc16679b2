import subprocess
import sys


def test_an_idle_daemon_imports_neither_the_table_reader_nor_the_compiler_of_rules():
    program = "import sys, pi_neuron.daemon.supervisor, pi_neuron.web.server; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "pi_neuron.service.service" in imported
    assert not imported & {"dateutil", "pi_neuron.formats.table.reader", "pi_neuron.rules.compiler"}
