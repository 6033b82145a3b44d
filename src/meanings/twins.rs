//! Pairs whose inflected vector is another pair's, as with syncretic forms, or two meanings that
//! take their spelling's vector. A pair is held out with its twins, or they would give its answer away.

use std::collections::HashMap;
use std::hash::Hash;

use faer::MatRef;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

/// For each vector, the place of the first that is identical to it, which may be its own.
pub fn first_twins<'a>(vectors: impl Iterator<Item = &'a [f32]>) -> Vec<usize> {
    firsts(vectors.map(bytemuck::cast_slice::<f32, u8>))
}

/// The same for any keys.
pub fn firsts(keys: impl Iterator<Item = impl Eq + Hash>) -> Vec<usize> {
    let mut firsts = HashMap::<_, _, Xxh3DefaultBuilder>::default();
    let first = |(place, key)| *firsts.entry(key).or_insert(place);
    keys.enumerate().map(first).collect()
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
