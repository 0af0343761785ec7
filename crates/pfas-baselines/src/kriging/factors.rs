//! An LU factorisation that works in the matrix's own memory. faer's `PartialPivLu` takes two
//! copies more.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor;
use faer::linalg::triangular_solve::{
    solve_unit_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, Par};

#[derive(Debug, Clone)]
pub(super) struct Factors {
    /// `L` below the diagonal, and `U` on and above it.
    both: Mat<f64>,
    /// The row of the matrix that each row of the factors came from.
    order: Vec<usize>,
}

impl Factors {
    pub fn new(mut matrix: Mat<f64>) -> Self {
        let size = matrix.nrows();
        let (mut order, mut reverse) = (vec![0; size], vec![0; size]);
        let room =
            factor::lu_in_place_scratch::<usize, f64>(size, size, Par::Seq, Default::default());
        factor::lu_in_place(
            matrix.as_mut(),
            &mut order,
            &mut reverse,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(room)),
            Default::default(),
        );
        Self {
            both: matrix,
            order,
        }
    }

    /// Solves for `count` right-hand sides, whose entries `entry(row, column)` gives.
    pub fn solve(&self, count: usize, entry: impl Fn(usize, usize) -> f64) -> Mat<f64> {
        let order = &self.order;
        let mut solved = Mat::from_fn(order.len(), count, |row, column| entry(order[row], column));
        solve_unit_lower_triangular_in_place(self.both.as_ref(), solved.as_mut(), Par::Seq);
        solve_upper_triangular_in_place(self.both.as_ref(), solved.as_mut(), Par::Seq);
        solved
    }

    /// A matrix whose lower triangle has the same quadratic form as the inverse.
    pub fn folded_inverse(&self) -> Mat<f64> {
        let size = self.both.nrows();
        let mut inverse = self.solve(size, |row, column| (row == column).into());
        for column in 0..size {
            for row in column + 1..size {
                inverse[(row, column)] += inverse[(column, row)];
            }
        }
        inverse
    }
}
