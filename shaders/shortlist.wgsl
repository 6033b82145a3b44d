// What rank_rough.wgsl leaves for rank_rescore.wgsl, for each row and block of candidates.

// The words of a mask, which has a bit for each candidate of the widest block.
const MASK = 4u;

struct Shortlist {
    // The highest rough score of a rival, and how far any rough score may be off.
    best: f32,
    slack: f32,
    // The rivals that are surely ahead of the target.
    ahead: u32,
    // The rivals that may be on either side of the target, and those that may be the block's best.
    level: array<u32, MASK>,
    leading: array<u32, MASK>,
}
