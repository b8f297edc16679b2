"""Draw the picture in neuron.md from the code: python docs/plot_transfer_functions.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pi_neuron import Activation
from pi_neuron.network.transfer import FUNCTIONS

figure = Figure(figsize=(13.5, 8), layout="constrained")
net_input = np.linspace(-4, 4, 1601)
# The second neuron stays at zero. Only softmax and compet take notice of it.
layer = np.column_stack([net_input, np.zeros_like(net_input)])
panels = figure.subplots(4, 6, sharex=True, sharey=True)
for spare in range(len(FUNCTIONS), panels.size):
    panels.flat[spare].remove()
    panels.flat[spare - panels.shape[1]].tick_params(labelbottom=True)
for panel, name in zip(panels.flat, FUNCTIONS, strict=False):
    function = Activation(name)
    output = function(layer)
    panel.plot(net_input, output[:, 0], linewidth=2, label="f(n)", zorder=3)
    panel.plot(net_input, function.derivative(layer, output)[:, 0], "--", label="derivative")
    note = f", {function.transfer.parameter} = {function.parameter:g}" if function.parameter else ""
    panel.set_title(f"{name} of (n, 0)" if function.transfer.whole_layer else name + note, fontsize=9)
    panel.set(xlim=(-4, 4), ylim=(-1.25, 2.1), yticks=[-1, 0, 1, 2])
    panel.grid(alpha=0.3)
panels[0, 0].legend(loc="lower right")
figure.supxlabel("net input n")
figure.savefig(Path(__file__).with_name("transfer-functions.png"), dpi=90, metadata={"Software": None})
