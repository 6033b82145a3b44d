// The rough search's last step. A workgroup takes one row, scores its shortlisted rivals in f32,
// and folds them into the standing. The first of equal rivals wins.

@group(0) @binding(0) var<storage, read> shortlists: array<Shortlist>;
@group(0) @binding(1) var<storage, read> predicted: array<f32>;
@group(0) @binding(2) var<storage, read> panel: array<f32>;
@group(0) @binding(3) var<storage, read_write> standings: array<f32>;

const THREADS = 64u;
// The threads that share a dot product.
const TEAM = 8u;
// Marks a listed rival that may be on either side of the target.
const LEVEL = 0x80000000u;

// The key of a score that the best rival is sure to reach.
var<workgroup> floor_key: atomic<u32>;
var<workgroup> best_key: atomic<u32>;
var<workgroup> best_rival: atomic<u32>;
var<workgroup> rivals_ahead: atomic<u32>;
// Rivals are rescored a list at a time. A count beyond its length says that more are waiting.
var<workgroup> listed: atomic<u32>;
var<workgroup> list: array<u32, THREADS>;
var<workgroup> shares: array<array<f32, TEAM>, THREADS>;

// A thread's way through every THREADS-th word of the row's masks.
struct Cursor {
    next_word: u32,
    // The word's first candidate, its bits that are left, and which of them are level.
    first: u32,
    bits: u32,
    level: u32,
}

fn next_word(cursor: Cursor, row: u32) -> Cursor {
    let block = cursor.next_word / MASK;
    let word = cursor.next_word % MASK;
    let at = row * job.blocks + block;
    let may_lead = shortlists[at].best + shortlists[at].slack >= score_of(atomicLoad(&floor_key));
    var leading = select(0u, shortlists[at].leading[word], may_lead);
    if standings[row * STANDING + LENGTH] == 0.0 {
        // A zero row ties with every rival, and only the first can win.
        leading &= ~leading + 1u;
    }
    let level = shortlists[at].level[word];
    return Cursor(cursor.next_word + THREADS, block * job.block_columns + 32u * word, leading | level, level);
}

fn fill_list(start: Cursor, row: u32) -> Cursor {
    var cursor = start;
    while cursor.bits != 0u || cursor.next_word < job.blocks * MASK {
        if cursor.bits == 0u {
            cursor = next_word(cursor, row);
            continue;
        }
        let slot = atomicAdd(&listed, 1u);
        if slot >= THREADS {
            break;
        }
        let bit = firstTrailingBit(cursor.bits);
        list[slot] = (cursor.first + bit) | (extractBits(cursor.level, bit, 1u) * LEVEL);
        cursor.bits &= cursor.bits - 1u;
    }
    return cursor;
}

// One lane's share of a score. Four chains keep four loads in flight.
fn share_of(row: u32, candidate: u32, lane: u32) -> f32 {
    let a = job.first + row * job.stride;
    let b = job.panel_first + candidate * job.panel_stride;
    var sums = vec4f();
    for (var start = lane; start < job.depth; start += 4u * TEAM) {
        let wanted = start + TEAM * vec4(0u, 1u, 2u, 3u);
        let at = min(wanted, vec4(job.depth - 1u));
        let left = vec4(predicted[a + at.x], predicted[a + at.y], predicted[a + at.z], predicted[a + at.w]);
        let right = vec4(panel[b + at.x], panel[b + at.y], panel[b + at.z], panel[b + at.w]);
        sums += select(vec4f(), left * right, wanted == at);
    }
    return sums.x + sums.y + sums.z + sums.w;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group_at(id).x;
    let standing = row * STANDING;
    let own_score = standings[standing + OWN];
    // Earlier candidates have left their best rival in the standing.
    var best = standings[standing + RIVAL_SCORE];
    var rival = u32(standings[standing + RIVAL]);
    var ahead = 0u;
    if thread == 0u {
        atomicStore(&floor_key, key_of(best));
        atomicStore(&best_key, 0u);
        atomicStore(&best_rival, ~0u);
        atomicStore(&rivals_ahead, u32(standings[standing + AHEAD]));
        atomicStore(&listed, 0u);
    }
    workgroupBarrier();
    for (var at = row * job.blocks + thread; at < (row + 1u) * job.blocks; at += THREADS) {
        atomicMax(&floor_key, key_of(shortlists[at].best - shortlists[at].slack));
        ahead += shortlists[at].ahead;
    }
    workgroupBarrier();

    var cursor = Cursor(thread, 0u, 0u, 0u);
    loop {
        cursor = fill_list(cursor, row);
        let wanted = workgroupUniformLoad(&listed);
        let count = min(wanted, THREADS);
        for (var slot = thread / TEAM; slot < count; slot += THREADS / TEAM) {
            shares[slot][thread % TEAM] = share_of(row, list[slot] & ~LEVEL, thread % TEAM);
        }
        workgroupBarrier();
        if thread < count {
            var score = 0.0;
            for (var lane = 0u; lane < TEAM; lane++) {
                score += shares[thread][lane];
            }
            let candidate = job.first_candidate + (list[thread] & ~LEVEL);
            ahead += u32(list[thread] >= LEVEL && score >= own_score);
            if score > best || (score == best && candidate < rival) {
                best = score;
                rival = candidate;
            }
        }
        if wanted <= THREADS {
            break;
        }
        if thread == 0u {
            atomicStore(&listed, 0u);
        }
        workgroupBarrier();
    }

    atomicMax(&best_key, key_of(best));
    atomicAdd(&rivals_ahead, ahead);
    workgroupBarrier();
    if key_of(best) == atomicLoad(&best_key) {
        atomicMin(&best_rival, rival);
    }
    // Every thread has read the standing before it is written.
    storageBarrier();
    workgroupBarrier();
    if thread == 0u {
        standings[standing + RIVAL_SCORE] = score_of(atomicLoad(&best_key));
        standings[standing + RIVAL] = f32(atomicLoad(&best_rival));
        standings[standing + AHEAD] = f32(atomicLoad(&rivals_ahead));
    }
}
