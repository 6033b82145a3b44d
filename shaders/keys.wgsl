// Scores as integers, as there are no atomics for floats.

const SIGN = 0x80000000u;

// An integer that sorts as the score does, with both zeros alike.
fn key_of(score: f32) -> u32 {
    let bits = bitcast<u32>(score);
    return select(bits | SIGN, ~bits, bits > SIGN);
}

fn score_of(key: u32) -> f32 {
    return bitcast<f32>(select(~key, key ^ SIGN, key >= SIGN));
}
