// The search's first step: lays the predicted rows out for the product, and starts the standing of
// each row whose target is in this panel, with the row's length and the target's score.

@group(1) @binding(0) var<storage, read> panel: array<f32>;
@group(1) @binding(1) var<storage, read> targets: array<vec2u>;
@group(1) @binding(2) var<storage, read_write> standings: array<f32>;

// Each lane's largest value, its sum of squares in units of that, and its share of the score.
// Plain squares would leave f32's range long before the values do.
var<workgroup> shares: array<vec4f, LINES * LANES>;

const TINY = 1e-36;

@compute @workgroup_size(LINES * LANES)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    lay_out(group_at(id).x, thread);
    let row = group_at(id).x * LINES + thread / LANES;
    let lane = thread % LANES;
    // A target in an earlier panel wraps round to a large number.
    let candidate = targets[min(row, job.lines - 1u)].x - job.first_candidate;
    let here = row < job.lines && candidate < job.candidates;
    if here {
        var share = vec4(TINY, 0.0, 0.0, 0.0);
        for (var at = lane; at < job.depth; at += LANES) {
            share.x = max(share.x, abs(source_value(row, at)));
        }
        for (var at = lane; at < job.depth; at += LANES) {
            let predicted = source_value(row, at);
            let scaled = predicted / share.x;
            share.y += scaled * scaled;
            share.z += predicted * panel[candidate * job.panel_stride + at];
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
