//! A cell's eight neighbours at once, tested without a branch each: on rough ground no branch can
//! be predicted.

/// The neighbours of position `i`, which is not on the edge, in the order of
/// [`BY_PRECEDENCE`](super::Direction::BY_PRECEDENCE).
#[inline(always)]
pub(super) fn around<T: Copy>(values: &[T], i: usize, cols: usize) -> [T; 8] {
    let block = &values[i - cols - 1..][..2 * cols + 3];
    let (north, level, south) = (&block[..3], &block[cols..][..3], &block[2 * cols..][..3]);
    [
        level[2], north[1], level[0], south[1], north[2], north[0], south[0], south[2],
    ]
}

/// Bit `n` is set if `values[n]` passes the test.
#[inline(always)]
pub(super) fn bits<T: Copy>(values: [T; 8], test: impl Fn(T) -> bool) -> u8 {
    let bit = |n: usize| u8::from(test(values[n])) << n;
    bit(0) | bit(1) | bit(2) | bit(3) | bit(4) | bit(5) | bit(6) | bit(7)
}

/// The places of the set bits.
#[inline(always)]
pub(super) fn ones(mut bits: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (bits != 0).then(|| {
            let lowest = bits.trailing_zeros() as usize;
            bits &= bits - 1;
            lowest
        })
    })
}
