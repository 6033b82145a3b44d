// For a rough product, whose bound allows for any rounding, and for Metal, whose matrices can be
// added only as part of a product.
fn add_step(sum: Sum, a: FragmentA, a_low: FragmentA, b: FragmentB, b_low: FragmentB) -> Sum {
    return add_parts(sum, a, a_low, b, b_low);
}
