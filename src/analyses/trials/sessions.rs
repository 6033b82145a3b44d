//! Which trials each participant has, and in what order.

use crate::io::table::{Values, is_missing, is_missing_in, numbers};
use crate::store::Store;
use crate::tokens::LeftOut;
use crate::tokens::selection::cells;
use crate::{Error, Result};

/// The trials that are used.
pub struct Sessions {
    /// Their rows in the store, ascending. A trial is known by its place here.
    pub rows: Vec<u32>,
    /// Each participant's trials, as they came.
    pub each: Vec<Vec<u32>>,
    /// How many trials the order does not tell from their participant's trial before.
    pub tied: usize,
}

impl Sessions {
    /// Arranges some rows by two columns. Without the first there is one participant, and without
    /// the second the trials come as the store has them. A row with a blank in either is left out.
    pub fn new(
        store: &Store,
        mut rows: Vec<u32>,
        [participant, order]: [Option<&str>; 2],
        left_out: &mut Vec<LeftOut>,
    ) -> Result<Self> {
        let read =
            |name| cells(store.columns(), store.tokens().iter(), name).map(|all| (name, all));
        let participant = participant.map(read).transpose()?;
        let order = order.map(read).transpose()?;
        rows.retain(|&row| {
            let row = row as usize;
            let nameless = participant
                .iter()
                .find(|(name, all)| is_missing_in(name, all[row]));
            let blank = nameless.or(order.iter().find(|(_, all)| is_missing(all[row])));
            let listed =
                blank.map(|(name, _)| store.listed(row, format!("no {name}"), String::new()));
            left_out.extend(listed);
            blank.is_none()
        });
        if rows.is_empty() {
            let causes = LeftOut::causes(left_out);
            return Err(Error::Unusable(format!("all trials are left out:{causes}")));
        }
        let mut trials = Vec::from_iter(0..rows.len() as u32);
        let mut times = Vec::new();
        if let Some((name, all)) = order {
            times = numbers(rows.iter().map(|&row| all[row as usize])).map_err(|bad| {
                let row = rows[bad.index] as usize;
                let token = &store.tokens()[row].id;
                let problem = bad.problem;
                let cell = all[row];
                Error::Unusable(format!(
                    "the `{name}` {cell:?} of the trial {token:?} {problem}"
                ))
            })?;
            let time = |trial: u32| times[trial as usize].unwrap_or_default();
            trials.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
        }
        let mut each = vec![trials];
        if let Some((name, all)) = participant {
            let people = Values::new(name, rows.iter().map(|&row| all[row as usize]));
            let trials = std::mem::replace(&mut each, vec![Vec::new(); people.names.len()]);
            for trial in trials.into_iter().flatten() {
                each[people.of[trial as usize] as usize].push(trial);
            }
        }
        let time = |trial: u32| times.get(trial as usize);
        let is_tie = |pair: &&[u32]| time(pair[0]).is_some() && time(pair[0]) == time(pair[1]);
        let pairs = each.iter().flat_map(|trials| trials.windows(2));
        let tied = pairs.filter(is_tie).count();
        Ok(Self { rows, each, tied })
    }

    /// For each trial, how many its participant had had before.
    pub fn trials_before(&self) -> Vec<u32> {
        let mut places = vec![0; self.rows.len()];
        for trials in &self.each {
            for (place, &trial) in (0..).zip(trials) {
                places[trial as usize] = place;
            }
        }
        places
    }
}
