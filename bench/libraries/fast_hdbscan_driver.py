"""fast_hdbscan: recursion, lists and dicts. Select the clusters in a minimum spanning tree."""

import numpy as np

from support.alone import import_alone

trees = import_alone("fast_hdbscan.cluster_trees")


def clusters(edges):
    condensed = trees.condense_tree(trees.mst_to_linkage_tree(edges), min_cluster_size=10)
    selected = trees.extract_eom_clusters(
        condensed, trees.cluster_tree_from_condensed_tree(condensed)
    )
    return len(condensed.parent), len(selected), int(selected.sum())


def make():
    # The spanning tree of points on a line joins each to the next.
    n = 50_000
    gaps = np.random.default_rng(25).exponential(size=n - 1)
    edges = np.column_stack([np.arange(n - 1), np.arange(1, n), gaps])
    return clusters, (edges[np.argsort(gaps)],)
