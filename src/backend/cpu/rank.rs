//! The correlation search. Scores are made a block at a time and reduced while they are in cache.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::{matrix, values};
use crate::backend::{Standing, Target, Tile};

const BLOCK_ROWS: usize = 256;
const BLOCK_CANDIDATES: usize = 512;

pub fn rank(
    out: &mut [Standing],
    predicted: MatRef<'_, f32>,
    candidates: &[Tile],
    targets: &[Target],
) {
    for (index, (standing, target)) in out.iter_mut().zip(targets).enumerate() {
        let row = predicted.row(index);
        let own = faer::ColRef::from_slice(candidate(candidates, target.first as usize));
        *standing = Standing {
            length: row.norm_l2(),
            own: row * own,
            rival_score: f32::MIN,
            ..*standing
        };
    }
    let mut scores = vec![0.0; BLOCK_ROWS * BLOCK_CANDIDATES];
    for (block, (out, targets)) in out
        .chunks_mut(BLOCK_ROWS)
        .zip(targets.chunks(BLOCK_ROWS))
        .enumerate()
    {
        let rows = predicted.subrows(block * BLOCK_ROWS, out.len());
        let mut first = 0;
        for panel in candidates {
            let panel = matrix(panel.whole());
            for start in (0..panel.nrows()).step_by(BLOCK_CANDIDATES) {
                let count = BLOCK_CANDIDATES.min(panel.nrows() - start);
                let scores = &mut scores[..out.len() * count];
                let product = MatMut::from_row_major_slice_mut(scores, out.len(), count);
                matmul(
                    product,
                    Accum::Replace,
                    rows,
                    panel.subrows(start, count).transpose(),
                    1.0,
                    Par::Seq,
                );
                for ((standing, target), scores) in
                    out.iter_mut().zip(targets).zip(scores.chunks_mut(count))
                {
                    reduce(standing, *target, scores, first);
                }
                first += count;
            }
        }
    }
}

fn candidate(candidates: &[Tile], mut index: usize) -> &[f32] {
    for panel in candidates {
        let shape = panel.shape();
        if index < shape.rows {
            return &values(panel)[index * shape.columns..][..shape.columns];
        }
        index -= shape.rows;
    }
    panic!("a target is one of the candidates");
}

fn reduce(standing: &mut Standing, target: Target, scores: &mut [f32], first: usize) {
    let local = |index: u32| (index as usize).saturating_sub(first).min(scores.len());
    let own = local(target.first)..local(target.first + target.count);
    scores[own].fill(f32::NEG_INFINITY);
    standing.ahead += scores
        .iter()
        .filter(|&&score| score >= standing.own)
        .count() as f32;
    for (index, &score) in scores.iter().enumerate() {
        if score > standing.rival_score {
            (standing.rival_score, standing.rival) = (score, (first + index) as f32);
        }
    }
}
