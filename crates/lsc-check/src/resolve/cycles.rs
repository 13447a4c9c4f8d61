//! Finds cycles among helpers that call each other and Shapes that contain each other, without recursing.

use lsc_syntax::Span;

/// A use of the node at position `to`.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) to: usize,
    pub(super) span: Span,
}

pub(super) struct Walk {
    /// Every node, in topological order: dependencies come first.
    pub(super) order: Vec<usize>,
    /// Each edge that closes a cycle, with the node that it leaves. Without these edges there is no cycle.
    pub(super) closing: Vec<(usize, Edge)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    Open,
    Done,
}

pub(super) fn walk(edges: &[Vec<Edge>]) -> Walk {
    let mut walk = Walk { order: Vec::with_capacity(edges.len()), closing: Vec::new() };
    let mut visits = vec![Visit::NotYet; edges.len()];
    let mut path = Vec::new();
    for root in 0..edges.len() {
        if visits[root] == Visit::NotYet {
            path.push((root, edges[root].iter()));
        }
        while let Some((node, remaining)) = path.last_mut() {
            let node = *node;
            visits[node] = Visit::Open;
            match remaining.next().map(|edge| (*edge, visits[edge.to])) {
                Some((edge, Visit::NotYet)) => path.push((edge.to, edges[edge.to].iter())),
                Some((edge, Visit::Open)) => walk.closing.push((node, edge)),
                Some((_, Visit::Done)) => {}
                None => {
                    visits[node] = Visit::Done;
                    walk.order.push(node);
                    path.pop();
                }
            }
        }
    }
    walk
}
