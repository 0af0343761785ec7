//! The text of cells.

use std::ops::Range;

/// The cells of one row.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    pub(super) text: &'a str,
    /// Where each cell starts, and then where a next one would.
    pub(super) starts: &'a [u32],
}

impl<'a> Cells<'a> {
    /// A cell without the spaces and quotes around it; empty past the end of the row.
    #[inline(always)]
    pub fn get(self, column: usize) -> &'a str {
        let Some(&[start, next, ..]) = self.starts.get(column..) else {
            return "";
        };
        let text = &self.text[start as usize..next as usize - 1];
        match text.as_bytes() {
            [] => text,
            bytes @ [first, ..] if is_plain(*first) && is_plain(bytes[bytes.len() - 1]) => text,
            _ => tidy(text),
        }
    }

    /// Neighbouring cells as they are stored, with their quotes, spaces and separators.
    #[inline(always)]
    pub fn raw(self, columns: Range<usize>) -> &'a [u8] {
        let end = columns.end.min(self.starts.len() - 1);
        if columns.start >= end {
            return &[];
        }
        &self.text.as_bytes()[self.starts[columns.start] as usize..self.starts[end] as usize - 1]
    }

    /// A stored cell of up to eight bytes as one number, padded with a byte that no text holds.
    /// `None` for a longer cell, one past the row's end, or one at the very end of the text.
    #[inline(always)]
    pub fn word(self, column: usize) -> Option<u64> {
        let &[start, next] = self.starts.get(column..)?.first_chunk()?;
        let bytes = self.text.as_bytes().get(start as usize..)?.first_chunk()?;
        let length = next - start - 1;
        (length <= 8).then(|| u64::from_le_bytes(*bytes) | u64::MAX.unbounded_shl(8 * length))
    }
}

/// Whether a byte at either end of a cell is sure to be part of its text.
#[inline(always)]
pub(super) fn is_plain(byte: u8) -> bool {
    matches!(byte, b'#'..=b'<' | b'>'..=b'~')
}

/// Drops quotes, spaces, invisible characters, and the `="007"` that exports use to keep leading zeros.
fn tidy(text: &str) -> &str {
    let trim = |text| {
        str::trim_matches(text, |c: char| {
            c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}' | '\0')
        })
    };
    fn inside<'a>(text: &'a str, opening: &str) -> &'a str {
        text.strip_prefix(opening)
            .and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or(text)
    }
    if let [b'"', b'#'..=b'<' | b'>'..=b'~', .., b'#'..=b'~', b'"'] = text.as_bytes() {
        return &text[1..text.len() - 1];
    }
    inside(trim(inside(trim(text), "\"")), "=\"")
}
