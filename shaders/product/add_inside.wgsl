// For Metal, whose matrices can be added only as part of a product.
fn add_step(sum: Sum, a: PartsA, b: PartsB) -> Sum {
    return add_parts(sum, a, b);
}
