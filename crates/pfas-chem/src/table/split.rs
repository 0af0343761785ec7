//! Finding the cells of separated text, without copying them.
//!
//! The rules are those of the `csv` crate, against which they are tested, except that spaces may
//! come before an opening quote.

use std::ops::Range;

use wide::u8x16;

use super::grid::{Span, no_memory, within};
use super::{MAX_CELLS, MAX_COLUMNS};
use crate::memory::with_room;
use crate::{Error, Location, Result};

const WINDOW: usize = 64;

#[derive(Default)]
pub(super) struct Block {
    pub starts: Vec<u32>,
    /// With lines counted from the start of the block.
    pub rows: Vec<Span>,
    pub lines: u32,
    /// Quoted cells that hold more than plain text between their quotes, from the opening quote on.
    pub escaped: Vec<Range<usize>>,
}

/// For the next bytes, a bit for each separator, and one for each quote or line end.
#[inline]
fn scan(bytes: &[u8], separator: u8) -> (u64, u64) {
    let mut padded = [0; WINDOW];
    let window = bytes.first_chunk::<WINDOW>().unwrap_or_else(|| {
        padded[..bytes.len()].copy_from_slice(bytes);
        &padded
    });
    let (mut separators, mut others) = (0, 0);
    for (at, lane) in window.as_chunks::<16>().0.iter().enumerate() {
        let is = |byte| u8x16::from_array(*lane).simd_eq(u8x16::splat(byte));
        separators |= u64::from(is(separator).to_bitmask()) << (16 * at);
        others |= u64::from((is(b'"') | is(b'\n') | is(b'\r')).to_bitmask()) << (16 * at);
    }
    (separators, others)
}

/// Splits `bytes[at..]`, which ends with a line end.
pub(super) fn split(
    origin: &Location,
    bytes: &[u8],
    mut at: usize,
    separator: u8,
) -> Result<Block> {
    // Room for cells of 6 bytes and rows of 24.
    let mut block = Block {
        starts: with_room((bytes.len() - at) / 6),
        rows: with_room((bytes.len() - at) / 24),
        ..Block::default()
    };
    block.starts.push(at as u32);
    let (mut first_cell, mut line, mut ends_a_row) = (0, 1, false);
    'windows: while at < bytes.len() {
        if block.starts.capacity() - block.starts.len() < WINDOW
            || block.rows.capacity() - block.rows.len() < WINDOW
        {
            within(
                origin,
                block.starts.len() - first_cell - 1,
                MAX_COLUMNS,
                "columns",
            )?;
            within(origin, block.starts.len(), MAX_CELLS, "cells")?;
            block
                .starts
                .try_reserve(WINDOW)
                .and(block.rows.try_reserve(WINDOW))
                .map_err(no_memory(origin))?;
        }
        let (separators, others) = scan(&bytes[at..], separator);
        let mut found = separators | others;
        while found != 0 {
            let bit = found.trailing_zeros();
            found &= found - 1;
            let here = at + bit as usize;
            if separators >> bit & 1 == 1 {
                block.starts.push(here as u32 + 1);
                continue;
            }
            let last = block.starts.len() - 1;
            let cell_start = block.starts[last] as usize;
            if bytes[here] == b'"' {
                if bytes[cell_start..here]
                    .iter()
                    .rev()
                    .all(|byte| *byte == b' ')
                {
                    let unclosed = || {
                        Error::format(
                            Location {
                                row: Some(line as usize),
                                ..origin.clone()
                            },
                            "a quotation mark is never closed; the file may be cut short",
                        )
                    };
                    let end = quoted(bytes, here, separator, &mut block).ok_or_else(unclosed)?;
                    if end - at >= WINDOW {
                        at = end;
                        continue 'windows;
                    }
                    found &= u64::MAX << (end - at);
                }
                continue;
            }
            if last > first_cell || cell_start < here {
                let cells = last + 1 - first_cell;
                within(origin, cells, MAX_COLUMNS, "columns")?;
                block.starts.push(here as u32 + 1);
                let first = block.starts[first_cell] as usize;
                block.rows.push(Span {
                    block: 0,
                    lead: bytes[first + usize::from(bytes[first] == b'"')],
                    cells: cells as u16,
                    first_cell: first_cell as u32,
                    line,
                });
                (first_cell, ends_a_row) = (last + 1, true);
            } else if std::mem::take(&mut ends_a_row) {
                // An empty line moves the next row's start, which must not move the last row's end.
                block.starts.push(here as u32 + 1);
                first_cell += 1;
            } else {
                block.starts[last] += 1;
            }
            block.lines += u32::from(!bytes[here..].starts_with(b"\r\n"));
            line = block.lines + 1;
        }
        at += WINDOW;
    }
    Ok(block)
}

/// The end of the cell whose quotation opens at `open`; `None` if it never closes.
#[inline]
fn quoted(bytes: &[u8], open: usize, separator: u8, block: &mut Block) -> Option<usize> {
    let (mut at, mut is_plain) = (open + 1, true);
    loop {
        at += memchr::memchr2(b'"', b'\n', &bytes[at..])? + 1;
        match (bytes[at - 1], bytes.get(at)) {
            (b'\n', _) => block.lines += 1,
            (_, Some(b'"')) => (at, is_plain) = (at + 1, false),
            _ => break,
        }
    }
    let end = at
        + bytes[at..]
            .iter()
            .position(|&byte| byte == separator || byte == b'\n' || byte == b'\r')?;
    if !is_plain || end > at {
        block.escaped.push(open..end);
    }
    Some(end)
}
