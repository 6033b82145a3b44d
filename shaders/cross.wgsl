// AᵀB, and the lower triangle of AᵀA. The lines of both operands are columns or, for distances,
// rows. Sums run over CHAIN depths at a time, or with 0 over all.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let corner = corner_of(thread);
    if job.lower != 0u && corner.x >= corner.y + BLOCK_ROWS {
        return;
    }
    if CHAIN == 0u {
        sum_block(corner, thread, 0u, job.depth);
        store_block(corner, thread.index, job.add != 0u);
        return;
    }
    // The sums of earlier chains wait in the tile, as a second set would not fit in registers.
    for (var first = 0u; first < job.depth; first += CHAIN) {
        sum_block(corner, thread, first, min(first + CHAIN, job.depth));
        store_block(corner, thread.index, job.add != 0u || first > 0u);
    }
}
