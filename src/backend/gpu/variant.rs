//! The ways of computing a product. No one is fastest on every device.

use std::fmt;

use crate::backend::Task;

/// How a workgroup computes its block of a product. Every kernel runs on every variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub(super) block_rows: u32,
    pub(super) block_columns: u32,
    pub(super) threads: u32,
    /// The values of each line that a portable workgroup stages at a time.
    step: u32,
    pub(super) fragments: Option<Fragments>,
    double: bool,
}

/// The square matrices that a subgroup multiplies in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fragments {
    pub side: u32,
    pub metal: bool,
    /// Whether they hold f32 values, and not f16.
    pub single: bool,
    /// Whether they are loaded through workgroup memory.
    staged: bool,
    /// Whether a thread finds its subgroup from its index, without `subgroup_id`.
    indexed: bool,
    /// Whether the search takes three f16 products, and not one with rescoring.
    split: bool,
}

/// What a variant's name leaves to the device.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    /// The most threads in a subgroup.
    pub lanes: u32,
    /// Whether shaders are translated for Metal.
    pub metal: bool,
}

const USUAL_STEP: u32 = 16;

impl Variant {
    /// The variants that need no optional feature, with 4×4, 8×4 and 8×8 sums a thread. Large
    /// blocks move the least data, and small ones fill a large device with a small tile.
    pub const PORTABLE: [Self; 3] = [
        Self::portable(64, 64),
        Self::portable(128, 64),
        Self::portable(128, 128),
    ];

    /// Stands for the f64 kernels, which have one form and are tried like a variant.
    pub const DOUBLE: Self = Self {
        double: true,
        ..Self::PORTABLE[0]
    };

    /// The cooperative variants that the self-check tries on a device that can run them.
    pub const COOPERATIVE: [&str; 11] = [
        "cooperative8-32x64",
        "cooperative8-64x64",
        "cooperative8-32x64-f32",
        "cooperative8-64x64-f32",
        "cooperative8-64x64-staged-indexed",
        "cooperative16-64x128",
        "cooperative16-128x128",
        "cooperative16-64x128-staged",
        "cooperative16-128x128-staged",
        "cooperative16-64x128-indexed",
        "cooperative16-128x128-staged-indexed",
    ];

    /// What the cooperative variants need of a device.
    pub(super) const FEATURES: wgpu::Features = wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX
        .union(wgpu::Features::SHADER_F16)
        .union(wgpu::Features::SUBGROUP);

    const fn portable(block_rows: u32, block_columns: u32) -> Self {
        Self {
            block_rows,
            block_columns,
            threads: 256,
            step: USUAL_STEP,
            fragments: None,
            double: false,
        }
    }

    /// The variant that is displayed as `name`, if the shaders can be built in that shape.
    pub fn named(name: &str, platform: Platform) -> Option<Self> {
        if name == Self::DOUBLE.to_string() {
            return Some(Self::DOUBLE);
        }
        let words: Vec<&str> = name.split('-').collect();
        let (rows, columns) = words.get(1)?.split_once('x')?;
        let mut variant = Self::portable(rows.parse().ok()?, columns.parse().ok()?);
        if let Some(side) = words[0].strip_prefix("cooperative") {
            variant.threads = 4 * platform.lanes;
            variant.fragments = Some(Fragments {
                side: side.parse().ok()?,
                metal: platform.metal,
                single: words.contains(&"f32"),
                staged: words.contains(&"staged"),
                indexed: words.contains(&"indexed"),
                split: words.contains(&"split"),
            });
        } else if let Some(step) = words.get(2) {
            variant.step = step.strip_prefix("step")?.parse().ok()?;
        }
        Some(variant).filter(|variant| variant.is_possible() && variant.to_string() == name)
    }

    fn is_possible(self) -> bool {
        let rows = self.block_rows;
        let columns = self.block_columns;
        let Some(fragments) = self.fragments else {
            // Each thread loads at most one square of 4 × 4 values.
            return [rows, columns].iter().all(|side| [64, 128].contains(side))
                && [8, 16, 32].contains(&self.step)
                && (rows + columns) * self.step <= 16 * self.threads;
        };
        let side = fragments.side;
        // Each thread takes at least four sums from a strip, which is 2 × 4 fragments.
        [8, 16].contains(&side)
            && [2 * side, 4 * side, 8 * side].contains(&rows)
            && [4 * side, 8 * side].contains(&columns)
            && (2 * side..=2 * side * side).contains(&self.threads)
            && !(fragments.staged && (fragments.metal || fragments.single))
            && !(fragments.split && fragments.single)
    }

    /// The kernels that it is tried on.
    pub fn tasks(self) -> &'static [Task] {
        if self.double {
            &[Task::Solve]
        } else {
            &Task::ALL
        }
    }

    /// Whether the variant runs on tensor cores.
    pub fn is_cooperative(self) -> bool {
        self.fragments.is_some()
    }

    /// Whether the search takes one f16 product, and rescores what that leaves open.
    pub(super) fn searches_roughly(self) -> bool {
        self.fragments.is_some_and(|it| !it.single && !it.split)
    }

    /// The parts that an f16 or f32 operand is split into.
    pub(super) fn parts(self, half: bool, rough: bool) -> usize {
        let narrowed = !half && self.fragments.is_some_and(|it| !it.single);
        1 + usize::from(narrowed && !rough)
    }

    /// The bytes that a kept f16 row takes for each of its own, with the copy for tensor cores.
    pub(super) fn footprint(self) -> usize {
        self.fragments.map_or(1, |it| 2 + usize::from(it.single))
    }

    /// The WGSL that opens a shader of this variant, and the files that then define `sum_block`.
    pub(super) fn source(self, rough: bool) -> (String, Vec<&'static str>) {
        let Some(fragments) = self.fragments else {
            let opening = format!("const STEP = {}u;\n", self.step);
            return (opening, vec!["product/portable"]);
        };
        let side = fragments.side;
        let value = if fragments.single { "f32" } else { "f16" };
        let matrix = format!("coop_mat{side}x{side}");
        let opening = format!(
            "enable f16;\nenable wgpu_cooperative_matrix;\nconst FRAGMENT = {side}u;\n\
             alias Value = {value};\n\
             alias FragmentA = {matrix}<{value}, A>;\nalias FragmentB = {matrix}<{value}, B>;\n\
             alias Sum = {matrix}<f32, C>;\n"
        );
        let either = |first: bool, names: [&'static str; 2]| names[usize::from(!first)];
        let inside = fragments.metal || rough;
        let files = vec![
            "product/cooperative",
            either(fragments.staged, ["product/staged", "product/direct"]),
            either(
                fragments.indexed,
                ["product/by_index", "product/by_subgroup"],
            ),
            either(inside, ["product/add_inside", "product/add_outside"]),
        ];
        (opening, files)
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.double {
            return f.write_str("f64");
        }
        let block = format!("{}x{}", self.block_rows, self.block_columns);
        let Some(fragments) = self.fragments else {
            return match self.step {
                USUAL_STEP => write!(f, "portable-{block}"),
                step => write!(f, "portable-{block}-step{step}"),
            };
        };
        write!(f, "cooperative{}-{block}", fragments.side)?;
        let traits = [
            (fragments.single, "-f32"),
            (fragments.staged, "-staged"),
            (fragments.indexed, "-indexed"),
            (fragments.split, "-split"),
        ];
        let mut present = traits.iter().filter(|(has, _)| *has);
        present.try_for_each(|(_, ending)| f.write_str(ending))
    }
}
