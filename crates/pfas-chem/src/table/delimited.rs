//! Text files with separated values.

use std::borrow::Cow;
use std::collections::BTreeMap;

use encoding_rs::Encoding;
use rayon::prelude::*;

use super::grid::{Grid, Span, no_memory, within};
use super::split::{Block, split};
use super::{MAX_CELLS, MAX_FILE_BYTES};
use crate::{Error, Location, Result};

/// Less text than this is not worth a thread.
const BLOCK_BYTES: usize = 1 << 20;
/// A block's number must fit in a byte.
const MAX_BLOCKS: usize = 128;

pub(super) fn read(origin: Location, bytes: Vec<u8>, encoding: &'static Encoding) -> Result<Grid> {
    let (mut bytes, start) = match encoding.decode(&bytes).0 {
        Cow::Owned(text) => (text.into_bytes(), 0),
        Cow::Borrowed(text) => {
            let mark_length = bytes.len() - text.len();
            (bytes, mark_length)
        }
    };
    within(&origin, bytes.len(), MAX_FILE_BYTES, "bytes of text")?;
    bytes.try_reserve_exact(1).map_err(no_memory(&origin))?;
    bytes.push(b'\n');
    let separator = separator(&bytes[start..]);
    let blocks = blocks(&origin, &bytes, start, separator)?;
    within(
        &origin,
        blocks.iter().map(|block| block.starts.len()).sum(),
        MAX_CELLS,
        "cells",
    )?;

    let (mut starts, mut rows, mut lines) = (Vec::new(), Vec::new(), 0);
    for (mut block, number) in blocks.into_iter().zip(0..) {
        for cell in block.escaped {
            unescape(&mut bytes[cell]);
        }
        if number == 0 {
            rows = block.rows;
        } else {
            rows.try_reserve(block.rows.len())
                .map_err(no_memory(&origin))?;
            rows.extend(block.rows.drain(..).map(|span| Span {
                block: number,
                line: span.line + lines,
                ..span
            }));
        }
        starts.push(block.starts);
        lines += block.lines;
    }
    let text = String::from_utf8(bytes)
        .map_err(|cause| Error::format(origin.clone(), cause.to_string()))?;
    Ok(Grid::new(origin, Some(separator), text, starts, rows))
}

/// Splits the text on several threads. A cut at a line end may fall inside quotes, which leaves a
/// quotation open in the block before it; the text is then split in one piece.
fn blocks(origin: &Location, bytes: &[u8], start: usize, separator: u8) -> Result<Vec<Block>> {
    let step = bytes
        .len()
        .div_ceil(rayon::current_num_threads().min(MAX_BLOCKS))
        .max(BLOCK_BYTES);
    let next_cut = |&cut: &usize| {
        let from = (cut + step).min(bytes.len() - 1);
        (cut < bytes.len()).then(|| {
            memchr::memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |end| from + end + 1)
        })
    };
    let cuts: Vec<_> = std::iter::successors(Some(start), next_cut).collect();
    let blocks = cuts
        .par_windows(2)
        .map(|cut| split(origin, &bytes[..cut[1]], cut[0], separator))
        .collect();
    match blocks {
        Err(Error::Format { .. }) if cuts.len() > 2 => {
            Ok(vec![split(origin, bytes, start, separator)?])
        }
        blocks => blocks,
    }
}

/// Rewrites a quoted cell in place with each doubled quote as one, and pads it with NULs,
/// which are trimmed on reading and keep it unlike any two cells as written.
fn unescape(cell: &mut [u8]) {
    let (mut read, mut written, mut is_open) = (1, 1, true);
    while let Some(&byte) = cell.get(read) {
        read += 1;
        if byte == b'"' && is_open {
            is_open = cell.get(read) == Some(&b'"');
            if !is_open {
                continue;
            }
            read += 1;
        }
        cell[written] = byte;
        written += 1;
    }
    cell[written] = b'"';
    cell[written + 1..].fill(0);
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
