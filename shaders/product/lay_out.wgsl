// Lays an operand out with align.wgsl or pack.wgsl, and does nothing else.

@compute @workgroup_size(LINES * LANES)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    lay_out(group_at(id).x, thread);
}
