//! A token whose samples are in memory, which is checked and converted as one in a file is.

use std::io;

use super::decoder::Decoder;
use super::{Audio, Clip, RATES};
use crate::corpus::{Channel, Fault, LONGEST_TOKEN, Span, reason};

struct Held {
    samples: Option<Vec<f32>>,
    rate: u32,
}

impl Decoder for Held {
    fn format(&self) -> (u32, usize) {
        (self.rate, 1)
    }

    fn next(&mut self, planes: &mut Vec<Vec<f32>>) -> io::Result<Option<u64>> {
        *planes = Vec::from_iter(self.samples.take());
        Ok((!planes.is_empty()).then_some(0))
    }
}

/// All of these mono samples as one token.
pub fn clip(samples: &[f32], rate: u32) -> Result<Clip, Fault> {
    let seconds = samples.len() as f64 / f64::from(rate);
    if !RATES.contains(&rate) {
        let (least, most) = RATES.into_inner();
        let detail = format!("its rate is {rate} Hz, and not from {least} to {most}");
        return Err(Fault::new(reason::UNSUPPORTED, detail));
    } else if seconds > LONGEST_TOKEN {
        let detail = format!("it lasts {seconds:.1} s");
        return Err(Fault::new(reason::TOO_LONG, detail));
    }
    let samples = Some(samples.to_vec());
    let mut audio = Audio::new(Box::new(Held { samples, rate }), None)?;
    audio.cut(Span::new(0.0, None)?, Channel::Mix, LONGEST_TOKEN)
}
