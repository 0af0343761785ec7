//! Text files with separated values.

use std::borrow::Cow;
use std::collections::BTreeMap;

use csv_core::ReadRecordResult;
use encoding_rs::Encoding;

use super::grid::{Grid, GridBuilder};
use crate::{Error, Location, Result};

pub(super) fn read(origin: Location, bytes: Vec<u8>, encoding: &'static Encoding) -> Result<Grid> {
    let (mut bytes, start) = match encoding.decode(&bytes).0 {
        Cow::Owned(text) => (text.into_bytes(), 0),
        Cow::Borrowed(text) => {
            let mark_length = bytes.len() - text.len();
            (bytes, mark_length)
        }
    };
    let mut builder = GridBuilder::new(origin);
    builder.check_text(bytes.len())?;
    let separator = separator(&bytes[start..]);
    let length = split(&mut bytes, start, separator, &mut builder)?;
    bytes.truncate(length);
    let text = String::from_utf8(bytes)
        .map_err(|cause| Error::format(builder.origin().clone(), cause.to_string()))?;
    Ok(builder.finish(text, Some(separator)))
}

/// Splits `bytes[read..]` into cells and moves their text to the front of the same buffer, which
/// is safe because a cell is never longer than its source. Returns the length of that text.
fn split(
    bytes: &mut [u8],
    mut read: usize,
    separator: u8,
    builder: &mut GridBuilder,
) -> Result<usize> {
    let mut reader = csv_core::ReaderBuilder::new().delimiter(separator).build();
    let (mut text, mut ends) = (vec![0; 1 << 16], vec![0; 1 << 10]);
    let (mut written, mut line) = (0, 0);
    loop {
        while let Some(&end @ (b'\r' | b'\n')) = bytes.get(read) {
            reader.set_line(reader.line() + u64::from(end == b'\n'));
            read += 1;
        }
        // Lines that end in a bare carriage return are not counted by the reader.
        line = (reader.line() as usize).max(line + 1);
        let record_start = written;
        let mut line_end = Some(b"\n");
        loop {
            // A line end of our own closes the last record, unless a quotation is still open.
            let at_end = read == bytes.len();
            if at_end && written == record_start && builder.cells_in_row() == 0 {
                return Ok(written);
            }
            let input: &[u8] = if at_end {
                line_end.take().ok_or_else(|| open_quote(builder, line))?
            } else {
                &bytes[read..]
            };
            let (state, consumed, produced, cells) =
                reader.read_record(input, &mut text, &mut ends);
            if !at_end {
                read += consumed;
                bytes[written..written + produced].copy_from_slice(&text[..produced]);
                written += produced;
            }
            builder.push_cells(ends[..cells].iter().map(|end| record_start + end))?;
            if state == ReadRecordResult::Record {
                break;
            }
        }
        builder.end_row(line)?;
    }
}

fn open_quote(builder: &GridBuilder, line: usize) -> Error {
    let at = Location {
        row: Some(line),
        ..builder.origin().clone()
    };
    Error::format(
        at,
        "a quotation mark is never closed; the file may be cut short",
    )
}

/// The separator that splits the most leading rows into the same number of cells.
fn separator(bytes: &[u8]) -> u8 {
    let head = &bytes[..bytes.len().min(1 << 18)];
    let score = |separator: &u8| {
        let reader = csv::ReaderBuilder::new()
            .delimiter(*separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(head);
        let mut rows_by_width = BTreeMap::new();
        for record in reader
            .into_byte_records()
            .take(300)
            .flatten()
            .filter(|record| record.len() > 1)
        {
            *rows_by_width.entry(record.len()).or_insert(0) += 1;
        }
        4 * rows_by_width.values().max().unwrap_or(&0) + rows_by_width.values().sum::<usize>()
    };
    // The last wins a tie: commas also occur inside numbers and names.
    let scored = [b',', b'|', b';', b'\t'].map(|separator| (separator, score(&separator)));
    scored
        .into_iter()
        .filter(|(_, score)| *score > 0)
        .max_by_key(|(_, score)| *score)
        .map_or(b',', |(separator, _)| separator)
}
