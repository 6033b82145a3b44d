// Reads part of an f16 or f32 tile, one value at a time and from any column.

@group(0) @binding(0) var<storage, read> source: array<u32>;

fn source_value(row: u32, column: u32) -> f32 {
    let index = job.source_first + row * job.source_stride + column;
    if job.source_half != 0u {
        let pair = unpack2x16float(source[index / 2u]);
        return select(pair.x, pair.y, index % 2u == 1u);
    }
    return bitcast<f32>(source[index]);
}
