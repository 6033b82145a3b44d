// Part of every shader. The host declares `job`, which holds a kernel's numbers, and every
// constant in capitals that no shader declares (src/backend/gpu/shader.rs).

// A workgroup's place in the whole grid, which the host may launch in several pieces.
fn group_at(id: vec3u) -> vec2u {
    return id.xy + vec2(job.first_group_x, job.first_group_y);
}
