// Each subgroup loads its fragments straight from the cache, so the main loop has no barrier.

@group(1) @binding(0) var<storage, read> a_values: array<Value>;
@group(1) @binding(1) var<storage, read> b_values: array<Value>;

const AREA = FRAGMENT * FRAGMENT;

fn fetch_step(step: Step, thread: u32) {}

fn begin_step(step: Step, thread: u32) {}

fn end_step() {}

fn load_a(step: Step, fragment: u32, part: u32) -> FragmentA {
    let at = packed_at(step.corner.y, fragment, step) * A_PARTS + part;
    return coopLoadT<FragmentA>(&a_values[at * AREA], FRAGMENT);
}

fn load_b(step: Step, fragment: u32, part: u32) -> FragmentB {
    let at = packed_at(step.corner.x, fragment, step) * B_PARTS + part;
    return coopLoad<FragmentB>(&b_values[at * AREA], FRAGMENT);
}
