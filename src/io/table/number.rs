//! The numbers that cells hold.

use super::missing::is_missing;

const MARKS: [char; 2] = ['.', ','];
/// What sets thousands apart and is never a decimal mark.
const GAPS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

const NO_NUMBER: &str = "is not a number; write digits with one decimal point or comma";
const BOTH_MARKS: &str = "is ambiguous, as the column has both points and commas; use one decimal \
                          mark and no thousands separators";
const MAY_BE_THOUSANDS: &str = "may have a thousands separator; write the column without one, or \
                                with four decimals";

/// The finite number in a cell or a flag's value. Its decimal mark is a point or a comma, and its
/// minus sign may be the typographer's.
pub fn number(cell: &str) -> Option<f64> {
    any_number(cell.trim().as_bytes()).filter(|number: &f64| number.is_finite())
}

/// Like [`number`], for bytes and also for `inf` and `nan`.
pub fn any_number<T: fast_float2::FastFloat>(cell: &[u8]) -> Option<T> {
    fast_float2::parse(cell).ok().or_else(|| {
        let text = str::from_utf8(cell).ok()?;
        // Most cells that fail are words, for which no copy is needed.
        let is_other = text.contains([',', '−']);
        let plain = is_other.then(|| text.replace(',', ".").replace('−', "-"))?;
        fast_float2::parse(plain).ok()
    })
}

/// A cell that cannot be read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadNumber {
    /// Its place among the cells.
    pub index: usize,
    /// What to say after naming it, as in `is not a number; write …`.
    pub problem: &'static str,
}

/// The numbers of a column that may hold counts, with `None` for a missing value.
///
/// Counts are often written 1,234 or 1.234, so such a cell is read only if another cell shows what
/// its mark is, as 0,5 and 1,234,567 do.
pub fn numbers<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
) -> Result<Vec<Option<f64>>, BadNumber> {
    let notation = Notation::of(cells.clone());
    let read = |(index, cell)| {
        let number = (!is_missing(cell)).then(|| notation.count(cell));
        number
            .transpose()
            .map_err(|problem| BadNumber { index, problem })
    };
    cells.enumerate().map(read).collect()
}

/// What a column's cells show of one of the [`MARKS`].
#[derive(Clone, Copy, Debug, Default)]
struct Uses {
    any: bool,
    decimal: bool,
    thousands: bool,
}

/// How a column writes its numbers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Notation {
    marks: [Uses; 2],
    /// Whether some whole number has several digits and no mark.
    has_plain_counts: bool,
}

impl Notation {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut notation = Self::default();
        for cell in cells.filter(|cell| !is_missing(cell)) {
            notation.has_plain_counts |= cell.len() > 1 && !cell.contains(MARKS);
            for (mark, uses) in MARKS.into_iter().zip(&mut notation.marks) {
                if cell.contains(mark) {
                    let is_decimal = number(cell).is_some();
                    let is_grouped = grouped(cell, &[mark]).is_some();
                    uses.any = true;
                    uses.decimal |= !is_grouped;
                    uses.thousands |= is_grouped && !is_decimal;
                }
            }
        }
        notation
    }

    /// A time or a rating, which has no thousands separators.
    pub fn measure(&self, cell: &str) -> Result<f64, &'static str> {
        let number = number(cell).ok_or(NO_NUMBER)?;
        let is_mixed = self.marks.iter().all(|uses| uses.any);
        if is_mixed && with_thousands(cell).is_some() {
            return Err(BOTH_MARKS);
        }
        Ok(number)
    }

    fn count(&self, cell: &str) -> Result<f64, &'static str> {
        let (decimal, thousands) = match (number(cell), with_thousands(cell)) {
            (Some(decimal), Some(thousands)) => (decimal, thousands),
            (one, other) => return one.or(other).ok_or(NO_NUMBER),
        };
        let is_comma = cell.contains(',');
        let own = self.marks[usize::from(is_comma)];
        let other = self.marks[usize::from(!is_comma)];
        // Points in every cell are rounded logarithms, as counts vary more.
        let are_logarithms = !is_comma && !self.has_plain_counts;
        if own.thousands && !own.decimal {
            Ok(thousands)
        } else if other.any {
            Err(BOTH_MARKS)
        } else if !own.thousands && (own.decimal || are_logarithms) {
            Ok(decimal)
        } else {
            Err(MAY_BE_THOUSANDS)
        }
    }
}

/// The cell's number if its thousands are set apart in any way.
fn with_thousands(cell: &str) -> Option<f64> {
    let separators = [&MARKS[..1], &MARKS[1..], &GAPS];
    separators.into_iter().find_map(|by| grouped(cell, by))
}

/// The cell's number if `separators` set its thousands apart.
fn grouped(cell: &str, separators: &[char]) -> Option<f64> {
    let is_decimal_mark = |c: char| MARKS.contains(&c) && !separators.contains(&c);
    let (whole, decimals) = cell.split_once(is_decimal_mark).unwrap_or((cell, ""));
    let digits = whole.trim_start_matches(['-', '−', '+']);
    let (first, rest) = digits.split_once(separators)?;
    let is_group = |group: &str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.split(separators).all(is_group)
        && !decimals.contains(separators);
    is_grouped.then(|| number(&cell.replace(separators, "")))?
}
