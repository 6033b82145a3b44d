// Enters one view in another. A symmetric source is read from its lower triangle.

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let at = group_at(id) * SIDE + thread.xy;
    if at.y < job.rows && at.x < job.columns {
        let read = select(at, at.yx, job.symmetric != 0u && at.x > at.y);
        enter(at.y, at.x, source_value(read.y, read.x));
    }
}
