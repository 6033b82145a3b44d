//! The penalty λ.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The ridges that are accepted. Larger ones shrink ŝ until its squares vanish in f32.
const RIDGES: std::ops::RangeInclusive<f64> = 0.0..=1e15;

/// The penalty λ on |F|².
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Ridge {
    /// This value, from 0 to 10¹⁵. 0 means the least-squares limit.
    Fixed(f64),
    /// Chosen for each fit from its training tokens.
    Auto,
}

impl Ridge {
    pub(crate) fn checked(self) -> Result<Self, &'static str> {
        match self {
            Self::Fixed(ridge) if !RIDGES.contains(&ridge) => Err(CHOICES),
            ridge => Ok(ridge),
        }
    }
}

const CHOICES: &str = "give the ridge as `auto` or a number from 0 to 1e15, such as 300 or 0.02";

impl From<f64> for Ridge {
    fn from(ridge: f64) -> Self {
        Self::Fixed(ridge)
    }
}

impl FromStr for Ridge {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            number => Self::Fixed(number.parse().map_err(|_| CHOICES)?).checked(),
        }
    }
}

/// A ridge that was tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// λ.
    pub ridge: f64,
    /// The share of the training tokens that are not recognised when they are left out, as a mean over
    /// the spaces. A model of version 1 may hold a squared error instead.
    pub error: f64,
}

/// The ridge of one fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChosenRidge {
    /// λ.
    pub ridge: f64,
    /// The ridges that were tried, in ascending order. Empty if it was given.
    pub curve: Vec<CurvePoint>,
}

/// To two significant digits, so that a ridge that was worked out can be reported and typed again.
pub(super) fn rounded(ridge: f64) -> f64 {
    format!("{ridge:.1e}").parse().unwrap_or(ridge)
}

impl ChosenRidge {
    /// The curve for weights that are divided by `largest`.
    pub(super) fn curve_over(&self, largest: f64) -> Vec<CurvePoint> {
        let point = |point: &CurvePoint| CurvePoint {
            ridge: rounded(point.ridge / largest),
            ..*point
        };
        self.curve.iter().map(point).collect()
    }
}
