//! What some training words say of forms, whatever their meanings.

use std::collections::HashMap;

use faer::{Mat, MatRef};
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::graph::{Adjacency, Exit, Graph};
use super::inventory::Inventory;
use super::positions::{self, Positions};
use super::wishes::{MOST_CUES, Wishes};
use crate::Result;
use crate::learn::ridge::normal::{Normal, NormalFactor};

/// The forms of one fit's training words.
pub struct Training<'a> {
    pub inventory: &'a Inventory,
    /// Each entry's training tokens.
    pub counts: Vec<f64>,
    /// The entries that have any.
    pub entries: Vec<u32>,
    /// The most cues in a path.
    pub length: usize,
    /// The entry that sets that, if any does, and what the others would set.
    longest: Option<(u32, usize)>,
    pub graph: Graph,
    /// How many cues the graph has.
    pub known: usize,
    pub positions: Positions<'a>,
    /// The exits whose cues some training word has at the position, each with its pair.
    attested: Vec<(Exit, u32)>,
    /// Where those of each position and junction start.
    starts: Vec<u32>,
    pub normal: Normal,
    /// That of the positional supports.
    pub factor: NormalFactor,
    /// How many of the entries have each path.
    pub paths: HashMap<&'a [u32], u32, Xxh3DefaultBuilder>,
}

impl<'a> Training<'a> {
    /// `grant` is told the bytes of the factor and the number of pairs, before that is made.
    pub fn new(
        inventory: &'a Inventory,
        counts: Vec<f64>,
        wishes: &Wishes,
        grant: impl FnOnce(usize, usize) -> Result<()>,
    ) -> Result<Self> {
        let all = 0..inventory.entries.len() as u32;
        let entries = Vec::from_iter(all.clone().filter(|&entry| counts[entry as usize] > 0.0));
        let seen = match wishes.adjacency {
            Adjacency::All => all.collect(),
            _ => entries.clone(),
        };
        let length_for = |entry: u32| MOST_CUES.min(inventory.form(entry).segments.len() + 1);
        let first = seen.iter().copied().max_by_key(|&entry| length_for(entry));
        let usual = first.map_or(1, length_for);
        let length = wishes.max_length.unwrap_or(usual);
        let others = seen.iter().filter(|&&entry| Some(entry) != first);
        let second = others.map(|&entry| length_for(entry)).max().unwrap_or(1);
        let rests_on_training = wishes.max_length.is_none() && wishes.adjacency != Adjacency::All;
        let longest = first.filter(|_| rests_on_training).zip(Some(second));
        let seen = seen.iter().map(|&entry| inventory.form(entry));
        let graph = Graph::new(&inventory.paths, seen, wishes.adjacency == Adjacency::Full);
        let forms = entries.iter().map(|&entry| inventory.form(entry));
        let tokens = Vec::from_iter(entries.iter().map(|&entry| counts[entry as usize]));
        let counted = forms.clone().zip(tokens.iter().copied()).collect();
        let positions = Positions::new(&inventory.paths, counted, length.max(usual));
        let rows = forms.clone().map(|form| &form.ones[..]);
        let normal = Normal::new(rows, inventory.paths.columns)?;
        grant(normal.bytes(), positions.pairs())?;
        let mut paths = HashMap::with_capacity_and_hasher(entries.len(), Xxh3DefaultBuilder);
        forms.for_each(|form| *paths.entry(&form.path[..]).or_default() += 1);
        let mut attested = Vec::new();
        let mut starts = vec![0];
        for position in 0..length {
            for junction in 0..graph.junctions() as u32 {
                let paired = |&exit: &Exit| (exit, positions.pair(position, exit.cue) as u32);
                let exits = graph.exits(junction).iter().map(paired);
                attested.extend(exits.filter(|&(_, pair)| pair > 0));
                starts.push(attested.len() as u32);
            }
        }
        Ok(Self {
            attested,
            starts,
            factor: normal.factorise(&tokens, positions::RIDGE)?,
            known: graph.forms_with.iter().filter(|&&forms| forms > 0).count(),
            inventory,
            counts,
            entries,
            length,
            longest,
            graph,
            positions,
            normal,
            paths,
        })
    }

    /// The most cues in a path, if an entry is `left_out`.
    pub fn length_without(&self, left_out: Option<u32>) -> usize {
        let shorter = self.longest.filter(|&(entry, _)| Some(entry) == left_out);
        shorter.map_or(self.length, |(_, length)| length)
    }

    /// The exits from a junction whose support at a position is not bound to be 0, with their pairs.
    #[inline]
    pub fn attested(&self, position: usize, junction: u32) -> &[(Exit, u32)] {
        let place = position * self.graph.junctions() + junction as usize;
        &self.attested[self.starts[place] as usize..self.starts[place + 1] as usize]
    }

    /// The v of [`positions`] for each row of ĉ.
    pub fn solve(&self, predicted: MatRef<'_, f64>) -> Mat<f64> {
        self.normal.solve(&self.factor, predicted)
    }
}
