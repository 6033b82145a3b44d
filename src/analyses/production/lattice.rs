//! All the paths that one meaning admits, with their common parts shared.
//!
//! A node is a position, a junction and the number of steps that may still be tolerated. That counts
//! the paths before any is scored, so a search that would pass its budget is known at once. Which cues
//! are admitted is hard to predict, so the loops write every item and only count those that they keep.

use std::hint::select_unpredictable;

use super::graph::{END, Exit, START};
use crate::model::Thresholds;

/// The node that ends every path.
pub const FINISH: u32 = 1;
/// The one that starts it. Later positions have higher numbers.
pub const ROOT: u32 = 2;
const UNVISITED: u32 = 0;

/// What bounds a path.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub length: usize,
    pub tolerated: usize,
    pub junctions: usize,
    pub cues: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub from: u32,
    pub cue: u32,
    pub to: u32,
}

/// Its storage serves one word after another.
#[derive(Default)]
pub struct Lattice {
    /// In the order of the nodes that they leave.
    pub edges: Vec<Edge>,
    /// How many paths lead from each node to the end.
    pub paths: Vec<u64>,
    /// Each node's [`state`].
    states: Vec<u32>,
    /// Each state's node at the position that is being made.
    node_of: Vec<u32>,
    offers: Vec<Edge>,
}

/// Takes the edges from one node. Until they have a node, they lead to a [`state`].
pub struct Offers<'a> {
    edges: &'a mut [Edge],
    kept: usize,
    from: u32,
}

/// A state has so many bits for the steps that may still be tolerated.
const SPARE_BITS: u32 = Thresholds::MOST_TOLERATED.ilog2() + 1;

/// A junction and those steps as one number, which is least for the end.
fn state(junction: u32, spare: u32) -> u32 {
    junction.wrapping_sub(END) << SPARE_BITS | spare
}

impl Offers<'_> {
    /// `spare` steps may be tolerated after this exit. No cue is offered twice.
    #[inline(always)]
    pub fn offer(&mut self, exit: Exit, spare: u32, is_admitted: bool) {
        self.edges[self.kept] = Edge {
            from: self.from,
            cue: exit.cue,
            to: state(exit.to, spare),
        };
        self.kept += usize::from(is_admitted);
    }
}

impl Lattice {
    /// `admit` is given a position from 0, a junction and the steps that may still be tolerated, and
    /// offers the exits from there. Returns the number of paths.
    pub fn build(
        &mut self,
        bounds: Bounds,
        admit: impl Fn(usize, u32, u32, &mut Offers<'_>),
    ) -> u64 {
        self.edges.clear();
        self.states.clear();
        let start = state(START, bounds.tolerated as u32);
        self.states.resize(ROOT as usize + 1, start);
        let states = state(bounds.junctions as u32, 0);
        self.node_of.resize(states as usize, UNVISITED);
        self.node_of[..state(START, 0) as usize].fill(FINISH);
        let mut first = ROOT as usize;
        for position in 0..bounds.length {
            let mut kept = 0;
            for (from, &state) in (first as u32..).zip(&self.states[first..]) {
                if self.offers.len() < kept + bounds.cues {
                    self.offers.resize(kept + bounds.cues, Edge::default());
                }
                let edges = &mut self.offers[..];
                let mut offers = Offers { edges, kept, from };
                let junction = (state >> SPARE_BITS).wrapping_add(END);
                admit(position, junction, state % (1 << SPARE_BITS), &mut offers);
                kept = offers.kept;
            }
            first = self.states.len();
            self.number(kept);
        }
        self.count()
    }

    /// Gives the first so many offers their nodes, and makes them edges.
    fn number(&mut self, kept: usize) {
        let first = self.states.len();
        let mut next = first;
        self.states.resize(first + kept, 0);
        for edge in &mut self.offers[..kept] {
            let node = &mut self.node_of[edge.to as usize];
            let is_new = *node == UNVISITED;
            *node = select_unpredictable(is_new, next as u32, *node);
            self.states[next] = std::mem::replace(&mut edge.to, *node);
            next += usize::from(is_new);
        }
        self.states.truncate(next);
        self.edges.extend_from_slice(&self.offers[..kept]);
        for &state in &self.states[first..] {
            self.node_of[state as usize] = UNVISITED;
        }
    }

    /// Counts the paths, and drops the edges that are in none.
    fn count(&mut self) -> u64 {
        let paths = &mut self.paths;
        paths.clear();
        paths.resize(self.states.len(), 0);
        paths[FINISH as usize] = 1;
        let edges = &mut self.edges[..];
        let mut first = edges.len();
        for index in (0..edges.len()).rev() {
            let edge = edges[index];
            let onward = paths[edge.to as usize];
            paths[edge.from as usize] = paths[edge.from as usize].saturating_add(onward);
            edges[first - 1] = edge;
            first -= usize::from(onward > 0);
        }
        self.edges.drain(..first);
        paths[ROOT as usize]
    }

    /// Whether this is one of its paths.
    pub fn has(&self, path: &[u32]) -> bool {
        let follow = |node: u32, &cue: &u32| {
            let first = self.edges.partition_point(|edge| edge.from < node);
            let mut own = self.edges[first..].iter().take_while(|it| it.from == node);
            Some(own.find(|edge| edge.cue == cue)?.to)
        };
        path.iter().try_fold(ROOT, follow) == Some(FINISH)
    }
}
