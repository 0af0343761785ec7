//! Numbering the ways in which rows fill a set of columns.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::{Column, Row};

/// Ends each run of a stored spelling. No text holds this byte.
const END: u8 = 0xff;

/// Gives rows one number if these columns are written alike in them, quotes and spaces included.
/// Numbers count up from 0 as spellings are met.
pub(super) struct Spellings {
    /// Neighbouring columns are compared as one stretch of text.
    runs: Vec<Range<usize>>,
    /// The spellings, end to end.
    bytes: Vec<u8>,
    known: Vec<Known>,
    /// A number, and where its spelling starts.
    by_hash: HashTable<(u32, u32)>,
    hasher: RandomState,
    previous: usize,
    /// Whether the last row followed the one before it as it did the time before.
    is_regular: bool,
}

struct Known {
    start: u32,
    /// The spelling that last came after this one.
    next: u32,
}

impl Spellings {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        let mut columns = Vec::from_iter(columns.into_iter().map(|column| column.0));
        columns.sort_unstable();
        let runs = columns.chunk_by(|a, b| *b <= a + 1);
        Self {
            runs: runs.map(|run| run[0]..run[run.len() - 1] + 1).collect(),
            bytes: Vec::new(),
            known: Vec::new(),
            by_hash: HashTable::new(),
            hasher: RandomState::default(),
            previous: 0,
            is_regular: false,
        }
    }

    /// The row's number.
    #[inline(always)]
    pub fn of(&mut self, row: &Row<'_>) -> usize {
        // Samples and analytes mostly stay the same or come round in order.
        if self.is_regular {
            let guess = self.known[self.previous].next as usize;
            if self.is_at(self.known[guess].start, row) {
                self.previous = guess;
                return guess;
            }
        }
        self.look_up(row)
    }

    #[inline(always)]
    fn is_at(&self, start: u32, row: &Row<'_>) -> bool {
        let mut stored = &self.bytes[start as usize..];
        for run in &self.runs {
            match stored.strip_prefix(row.cells.raw(run.clone())) {
                Some([END, rest @ ..]) => stored = rest,
                _ => return false,
            }
        }
        true
    }

    fn look_up(&mut self, row: &Row<'_>) -> usize {
        let texts = self.runs.iter().map(|run| row.cells.raw(run.clone()));
        let code = hash(&self.hasher, texts.clone());
        let found = self.by_hash.find(code, |&(_, at)| self.is_at(at, row));
        let number = found.map(|found| found.0).unwrap_or_else(|| {
            let (number, start) = (self.known.len() as u32, self.bytes.len() as u32);
            texts.for_each(|text| self.bytes.extend(text.iter().chain([&END])));
            self.known.push(Known {
                start,
                next: number,
            });
            self.by_hash.insert_unique(code, (number, start), |known| {
                let texts = self.bytes[known.1 as usize..].split(|&byte| byte == END);
                hash(&self.hasher, texts.take(self.runs.len()))
            });
            number
        });
        self.is_regular = std::mem::replace(&mut self.known[self.previous].next, number) == number;
        self.previous = number as usize;
        self.previous
    }
}

#[inline(always)]
fn hash<'a>(state: &RandomState, texts: impl Iterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = state.build_hasher();
    texts.for_each(|text| hasher.write(text));
    hasher.finish()
}
