//! However a cell is asked for, it gets the same logits.

use pfas_net::tch::Tensor;
use pfas_net::{Cell, Device, ndarray};

use crate::training::{untrained, wave};

#[test]
fn chosen_cells_equal_the_dense_output() {
    let network = untrained().on(Device::Cpu).unwrap();
    let patches = [wave(16, 1), wave(16, 2)];
    let cell = Cell {
        patch: 1,
        row: 3,
        column: 14,
    };
    let sparse = network
        .logits(&[patches[0].view(), patches[1].view()], &[cell])
        .unwrap();
    let image = Tensor::try_from(&patches[1])
        .unwrap()
        .permute([2, 0, 1])
        .unsqueeze(0);
    let dense = network
        .forward(&image)
        .unwrap()
        .double_value(&[0, 1, 3, 14]);
    approx::assert_abs_diff_eq!(f64::from(sparse[[0, 1]]), dense, epsilon = 1e-6);
}

#[test]
fn a_call_leaves_no_trace_in_the_next() {
    let (network, waves) = (
        untrained().on(Device::Cpu).unwrap(),
        [1, 2, 3].map(|seed| wave(16, seed)),
    );
    let cell = [Cell {
        patch: 0,
        row: 3,
        column: 14,
    }];
    let first = network.logits(&[waves[0].view()], &cell).unwrap();
    let other = network.logits(&[waves[1].view(), waves[2].view()], &cell);
    assert_ne!(first, other.unwrap());
    assert_eq!(first, network.logits(&[waves[0].view()], &cell).unwrap());
}

#[test]
fn the_layout_of_a_patch_in_memory_changes_nothing() {
    let (network, large) = (untrained().on(Device::Cpu).unwrap(), wave(24, 3));
    let patch = large.slice(ndarray::s![2..18, 5..21, ..]);
    let by_channel = patch.t().as_standard_layout().into_owned();
    let cells = [Cell {
        patch: 0,
        row: 6,
        column: 11,
    }];
    let logits = |patch| network.logits(&[patch], &cells).unwrap();
    let packed = patch.to_owned();
    assert_eq!(logits(patch), logits(packed.view()));
    assert_eq!(logits(patch), logits(by_channel.t()));
}
