// AB. The lines are the rows of A and the columns of B.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let corner = corner_of(thread);
    sum_block(corner, thread, 0u, job.depth);
    store_block(corner, thread.index, job.add != 0u);
}
