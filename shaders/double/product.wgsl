// AB in f64. A workgroup stages STEP values of BLOCK rows of A and BLOCK columns of B, and each
// thread sums 4 x 4 entries in registers.

@group(1) @binding(0) var<storage, read> a: array<f64>;
@group(1) @binding(1) var<storage, read> b: array<f64>;

const STEP = 16u;
// An odd stride spreads the writes along a line over the memory banks.
const STRIDE = BLOCK + 1u;
const B_START = STEP * STRIDE;
const_assert BLOCK == 4u * SIDE && THREADS == SIDE * SIDE;

var<workgroup> staged: array<f64, 2u * B_START>;

// The line and the depth of a value to load. Neighbouring threads read neighbouring values.
fn place(value: u32, along_line: bool) -> vec2u {
    return select(vec2(value % BLOCK, value / BLOCK), vec2(value / STEP, value % STEP), along_line);
}

fn four(first: u32) -> vec4<f64> {
    return vec4(staged[first], staged[first + SIDE], staged[first + 2u * SIDE], staged[first + 3u * SIDE]);
}

fn enter_four(row: u32, column: u32, sums: vec4<f64>) {
    enter(row, column, sums.x);
    enter(row, column + SIDE, sums.y);
    enter(row, column + 2u * SIDE, sums.z);
    enter(row, column + 3u * SIDE, sums.w);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let corner = group_at(id) * BLOCK;
    if job.lower != 0u && corner.x > corner.y {
        return;
    }
    let across = thread % SIDE;
    let down = thread / SIDE;
    var first = vec4<f64>();
    var second = vec4<f64>();
    var third = vec4<f64>();
    var fourth = vec4<f64>();
    for (var start = 0u; start < job.depth; start += STEP) {
        for (var value = thread; value < BLOCK * STEP; value += THREADS) {
            let in_a = place(value, job.a_across == 1u);
            let in_b = place(value, job.b_down == 1u);
            let row = min(corner.y + in_a.x, job.rows - 1u);
            let column = min(corner.x + in_b.x, job.columns - 1u);
            let depths = start + vec2(in_a.y, in_b.y);
            let read = min(depths, vec2(job.depth - 1u));
            let from_a = a[job.a_first + row * job.a_down + read.x * job.a_across];
            let from_b = b[job.b_first + read.y * job.b_down + column * job.b_across];
            staged[in_a.y * STRIDE + in_a.x] = select(f64(0), from_a, depths.x < job.depth);
            staged[B_START + in_b.y * STRIDE + in_b.x] = select(f64(0), from_b, depths.y < job.depth);
        }
        workgroupBarrier();
        for (var depth = 0u; depth < STEP; depth++) {
            let rows = four(depth * STRIDE + down);
            let columns = four(B_START + depth * STRIDE + across);
            first = fma(rows.xxxx, columns, first);
            second = fma(rows.yyyy, columns, second);
            third = fma(rows.zzzz, columns, third);
            fourth = fma(rows.wwww, columns, fourth);
        }
        workgroupBarrier();
    }
    enter_four(corner.y + down, corner.x + across, first);
    enter_four(corner.y + down + SIDE, corner.x + across, second);
    enter_four(corner.y + down + 2u * SIDE, corner.x + across, third);
    enter_four(corner.y + down + 3u * SIDE, corner.x + across, fourth);
}
