//! The names under which a table's columns are stored.

use std::collections::HashSet;

use super::{PLACE_COLUMNS, TOKEN_COLUMNS};
use crate::io::table::{Column, Table, same_name};

/// Columns that sonolex looks for, and that are therefore stored in lower case.
const KNOWN_COLUMNS: [&str; 3] = ["channel", "speaker", "phones"];

/// What goes before the name of a user's column where sonolex has one of that name.
pub const USER: &str = "user_";

/// `name`, with `prefix` put before it until it is not taken.
pub fn free_name(name: &str, prefix: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.insert_str(0, prefix);
    }
    name
}

/// The columns of `table` that become tokens' cells, all but those `taken`, under unique names.
pub fn carried_columns(table: &Table, taken: &[&str]) -> Vec<(Column, String)> {
    let mut used: HashSet<String> = TOKEN_COLUMNS.map(String::from).into();
    let mut carried = Vec::new();
    for (column, written) in table.columns() {
        let same = |name: &&&str| same_name(name, written);
        if taken.iter().any(|name| same(&name)) {
            continue;
        }
        let known = PLACE_COLUMNS.iter().chain(&KNOWN_COLUMNS).find(same);
        let name = free_name(known.unwrap_or(&written), USER, |name| used.contains(name));
        used.insert(name.clone());
        carried.push((column, name));
    }
    carried
}
