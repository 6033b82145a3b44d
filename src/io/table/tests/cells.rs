//! The rules for cells: letter case, missing values, numbers and the names of columns.

use crate::io::table::{
    Values, find_column, first_pronunciation, is_missing, is_missing_form, is_missing_in, key,
    number, numbers,
};
use proptest::prelude::*;

#[test]
fn spellings_of_one_value_share_a_key() {
    for (a, b) in [
        ("Ann", " ann"),
        ("1", "1.0"),
        ("0,5", "0.5"),
        ("1e+05", "100000"),
        ("ÉMILE", "e\u{301}mile"),
        ("İpek", "ipek"),
        ("Işıl", "ışıl"),
    ] {
        assert_eq!(key("speaker", a), key("speaker", b));
    }
    for (column, a, b) in [
        ("speaker", "12345678901234567", "12345678901234568"),
        ("speaker", "Sıla", "Sila"),
        ("class", "9.1", "9.10"),
        ("Lemma", "Essen", "essen"),
        ("word", "1", "1.0"),
        ("phones", "s", "S"),
    ] {
        assert_ne!(key(column, a), key(column, b));
    }
}

#[test]
fn pronunciations_around_a_bare_mark_are_not_glued() {
    for (cell, first) in [
        ("r u f/r ʊ f", "r u f"),
        ("b æ θ | b ɑ θ", "b æ θ"),
        ("HH UW1 F,HH UH1 F", "HH UW1 F"),
        ("/iðɚ;aɪðɚ/", "iðɚ"),
        ("ðə/ði", "ðə"),
        ("/ɹuf/,/ɹʊf/", "ɹuf"),
        ("/kæt/ (US)", "kæt"),
        ("[k a t] (US)", "k a t"),
        ("(US) /d o g/", "d o g"),
        ("(US) [ɹuf], (UK) [ɹʊf]", "ɹuf"),
        ("[k a (t)]", "k a (t)"),
    ] {
        assert_eq!(first_pronunciation(cell), first);
    }
    for whole in ["K,AE,T", "ba|na|na", "k æ t | n ɪ p", "kRe~dRe", "ɹu/ʊf"] {
        assert_eq!(first_pronunciation(whole), whole);
    }
}

#[test]
fn values_are_sorted_and_named_by_their_commonest_spelling() {
    let values = Values::new("speaker", ["Bo", "ann", "10", "Ann", "2.0", "ann", "2"]);
    assert_eq!(values.names, ["2", "10", "ann", "Bo"]);
    assert_eq!(values.of, [3, 2, 1, 2, 0, 2, 0]);
}

#[test]
fn marks_are_missing_unless_they_can_be_words() {
    for mark in ["", "NA", "n/a", "#N/A", "NaN", "NULL", "None"] {
        assert!(is_missing(mark) && is_missing_in("set", mark) && is_missing_form(mark, "roof"));
    }
    assert!(is_missing("nan") && !is_missing_form("nan", "gran"));
    assert!(!is_missing_form("NA", "na"));
    assert!(!is_missing_in("Speaker", "NA") && !is_missing_in("word", "NA"));
    assert!(is_missing_in("speaker", ""));
}

#[test]
fn a_column_is_found_exactly_and_else_as_people_and_r_write_it() {
    let columns = ["Freq", "freq", "log.freq", "ÄRA"];
    let found = ["freq", "FREQ", "Log freq", "ära", "logfreq"].map(|n| find_column(&columns, n));
    assert_eq!(found, [Some(1), Some(0), Some(2), Some(3), None]);
}

#[test]
fn counts_are_read_where_the_column_shows_its_marks() {
    let read = |cells: &str| numbers(cells.split('|'));
    for (cells, expected) in [
        ("1,234|1,234,567", [1234.0, 1234567.0]),
        ("1.234|2.345,5", [1234.0, 2345.5]),
        ("1\u{a0}234|12'000", [1234.0, 12000.0]),
        ("1,234|0,5", [1.234, 0.5]),
        ("2.301|3", [2.301, 3.0]),
        ("−1,5|1e3", [-1.5, 1000.0]),
    ] {
        assert_eq!(read(cells).unwrap(), expected.map(Some), "{cells}");
    }
    assert_eq!(read("nan|2").unwrap(), [None, Some(2.0)]);
    for (cells, problem) in [
        ("12|1,234", "thousands separator"),
        ("12|1.234", "thousands separator"),
        ("0.5|1,234", "both points and commas"),
        ("1|1,23,4", "not a number"),
        ("1|inf", "not a number"),
    ] {
        let bad = read(cells).unwrap_err();
        assert!(bad.index == 1 && bad.problem.contains(problem), "{cells}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn a_number_comes_back_under_either_mark(value in -1e9..1e9_f64) {
        let text = value.to_string();
        prop_assert_eq!(number(&text), Some(value));
        prop_assert_eq!(number(&text.replace('.', ",").replace('-', "−")), Some(value));
    }
}
