// The workgroup copies a step's fragments to workgroup memory in 16-byte words, while the next
// step's arrive in registers. wgpu has the driver check every load from a buffer, and this takes
// the fewest of those. Metal cannot read fragments from an array of vectors.

@group(1) @binding(0) var<storage, read> a_words: array<vec4u>;
@group(1) @binding(1) var<storage, read> b_words: array<vec4u>;

const LINE_WORDS = FRAGMENT / 8u;
const FRAGMENT_WORDS = FRAGMENT * LINE_WORDS;
const A_LINES = BLOCK_ROWS * A_PARTS;
const B_LINES = BLOCK_COLUMNS * B_PARTS;
const A_WORDS = A_LINES * LINE_WORDS;
const B_WORDS = B_LINES * LINE_WORDS;
const A_LOADS = (A_WORDS + THREADS - 1u) / THREADS;
const B_LOADS = (B_WORDS + THREADS - 1u) / THREADS;
// An odd number of words spreads a fragment's lines over the memory banks. The largest block has
// no room for that within 32 KiB if both operands have two parts.
const PITCH = 2u * (LINE_WORDS | u32(A_LINES + B_LINES < 512u));

var<workgroup> staged: array<vec4<f16>, (A_LINES + B_LINES) * PITCH>;

var<private> a_next: array<vec4u, A_LOADS>;
var<private> b_next: array<vec4u, B_LOADS>;

// Where a word of a block's step lies in its operand. The parts of a fragment are adjacent.
fn word_at(line: u32, word: u32, parts: u32, step: Step) -> u32 {
    let run = parts * FRAGMENT_WORDS;
    return packed_at(line, word / run, step) * run + word % run;
}

fn stage(word: u32, bits: vec4u) {
    let slot = word / LINE_WORDS * PITCH + word % LINE_WORDS * 2u;
    staged[slot] = bitcast<vec4<f16>>(bits.xy);
    staged[slot + 1u] = bitcast<vec4<f16>>(bits.zw);
}

// Only loads, so that nothing waits for them until the next step. Spare threads repeat others.
fn fetch_step(step: Step, thread: u32) {
    for (var load = 0u; load < A_LOADS; load++) {
        a_next[load] = a_words[word_at(step.corner.y, (load * THREADS + thread) % A_WORDS, A_PARTS, step)];
    }
    for (var load = 0u; load < B_LOADS; load++) {
        b_next[load] = b_words[word_at(step.corner.x, (load * THREADS + thread) % B_WORDS, B_PARTS, step)];
    }
}

fn begin_step(step: Step, thread: u32) {
    for (var load = 0u; load < A_LOADS; load++) {
        if A_WORDS >= THREADS || thread < A_WORDS {
            stage(load * THREADS + thread, a_next[load]);
        }
    }
    for (var load = 0u; load < B_LOADS; load++) {
        if B_WORDS >= THREADS || thread < B_WORDS {
            stage(A_WORDS + load * THREADS + thread, b_next[load]);
        }
    }
    workgroupBarrier();
    fetch_step(Step(step.corner, min(step.index + 1u, (job.depth - 1u) / FRAGMENT)), thread);
}

fn end_step() {
    workgroupBarrier();
}

fn load_a(step: Step, fragment: u32, part: u32) -> FragmentA {
    return coopLoadT<FragmentA>(&staged[(fragment * A_PARTS + part) * FRAGMENT * PITCH], PITCH);
}

fn load_b(step: Step, fragment: u32, part: u32) -> FragmentB {
    return coopLoad<FragmentB>(&staged[(A_LINES + (fragment * B_PARTS + part) * FRAGMENT) * PITCH], PITCH);
}
