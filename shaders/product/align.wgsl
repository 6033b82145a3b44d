// Copies columns that start inside a 16-byte word to a tile of their own, for vector loads.

@group(0) @binding(1) var<storage, read_write> aligned: array<f32>;

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let at = group_at(id) * SIDE + thread.xy;
    if at.x < job.columns && at.y < job.rows {
        aligned[at.y * job.stride + at.x] = source_value(at.y, at.x);
    }
}
