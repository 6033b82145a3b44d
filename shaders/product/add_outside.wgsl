// Tensor cores round their sums towards zero, which would bias a long sum of one sign, as most of
// a Gram matrix is. So each step starts from zero and is added with ordinary f32 rounding.
fn add_step(sum: Sum, a: PartsA, b: PartsB) -> Sum {
    return sum + add_parts(Sum(), a, b);
}
