"""The order in which cut-offs that name outputs are judged."""

from collections.abc import Sequence

from pi_neuron.config.schema import Config
from pi_neuron.guards.cutoff import CutoffGuard


def causes_first(cutoffs: Sequence[CutoffGuard], config: Config) -> list[CutoffGuard]:
    """Sort the cut-offs that name outputs, each after those that can affect it. A cycle keeps the config's order."""
    watchers = [guard for guard in cutoffs if guard.watched_outputs]
    if not watchers:
        return []
    depends_on = {name: set(config.partners(name)) for name in config.outputs}
    for guard in watchers:
        depends_on[guard.output.name].update(output.name for output in guard.watched_outputs)

    def count_upstream(guard: CutoffGuard) -> int:
        found, newest = set[str](), {output.name for output in guard.watched_outputs}
        while newest:
            found |= newest
            newest = {source for name in newest for source in depends_on[name]} - found
        return len(found)

    return sorted(watchers, key=count_upstream)
