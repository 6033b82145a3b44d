// Moments and histograms of a tile of distances. A workgroup takes one group (x) in one part of
// the tile (y), so that no sum needs a float atomic.

@group(0) @binding(0) var<storage, read> distances: array<f32>;
// Each distance's group, four to a word and without padding.
@group(0) @binding(1) var<storage, read> labels: array<u32>;
@group(0) @binding(2) var<storage, read_write> tallies: array<f32>;

var<workgroup> counts: array<atomic<u32>, BINS>;
var<workgroup> moments: array<vec2f, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let place = group_at(id);
    for (var bin = thread; bin < BINS; bin += THREADS) {
        atomicStore(&counts[bin], 0u);
    }
    workgroupBarrier();
    var sums = vec2f();
    for (var pair = place.y * THREADS + thread; pair < job.pairs; pair += job.parts * THREADS) {
        if extractBits(labels[pair / 4u], pair % 4u * 8u, 8u) == job.first_label + place.x {
            let distance = distances[pair / job.columns * job.stride + pair % job.columns];
            sums += vec2(distance, distance * distance);
            let bits = clamp(bitcast<u32>(distance) >> SHIFT, FIRST, FIRST + BINS - 1u);
            atomicAdd(&counts[bits - FIRST], 1u);
        }
    }
    moments[thread] = sums;
    workgroupBarrier();
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        if thread < half {
            moments[thread] += moments[thread + half];
        }
        workgroupBarrier();
    }
    let tally = (place.y * job.groups + place.x) * TALLY;
    if thread == 0u {
        tallies[tally + SUM] = moments[0].x;
        tallies[tally + SQUARES] = moments[0].y;
    }
    for (var bin = thread; bin < BINS; bin += THREADS) {
        tallies[tally + COUNTS + bin] = f32(atomicLoad(&counts[bin]));
    }
}
