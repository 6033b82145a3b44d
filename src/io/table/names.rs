//! How a column is found by its name.

use indexmap::IndexSet;

use super::case::fold;
use crate::Error;
use crate::io::text::nfc;

/// Whether two names are one: in any letter case, and with the `.` or `_` that R and people write
/// for a space.
pub fn same_name(a: &str, b: &str) -> bool {
    fn plain(name: &str) -> impl Iterator<Item = u8> {
        name.trim().bytes().map(|byte| match byte {
            b'.' | b'_' => b' ',
            other => other.to_ascii_lowercase(),
        })
    }
    if a.is_ascii() && b.is_ascii() {
        plain(a).eq(plain(b))
    } else {
        plain(&fold(a)).eq(plain(&fold(b)))
    }
}

/// The place of the column called `name`: exactly so, or else by [`same_name`].
pub fn find_column(columns: &[impl AsRef<str>], name: &str) -> Option<usize> {
    let name = nfc(name.trim());
    let names = || columns.iter().map(AsRef::as_ref);
    let exact = names().position(|column| column == name);
    exact.or_else(|| names().position(|column| same_name(column, &name)))
}

/// The error for a column that is not among `choices`.
pub fn no_such_column<'a>(name: &str, choices: impl IntoIterator<Item = &'a str>) -> Error {
    let choices: IndexSet<&str> = choices.into_iter().collect();
    let choices = Vec::from_iter(choices).join(", ");
    Error::Usage(format!(
        "there is no column named `{name}`; the choices are: {choices}"
    ))
}
