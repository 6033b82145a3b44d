// What a kernel sees of a product, whichever variant computes it.
//
// An operand is a set of lines of `job.depth` values. Entry (i, j) of the product is the dot
// product of line i of A and line j of B. `sum_block(corner, thread, first, end)`, which the
// whole workgroup calls together, computes a block of BLOCK_ROWS x BLOCK_COLUMNS entries over the
// depths `first..end`. Each of those two is a multiple of 32 or `job.depth`. It leaves each
// thread OWN_ROWS rows of OWN_QUADS groups of four adjacent entries. Those at or past row
// `job.a_lines` or column `job.b_lines` hold anything, NaN included.

const OWN_QUADS = BLOCK_COLUMNS / 4u / THREADS_ACROSS;
const OWN_ROWS = BLOCK_ROWS / (THREADS / THREADS_ACROSS);

var<private> sums: array<array<vec4f, OWN_QUADS>, OWN_ROWS>;

// The column in the block at which `sums[_][quad]` starts. The variant defines `own_row`.
fn own_column(thread: u32, quad: u32) -> u32 {
    return (quad * THREADS_ACROSS + thread % THREADS_ACROSS) * 4u;
}

// The first column (x) and row (y) of the workgroup's block.
fn corner_of(thread: Thread) -> vec2u {
    return group_at(thread.group) * vec2(BLOCK_COLUMNS, BLOCK_ROWS);
}
