//! Text without its capitals.

use crate::io::text::nfc;

/// What Unicode's rule, and so Python and the Montreal Forced Aligner, makes of İ in small letters.
const SMALL_DOTTED_I: &str = "i\u{307}";

/// The text in small letters and NFC. Beside a Turkish ı or İ, the letter I is the capital of ı.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let text = nfc(text);
    if text.contains(['ı', 'İ']) {
        return fold_turkish(&text);
    }
    nfc(&text.to_lowercase().replace(SMALL_DOTTED_I, "i")).into_owned()
}

/// Text that is in NFC, in the small letters of Turkish and Azerbaijani.
pub fn fold_turkish(text: &str) -> String {
    let small = text.replace('I', "ı").to_lowercase();
    nfc(&small.replace(SMALL_DOTTED_I, "i")).into_owned()
}
