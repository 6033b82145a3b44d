// Adds the rows of each group, each times its factor, to that group's row of the result.

// The group's row of the result, and the start and the end of its members.
@group(0) @binding(1) var<storage, read> groups: array<vec4u>;
@group(0) @binding(2) var<storage, read> members: array<u32>;
@group(0) @binding(3) var<storage, read> factors: array<f64>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let group = groups[group_at(id).y];
    let column = group_at(id).x * THREADS + thread;
    if column < job.columns {
        var sum = f64(0);
        for (var member = group.y; member < group.z; member++) {
            let row = members[member];
            sum += factors[row] * source_value(row, column);
        }
        enter(group.x, column, sum);
    }
}
