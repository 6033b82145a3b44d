// An experiment: what it costs to add each step outside the tensor cores. This rounds worse.
fn add_step(sum: Sum, a: FragmentA, a_low: FragmentA, b: FragmentB, b_low: FragmentB) -> Sum {
    return add_parts(sum, a, a_low, b, b_low);
}
