// The correlation search. The lines are the predicted rows and the candidates. A block of scores
// never leaves the workgroup: each of its rows is reduced to its best rival and a count.

// The first of a row's own candidates, and how many there are.
@group(0) @binding(0) var<storage, read> targets: array<vec2u>;
@group(0) @binding(1) var<storage, read> standings: array<f32>;
// By block of candidates and row: the best score, its first candidate, and the rivals ahead.
@group(0) @binding(2) var<storage, read_write> partials: array<vec4f>;

var<workgroup> best_keys: array<atomic<u32>, BLOCK_ROWS>;
var<workgroup> best_rivals: array<atomic<u32>, BLOCK_ROWS>;
var<workgroup> rivals_ahead: array<atomic<u32>, BLOCK_ROWS>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let corner = corner_of(thread);
    for (var row = thread.index; row < BLOCK_ROWS; row += THREADS) {
        atomicStore(&best_keys[row], 0u);
        atomicStore(&best_rivals[row], ~0u);
        atomicStore(&rivals_ahead[row], 0u);
    }
    // Its barriers also order the stores above.
    sum_block(corner, thread, 0u, job.depth);

    var bests: array<vec2u, OWN_ROWS>;
    for (var own = 0u; own < OWN_ROWS; own++) {
        let row = own_row(thread.index, own);
        let token = min(corner.y + row, job.a_lines - 1u);
        let alike = targets[token];
        let own_score = standings[token * STANDING + OWN];
        var best = bitcast<f32>(NO_SCORE);
        var rival = 0u;
        var ahead = 0u;
        for (var quad = 0u; quad < OWN_QUADS; quad++) {
            let scores = sums[own][quad];
            for (var lane = 0u; lane < 4u; lane++) {
                let column = corner.x + own_column(thread.index, quad) + lane;
                let candidate = job.first_candidate + column;
                let counts = column < job.b_lines && candidate - alike.x >= alike.y;
                ahead += u32(counts && scores[lane] >= own_score);
                if counts && scores[lane] > best {
                    best = scores[lane];
                    rival = candidate;
                }
            }
        }
        bests[own] = vec2(key_of(best), rival);
        atomicMax(&best_keys[row], key_of(best));
        if ahead > 0u {
            atomicAdd(&rivals_ahead[row], ahead);
        }
    }
    workgroupBarrier();
    for (var own = 0u; own < OWN_ROWS; own++) {
        let row = own_row(thread.index, own);
        if bests[own].x == atomicLoad(&best_keys[row]) {
            atomicMin(&best_rivals[row], bests[own].y);
        }
    }
    workgroupBarrier();
    for (var row = thread.index; row < BLOCK_ROWS && corner.y + row < job.a_lines; row += THREADS) {
        partials[corner.x / BLOCK_COLUMNS * job.a_lines + corner.y + row] = vec4(
            score_of(atomicLoad(&best_keys[row])),
            f32(atomicLoad(&best_rivals[row])),
            f32(atomicLoad(&rivals_ahead[row])),
            0.0,
        );
    }
}
