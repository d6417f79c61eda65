//! The gradient of a product, from the products before and after each element of a slot.

use burn_scatter_core::{Geometry, Spec};
use burn_scatter_cpu::number::Number;
use burn_scatter_cpu::with_type;

use crate::planned::gather::Member;
use crate::program::Read::{Aligned, Shifted};
use crate::{Program, Result, Tensor};

impl Program<'_> {
    /// Gives each element of `src` its slot's `upstream` times the other elements of the slot.
    pub fn product_gradient(
        &mut self,
        geometry: Geometry,
        [src, upstream]: [&Tensor; 2],
        [order, offsets]: [&Tensor; 2],
    ) -> Result<Tensor> {
        let permutation = Geometry { slots: geometry.rows, ..geometry };
        let sorted = self.gather(permutation, src, order)?;
        let slots = self.describe_members(Geometry { planes: 1, width: 1, ..geometry }, offsets, |at| at.slot)?;
        let mut gradient = self.gather(geometry, upstream, &slots)?;
        for direction in [-1, 1] {
            let members_that_way = if direction < 0 { |at: Member| at.before } else { |at: Member| at.after };
            let (reach, row) = (self.describe_members(geometry, offsets, members_that_way)?, geometry.width as isize);
            // Each round doubles the rows that a product covers, and its exchange is a fixed shift.
            let mut products = sorted.clone();
            for distance in (0..).map(|round| 1 << round).take_while(|&distance| distance < geometry.rows) {
                products = self.times_shifted(&products, &products, &reach, distance, direction * row)?;
            }
            gradient = self.times_shifted(&gradient, &products, &reach, 1, direction * row)?;
        }
        Ok(self.scatter(Spec::sum(permutation), &gradient, order, None)?.0)
    }

    /// `x`, times the element of `factors` that is `distance` steps away wherever `reach` allows that.
    fn times_shifted(
        &mut self,
        x: &Tensor,
        factors: &Tensor,
        reach: &Tensor,
        distance: usize,
        step: isize,
    ) -> Result<Tensor> {
        let shift = step * distance as isize;
        let inputs = [Aligned(x), Shifted(factors, [shift; 2]), Aligned(reach)];
        self.map_like(x, x.dtype(), inputs, move |piece, [x, factors, reach], [out]| {
            // A shift towards the start loses its first elements there.
            let lost = (-shift).max(0).unsigned_abs().saturating_sub(piece.start);
            with_type!(wide_float T = x.dtype => {
                let elements = out.cast::<T>().iter_mut().zip(x.cast::<T>()).zip(reach.cast::<u32>());
                for (at, ((out, &value), &reach)) in elements.enumerate() {
                    *out = if reach as usize >= distance { value.times(factors.cast::<T>()[at - lost]) } else { value };
                }
            })
        })
    }
}
