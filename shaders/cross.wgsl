// AᵀB, and the lower triangle of AᵀA. The lines of both operands are columns or, for distances,
// rows.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let corner = corner_of(thread);
    if job.lower != 0u && corner.x >= corner.y + BLOCK_ROWS {
        return;
    }
    sum_block(corner, thread);
    store_block(corner, thread.index);
}
