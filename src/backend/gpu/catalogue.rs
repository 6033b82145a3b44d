//! Every shader that a variant needs, for checks that run none of them.

use super::shader::{Form, Kernel};
use super::{Gpu, Sources, Variant, cross, distance, doubles, multiply, operand, rank, tally};
use crate::Result;

/// Each kernel, with each form in which an analysis launches it.
fn kernels(variant: Variant) -> Vec<(Kernel, Option<Form>)> {
    if variant == Variant::DOUBLE {
        return doubles::KERNELS.map(|kernel| (kernel, None)).into();
    }
    let form = |half, down| Some(Form::new(variant, half, down));
    let mut all = vec![
        (cross::CROSS, form([true, true], [true, true])),
        (cross::CROSS, form([false, false], [true, true])),
        (multiply::MULTIPLY, form([true, false], [false, true])),
        (multiply::MULTIPLY, form([false, false], [false, true])),
        (distance::DOTS, form([true, true], [false, false])),
        (distance::DISTANCE, None),
        (tally::TALLY, None),
    ];
    let search = form([false, false], [false, false]);
    all.extend(if variant.searches_roughly() {
        [(rank::RANK_ROUGH, search), (rank::RANK_RESCORE, None)]
    } else {
        [(rank::RANK, search), (rank::RANK_MERGE, None)]
    });
    all.extend(if variant.is_cooperative() {
        [(operand::PACK, None), (rank::RANK_PACK, None)]
    } else {
        [(operand::ALIGN, None), (rank::RANK_ALIGN, None)]
    });
    all
}

fn label(kernel: &Kernel, form: Option<Form>) -> String {
    let Some(form) = form else {
        return kernel.name.into();
    };
    let [a, b] = form.half.map(|half| if half { "f16" } else { "f32" });
    format!("{}({a},{b})", kernel.name)
}

/// The name and WGSL of every shader of a variant. No device is needed, so shaders can be
/// validated for hardware that is not at hand.
pub fn shaders(variant: Variant) -> Vec<(String, String)> {
    let sources = Sources::default();
    let shader =
        |(kernel, form): (Kernel, _)| (label(&kernel, form), kernel.source(form, &sources));
    kernels(variant).into_iter().map(shader).collect()
}

impl Gpu {
    /// Has the driver compile every shader of the first variant, and runs nothing. `begin` hears
    /// of each before the compiler does, so that what a driver prints can be told apart.
    pub fn compile_all(&self, mut begin: impl FnMut(&str)) -> Result<()> {
        for (kernel, form) in kernels(self.variants[0]) {
            begin(&label(&kernel, form));
            self.pipelines.get(&self.queue.device, &kernel, form)?;
        }
        Ok(())
    }
}
