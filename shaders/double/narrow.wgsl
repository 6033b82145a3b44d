// Rounds a view to an f32 tile.

@group(0) @binding(0) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let at = group_at(id) * SIDE + thread.xy;
    if at.y < job.rows && at.x < job.columns {
        out[at.y * job.stride + at.x] = f32(source_value(at.y, at.x));
    }
}
