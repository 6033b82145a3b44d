// Turns the dot products of two sets of f16 points, which cross.wgsl has made, into Euclidean
// distances in place. Near points are subtracted instead, as |a|² + |b|² - 2ab would cancel.

@group(0) @binding(0) var<storage, read> a_words: array<vec4u>;
@group(0) @binding(1) var<storage, read> b_words: array<vec4u>;
// The points' squared lengths.
@group(0) @binding(2) var<storage, read> a_lengths: array<f32>;
@group(0) @binding(3) var<storage, read> b_lengths: array<f32>;
@group(0) @binding(4) var<storage, read_write> entries: array<f32>;

// The values in a word.
const WORD = 8u;

// Four values from the column `first` on. A row's padding may hold anything, and reads as zeros.
fn quad(pairs: vec2u, first: u32, columns: u32) -> vec4f {
    let values = vec4(unpack2x16float(pairs.x), unpack2x16float(pairs.y));
    return select(vec4f(), values, first + vec4(0u, 1u, 2u, 3u) < vec4(columns));
}

fn squared_differences(row: u32, column: u32) -> f32 {
    let words = (vec2(job.a_columns, job.b_columns) + WORD - 1u) / WORD;
    var sums = vec4f();
    for (var word = 0u; word < max(words.x, words.y); word++) {
        let a = a_words[row * words.x + min(word, words.x - 1u)];
        let b = b_words[column * words.y + min(word, words.y - 1u)];
        let first = word * WORD;
        let low = quad(a.xy, first, job.a_columns) - quad(b.xy, first, job.b_columns);
        let high = quad(a.zw, first + 4u, job.a_columns) - quad(b.zw, first + 4u, job.b_columns);
        sums += low * low + high * high;
    }
    return sums.x + sums.y + sums.z + sums.w;
}

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let at = group_at(id) * SIDE + thread.xy;
    if at.x >= job.columns || at.y >= job.rows {
        return;
    }
    let entry = at.y * job.stride + at.x;
    if job.lower != 0u && at.x >= at.y {
        entries[entry] = 0.0;
        return;
    }
    let both = a_lengths[at.y] + b_lengths[at.x];
    var squared = both - 2.0 * entries[entry];
    if squared < bitcast<f32>(NEAR) * both {
        squared = squared_differences(at.y, at.x);
    }
    entries[entry] = sqrt(squared);
}
