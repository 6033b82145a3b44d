// The driver says which subgroup a thread is in.

struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_id) subgroup: u32,
}

// If the driver picks narrower subgroups, there are more than four, and the rest repeat them.
fn quarter_of(thread: Thread) -> u32 {
    return thread.subgroup % 4u;
}
