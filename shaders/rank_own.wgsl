// The search's first step: starts the standing of each row whose target is in this panel, with
// the row's length and the target's score.

@group(0) @binding(0) var<storage, read> predicted: array<f32>;
@group(0) @binding(1) var<storage, read> panel: array<f32>;
@group(0) @binding(2) var<storage, read> targets: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> standings: array<f32>;

const LANES = 16u;

// Each lane's largest value, its sum of squares in units of that, and its share of the score.
// Plain squares would leave f32's range long before the values do.
var<workgroup> shares: array<vec4f, ROWS * LANES>;

const TINY = 1e-36;

@compute @workgroup_size(ROWS * LANES)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group_at(id).x * ROWS + thread / LANES;
    let lane = thread % LANES;
    // A target in an earlier panel wraps round to a large number.
    let candidate = targets[min(row, job.rows - 1u)].x - job.first_candidate;
    let here = row < job.rows && candidate < job.candidates;
    if here {
        let first = job.first + row * job.stride;
        var share = vec4(TINY, 0.0, 0.0, 0.0);
        for (var at = lane; at < job.depth; at += LANES) {
            share.x = max(share.x, abs(predicted[first + at]));
        }
        for (var at = lane; at < job.depth; at += LANES) {
            let value = predicted[first + at];
            let scaled = value / share.x;
            share.y += scaled * scaled;
            share.z += value * panel[candidate * job.panel_stride + at];
        }
        shares[thread] = share;
    }
    workgroupBarrier();
    if here && lane == 0u {
        var total = vec4(TINY, 0.0, 0.0, 0.0);
        for (var other = 0u; other < LANES; other++) {
            total.x = max(total.x, shares[thread + other].x);
        }
        for (var other = 0u; other < LANES; other++) {
            let share = shares[thread + other];
            let scaled = share.x / total.x;
            total.y += share.y * scaled * scaled;
            total.z += share.z;
        }
        let standing = row * STANDING;
        standings[standing + LENGTH] = total.x * sqrt(total.y);
        standings[standing + OWN] = total.z;
        standings[standing + RIVAL_SCORE] = bitcast<f32>(NO_SCORE);
        standings[standing + RIVAL] = 0.0;
        standings[standing + AHEAD] = 0.0;
    }
}
