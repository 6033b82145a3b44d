// Sums the squares in each row, each times its column's weight.

@group(0) @binding(0) var<storage, read_write> out: array<f64>;
@group(0) @binding(1) var<storage, read> weights: array<f64>;

var<workgroup> shares: array<f64, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group_at(id).x;
    var sum = f64(0);
    for (var column = thread; column < job.columns; column += THREADS) {
        let value = source_value(row, column);
        sum += weights[column] * value * value;
    }
    shares[thread] = sum;
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            shares[thread] += shares[thread + half];
        }
    }
    if thread == 0u {
        out[row] = shares[0];
    }
}
