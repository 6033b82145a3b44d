// The product on tensor cores, from operands that pack.wgsl laid out. Four subgroups stand two by
// two, and each sums OWN_ROWS x 4 fragments. Fragments are contiguous and padded, so they are
// loaded straight from the cache, and the main loop has no barrier.

@group(1) @binding(0) var<storage, read> a_values: array<f16>;
@group(1) @binding(1) var<storage, read> b_values: array<f16>;
@group(1) @binding(2) var<storage, read> a_scales: array<f32>;
@group(1) @binding(3) var<storage, read> b_scales: array<f32>;

struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_id) subgroup: u32,
}

const AREA = FRAGMENT * FRAGMENT;
const A_PARTS = 2u - A_HALF;
const B_PARTS = 2u - B_HALF;
// A strip is one row of fragments from each subgroup. A thread takes its sums from one row of it.
const STRIP_ROWS = 2u * FRAGMENT;
const THREADS_ACROSS = THREADS / STRIP_ROWS;
const PITCH = BLOCK_COLUMNS + 4u;
const_assert BLOCK_COLUMNS == 8u * FRAGMENT && (OWN_ROWS == 2u || OWN_ROWS == 4u);

// Elements of a fragment can be read only from memory. Metal needs a scalar array.
var<workgroup> strip: array<f32, STRIP_ROWS * PITCH>;

// Of an f16 operand, `low` repeats `high` and is never used.
struct PartsA { high: FragmentA, low: FragmentA }
struct PartsB { high: FragmentB, low: FragmentB }
struct FourB { first: PartsB, second: PartsB, third: PartsB, fourth: PartsB }
struct FourSums { first: Sum, second: Sum, third: Sum, fourth: Sum }

fn own_row(thread: u32, row: u32) -> u32 {
    return row * STRIP_ROWS + thread / THREADS_ACROSS;
}

fn load_a(fragment: u32) -> PartsA {
    let high = fragment * A_PARTS * AREA;
    let low = high + (A_PARTS - 1u) * AREA;
    return PartsA(coopLoadT<FragmentA>(&a_values[high], FRAGMENT), coopLoadT<FragmentA>(&a_values[low], FRAGMENT));
}

fn load_b(fragment: u32) -> PartsB {
    let high = fragment * B_PARTS * AREA;
    let low = high + (B_PARTS - 1u) * AREA;
    return PartsB(coopLoad<FragmentB>(&b_values[high], FRAGMENT), coopLoad<FragmentB>(&b_values[low], FRAGMENT));
}

// Small terms first. The product of two low parts is below f32's precision.
fn add_parts(start: Sum, a: PartsA, b: PartsB) -> Sum {
    var sum = start;
    if A_PARTS == 2u {
        sum = coopMultiplyAdd(a.low, b.high, sum);
    }
    if B_PARTS == 2u {
        sum = coopMultiplyAdd(a.high, b.low, sum);
    }
    return coopMultiplyAdd(a.high, b.high, sum);
}

fn add_row(row: FourSums, a: PartsA, b: FourB) -> FourSums {
    return FourSums(
        add_step(row.first, a, b.first),
        add_step(row.second, a, b.second),
        add_step(row.third, a, b.third),
        add_step(row.fourth, a, b.fourth),
    );
}

// Hands a strip of sums out to the threads, and undoes the scaling.
fn keep(four: FourSums, row: u32, corner: vec2u, place: vec2u, thread: u32) {
    let first = place.y * FRAGMENT * PITCH + place.x * 4u * FRAGMENT;
    coopStoreT(four.first, &strip[first], PITCH);
    coopStoreT(four.second, &strip[first + FRAGMENT], PITCH);
    coopStoreT(four.third, &strip[first + 2u * FRAGMENT], PITCH);
    coopStoreT(four.fourth, &strip[first + 3u * FRAGMENT], PITCH);
    workgroupBarrier();
    let row_scale = a_scales[corner.y + own_row(thread, row)];
    for (var quad = 0u; quad < OWN_QUADS; quad++) {
        let at = thread / THREADS_ACROSS * PITCH + own_column(thread, quad);
        let column = corner.x + own_column(thread, quad);
        let scales = vec4(b_scales[column], b_scales[column + 1u], b_scales[column + 2u], b_scales[column + 3u]);
        sums[row][quad] = vec4(strip[at], strip[at + 1u], strip[at + 2u], strip[at + 3u]) * row_scale * scales;
    }
    workgroupBarrier();
}

fn sum_block(corner: vec2u, thread: Thread) {
    // If the driver picks narrower subgroups, there are more than four, and the rest repeat them.
    let place = vec2(thread.subgroup % 2u, thread.subgroup / 2u % 2u);
    let steps = (job.depth + FRAGMENT - 1u) / FRAGMENT;
    let a_first = (corner.y / FRAGMENT + place.y) * steps;
    let b_first = (corner.x / FRAGMENT + place.x * 4u) * steps;

    // Named sums stay in registers whether or not the compiler unrolls a loop.
    let zeros = FourSums(Sum(), Sum(), Sum(), Sum());
    var first = zeros;
    var second = zeros;
    var third = zeros;
    var fourth = zeros;
    for (var done = 0u; done < steps; done++) {
        let a = a_first + done;
        let at = b_first + done;
        let b = FourB(load_b(at), load_b(at + steps), load_b(at + 2u * steps), load_b(at + 3u * steps));
        first = add_row(first, load_a(a), b);
        second = add_row(second, load_a(a + 2u * steps), b);
        if OWN_ROWS == 4u {
            third = add_row(third, load_a(a + 4u * steps), b);
            fourth = add_row(fourth, load_a(a + 6u * steps), b);
        }
    }
    keep(first, 0u, corner, place, thread.index);
    keep(second, 1u, corner, place, thread.index);
    if OWN_ROWS == 4u {
        keep(third, 2u, corner, place, thread.index);
        keep(fourth, 3u, corner, place, thread.index);
    }
}
