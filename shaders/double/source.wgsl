// Reads a view of a tile of any precision. The tile is bound twice, as WGSL cannot make an f64 of
// two words.

@group(1) @binding(0) var<storage, read> words: array<u32>;
@group(1) @binding(1) var<storage, read> doubles: array<f64>;

fn source_value(row: u32, column: u32) -> f64 {
    let index = job.source_first + row * job.source_down + column * job.source_across;
    if job.source_bytes == 8u {
        return doubles[index];
    }
    if job.source_bytes == 4u {
        return f64(bitcast<f32>(words[index]));
    }
    let pair = unpack2x16float(words[index / 2u]);
    return f64(select(pair.x, pair.y, index % 2u == 1u));
}
