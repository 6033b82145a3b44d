//! The ways of computing a product. No one is fastest on every device.

use std::fmt;

/// How a workgroup computes its block of a product. Every kernel runs on every variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub(super) block_rows: u32,
    pub(super) block_columns: u32,
    pub(super) threads: u32,
    pub(super) fragments: Option<Fragments>,
}

/// The square matrices that a subgroup multiplies in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fragments {
    pub side: u32,
    pub metal: bool,
}

/// The values of each line that a portable workgroup stages at a time.
const STEP: u32 = 16;

impl Variant {
    /// The variants that need no optional feature, with 4×4, 8×4 and 8×8 sums a thread. Large
    /// blocks move the least data, and small ones fill a large device with a small tile.
    pub const PORTABLE: [Self; 3] = [
        Self::portable(64, 64),
        Self::portable(128, 64),
        Self::portable(128, 128),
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
            fragments: None,
        }
    }

    /// The variants for fragments of `side` × `side` and subgroups of at most `lanes` threads,
    /// with 2×4 and 4×4 fragments a subgroup.
    pub fn cooperative(side: u32, lanes: u32, metal: bool) -> [Self; 2] {
        [4, 8].map(|down| Self {
            block_rows: down * side,
            block_columns: 8 * side,
            threads: 4 * lanes,
            fragments: Some(Fragments { side, metal }),
        })
    }

    /// Whether the variant runs on tensor cores.
    pub fn is_cooperative(self) -> bool {
        self.fragments.is_some()
    }

    /// Whether a device that offers `other` can run this too. Spare subgroups only repeat work.
    pub(super) fn runs_beside(self, other: Self) -> bool {
        let side = |variant: Self| variant.fragments.map(|fragments| fragments.side);
        side(self) == side(other) && self.threads >= other.threads
    }

    /// The WGSL that opens a shader of this variant, and defines `sum_block`.
    pub(super) fn source(self) -> String {
        let Some(Fragments { side, metal }) = self.fragments else {
            return format!("const STEP = {STEP}u;\n{}", wgsl!("product/portable"));
        };
        let matrix = format!("coop_mat{side}x{side}");
        let add_step = match metal {
            true => wgsl!("product/add_inside"),
            false => wgsl!("product/add_outside"),
        };
        format!(
            "enable f16;\nenable wgpu_cooperative_matrix;\nconst FRAGMENT = {side}u;\n\
             alias FragmentA = {matrix}<f16, A>;\nalias FragmentB = {matrix}<f16, B>;\n\
             alias Sum = {matrix}<f32, C>;\n{}{add_step}",
            wgsl!("product/cooperative")
        )
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fragments {
            Some(Fragments { side, .. }) => write!(f, "cooperative{side}")?,
            None => write!(f, "portable")?,
        }
        write!(f, "-{}x{}", self.block_rows, self.block_columns)
    }
}
