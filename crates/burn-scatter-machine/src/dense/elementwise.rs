//! Any function of up to three numbers, applied to each element, with broadcasting.

use std::array;

use burn_scatter_core::Dtype;
use burn_scatter_cpu::{Values, ValuesMut};

use super::broadcast::Broadcast;
use super::domain::Domain;
use crate::buffer::{is_float, size_of_element};
use crate::error::require;
use crate::program::Vertex;
use crate::rates::Class;
use crate::region::{Interval, Region};
use crate::{OperationKind, Program, Result, Tensor};

/// It is computed in f64 if the result or any tensor has floats, and otherwise in i128. Absent operands are 0.
#[derive(Clone, Copy)]
pub struct Function {
    /// What it costs.
    pub class: Class,
    /// For floats.
    pub float: fn(f64, f64, f64) -> f64,
    /// For integers.
    pub integer: fn(i128, i128, i128) -> i128,
}

impl Function {
    /// The first operand, in the result's type.
    pub const COPY: Self = Self { class: Class::Arithmetic, float: |x, _, _| x, integer: |x, _, _| x };
}

/// An argument of a [`Function`].
#[derive(Clone)]
pub enum Operand {
    /// Its dims of length 1 are repeated.
    Tensor(Tensor),
    /// One number, in both forms.
    Number(f64, i128),
}

#[doc(hidden)]
impl Program<'_> {
    /// The result has the mapping of the first operand that is as large.
    pub fn elementwise(
        &mut self,
        function: Function,
        operands: &[Operand],
        shape: &[usize],
        dtype: Dtype,
    ) -> Result<Tensor> {
        require!(operands.len() <= 3, "a function has at most three operands");
        let mut tensors: [_; 3] = array::from_fn(|at| match operands.get(at) {
            Some(Operand::Tensor(tensor)) => Some(tensor.clone()),
            _ => None,
        });
        let like = tensors.iter().flatten().find(|tensor| tensor.shape() == shape);
        let mut out = self.output(shape, dtype, like.map(Tensor::mapping))?;
        self.describe(OperationKind::Elementwise, function.class.name());
        if out.len() == 0 {
            return Ok(out);
        }
        let mut broadcasts = [None; 3];
        for (tensor, broadcast) in tensors.iter_mut().zip(&mut broadcasts) {
            *broadcast = tensor.as_mut().map(|tensor| self.within_reach(tensor, &out)).transpose()?;
        }
        let dtypes = || tensors.iter().flatten().map(Tensor::dtype).chain([dtype]);
        let (has_floats, widest) = (dtypes().any(is_float), dtypes().map(size_of_element).fold(0, usize::max));
        let vertex = |_, place: Interval| {
            let input = |at: usize| Some((tensors[at].as_ref()?, Region::of(broadcasts[at].as_ref()?.hull(place))));
            let cycles = function.class.cycles(place.len, widest);
            Vertex { place, inputs: array::from_fn(input), workspace: 0, cycles }
        };
        let numbers: [_; 3] = array::from_fn(|at| match operands.get(at) {
            Some(&Operand::Number(float, integer)) => (float, integer),
            _ => (0.0, 0),
        });
        self.step(vertex, [Some(&mut out)], move |piece, inputs, [out]| match has_floats {
            true => apply(function.float, piece, &broadcasts, inputs, numbers.map(|number| number.0), out),
            false => apply(function.integer, piece, &broadcasts, inputs, numbers.map(|number| number.1), out),
        })?;
        let longest = out.mapping().runs().map(|(_, len)| len).fold(0, usize::max);
        self.machine.journal().add_elementwise(function.class, function.class.work(longest, widest));
        Ok(out)
    }

    /// Counts the drawing of random numbers where `tensor` lies. The caller writes them.
    pub fn draw(&mut self, tensor: &mut Tensor) -> Result<()> {
        self.describe(OperationKind::Elementwise, Class::Scalar.name());
        let size = tensor.element_bytes();
        let vertex = |_, piece: Interval| Vertex {
            place: (),
            inputs: [],
            workspace: 0,
            cycles: Class::Scalar.cycles(piece.len, size),
        };
        self.step(vertex, [Some(tensor)], |(), [], _| {})
    }

    /// A tile is sent one interval of an operand, which many can share. If that would be much more than it
    /// reads, as at the end of a very long row, the operand is first expanded.
    fn within_reach(&mut self, operand: &mut Tensor, out: &Tensor) -> Result<Broadcast> {
        let (broadcast, slack) =
            (Broadcast::new(operand.shape(), out.shape())?, self.machine.spec().tile_bytes() / 256);
        if out.mapping().pieces().iter().all(|piece| broadcast.hull(piece.into()).len <= 2 * piece.len + slack) {
            return Ok(broadcast);
        }
        let mut expanded = self.temporary(operand.dtype(), out.mapping())?;
        let source = broadcast.strided();
        self.copy(operand, &mut expanded, source.regions_to(&source.packed()))?;
        *operand = expanded;
        Broadcast::new(out.shape(), out.shape())
    }
}

fn apply<N: Domain>(
    function: fn(N, N, N) -> N,
    piece: Interval,
    broadcasts: &[Option<Broadcast>; 3],
    inputs: [Values; 3],
    numbers: [N; 3],
    out: ValuesMut,
) {
    let loaded: [_; 3] = array::from_fn(|at| broadcasts[at].as_ref().map(|it| it.spread(piece, N::load(inputs[at]))));
    let operand = |operand: usize, at: usize| loaded[operand].as_ref().map_or(numbers[operand], |all| all[at]);
    N::store((0..piece.len).map(|at| function(operand(0, at), operand(1, at), operand(2, at))), out);
}
