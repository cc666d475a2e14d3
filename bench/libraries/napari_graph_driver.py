"""napari-graph: an editable graph over typed dicts and lists. Add, list and remove edges."""

import numpy as np
from napari_graph import UndirectedGraph


def edit(graph, edges):
    graph.add_edges(edges)
    buffers = graph.get_edges_buffers()[1]
    count = graph.n_edges
    graph.remove_edges(edges)
    return count, graph.n_edges, int(buffers.sum())


def make():
    rng = np.random.default_rng(22)
    n = 50_000
    graph = UndirectedGraph(n_nodes=n, n_edges=4 * n)
    graph.add_nodes(indices=np.arange(n) * 3)
    pairs = np.unique(np.sort(rng.integers(0, n, (4 * n, 2)), axis=1), axis=0)
    return edit, (graph, rng.permutation(pairs[pairs[:, 0] != pairs[:, 1]]) * 3)
