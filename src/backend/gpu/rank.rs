//! The correlation search. Scores are reduced in the workgroup that makes them.

use std::mem::offset_of;

use super::launch::pieces;
use super::matrix::{Matrix, stride};
use super::operand::Operand;
use super::shader::Kernel;
use super::spot::{Dot, sample};
use super::{Gpu, Task};
use crate::Result;
use crate::backend::{Columns, Standing, Target, Tile};

const OWN_ROWS: usize = 8;
const MERGE_ROWS: usize = 64;

/// The most blocks of candidates between two merges, which bounds the partial results.
const BLOCKS_AT_ONCE: usize = 128;

/// The values in one partial result.
const PARTIAL: usize = 4;

const fn constants(rows: usize) -> [(&'static str, usize); 8] {
    const VALUE: usize = size_of::<f32>();
    [
        ("ROWS", rows),
        ("STANDING", stride(Standing::WIDTH, false)),
        ("LENGTH", offset_of!(Standing, length) / VALUE),
        ("OWN", offset_of!(Standing, own) / VALUE),
        ("RIVAL_SCORE", offset_of!(Standing, rival_score) / VALUE),
        ("RIVAL", offset_of!(Standing, rival) / VALUE),
        ("AHEAD", offset_of!(Standing, ahead) / VALUE),
        ("NO_SCORE", f32::MIN.to_bits() as usize),
    ]
}

pub(super) const RANK_OWN: Kernel = Kernel {
    name: "rank_own",
    files: &[wgsl!("rank_own")],
    constants: &constants(OWN_ROWS),
    numbers: &[
        "rows",
        "depth",
        "first",
        "stride",
        "first_candidate",
        "candidates",
        "panel_stride",
    ],
};

pub(super) const RANK: Kernel = Kernel {
    name: "rank",
    files: &[wgsl!("rank")],
    constants: &constants(0),
    numbers: &["first_candidate"],
};

pub(super) const RANK_MERGE: Kernel = Kernel {
    name: "rank_merge",
    files: &[wgsl!("rank_merge")],
    constants: &constants(MERGE_ROWS),
    numbers: &["rows", "blocks"],
};

pub(super) fn rank(
    gpu: &Gpu,
    predicted: Columns<'_>,
    candidates: &[Tile],
    targets: &[Target],
) -> Result<Matrix> {
    let predicted = Operand::rows(predicted);
    let (rows, depth) = (predicted.window.lines, predicted.window.depth);
    let (mut panels, mut total) = (Vec::new(), 0);
    for panel in candidates {
        panels.push((total, Operand::rows(panel.whole())));
        total += panel.shape().rows;
    }
    // Shaders run without bounds checks.
    assert!(rows == targets.len() && !predicted.matrix.half);
    assert!(targets.iter().all(|target| (target.first as usize) < total));
    assert!(
        panels
            .iter()
            .all(|(_, panel)| panel.window.depth == depth && !panel.matrix.half)
    );

    let out = gpu.matrix(rows, Standing::WIDTH)?;
    let own = gpu.small_input(targets)?;
    for &(first, panel) in &panels {
        let tokens = [
            rows,
            depth,
            predicted.window.first,
            predicted.matrix.stride(),
        ];
        let numbers = [
            &tokens[..],
            &[first, panel.window.lines, panel.matrix.stride()],
        ]
        .concat();
        let buffers = [
            &predicted.matrix.buffer,
            &panel.matrix.buffer,
            &own,
            &out.buffer,
        ];
        gpu.launch(&RANK_OWN, &numbers, &buffers, [rows.div_ceil(OWN_ROWS), 1])?;
    }
    let variant = gpu.variant(Task::Rank);
    let block = variant.block_columns as usize;
    let at_once = (gpu.limits.tile / (rows * PARTIAL)).min(BLOCKS_AT_ONCE);
    for &(first, panel) in &panels {
        for run in pieces(panel.window.lines, at_once * block) {
            let blocks = run.len().div_ceil(block);
            let partials = gpu.matrix(blocks * rows, PARTIAL)?;
            let numbers = [first + run.start];
            let buffers = [&own, &out.buffer, &partials.buffer];
            gpu.launch_product(
                &RANK,
                variant,
                [predicted, panel.lines(run)],
                &numbers,
                &buffers,
            )?;
            let groups = [rows.div_ceil(MERGE_ROWS), 1];
            gpu.launch(
                &RANK_MERGE,
                &[rows, blocks],
                &[&partials.buffer, &out.buffer],
                groups,
            )?;
        }
    }
    if gpu.spot_check_is_due(Task::Rank) {
        let panels: Vec<_> = panels.into_iter().map(|(_, panel)| panel).collect();
        spot_check(gpu, predicted, &panels, targets, &out)?;
    }
    Ok(out)
}

fn spot_check(
    gpu: &Gpu,
    predicted: Operand<'_>,
    panels: &[Operand<'_>],
    targets: &[Target],
    out: &Matrix,
) -> Result<()> {
    let (lines, values) = gpu.fetch_lines(&[&[predicted], panels].concat(), out)?;
    let standings: &[Standing] = bytemuck::cast_slice(&values);
    let each = |panel: usize| (0..panels[panel].window.lines).map(move |line| (panel + 1, line));
    let candidates: Vec<_> = (0..panels.len()).flat_map(each).collect();
    for row in sample(targets.len(), candidates.len() * predicted.window.depth) {
        let vector = || lines[0].line(row);
        let score = |&(panel, line): &(usize, usize)| Dot::of(vector(), lines[panel].line(line));
        let scores: Vec<Dot> = candidates.iter().map(score).collect();
        let square = Dot::of(vector(), vector());
        if !is_plausible(standings[row], targets[row], &scores, square) {
            return Err(gpu.spot_check_failed(Task::Rank, row));
        }
    }
    Ok(())
}

/// Whether rounding can explain a standing. Near-ties may fall either way.
fn is_plausible(standing: Standing, target: Target, scores: &[Dot], square: Dot) -> bool {
    if !scores.iter().all(Dot::is_in_range) {
        return true;
    }
    let alike = target.first as usize..(target.first + target.count) as usize;
    let rivals = || scores[..alike.start].iter().chain(&scores[alike.end..]);
    let own = f64::from(standing.own);
    let surely_ahead = rivals().filter(|score| score.lowest() >= own).count();
    let maybe_ahead = rivals().filter(|score| score.highest() >= own).count();
    let (rival, best) = (standing.rival as usize, f64::from(standing.rival_score));
    let rival_is_right = match rivals().next() {
        None => standing.rival_score == f32::MIN,
        Some(_) => {
            !alike.contains(&rival)
                && scores.get(rival).is_some_and(|score| score.allows(best))
                && rivals().all(|score| score.lowest() <= best)
        }
    };
    rival_is_right
        && scores[alike.start].allows(own)
        && square.allows(f64::from(standing.length).powi(2))
        && (surely_ahead..=maybe_ahead).contains(&(standing.ahead as usize))
}
