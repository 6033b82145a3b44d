// Writes a block of the product to an f32 tile, or adds it to the sums over earlier depths.

@group(0) @binding(0) var<storage, read_write> product: array<vec4f>;

fn store_block(corner: vec2u, thread: u32, add: bool) {
    for (var own = 0u; own < OWN_ROWS; own++) {
        let row = corner.y + own_row(thread, own);
        for (var quad = 0u; quad < OWN_QUADS; quad++) {
            let column = corner.x + own_column(thread, quad);
            // Rows are padded to whole vectors.
            if row < job.a_lines && column < job.b_lines {
                let at = ((job.first_row + row) * job.stride + column) / 4u;
                var sum = sums[own][quad];
                if add {
                    sum += product[at];
                }
                product[at] = sum;
            }
        }
    }
}
