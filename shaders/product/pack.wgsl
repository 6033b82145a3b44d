// Lays an operand out for cooperative.wgsl: as zero-padded square f16 fragments, each contiguous,
// ordered by lines, then depth, then part.
//
// An f16 operand has one part. An f32 line is scaled by a power of two so that its largest value
// lies in [2^13, 2^14), and split into a high and a low part. Together they keep 22 bits of each
// value, or 2^-38 of the line's largest if that is coarser.

@group(0) @binding(1) var<storage, read_write> pairs: array<u32>;
@group(0) @binding(2) var<storage, read_write> scales: array<f32>;

const LANES = 32u;
const TOP_EXPONENT = 13u;

// The biased exponent of each line's largest value.
var<workgroup> exponents: array<atomic<u32>, LINES>;

fn value(line: u32, depth: u32) -> f32 {
    if line >= job.lines || depth >= job.depth {
        return 0.0;
    }
    let at = select(vec2(line, depth), vec2(depth, line), job.down != 0u);
    return source_value(at.x, at.y);
}

fn power_of_two(biased_exponent: u32) -> f32 {
    return bitcast<f32>(biased_exponent << 23u);
}

// Rounds to f16's 11 bits with integers, as compilers drop a conversion there and back.
fn high_part(values: vec2f) -> vec2f {
    return bitcast<vec2f>((bitcast<vec2u>(values) + 0x1000u) & vec2(0xffffe000u));
}

@compute @workgroup_size(LINES * LANES)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    // Neighbouring threads read neighbouring values.
    let down = job.down != 0u;
    let slot = select(thread / LANES, thread % LINES, down);
    let lane = select(thread % LANES, thread / LINES, down);
    let line = group_at(id).x * LINES + slot;
    let split = job.source_half == 0u;

    if lane == 0u {
        // The floor keeps both the scale and its inverse normal.
        atomicStore(&exponents[slot], select(127u, 1u, split) + TOP_EXPONENT);
    }
    workgroupBarrier();
    if split {
        var largest = 0.0;
        for (var depth = lane; depth < job.depth; depth += LANES) {
            largest = max(largest, abs(value(line, depth)));
        }
        atomicMax(&exponents[slot], bitcast<u32>(largest) >> 23u);
    }
    workgroupBarrier();
    let exponent = atomicLoad(&exponents[slot]) - TOP_EXPONENT;
    if lane == 0u {
        scales[line] = power_of_two(exponent);
    }

    let side = job.fragment;
    let steps = (job.depth + side - 1u) / side;
    let parts = select(1u, 2u, split);
    for (var depth = 2u * lane; depth < steps * side; depth += 2u * LANES) {
        let scaled = vec2(value(line, depth), value(line, depth + 1u)) * power_of_two(254u - exponent);
        let high = high_part(scaled);
        let fragment = (line / side * steps + depth / side) * parts;
        let index = (fragment * side + line % side) * side + depth % side;
        pairs[index / 2u] = pack2x16float(high);
        if split {
            pairs[(index + side * side) / 2u] = pack2x16float(scaled - high);
        }
    }
}
