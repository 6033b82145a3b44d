//! A lattice's paths, each cut in two at the first node that has few endings for its beginnings.
//!
//! Any beginning that meets any ending at such a node makes a path, so there are far fewer halves than paths.

use std::ops::Range;

use super::lattice::{Edge, Lattice, ROOT};

/// No path is cut at a node with more endings.
pub const MOST_ENDINGS: usize = 1024;
/// Nor at one with more for each of its beginnings.
const ENDINGS_A_BEGINNING: u64 = 2;

/// Its storage serves one lattice after another.
#[derive(Default)]
pub struct Cut {
    /// The edges before the cut, turned round, so that a beginning's last cue comes first.
    pub beginnings: Fan,
    pub endings: Fan,
    /// The nodes at which paths are cut.
    pub meetings: Vec<u32>,
    early: Vec<Edge>,
}

/// Some edges, by the node that they leave.
#[derive(Default)]
pub struct Fan {
    edges: Vec<Edge>,
    starts: Vec<u32>,
}

/// A walk through all halves that leave one node.
#[derive(Default)]
pub struct Walk {
    /// At each node on the way, the edges that are still to be taken.
    rests: Vec<Range<u32>>,
    /// The node that it starts from, until it has.
    start: Option<u32>,
    pub cues: Vec<u32>,
}

impl Cut {
    pub fn make(&mut self, lattice: &Lattice) {
        let nodes = lattice.paths.len();
        let mut arrivals = vec![0_u64; nodes];
        arrivals[ROOT as usize] = 1;
        for edge in &lattice.edges {
            let sum = arrivals[edge.to as usize].saturating_add(arrivals[edge.from as usize]);
            arrivals[edge.to as usize] = sum;
        }
        // Along a path the arrivals only grow and the endings only shrink, so this holds from some node on.
        let is_late = |node: u32| {
            let most = arrivals[node as usize].saturating_mul(ENDINGS_A_BEGINNING);
            (node != ROOT) & (lattice.paths[node as usize] <= most.min(MOST_ENDINGS as u64))
        };
        self.early.resize(lattice.edges.len(), Edge::default());
        let mut count = 0;
        for &Edge { from, cue, to } in &lattice.edges {
            self.early[count] = Edge {
                from: to,
                cue,
                to: from,
            };
            count += usize::from(!is_late(from));
        }
        self.beginnings.fill(nodes, &self.early[..count]);
        self.endings.fill(nodes, &lattice.edges);
        let is_met = |&node: &u32| is_late(node) & !self.beginnings.of(node).is_empty();
        self.meetings.clear();
        self.meetings.extend((0..nodes as u32).filter(is_met));
    }
}

impl Fan {
    fn fill(&mut self, nodes: usize, edges: &[Edge]) {
        self.starts.clear();
        self.starts.resize(nodes + 1, 0);
        for edge in edges {
            self.starts[edge.from as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.edges.resize(end as usize, Edge::default());
        for &edge in edges {
            let start = &mut self.starts[edge.from as usize];
            *start -= 1;
            self.edges[*start as usize] = edge;
        }
    }

    #[inline(always)]
    fn of(&self, node: u32) -> Range<u32> {
        self.starts[node as usize]..self.starts[node as usize + 1]
    }
}

impl Walk {
    pub fn start(&mut self, node: u32) {
        self.rests.clear();
        self.cues.clear();
        self.start = Some(node);
    }

    /// Goes on to the next half, and says how many of its first cues it shares with the last.
    #[inline(always)]
    pub fn next(&mut self, fan: &Fan) -> Option<usize> {
        let mut rest = match self.start.take() {
            Some(node) => fan.of(node),
            None => loop {
                let rest = self.rests.pop()?;
                self.cues.pop();
                if !rest.is_empty() {
                    break rest;
                }
            },
        };
        let shared = self.cues.len();
        while let Some(edge) = rest.next() {
            let edge = fan.edges[edge as usize];
            self.cues.push(edge.cue);
            self.rests.push(rest);
            rest = fan.of(edge.to);
        }
        Some(shared)
    }
}
