//! The tensor forms and their autograd gradients against the scalar definition.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use pfas_loss::ndarray::{Array, Dimension, s};
use pfas_loss::{FocusLoss, Result};
use proptest::prelude::*;
use tch::kind::Element;
use tch::{Device, Kind, Tensor};

use crate::batch::{Batch, loss_and_batch};
use crate::{any_loss, assert_refused, seeded};

fn tensor<T: Element, D: Dimension>(array: &Array<T, D>) -> Tensor {
    let shape: Vec<i64> = array.shape().iter().map(|&n| n as i64).collect();
    let flat = Tensor::from_slice(array.as_slice().unwrap());
    flat.reshape(shape).to(Device::cuda_if_available())
}

fn value_and_gradient(
    logits: Tensor,
    loss: impl Fn(&Tensor) -> Result<Tensor>,
) -> Result<(f64, Vec<f64>)> {
    let logits = logits.set_requires_grad(true);
    let value = loss(&logits)?;
    value.backward();
    let gradient = logits.grad().to_kind(Kind::Double).flatten(0, -1);
    Ok((value.double_value(&[]), gradient.try_into()?))
}

fn dense(loss: &FocusLoss, batch: &Batch) -> Result<(f64, Vec<f64>)> {
    let labels = tensor(&batch.labels).to_kind(Kind::Int64);
    value_and_gradient(tensor(&batch.logits), |logits| {
        loss.tensor_masked_mean(
            logits,
            &labels,
            &tensor(&batch.confidence),
            &tensor(&batch.valid),
        )
    })
}

type Cell = (Vec<f64>, usize, f32);

/// Logits that are exact in every float type, some of them very large.
fn loss_and_cells() -> impl Strategy<Value = (FocusLoss, Vec<Cell>)> {
    (2..5usize).prop_flat_map(|k| {
        let logit = prop_oneof![8 => (-64..64).prop_map(|n| f64::from(n) / 8.0), 1 => Just(1000.0), 1 => Just(-1000.0)];
        let cell = (prop::collection::vec(logit, k), 0..k, 0.0..=1f32);
        (any_loss(k), prop::collection::vec(cell, 1..8))
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_flat_form_follows_the_scalar_definition((loss, cells) in loss_and_cells()) {
        let (mut sum, mut slopes) = (0.0, Vec::new());
        for (logits, label, weight) in &cells {
            sum += loss.value(logits, *label, f64::from(*weight))?;
            slopes.extend(loss.gradient(logits, *label, f64::from(*weight))?);
        }
        let logits = tensor(&Array::from_iter(cells.iter().flat_map(|cell| cell.0.clone())));
        let labels = tensor(&Array::from_iter(cells.iter().map(|cell| cell.1 as i64)));
        let weights = tensor(&Array::from_iter(cells.iter().map(|cell| cell.2)));
        for (kind, tolerance) in [(Kind::Double, 1e-11), (Kind::Float, 5e-4), (Kind::BFloat16, 2e-2)] {
            let logits = logits.reshape([cells.len() as i64, -1]).detach().to_kind(kind).copy();
            let (value, gradient) = value_and_gradient(logits, |z| loss.tensor_weighted_sum(z, &labels, &weights))?;
            assert_relative_eq!(value, sum, epsilon = tolerance, max_relative = f64::min(tolerance, 1e-5));
            assert_abs_diff_eq!(gradient[..], slopes[..], epsilon = tolerance);
        }
    }

    #[test]
    fn the_dense_form_follows_the_scalar_definition_with_or_without_padding((loss, batch) in loss_and_batch()) {
        for batch in [batch.padded(), batch] {
            let counts: Vec<usize> = batch.valid.outer_iter().map(|patch| patch.iter().filter(|&&v| v).count()).collect();
            let patches = counts.iter().filter(|&&count| count > 0).count();
            let (value, gradient) = dense(&loss, &batch)?;
            assert_relative_eq!(value, batch.mean(&loss)?, epsilon = 1e-6, max_relative = 1e-5);
            for (((patch, class, row, column), _), slope) in batch.logits.indexed_iter().zip(gradient) {
                let cell = (patch, row, column);
                if !batch.valid[cell] {
                    prop_assert_eq!(slope, 0.0);
                    continue;
                }
                let logits = batch.logits.slice(s![patch, .., row, column]).mapv(f64::from).to_vec();
                let own = loss.gradient(&logits, batch.labels[cell].into(), batch.confidence[cell].into())?;
                assert_abs_diff_eq!(slope, own[class] / (counts[patch] * patches) as f64, epsilon = 1e-5);
            }
        }
    }
}

#[test]
fn cross_entropy_equals_libtorchs() {
    let logits = Tensor::from_slice2(&[[0.3, -1.0, 2.0], [4.0, 0.0, -2.0]]);
    let (labels, halves) = (
        Tensor::from_slice(&[1i64, 0]),
        Tensor::from_slice(&[0.5f32; 2]),
    );
    let ours = FocusLoss::cross_entropy()
        .tensor_weighted_sum(&logits, &labels, &halves)
        .unwrap();
    let theirs = logits.log_softmax(1, Kind::Double).nll_loss(&labels);
    assert_relative_eq!(
        ours.double_value(&[]),
        theirs.double_value(&[]),
        max_relative = 1e-14
    );
}

#[test]
fn land_alone_gives_zero_loss_and_zero_gradient() {
    let land = Batch::land(2, 2, 2, 2);
    assert_eq!(
        dense(&FocusLoss::default(), &land).unwrap(),
        (0.0, vec![0.0; 16])
    );
}

#[test]
fn bad_tensors_are_refused() {
    let loss = FocusLoss::default();
    let zeros = |shape: &[i64]| Tensor::zeros(shape, (Kind::Float, Device::Cpu));
    let flat =
        |logits: Tensor, labels: Tensor| loss.tensor_weighted_sum(&logits, &labels, &zeros(&[1]));
    let label = |label: i64| Tensor::from_slice(&[label]);
    assert_refused(flat(zeros(&[1, 1]), label(0)), "two classes");
    assert_refused(flat(zeros(&[2]), label(0)), "2 dimensions");
    assert_refused(flat(Tensor::new(), label(0)), "undefined");
    assert_refused(flat(zeros(&[3, 2]), label(0)), "shape of the labels");
    assert_refused(flat(zeros(&[1, 2]), zeros(&[1])), "type of the labels");
    assert_refused(flat(zeros(&[1, 2]), label(2)), "out of range");
    assert_refused(flat(zeros(&[1, 2]), label(-1)), "out of range");

    for confidence in [f32::NAN, -0.1, 1.5] {
        let mut batch = Batch::land(1, 2, 1, 2);
        batch.set((0, 0, 0), &[0.0, 0.0], 0, 0.5);
        batch.set((0, 0, 1), &[0.0, 0.0], 0, confidence);
        assert_refused(dense(&loss, &batch), "confidence");
    }
}
