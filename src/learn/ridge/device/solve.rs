//! One fold's normal equations on the device.

use faer::{ColRef, Mat, MatRef};

use super::sums::DeviceSums;
use crate::Result;
use crate::backend::{Doubles, Mode, Shape, Tile, View};
use crate::learn::ridge::labels::Labels;
use crate::learn::ridge::rows::Rows;
use crate::learn::ridge::solve::{is_blank, relative};
use crate::learn::ridge::statistics::Difference;

pub struct DeviceSolver<'a> {
    device: &'a dyn Doubles,
    rows: &'a Rows<'a>,
    labels: Labels<'a>,
    probe: &'a [f64],
    /// A row for each word.
    vectors: Tile,
}

/// One fold's fit, and the figures by which it is judged.
pub struct Solution {
    /// F.
    pub mapping: Tile,
    /// F under the control's labels.
    pub control: Option<Tile>,
    /// For each query, a row with each word's weight in its prediction.
    pub word_weights: Mat<f64>,
    /// Whether there were rows to fit, and a factor.
    pub exists: bool,
    /// The root mean square of F's entries.
    pub size: f64,
    /// The error that rounding in CᵀC causes in the training predictions, over their size.
    pub rounding: f64,
    /// How far F is from solving the system that the host has probed, over the size of its sides.
    pub residual: f64,
}

impl<'a> DeviceSolver<'a> {
    pub fn new(
        device: &'a dyn Doubles,
        rows: &'a Rows<'a>,
        labels: Labels<'a>,
        probe: &'a [f64],
    ) -> Result<Self> {
        let vectors: Vec<f64> = labels.vectors.iter().map(|&value| value.into()).collect();
        Ok(Self {
            device,
            rows,
            labels,
            probe,
            vectors: device.upload(&vectors, labels.outputs)?,
        })
    }

    /// Whether the device has room for the sums of all folds, and a solve with so many queries.
    pub fn fits(
        device: &dyn Doubles,
        rows: &Rows<'_>,
        labels: &Labels<'_>,
        folds: usize,
        queries: usize,
    ) -> bool {
        let width = rows.width();
        let words = labels.words();
        let sides = 2 * labels.outputs + queries + 1;
        let largest = (width + sides).max(words) * width.max(labels.outputs).max(queries);
        device.holds((folds + 3) * (width + words) * width + 5 * largest, largest)
    }

    fn product(&self, a: View<'_>, b: View<'_>) -> Result<Tile> {
        let out = self.device.zeros(Shape {
            rows: a.shape().rows,
            columns: b.shape().columns,
        })?;
        self.device.multiply(out.view(), Mode::Replace, a, b)?;
        Ok(out)
    }

    fn less(&self, total: &Tile, held_out: &Tile) -> Result<Tile> {
        let rest = self.device.copy(total.view())?;
        self.device
            .enter(rest.view(), Mode::Subtract, held_out.view())?;
        Ok(rest)
    }

    /// Fits the `total` less what is `held_out`. `control` has the control's sums by word, and `asked`
    /// the queries' rows.
    pub fn fit(
        &self,
        [total, held_out]: [&DeviceSums; 2],
        ridge: f64,
        control: Option<&Tile>,
        asked: &[f64],
    ) -> Result<Solution> {
        let device = self.device;
        let width = self.rows.width();
        let outputs = self.labels.outputs;
        let probed = Difference(&total.probed, Some(&held_out.probed));
        let shares = self.rows.ridge_shares();
        let penalties: Vec<f64> = shares.iter().map(|share| ridge * share).collect();
        let system = self.less(&total.gram, &held_out.gram)?;
        let words = self.less(&total.words, &held_out.words)?;
        let diagonal = device.copy(system.view().diagonal())?;

        // The sides are Ex for the error E in CᵀC, the queries, SᵀC, and the control's SᵀC.
        let queries = 1..1 + asked.len() / width;
        let own = queries.end..queries.end + outputs;
        let controls = own.end..own.end + control.map_or(0, |_| outputs);
        let sides = device.zeros(Shape {
            rows: controls.end,
            columns: width,
        })?;
        let exact = probed.row(0).into_iter().map(|value| -value);
        let given = device.upload(&Vec::from_iter(exact.chain(asked.iter().copied())), width)?;
        let probe = device.upload(self.probe, width)?;
        device.enter(
            sides.view().rows(0..queries.end),
            Mode::Replace,
            given.view(),
        )?;
        device.multiply(
            sides.view().rows(0..1),
            Mode::Add,
            probe.view(),
            system.view(),
        )?;
        for (place, sums) in [(&own, &words)]
            .into_iter()
            .chain(control.map(|sums| (&controls, sums)))
        {
            let out = sides.view().rows(place.clone());
            device.multiply(
                out,
                Mode::Replace,
                self.vectors.view().transposed(),
                sums.view(),
            )?;
        }
        device.enter(
            system.view().diagonal(),
            Mode::Add,
            device.upload(&penalties, width)?.view(),
        )?;

        let solved = device.solve(system.view(), sides.view())?;
        let solution = |place: &std::ops::Range<usize>| solved.solution.view().rows(place.clone());
        let pushed = self.product(probe.view(), system.view())?;
        let mut figures = vec![
            diagonal,
            device.copy(solved.pivots.view())?,
            device.squares(solved.whitened.view().rows(0..own.end), &vec![1.0; width])?,
            device.squares(solution(&own), &self.rows.basis.entry_shares(width))?,
            self.product(pushed.view(), solution(&own).transposed())?,
        ];
        if !queries.is_empty() {
            figures.push(self.product(solution(&queries), words.view().transposed())?);
        }
        let mapping = device.narrow(solution(&own).transposed())?;
        let control = control.map(|_| device.narrow(solution(&controls).transposed()));
        let mut figures = device.download(&Vec::from_iter(&figures))?.into_iter();
        let [diagonal, pivots, whitened, entries, pushed, weights] =
            [(); 6].map(|()| figures.next().unwrap_or_default());

        // As in `Solver::fit`, Ex, scaled to F's entries, stands in for EF.
        let scored = |values: &[f64]| {
            self.labels
                .scored()
                .map(|column| values[column])
                .sum::<f64>()
        };
        Ok(Solution {
            mapping,
            control: control.transpose()?,
            word_weights: MatRef::from_row_major_slice(
                &weights,
                queries.len(),
                self.labels.words(),
            )
            .to_owned(),
            exists: !is_blank(&shares, |column| diagonal[column])
                && pivots.iter().all(|&pivot| pivot > 0.0),
            size: (entries.iter().sum::<f64>() / outputs as f64).sqrt(),
            rounding: relative(whitened[0] * scored(&entries), scored(&whitened[own])),
            residual: self.residual(&pushed, &probed.row(1)),
        })
    }

    /// For the system G and the probe x, xᵀGF must be xᵀCᵀS. The host has the latter from the rows
    /// alone, so this checks the sums by word, the factor and both substitutions.
    fn residual(&self, pushed: &[f64], by_word: &[f64]) -> f64 {
        let mut exact = vec![0.0; pushed.len()];
        let mut size = 0.0;
        for (word, sum) in (0..).zip(by_word) {
            for (exact, &value) in exact.iter_mut().zip(self.labels.vector(word)) {
                *exact += sum * f64::from(value);
                size += (sum * f64::from(value)).powi(2);
            }
        }
        let miss = ColRef::from_slice(pushed) - ColRef::from_slice(&exact);
        relative(miss.squared_norm_l2(), size)
    }
}
