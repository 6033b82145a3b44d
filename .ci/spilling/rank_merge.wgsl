// Keeps more values alive than any GPU has registers, so that .ci/gpu can see a spill caught.

@group(0) @binding(0) var<storage, read_write> values: array<u32>;

@compute @workgroup_size(ROWS)
fn main(@builtin(local_invocation_index) thread: u32) {
    var kept: array<u32, 1024>;
    for (var at = 0u; at < job.rows; at++) {
        kept[values[at + thread] % 1024u] += at;
    }
    values[thread] = kept[values[thread] % 1024u];
}
