//! The lead in accuracy that CCA has over FRACSS when each word has another's vector.

use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::Contest;
use crate::Result;
use crate::backend::cpu::Cpu;
use crate::backend::{Backend, Shape, Standing, Values, upload_panels};
use crate::meanings::Space;

use crate::recognition::candidates::Candidates;
use crate::shuffles::Shuffles;

/// How many shuffles are scored. They describe the gap and decide nothing, so a few will do.
const SHUFFLES: usize = 40;

/// The mean and the standard deviation of the gap.
pub fn shuffled(contest: &Contest<'_>, backend: &dyn Backend) -> Result<[f64; 2]> {
    let gaps = gaps(contest, backend)?;
    Ok([(&gaps).mean(), (&gaps).std_dev()])
}

fn gaps(contest: &Contest<'_>, backend: &dyn Backend) -> Result<Vec<f64>> {
    let tokens = &contest.likeness.tokens;
    let mut words: Vec<u32> = (0..contest.counted.grammar.len() as u32).collect();
    let value = |word: &u32| contest.counted.grammar[*word as usize].value;
    words.sort_by_key(value);
    let mut shuffles = Shuffles::new(words.len(), contest.seed, "gap");
    for alike in words.chunk_by(|a, b| value(a) == value(b)) {
        shuffles.allow(alike.iter().map(|&word| vec![word]).collect(), alike.len());
    }
    let rows = contest.likeness.by_token.row_iter();
    let weights: Vec<f32> = rows.flat_map(|row| row.iter().copied()).collect();
    let dimensions = contest.spaces[0].dimensions;
    let most = backend.tile_limit() / words.len().max(dimensions).max(Standing::WIDTH);
    // A device whose tiles cannot hold one token's weights leaves this to the host.
    if most == 0 {
        return gaps(contest, &Cpu::default());
    }
    let most = most.min(tokens.len());
    let upload = |weights: &[f32]| {
        let shape = Shape {
            rows: weights.len() / words.len(),
            columns: words.len(),
        };
        backend.upload(Values::Single(weights), shape)
    };
    let weights = weights
        .chunks(most * words.len())
        .map(upload)
        .collect::<Result<Vec<_>>>()?;
    let accuracies = |space: &Space| {
        let candidates = Candidates::new(backend, space)?;
        let accuracy = |index: usize| {
            // Each word has the vector of its entry in this order.
            let order = shuffles.order(index);
            let vectors = Vec::from_iter(order.iter().map(|&word| space.vector(word as usize)));
            let vectors = upload_panels(backend, &vectors.concat(), dimensions)?;
            let mut right = 0;
            for (weights, tokens) in weights.iter().zip(tokens.chunks(most)) {
                let words: Vec<u32> = tokens.iter().map(|&word| order[word as usize]).collect();
                let said =
                    candidates.rank_tile(backend, &backend.multiply(weights, &vectors)?, &words)?;
                right += said.iter().filter(|said| said.rank == 1).count();
            }
            Ok(right as f64 / tokens.len() as f64)
        };
        (1..SHUFFLES + 1)
            .into_par_iter()
            .map(accuracy)
            .collect::<Result<Vec<f64>>>()
    };
    let cca = accuracies(&contest.spaces[0])?;
    let fracss = accuracies(&contest.spaces[1])?;
    Ok(cca
        .iter()
        .zip(fracss)
        .map(|(cca, fracss)| cca - fracss)
        .collect())
}
