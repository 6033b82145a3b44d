// The product on tensor cores, from operands that pack.wgsl laid out. Four subgroups stand two by
// two, and each sums every second fragment down and across, OWN_ROWS x OWN_COLUMNS in all.
// direct.wgsl or staged.wgsl loads them.
//
// Every matrix is a variable of its own. Structs of them crash some compilers, and arrays stay in
// registers only if loops are unrolled.

@group(1) @binding(2) var<storage, read> a_scales: array<f32>;
@group(1) @binding(3) var<storage, read> b_scales: array<vec4f>;

const OWN_COLUMNS = BLOCK_COLUMNS / (2u * FRAGMENT);
// Elements of a fragment can be read only from memory, so the sums pass through a strip, which is
// two fragments from each subgroup. A thread takes its sums from one row of it.
const STRIP_ROWS = 2u * FRAGMENT;
const STRIP_COLUMNS = 4u * FRAGMENT;
const STRIP_PITCH = STRIP_COLUMNS + 4u;
const THREADS_ACROSS = THREADS / STRIP_ROWS;
const STRIP_QUADS = STRIP_COLUMNS / 4u / THREADS_ACROSS;
const_assert OWN_ROWS <= 4u && (OWN_COLUMNS == 2u || OWN_COLUMNS == 4u) && STRIP_QUADS > 0u;

// Metal needs a scalar array.
var<workgroup> strip: array<f32, STRIP_ROWS * STRIP_PITCH>;

// One fragment's depth of a block.
struct Step {
    corner: vec2u,
    index: u32,
}

fn own_row(thread: u32, row: u32) -> u32 {
    return row * STRIP_ROWS + thread / THREADS_ACROSS;
}

// The number of a fragment in an operand, given its place in the block that starts at `line`.
fn packed_at(line: u32, fragment: u32, step: Step) -> u32 {
    let steps = (job.depth + FRAGMENT - 1u) / FRAGMENT;
    return (line / FRAGMENT + fragment) * steps + step.index;
}

// The length of a line of B, which pack.wgsl puts after the scales. The padding has length 0.
fn b_length(line: u32) -> f32 {
    const SIDE = max(BLOCK_ROWS, BLOCK_COLUMNS);
    let at = (job.b_lines + SIDE - 1u) / SIDE * SIDE + line;
    return b_scales[at / 4u][at % 4u];
}

// Small terms first. The product of two low parts is below f32's precision. Of an operand with
// one part, the low one repeats the high one and is never used.
fn add_parts(start: Sum, a: FragmentA, a_low: FragmentA, b: FragmentB, b_low: FragmentB) -> Sum {
    var sum = start;
    if A_PARTS == 2u {
        sum = coopMultiplyAdd(a_low, b, sum);
    }
    if B_PARTS == 2u {
        sum = coopMultiplyAdd(a, b_low, sum);
    }
    return coopMultiplyAdd(a, b, sum);
}

fn add_row(
    step: Step, fragment: u32,
    s0: ptr<function, Sum>, s1: ptr<function, Sum>, s2: ptr<function, Sum>, s3: ptr<function, Sum>,
    b0: FragmentB, b1: FragmentB, b2: FragmentB, b3: FragmentB,
    low0: FragmentB, low1: FragmentB, low2: FragmentB, low3: FragmentB,
) {
    let a = load_a(step, fragment, 0u);
    let a_low = load_a(step, fragment, A_PARTS - 1u);
    *s0 = add_step(*s0, a, a_low, b0, low0);
    *s1 = add_step(*s1, a, a_low, b1, low1);
    if OWN_COLUMNS == 4u {
        *s2 = add_step(*s2, a, a_low, b2, low2);
        *s3 = add_step(*s3, a, a_low, b3, low3);
    }
}

// Hands a strip of sums out to the threads, and undoes the scaling.
fn keep_strip(left: Sum, right: Sum, row: u32, first_quad: u32, corner: vec2u, place: vec2u, thread: u32) {
    let first = (place.y * STRIP_PITCH + place.x) * FRAGMENT;
    coopStoreT(left, &strip[first], STRIP_PITCH);
    coopStoreT(right, &strip[first + 2u * FRAGMENT], STRIP_PITCH);
    workgroupBarrier();
    let row_scale = a_scales[corner.y + own_row(thread, row)];
    for (var quad = 0u; quad < STRIP_QUADS; quad++) {
        let at = thread / THREADS_ACROSS * STRIP_PITCH + own_column(thread, quad);
        let scaled = vec4(strip[at], strip[at + 1u], strip[at + 2u], strip[at + 3u]);
        let column = corner.x + own_column(thread, first_quad + quad);
        sums[row][first_quad + quad] = scaled * row_scale * b_scales[column / 4u];
    }
    workgroupBarrier();
}

fn keep(s0: Sum, s1: Sum, s2: Sum, s3: Sum, row: u32, corner: vec2u, place: vec2u, thread: u32) {
    keep_strip(s0, s1, row, 0u, corner, place, thread);
    if OWN_COLUMNS == 4u {
        keep_strip(s2, s3, row, STRIP_QUADS, corner, place, thread);
    }
}

fn sum_block(corner: vec2u, thread: Thread, first: u32, end: u32) {
    let place = vec2(quarter_of(thread) % 2u, quarter_of(thread) / 2u);
    // In a narrow block the last two repeat the first two, and the compiler drops their loads.
    let across = place.x + 2u * (vec4(0u, 1u, 2u, 3u) % OWN_COLUMNS);

    var s00 = Sum();
    var s01 = Sum();
    var s02 = Sum();
    var s03 = Sum();
    var s10 = Sum();
    var s11 = Sum();
    var s12 = Sum();
    var s13 = Sum();
    var s20 = Sum();
    var s21 = Sum();
    var s22 = Sum();
    var s23 = Sum();
    var s30 = Sum();
    var s31 = Sum();
    var s32 = Sum();
    var s33 = Sum();
    fetch_step(Step(corner, first / FRAGMENT), thread.index);
    for (var index = first / FRAGMENT; index * FRAGMENT < end; index++) {
        let step = Step(corner, index);
        begin_step(step, thread.index);
        let b0 = load_b(step, across[0], 0u);
        let b1 = load_b(step, across[1], 0u);
        let b2 = load_b(step, across[2], 0u);
        let b3 = load_b(step, across[3], 0u);
        let low0 = load_b(step, across[0], B_PARTS - 1u);
        let low1 = load_b(step, across[1], B_PARTS - 1u);
        let low2 = load_b(step, across[2], B_PARTS - 1u);
        let low3 = load_b(step, across[3], B_PARTS - 1u);
        add_row(step, place.y, &s00, &s01, &s02, &s03, b0, b1, b2, b3, low0, low1, low2, low3);
        if OWN_ROWS > 1u {
            add_row(step, place.y + 2u, &s10, &s11, &s12, &s13, b0, b1, b2, b3, low0, low1, low2, low3);
        }
        if OWN_ROWS > 2u {
            add_row(step, place.y + 4u, &s20, &s21, &s22, &s23, b0, b1, b2, b3, low0, low1, low2, low3);
            add_row(step, place.y + 6u, &s30, &s31, &s32, &s33, b0, b1, b2, b3, low0, low1, low2, low3);
        }
        end_step();
    }
    keep(s00, s01, s02, s03, 0u, corner, place, thread.index);
    if OWN_ROWS > 1u {
        keep(s10, s11, s12, s13, 1u, corner, place, thread.index);
    }
    if OWN_ROWS > 2u {
        keep(s20, s21, s22, s23, 2u, corner, place, thread.index);
        keep(s30, s31, s32, s33, 3u, corner, place, thread.index);
    }
}
