// Does without `subgroup_id`, whose capability is reported to crash an NVIDIA compiler beside
// cooperative matrices. It takes subgroups to be runs of adjacent threads. Vulkan does not promise
// that, and the self-check strikes the variant off where it is not so.

struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) index: u32,
}

// If the driver picks narrower subgroups, those of one quarter repeat each other.
fn quarter_of(thread: Thread) -> u32 {
    return thread.index / (THREADS / 4u);
}
