// Lays an operand out for portable.wgsl: as f32 rows that each start on a 16-byte word.

@group(0) @binding(1) var<storage, read_write> aligned: array<f32>;

fn lay_out(group: u32, thread: u32) {
    let size = select(vec2(job.lines, job.depth), vec2(job.depth, job.lines), job.down != 0u);
    let row = group * LINES + thread / LANES;
    if row < size.x {
        for (var column = thread % LANES; column < size.y; column += LANES) {
            aligned[row * job.stride + column] = source_value(row, column);
        }
    }
}
