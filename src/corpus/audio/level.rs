//! Whether a token's samples are sound at the scale that the features assume, which is ±1.

use std::ops::Range;

use crate::corpus::{Fault, reason};

/// Floating-point samples may pass full scale, but not by these 24 dB.
const LOUDEST: f32 = 16.0;
/// No integer format goes beyond this, so a larger sample is damage.
const LARGEST_INTEGER: f32 = 4_294_967_296.0;
/// Where 16-bit values end up if they are saved as 32-bit integers.
const FAINTEST: f32 = 1.0 / 65_536.0;

/// Checks the `frames` that a token is made from, of which `own` lie within its times.
///
/// The features hold log energies, so samples at another scale would give rows that no mapping
/// understands. The scale is not guessed: a quiet token of 24 bits looks like a loud one of 16.
pub fn check(frames: &[f32], own: Range<usize>) -> Result<(), Fault> {
    let loudest = peak(frames);
    if loudest.is_nan() || loudest > LARGEST_INTEGER {
        let detail = "its samples are lost, huge or not numbers";
        return Err(Fault::new(reason::DAMAGED, detail));
    }
    let are_multiples = |step: f32| frames.iter().all(|x| (x / step).fract() == 0.0);
    if loudest > LOUDEST || loudest > 1.0 && are_multiples(1.0) {
        let detail = format!(
            "its samples reach {loudest:.0}, so they are at the scale of integers, and full scale \
             must be ±1; divide them by 32,768 if they are of 16 bits"
        );
        Err(Fault::new(reason::WRONG_SCALE, detail))
    } else if frames[own].iter().all(|&x| x == 0.0) {
        Err(Fault::new(reason::SILENT, "all its samples are zero"))
    } else if loudest <= FAINTEST && are_multiples(FAINTEST / 32_768.0) {
        let detail = "its samples stay 96 dB below full scale; if they are 16-bit values in a file \
                      of 32-bit integers, save it with 16 bits";
        Err(Fault::new(reason::WRONG_SCALE, detail))
    } else {
        Ok(())
    }
}

/// The largest magnitude, or NaN if there is one. The bits of magnitudes sort as they do, with NaN
/// last, and a maximum of integers vectorises.
fn peak(frames: &[f32]) -> f32 {
    let bits = frames.iter().map(|x| x.abs().to_bits());
    f32::from_bits(bits.fold(0, u32::max))
}
