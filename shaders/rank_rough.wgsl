// The correlation search with one f16 product in place of three. It settles what a rough score can
// settle, and lists the other rivals for rank_rescore.wgsl, so the standings are those of f32.
//
// For lines a and b of n values, a rough score is within |a||b| (2^-10 + (n + 16) 2^-21) of the
// rescored one. As the sum of all |a_i b_i| is at most |a||b|, the shares of |a||b| are:
// - 2^-10 + 2^-22 for rounding both lines to the nearest 11 bits;
// - 2^-19 for values that f16 flushes to zero. Each is under 2^-27 of its line's largest, and n is
//   at most 2^14;
// - n 2^-22 for the additions, which allows a tensor core to cut two bits off each term. Products
//   of f16 values are exact in f32;
// - n 2^-23 for the f32 sum of the rescoring.
// The rest, 2^-18 and more, covers the rounding of the lengths and of the comparisons below.

// The first of a row's own candidates, and how many there are.
@group(0) @binding(0) var<storage, read> targets: array<vec2u>;
@group(0) @binding(1) var<storage, read> standings: array<f32>;
// By row and block of candidates.
@group(0) @binding(2) var<storage, read_write> shortlists: array<Shortlist>;

const_assert BLOCK_COLUMNS <= 32u * MASK;

// The bits of the length of the block's longest candidate.
var<workgroup> longest: atomic<u32>;
var<workgroup> best_keys: array<atomic<u32>, BLOCK_ROWS>;
var<workgroup> rivals_ahead: array<atomic<u32>, BLOCK_ROWS>;
var<workgroup> level: array<atomic<u32>, BLOCK_ROWS * MASK>;
var<workgroup> leading: array<atomic<u32>, BLOCK_ROWS * MASK>;

fn slack_of(token: u32) -> f32 {
    let share = 0x1p-10f + f32(job.depth + 16u) * 0x1p-21f;
    return share * standings[token * STANDING + LENGTH] * bitcast<f32>(atomicLoad(&longest));
}

// The bits in a mask's word of the four candidates from `column` on.
fn bits_of(chosen: vec4<bool>, column: u32) -> u32 {
    let bits = select(vec4u(), vec4(1u, 2u, 4u, 8u), chosen);
    return (bits.x | bits.y | bits.z | bits.w) << (column % 32u);
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let corner = corner_of(thread);
    let none = bitcast<f32>(NO_SCORE);
    for (var word = thread.index; word < BLOCK_ROWS * MASK; word += THREADS) {
        atomicStore(&level[word], 0u);
        atomicStore(&leading[word], 0u);
    }
    for (var row = thread.index; row < BLOCK_ROWS; row += THREADS) {
        atomicStore(&best_keys[row], 0u);
        atomicStore(&rivals_ahead[row], 0u);
    }
    if thread.index == 0u {
        atomicStore(&longest, 0u);
    }
    workgroupBarrier();
    for (var column = thread.index; column < BLOCK_COLUMNS; column += THREADS) {
        atomicMax(&longest, bitcast<u32>(b_length(corner.x + column)));
    }
    // Its barriers also order the atomics above.
    sum_block(corner, thread, 0u, job.depth);

    for (var own = 0u; own < OWN_ROWS; own++) {
        let row = own_row(thread.index, own);
        let token = min(corner.y + row, job.a_lines - 1u);
        let alike = targets[token];
        let own_score = standings[token * STANDING + OWN];
        let slack = slack_of(token);
        // As this differs by row, compilers do not keep each column's test in a scarce predicate.
        let end = select(0u, job.b_lines, corner.y + row == token);
        var best = vec4(none);
        var ahead = vec4u();
        for (var quad = 0u; quad < OWN_QUADS; quad++) {
            let column = own_column(thread.index, quad);
            let columns = corner.x + column + vec4(0u, 1u, 2u, 3u);
            let counts = (columns < vec4(end)) & (job.first_candidate + columns - alike.x >= vec4(alike.y));
            let scores = select(vec4(none), sums[own][quad], counts);
            let surely = scores >= vec4(own_score + slack);
            let unsure = (scores >= vec4(own_score - slack)) & !surely;
            sums[own][quad] = scores;
            best = max(best, scores);
            ahead += vec4u(surely);
            if any(unsure) {
                atomicOr(&level[row * MASK + column / 32u], bits_of(unsure & counts, column));
            }
        }
        atomicMax(&best_keys[row], key_of(max(max(best.x, best.y), max(best.z, best.w))));
        atomicAdd(&rivals_ahead[row], ahead.x + ahead.y + ahead.z + ahead.w);
    }
    workgroupBarrier();
    for (var own = 0u; own < OWN_ROWS; own++) {
        let row = own_row(thread.index, own);
        let token = min(corner.y + row, job.a_lines - 1u);
        let lowest = score_of(atomicLoad(&best_keys[row])) - 2.0 * slack_of(token);
        for (var quad = 0u; quad < OWN_QUADS; quad++) {
            let scores = sums[own][quad];
            let close = scores >= vec4(lowest);
            if any(close) {
                let column = own_column(thread.index, quad);
                atomicOr(&leading[row * MASK + column / 32u], bits_of(close & (scores > vec4(none)), column));
            }
        }
    }
    workgroupBarrier();
    let blocks = (job.b_lines + BLOCK_COLUMNS - 1u) / BLOCK_COLUMNS;
    for (var row = thread.index; row < BLOCK_ROWS && corner.y + row < job.a_lines; row += THREADS) {
        let at = (corner.y + row) * blocks + corner.x / BLOCK_COLUMNS;
        shortlists[at].best = score_of(atomicLoad(&best_keys[row]));
        shortlists[at].slack = slack_of(corner.y + row);
        shortlists[at].ahead = atomicLoad(&rivals_ahead[row]);
        for (var word = 0u; word < MASK; word++) {
            shortlists[at].level[word] = atomicLoad(&level[row * MASK + word]);
            shortlists[at].leading[word] = atomicLoad(&leading[row * MASK + word]);
        }
    }
}
