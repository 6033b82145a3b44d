// The search's last step: folds the blocks of rank.wgsl into the standings, in the candidates'
// order, so that the first of equal rivals wins.

@group(0) @binding(0) var<storage, read> partials: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> standings: array<f32>;

@compute @workgroup_size(ROWS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group_at(id).x * ROWS + thread;
    if row >= job.rows {
        return;
    }
    let standing = row * STANDING;
    var best = vec2(standings[standing + RIVAL_SCORE], standings[standing + RIVAL]);
    var ahead = standings[standing + AHEAD];
    for (var block = 0u; block < job.blocks; block++) {
        let found = partials[block * job.rows + row];
        best = select(best, found.xy, found.x > best.x);
        ahead += found.z;
    }
    standings[standing + RIVAL_SCORE] = best.x;
    standings[standing + RIVAL] = best.y;
    standings[standing + AHEAD] = ahead;
}
