//! Why a token gets no row, as `left-out.csv` says it.

/// The recording does not exist.
pub const MISSING: &str = "missing recording";
/// The system would not let the recording be read.
pub const UNREADABLE: &str = "unreadable recording";
/// The recording is damaged, as a whole or where the token is.
pub const DAMAGED: &str = "damaged recording";
/// The recording must be converted first.
pub const UNSUPPORTED: &str = "unsupported audio format";
/// A recording in a folder has no alignment.
pub const NO_ALIGNMENT: &str = "no alignment";
/// An alignment is damaged, or has no word tier.
pub const BAD_ALIGNMENT: &str = "unusable alignment";
/// The alignment was made for a longer recording.
pub const MISFIT: &str = "alignment of another recording";
/// The system would not let a subfolder be listed.
pub const UNREADABLE_FOLDER: &str = "unreadable folder";
/// The aligner gave the word no times.
pub const UNALIGNED: &str = "not aligned";
/// Too few of the recording's words are aligned.
pub const POORLY_ALIGNED: &str = "poorly aligned recording";
/// A time is absent or negative, or the end is not after the start.
pub const BAD_SPAN: &str = "bad time span";
/// The token lies beyond the recording.
pub const PAST_THE_END: &str = "past the end of the recording";
/// Another word of the tier starts at the same time.
pub const SAME_START: &str = "starts with another word";
/// The label is empty, or marks a pause or noise.
pub const NOT_A_WORD: &str = "not a word";
/// The recording lacks the token's channel.
pub const NO_CHANNEL: &str = "no such channel";
/// The speakers may be on separate channels.
pub const CHANNEL_UNSAID: &str = "channel not named";
/// The token is shorter than a frame.
pub const TOO_SHORT: &str = "too short";
/// The token is longer than the limit.
pub const TOO_LONG: &str = "too long";
/// The samples do not have full scale at ±1.
pub const WRONG_SCALE: &str = "wrong scale";
/// The token is digital silence.
pub const SILENT: &str = "silent";
