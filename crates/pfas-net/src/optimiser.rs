//! AdamW with gradient clipping and a running average of the weights.
//!
//! tch's own optimisers keep their state out of reach, so they can neither be averaged nor saved.

use tch::Tensor;

use crate::weights::Tensors;
use crate::{Result, Schedule};

const BETAS: (f64, f64) = (0.9, 0.999);
const EPSILON: f64 = 1e-8;

/// The state of one trained tensor.
struct Slot {
    weight: Tensor,
    first: Tensor,
    second: Tensor,
    decays: bool,
}

pub(crate) struct Optimiser {
    schedule: Schedule,
    slots: Vec<Slot>,
    average: Tensors,
    steps: i32,
}

impl Optimiser {
    /// Makes `tensors` trainable, but for the batch norms' running statistics.
    pub fn new(tensors: &Tensors, schedule: Schedule) -> Result<Self> {
        let mut average = Tensors(Default::default());
        let mut slots = Vec::new();
        for (name, tensor) in &tensors.0 {
            average
                .0
                .insert(name.clone(), tensor.f_zeros_like()?.f_add_(tensor)?);
            if !name.contains(".running_") {
                slots.push(Slot {
                    first: tensor.f_zeros_like()?,
                    second: tensor.f_zeros_like()?,
                    decays: name.ends_with(".weight") && tensor.dim() > 1,
                    weight: tensor.f_set_requires_grad(true)?,
                });
            }
        }
        Ok(Self {
            schedule,
            slots,
            average,
            steps: 0,
        })
    }

    /// Takes one step down `loss`. Nothing here waits for the device.
    pub fn step(&mut self, tensors: &Tensors, loss: &Tensor, rate: f64) -> Result<()> {
        let weights: Vec<&Tensor> = self.slots.iter().map(|slot| &slot.weight).collect();
        let gradients = Tensor::f_run_backward(&[loss], &weights, false, false)?;
        let _untracked = tch::no_grad_guard();
        self.steps += 1;

        let norms = gradients
            .iter()
            .map(Tensor::f_norm)
            .collect::<Result<Vec<_>, _>>()?;
        let norm = Tensor::f_stack(&norms, 0)?.f_norm()?;
        let excess = norm.f_div_scalar(self.schedule.clip)?.f_clamp_min(1.0)?;
        let first_bias = 1.0 - BETAS.0.powi(self.steps);
        let second_bias = (1.0 - BETAS.1.powi(self.steps)).sqrt();
        for (slot, gradient) in self.slots.iter_mut().zip(gradients) {
            let mut gradient = gradient.f_div(&excess)?;
            let _ = slot.first.f_lerp_(&gradient, 1.0 - BETAS.0)?;
            let _ = slot.second.f_lerp_(&gradient.f_square_()?, 1.0 - BETAS.1)?;
            if slot.decays {
                let _ = slot
                    .weight
                    .f_mul_scalar_(1.0 - rate * self.schedule.weight_decay)?;
            }
            let mut spread = slot.second.f_sqrt()?.f_add_scalar_(EPSILON * second_bias)?;
            let spread = spread.f_mul_scalar_(-first_bias / (rate * second_bias))?;
            let _ = slot.weight.f_addcdiv_(&slot.first, &spread)?;
        }

        // The memory grows with the steps, so that a short run is not dominated by its random start.
        let steps = f64::from(self.steps);
        let decay = self.schedule.averaging.min(steps / (steps + 9.0));
        for (average, tensor) in self.average.0.values_mut().zip(tensors.0.values()) {
            let _ = average.f_lerp_(tensor, 1.0 - decay)?;
        }
        Ok(())
    }

    /// The averaged weights.
    pub fn finish(self) -> Tensors {
        self.average
    }
}

#[cfg(test)]
mod tests {
    use tch::nn::OptimizerConfig;

    use super::*;

    #[test]
    fn steps_equal_libtorchs_adamw_and_the_average_follows_them() {
        let start = || Tensor::from_slice(&[0.5_f32, -1.0, 2.0, 3.0]).view([2, 2]);
        let loss = |weight: &Tensor| (weight.sin() * weight).square().sum(None);
        let schedule = Schedule {
            weight_decay: 0.1,
            clip: 2.0,
            averaging: 0.5,
            ..Schedule::default()
        };
        let tensors = Tensors([("a.weight".into(), start())].into());
        let mut ours = Optimiser::new(&tensors, schedule).unwrap();

        let store = tch::nn::VarStore::new(tch::Device::Cpu);
        let weight = store.root().var_copy("weight", &start());
        let mut theirs = tch::nn::AdamW::default()
            .wd(0.1)
            .build(&store, 0.05)
            .unwrap();
        let mut average = start();
        for step in 1..=20 {
            ours.step(&tensors, &loss(tensors.get("a", "weight")), 0.05)
                .unwrap();
            theirs.backward_step_clip_norm(&loss(&weight), 2.0);
            let decay = (f64::from(step) / f64::from(step + 9)).min(0.5);
            average = average * decay + weight.detach() * (1.0 - decay);
        }
        assert!(
            tensors
                .get("a", "weight")
                .allclose(&weight, 0.0, 1e-5, false)
        );
        assert!(
            ours.finish()
                .get("a", "weight")
                .allclose(&average, 0.0, 1e-5, false)
        );
        assert!(!weight.allclose(&start(), 0.0, 0.1, false));
    }
}
