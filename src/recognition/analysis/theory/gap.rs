//! The lead in accuracy that CCA has over FRACSS when each word has another's vector.

use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::Contest;
use crate::Result;
use crate::backend::cpu::Cpu;
use crate::backend::{Backend, Shape, Tile, Values, upload_panels};
use crate::meanings::Space;
use crate::progress::Silent;
use crate::recognition::candidates::Candidates;
use crate::shuffles::Shuffles;

/// How many shuffles are scored. They describe the gap and decide nothing, so a few will do.
const SHUFFLES: usize = 40;

/// The mean and the standard deviation of the gap.
pub fn shuffled(contest: &Contest<'_>) -> [f64; 2] {
    let gaps = gaps(contest).expect("the CPU back end has no device to fail");
    [(&gaps).mean(), (&gaps).std_dev()]
}

fn gaps(contest: &Contest<'_>) -> Result<Vec<f64>> {
    // The job is small, and the host gives the same figures whichever device did the fit.
    let cpu = Cpu::default();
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
    let shape = Shape {
        rows: tokens.len(),
        columns: words.len(),
    };
    let weights = cpu.upload(Values::Single(&weights), shape)?;
    let accuracies = |space: &Space| {
        let candidates = Candidates::new(&cpu, space)?;
        let accuracy = |index: usize| {
            let order = shuffles.order(index);
            let predicted = predict(&cpu, &weights, space, &order)?;
            let words: Vec<u32> = tokens.iter().map(|&word| order[word as usize]).collect();
            let predicted = cpu.download(vec![predicted])?;
            let ranks = candidates
                .rank(&cpu, &predicted[0], &words, &Silent)?
                .into_iter()
                .map(|said| said.rank);
            Ok(ranks.filter(|&rank| rank == 1).count() as f64 / tokens.len() as f64)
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

/// Ŝ if each word had the vector of its entry in `order`.
fn predict(cpu: &Cpu, weights: &Tile, space: &Space, order: &[u32]) -> Result<Tile> {
    let vectors: Vec<&[f32]> = order
        .iter()
        .map(|&word| space.vector(word as usize))
        .collect();
    cpu.multiply(
        weights,
        &upload_panels(cpu, &vectors.concat(), space.dimensions)?,
    )
}
