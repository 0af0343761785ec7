//! Interpreting each distinct cell of a column once.

use foldhash::HashMap;

use crate::{Column, Row};

/// Past this many distinct cells, reading again is cheaper than remembering.
const CAPACITY: usize = 1 << 14;

/// What was made of recent cells of up to eight bytes. Most cells are that short, and finding one
/// here takes neither a loop nor a branch on its length. `SLOTS` is a power of two.
pub(super) struct Recent<T, const SLOTS: usize>(Vec<Option<(u64, u32, T)>>);

impl<T: Copy, const SLOTS: usize> Recent<T, SLOTS> {
    pub fn new() -> Self {
        Self(vec![None; SLOTS])
    }

    /// What `read` makes of a cell.
    #[inline(always)]
    pub fn get(&mut self, row: &Row<'_>, column: Column, read: impl FnOnce() -> T) -> T {
        let (word, at) = (row.cells.word(column.0), column.0 as u32);
        // Fibonacci hashing: the product's top bits depend on every byte.
        let hash = (word.unwrap_or(0) ^ u64::from(at) << 48).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.0[(hash >> (64 - SLOTS.ilog2())) as usize];
        match *slot {
            Some((known, of, value)) if word == Some(known) && of == at => value,
            _ => refill(slot, word, at, read),
        }
    }
}

#[cold]
fn refill<T: Copy>(
    slot: &mut Option<(u64, u32, T)>,
    word: Option<u64>,
    column: u32,
    read: impl FnOnce() -> T,
) -> T {
    let value = read();
    *slot = word.map(|word| (word, column, value));
    value
}

/// What was made of cells of any length.
pub(super) struct Memo<'a, T, const SLOTS: usize = 256> {
    recent: Recent<Option<T>, SLOTS>,
    all: HashMap<(Column, &'a str), T>,
}

impl<'a, T: Copy, const SLOTS: usize> Memo<'a, T, SLOTS> {
    pub fn new() -> Self {
        Self {
            recent: Recent::new(),
            all: HashMap::default(),
        }
    }

    /// What `read` makes of a cell; `None` if it is empty.
    #[inline(always)]
    pub fn get(
        &mut self,
        row: &Row<'a>,
        column: Column,
        read: impl FnOnce(&'a str) -> T,
    ) -> Option<T> {
        self.recent.get(row, column, || {
            let text = Some(row.text(column)).filter(|text| !text.is_empty())?;
            if self.all.len() == CAPACITY {
                self.all.clear();
            }
            Some(*self.all.entry((column, text)).or_insert_with(|| read(text)))
        })
    }
}
