// Writes to a view of an f64 tile, or adds to it or subtracts from it.

@group(0) @binding(0) var<storage, read_write> out: array<f64>;

fn enter(row: u32, column: u32, value: f64) {
    if row < job.rows && column < job.columns {
        let index = job.out_first + row * job.out_down + column * job.out_across;
        var result = select(value, -value, job.mode == SUBTRACT);
        if job.mode != REPLACE {
            result += out[index];
        }
        out[index] = result;
    }
}
