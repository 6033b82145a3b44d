// Tensor cores round their sums towards zero, which would bias a long sum of one sign, as most of
// a Gram matrix is. So each step starts from zero and is added with ordinary f32 rounding.
fn add_step(sum: Sum, a: FragmentA, a_low: FragmentA, b: FragmentB, b_low: FragmentB) -> Sum {
    return sum + add_parts(Sum(), a, a_low, b, b_low);
}
