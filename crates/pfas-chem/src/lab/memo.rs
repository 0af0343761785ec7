//! Interpreting each distinct cell of a column once.

use foldhash::HashMap;

use crate::text::is_same;
use crate::{Column, Row};

/// Past this many distinct cells, reading again is cheaper than remembering.
const CAPACITY: usize = 1 << 14;

pub(super) struct Memo<'a, T> {
    /// By column.
    latest: Vec<Option<(&'a str, T)>>,
    all: HashMap<(Column, &'a str), T>,
}

impl<'a, T: Copy> Memo<'a, T> {
    pub fn new(columns: usize) -> Self {
        Self {
            latest: vec![None; columns],
            all: HashMap::default(),
        }
    }

    /// What `read` makes of a cell; `None` if it is empty.
    #[inline(always)]
    pub fn get(
        &mut self,
        row: Row<'a>,
        column: Column,
        read: impl FnOnce(&'a str) -> T,
    ) -> Option<T> {
        let text = row.text(column);
        match self.latest[column.0] {
            _ if text.is_empty() => None,
            Some((latest, value)) if is_same(latest, text) => Some(value),
            _ => Some(self.look_up(column, text, read)),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, column: Column, text: &'a str, read: impl FnOnce(&'a str) -> T) -> T {
        if self.all.len() == CAPACITY {
            self.all.clear();
        }
        let value = *self.all.entry((column, text)).or_insert_with(|| read(text));
        self.latest[column.0] = Some((text, value));
        value
    }
}
