//! Pairs whose two vectors are another pair's, as when two meanings take their spelling's vectors.
//! A pair is held out with its twins, or they would give its answer away.

use std::collections::HashMap;

use faer::MatRef;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

/// For each pair, the place of the first that is identical to it, which may be its own.
pub fn first_twins<'a>(pairs: impl Iterator<Item = [&'a [f32]; 2]>) -> Vec<usize> {
    let mut firsts = HashMap::<_, _, Xxh3DefaultBuilder>::default();
    let first = |(place, vectors): (usize, [&'a [f32]; 2])| {
        let bits = vectors.map(bytemuck::cast_slice::<f32, u8>);
        *firsts.entry(bits).or_insert(place)
    };
    pairs.enumerate().map(first).collect()
}

/// The pairs of one inflectional value, a row a pair.
#[derive(Clone, Copy)]
pub struct Pairs<'a> {
    /// The base forms' vectors.
    pub bases: MatRef<'a, f64>,
    /// The inflected forms' vectors.
    pub inflected: MatRef<'a, f64>,
    /// From [`first_twins`].
    pub first_twins: &'a [usize],
}

impl Pairs<'_> {
    /// For each pair, how many of it and its twins have the same `kind` as it has.
    pub fn copies<K: Eq + std::hash::Hash>(&self, kind: impl Fn(usize) -> K) -> Vec<usize> {
        let keys = || self.first_twins.iter().enumerate();
        let keys = || keys().map(|(pair, first)| (first, kind(pair)));
        let mut counts = HashMap::<_, usize>::new();
        keys().for_each(|key| *counts.entry(key).or_default() += 1);
        keys().map(|key| counts[&key]).collect()
    }
}
