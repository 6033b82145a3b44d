//! What a user's column holds, for a data frame.

use super::cell::{EXACT_DIGITS, is_as_written};
use super::missing::{is_missing_form, is_missing_in};
use super::number::numbers;
use crate::io::Field;

/// The `cells` of the column called `column`: all numbers, all flags, or else text.
pub fn typed(column: &str, cells: &[String]) -> Vec<Field<'static>> {
    let is_missing = |cell: &str| is_missing_in(column, cell);
    let given = || cells.iter().filter(|cell| !is_missing(cell));
    let flag = |cell: &String| cell.to_ascii_lowercase().parse::<bool>().ok();
    if !is_as_written(column) {
        if given().all(|cell| flag(cell).is_some()) {
            return cells.iter().map(|cell| flag(cell).into()).collect();
        }
        if let Ok(numbers) = numbers(cells.iter().map(String::as_str))
            && numbers.iter().flatten().count() == given().count()
            && !given().any(|cell| is_id(cell))
        {
            let are_whole = given().all(|cell| cell.parse::<i64>().is_ok());
            let field = |number: Option<f64>| match number {
                Some(number) if are_whole => Field::Whole(number as i64),
                _ => number.into(),
            };
            return numbers.into_iter().map(field).collect();
        }
    }
    let text = |cell: &String| {
        let is_absent = is_missing(cell) && is_missing_form(cell, "");
        (!is_absent).then(|| cell.clone()).into()
    };
    cells.iter().map(text).collect()
}

/// Whether a cell has digits that a number would lose, as 007 has.
fn is_id(cell: &str) -> bool {
    let is_padded = cell.len() > 1 && cell.starts_with('0');
    cell.bytes().all(|byte| byte.is_ascii_digit()) && (is_padded || cell.len() > EXACT_DIGITS)
}
