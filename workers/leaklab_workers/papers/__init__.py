"""How each paper's tables and figures are measured. Nothing here knows a published value."""

from leaklab_workers.papers import cassandra, catalyst, fase, ghost_thread, prefence

PAPERS = {
    "fase": fase.FIGURES,
    "prefence": prefence.FIGURES,
    "cassandra": cassandra.FIGURES,
    "ghost-thread": ghost_thread.FIGURES,
    "catalyst": catalyst.FIGURES,
}
