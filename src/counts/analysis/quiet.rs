//! Finds the decrefs after which a function never touches the heap again.
//!
//! From there on counts only fall, and end where they should. So it does not matter if such a decref
//! frees an object whose own, later decref is dropped.

use super::sites::Sites;
use crate::counts::model::{Event, Function, Graph, HeapUse};
use crate::model::{Edge, Table, Val};

/// Whether each site is such a run of decrefs, once the `paybacks` are in place.
pub fn sites(
    function: &Function,
    graph: &Graph,
    sites: &Sites,
    paybacks: &[(Edge, Val)],
) -> Vec<bool> {
    let mut pays: Table<Edge, bool> = Table::new();
    paybacks.iter().for_each(|&(edge, _)| pays[edge] = true);
    let (mut nodes, mut found) = (vec![false; graph.nodes.len()], vec![false; sites.spans.len()]);
    for &node in &graph.postorder {
        let Some(heap) = function.blocks[graph.nodes[node].block].heap else { continue };
        if graph.leaving(node).all(|(id, edge)| nodes[edge.to] && !pays[id]) {
            nodes[node] = heap == HeapUse::Never;
            for site in sites.within(graph.nodes[node].events.clone()) {
                let first: &Event = &function.events[sites.spans[site].start];
                found[site] =
                    first.is_decref() && !matches!(heap, HeapUse::Until(last) if first.inst < last);
            }
        }
    }
    found
}
