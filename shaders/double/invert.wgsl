// The inverse of the Cholesky factor of one block on the diagonal, by elimination in place: once a
// column has been eliminated, its storage holds that column of the inverse.

@group(0) @binding(1) var<storage, read_write> pivots: array<f64>;

const LANES = THREADS / BLOCK;

var<workgroup> triangle: array<f64, BLOCK * (BLOCK + 1u) / 2u>;
// The pivot's row up to the diagonal, and its column from there.
var<workgroup> pivot_line: array<f64, BLOCK>;

fn at(row: u32, column: u32) -> u32 {
    return row * (row + 1u) / 2u + column;
}

// Vulkan promises only f32's precision for roots and quotients, so Newton's steps supply the rest.
// The host sees from `pivots` if one was not positive.
fn inverse_root(pivot: f64) -> f64 {
    let value = select(f64(1), pivot, pivot > f64(0));
    var root = inverseSqrt(value);
    root *= 1.5 - 0.5 * value * root * root;
    root *= 1.5 - 0.5 * value * root * root;
    return root;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    let row = thread / LANES;
    let lane = thread % LANES;
    let end = select(0u, row + 1u, row < job.rows);
    for (var column = lane; column < end; column += LANES) {
        triangle[at(row, column)] = source_value(row, column);
    }
    workgroupBarrier();
    for (var step = 0u; step + 1u < job.rows; step++) {
        if thread < job.rows {
            pivot_line[thread] = triangle[at(max(thread, step), min(thread, step))];
        }
        workgroupBarrier();
        if row > step && row < job.rows {
            let root = inverse_root(pivot_line[step]);
            let factor = pivot_line[row] * root * root;
            for (var column = lane; column < end; column += LANES) {
                let rest = triangle[at(row, column)] - factor * pivot_line[column];
                triangle[at(row, column)] = select(rest, -factor, column == step);
            }
        }
        workgroupBarrier();
    }
    if row < job.rows {
        let pivot = triangle[at(row, row)];
        let root = inverse_root(pivot);
        for (var column = lane; column < job.columns; column += LANES) {
            let below = triangle[at(row, min(column, row))];
            enter(row, column, root * select(f64(column == row), below, column < row));
        }
        if lane == 0u {
            pivots[job.first_pivot + row] = pivot;
        }
    }
}
