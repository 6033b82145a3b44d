// The product on any device. The workgroup stages STEP values of each of its lines in workgroup
// memory, and each thread sums up to 8 x 8 entries in registers while the next values arrive.

@group(1) @binding(0) var<storage, read> a_words: array<vec4u>;
@group(1) @binding(1) var<storage, read> b_words: array<vec4u>;

// Subgroups play no part here.
struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) index: u32,
}

const THREADS_ACROSS = 16u;
const A_QUADS = BLOCK_ROWS / 4u;
const B_QUADS = BLOCK_COLUMNS / 4u;
// Each loading thread moves a square of 4 lines by 4 depths, so it writes only whole vectors.
const A_LOADERS = A_QUADS * STEP / 4u;
const B_LOADERS = B_QUADS * STEP / 4u;
const_assert A_LOADERS + B_LOADERS <= THREADS && OWN_ROWS <= 8u && OWN_QUADS <= 2u;

var<workgroup> staged: array<vec4f, (A_QUADS + B_QUADS) * STEP>;

struct Operand {
    // In 16-byte words.
    first: u32,
    stride: u32,
    lines: u32,
    // Whether a line runs down a column of the tile.
    down: bool,
    half: bool,
    // Its share of `staged`.
    quads: u32,
    offset: u32,
}

fn own_row(thread: u32, row: u32) -> u32 {
    return (row / 4u * (THREADS / THREADS_ACROSS) + thread / THREADS_ACROSS) * 4u + row % 4u;
}

// The exclusive or spreads the writes of a transposed square over the memory banks.
fn slot(operand: Operand, quad: u32, depth: u32) -> u32 {
    return operand.offset + depth * operand.quads + (quad ^ (depth / 4u * 2u));
}

// The first line and depth of a loader's square. Neighbours read neighbouring words.
fn square(operand: Operand, loader: u32) -> vec2u {
    if operand.down {
        return 4u * vec2(loader % operand.quads, loader / operand.quads);
    }
    return 4u * vec2(loader / (STEP / 4u), loader % (STEP / 4u));
}

// The four words that hold a square. Past an edge, the last row or column stands in.
fn words(operand: Operand, square: vec2u) -> vec4u {
    let size = vec2(operand.lines, job.depth);
    let last = select(size, size.yx, operand.down) - 1u;
    let at = select(square, square.yx, operand.down);
    let rows = min(at.x + vec4(0u, 1u, 2u, 3u), vec4(last.x));
    return operand.first + rows * operand.stride + min(at.y, last.y) / select(4u, 8u, operand.half);
}

fn widen(operand: Operand, word: vec4u, square: vec2u) -> vec4f {
    if operand.half {
        let column = select(square.y, square.x, operand.down);
        let pairs = select(word.xy, word.zw, column % 8u != 0u);
        return vec4(unpack2x16float(pairs.x), unpack2x16float(pairs.y));
    }
    return bitcast<vec4f>(word);
}

fn stage(operand: Operand, loaded: array<vec4u, 4>, square: vec2u, start: u32) {
    var values = mat4x4f(
        widen(operand, loaded[0], square),
        widen(operand, loaded[1], square),
        widen(operand, loaded[2], square),
        widen(operand, loaded[3], square),
    );
    if !operand.down {
        values = transpose(values);
    }
    let inside = start + square.y + vec4(0u, 1u, 2u, 3u) < vec4(job.depth);
    let first = slot(operand, square.x / 4u, square.y);
    staged[first] = select(vec4f(), values[0], inside.x);
    staged[first + operand.quads] = select(vec4f(), values[1], inside.y);
    staged[first + 2u * operand.quads] = select(vec4f(), values[2], inside.z);
    staged[first + 3u * operand.quads] = select(vec4f(), values[3], inside.w);
}

// Only loads, so that nothing waits for them until the next step.
fn load(a_at: vec4u, b_at: vec4u, thread: u32) -> array<vec4u, 4> {
    var loaded: array<vec4u, 4>;
    if thread < A_LOADERS {
        loaded = array(a_words[a_at.x], a_words[a_at.y], a_words[a_at.z], a_words[a_at.w]);
    } else if thread < A_LOADERS + B_LOADERS {
        loaded = array(b_words[b_at.x], b_words[b_at.y], b_words[b_at.z], b_words[b_at.w]);
    }
    return loaded;
}

fn add_outer(sum: mat4x4f, a: vec4f, b: vec4f) -> mat4x4f {
    return mat4x4f(fma(a.xxxx, b, sum[0]), fma(a.yyyy, b, sum[1]), fma(a.zzzz, b, sum[2]), fma(a.wwww, b, sum[3]));
}

fn keep(sum: mat4x4f, row: u32, quad: u32) {
    if row < OWN_ROWS && quad < OWN_QUADS {
        sums[row][quad] = sum[0];
        sums[row + 1u][quad] = sum[1];
        sums[row + 2u][quad] = sum[2];
        sums[row + 3u][quad] = sum[3];
    }
}

fn sum_block(corner: vec2u, thread: Thread, first: u32, end: u32) {
    let a = Operand(job.a_first, job.a_stride, job.a_lines, A_DOWN != 0u, A_HALF != 0u, A_QUADS, 0u);
    let b = Operand(job.b_first, job.b_stride, job.b_lines, B_DOWN != 0u, B_HALF != 0u, B_QUADS, A_QUADS * STEP);
    let a_square = square(a, thread.index);
    let b_square = square(b, thread.index - A_LOADERS);
    let a_from = a_square + vec2(corner.y, 0u);
    let b_from = b_square + vec2(corner.x, 0u);
    let across = thread.index % THREADS_ACROSS;
    let down = thread.index / THREADS_ACROSS;

    // Named sums stay in registers whether or not the compiler unrolls a loop.
    var top_left = mat4x4f();
    var top_right = mat4x4f();
    var bottom_left = mat4x4f();
    var bottom_right = mat4x4f();
    var loaded = load(words(a, a_from + vec2(0u, first)), words(b, b_from + vec2(0u, first)), thread.index);
    for (var start = first; start < end; start += STEP) {
        if thread.index < A_LOADERS {
            stage(a, loaded, a_square, start);
        } else if thread.index < A_LOADERS + B_LOADERS {
            stage(b, loaded, b_square, start);
        }
        workgroupBarrier();
        let next = vec2(0u, start + STEP);
        loaded = load(words(a, a_from + next), words(b, b_from + next), thread.index);
        for (var depth = 0u; depth < STEP; depth++) {
            let top = staged[slot(a, down, depth)];
            let left = staged[slot(b, across, depth)];
            // In a smaller block these repeat the two above, and the compiler drops their sums.
            let bottom = staged[slot(a, down + A_QUADS - THREADS / THREADS_ACROSS, depth)];
            let right = staged[slot(b, across + B_QUADS - THREADS_ACROSS, depth)];
            top_left = add_outer(top_left, top, left);
            top_right = add_outer(top_right, top, right);
            bottom_left = add_outer(bottom_left, bottom, left);
            bottom_right = add_outer(bottom_right, bottom, right);
        }
        workgroupBarrier();
    }
    keep(top_left, 0u, 0u);
    keep(top_right, 0u, 1u);
    keep(bottom_left, 4u, 0u);
    keep(bottom_right, 4u, 1u);
}
