//! Comparing names as people write them.

/// Lower case, letters and digits only: `Sample ID`, `sample_id` and `SampleId` agree.
pub(crate) fn key(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The runs of letters and digits, in lower case.
pub(crate) fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// Whether `word` is in a list separated by spaces.
pub(crate) fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|item| item == word)
}

/// Whether `text` contains any item of a list separated by spaces.
pub(crate) fn mentions(text: &str, list: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|item| text.contains(item))
}

/// Whether a cell says that it has no value.
pub(crate) fn is_placeholder(text: &str) -> bool {
    if text.as_bytes().first().is_some_and(u8::is_ascii_digit) {
        return false;
    }
    text.chars().all(|c| matches!(c, '-' | '–' | '—' | '.'))
        || [
            "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "unknown", "\\n",
        ]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word))
}

/// Equality, without the call to `memcmp` that costs more than comparing a short cell does.
#[inline(always)]
pub(crate) fn is_same(a: &str, b: &str) -> bool {
    fn ends_agree<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk::<N>() && a.last_chunk::<N>() == b.last_chunk::<N>()
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            0 => true,
            1 => a[0] == b[0],
            2..4 => ends_agree::<2>(a, b),
            4..8 => ends_agree::<4>(a, b),
            8..=16 => ends_agree::<8>(a, b),
            _ => a == b,
        }
}
