// Lays an operand out for cooperative.wgsl: as zero-padded square fragments, each contiguous,
// ordered by lines, then depth, then part.
//
// For f16 fragments, an f32 line is scaled by a power of two so that its largest value lies in
// [2^13, 2^14). Its high part keeps 11 bits of each value. With a low part it keeps 22, or 2^-38 of
// the line's largest if that is coarser. All other operands are copied as they are.

@group(0) @binding(1) var<storage, read_write> packed: array<u32>;
// Each line's scale and then, from `job.padded` on, its length.
@group(0) @binding(2) var<storage, read_write> scales: array<f32>;

const TOP_EXPONENT = 13u;

// The biased exponent of each line's largest value.
var<workgroup> exponents: array<atomic<u32>, LINES>;
var<workgroup> squares: array<array<f32, LANES>, LINES>;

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

fn lay_out(group: u32, thread: u32) {
    // Neighbouring threads read neighbouring values.
    let down = job.down != 0u;
    let slot = select(thread / LANES, thread % LINES, down);
    let lane = select(thread % LANES, thread / LINES, down);
    let line = group * LINES + slot;
    let narrowed = job.source_half == 0u && job.single == 0u;

    if lane == 0u {
        // The floor keeps both the scale and its inverse normal.
        atomicStore(&exponents[slot], select(127u, 1u, narrowed) + TOP_EXPONENT);
    }
    workgroupBarrier();
    if narrowed {
        var largest = 0.0;
        for (var depth = lane; depth < job.depth; depth += LANES) {
            largest = max(largest, abs(value(line, depth)));
        }
        atomicMax(&exponents[slot], bitcast<u32>(largest) >> 23u);
    }
    workgroupBarrier();
    let exponent = atomicLoad(&exponents[slot]) - TOP_EXPONENT;

    let side = job.fragment;
    let steps = (job.depth + side - 1u) / side;
    var square = 0.0;
    for (var depth = 2u * lane; depth < steps * side; depth += 2u * LANES) {
        let scaled = vec2(value(line, depth), value(line, depth + 1u)) * power_of_two(254u - exponent);
        let fragment = (line / side * steps + depth / side) * job.parts;
        let index = (fragment * side + line % side) * side + depth % side;
        square += dot(scaled, scaled);
        if job.single != 0u {
            packed[index] = bitcast<u32>(scaled.x);
            packed[index + 1u] = bitcast<u32>(scaled.y);
        } else {
            let high = high_part(scaled);
            packed[index / 2u] = pack2x16float(high);
            if job.parts == 2u {
                packed[(index + side * side) / 2u] = pack2x16float(scaled - high);
            }
        }
    }
    squares[slot][lane] = square;
    workgroupBarrier();
    if lane == 0u {
        for (var other = 1u; other < LANES; other++) {
            square += squares[slot][other];
        }
        scales[line] = power_of_two(exponent);
        scales[job.padded + line] = sqrt(square) * power_of_two(exponent);
    }
}
