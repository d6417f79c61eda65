//! Moves many small tensors to a GPU at once, since wgpu submits its queue for each upload.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use burn::backend::{Dispatch, DispatchTensor};
use burn::tensor::kind::Basic;
use burn::tensor::{DType, Device, Int, Tensor, TensorData};

use crate::arguments::Values;
use crate::backends::limits::passed_limit;
use crate::backends::portable::is_gpu;
use crate::primitives::Split;

/// Copying a larger tensor into a bundle would cost more than an upload of its own.
const LARGEST_BUNDLED: usize = 1 << 20;

/// A tensor in a bundle starts at a multiple of so many bytes, where any GPU can bind it.
const ALIGNMENT: usize = 512;

/// The size of the elements that are bundled.
const WORD: usize = 4;

/// Something on its way to a device. Calling it sends all that is waiting, so stage everything before the first call.
pub type Pending<T> = Box<dyn FnOnce() -> T>;

/// On a GPU, the tensors that are staged here travel in one bundle of i32 and one of f32. Elsewhere each goes at once.
pub struct Uploads {
    device: Device,
    open: [RefCell<Rc<Bundle>>; 2],
}

#[derive(Default)]
struct Bundle {
    bytes: RefCell<Vec<u8>>,
    /// Each tensor's first element, and its shape.
    parts: RefCell<Vec<(usize, Vec<usize>)>>,
    sent: OnceCell<Vec<Values<Dispatch>>>,
}

impl Uploads {
    /// For a device with or without autodiff.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone().without_autodiff(), open: Default::default() }
    }

    /// It has no autodiff.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Floats in the device's default type.
    pub fn floats<const D: usize>(&self, values: Vec<f32>, shape: [usize; D]) -> Pending<Tensor<D>> {
        self.tensor(TensorData::new(values, shape), &self.device, self.device.settings().float_dtype.into())
    }

    /// A list in f32.
    pub fn factors(&self, values: Vec<f32>) -> Pending<Tensor<1>> {
        let len = values.len();
        self.tensor(TensorData::new(values, [len]), &self.device, DType::F32)
    }

    /// A list in i32, on this device or on the one that computes for it.
    pub fn positions(&self, positions: Vec<i32>, device: &Device) -> Pending<Tensor<1, Int>> {
        let len = positions.len();
        self.tensor(TensorData::new(positions, [len]), device, DType::I32)
    }

    fn tensor<const D: usize, K: Basic + 'static>(
        &self,
        data: TensorData,
        device: &Device,
        dtype: DType,
    ) -> Pending<Tensor<D, K>> {
        let (size, device) = (data.as_bytes().len(), device.clone());
        if !is_gpu(&device) || dtype != data.dtype() || !(1..=LARGEST_BUNDLED).contains(&size) {
            let tensor = Tensor::from_data(data, (&device, dtype));
            return Box::new(move || tensor);
        }
        let mut open = self.open[usize::from(dtype.is_float())].borrow_mut();
        let grown = open.bytes.borrow().len().next_multiple_of(ALIGNMENT) + size;
        if open.sent.get().is_some() || passed_limit(&device, &[grown / WORD], WORD, false).is_some() {
            *open = Rc::default();
        }
        let (bundle, place) = (open.clone(), open.add(&data));
        Box::new(move || Tensor::from_dispatch(bundle.arrived(place, &device, dtype)))
    }
}

impl Bundle {
    /// Returns the tensor's place among the parts.
    fn add(&self, data: &TensorData) -> usize {
        let (mut bytes, mut parts) = (self.bytes.borrow_mut(), self.parts.borrow_mut());
        let start = bytes.len().next_multiple_of(ALIGNMENT);
        bytes.resize(start, 0);
        bytes.extend_from_slice(data.as_bytes());
        parts.push((start / WORD, data.shape().to_vec()));
        parts.len() - 1
    }

    fn arrived(&self, place: usize, device: &Device, dtype: DType) -> DispatchTensor {
        let send = || {
            let (bytes, parts) = (self.bytes.take(), self.parts.take());
            let len = bytes.len() / WORD;
            let data = TensorData::from_bytes_vec(bytes, [len], dtype);
            let list = match dtype.is_float() {
                true => Values::Float(Tensor::<1>::from_data(data, (device, dtype)).into_dispatch()),
                false => Values::Int(Tensor::<1, Int>::from_data(data, (device, dtype)).into_dispatch()),
            };
            Split::<Dispatch> { parts, list }.run()
        };
        let (Values::Float(tensor) | Values::Int(tensor)) = self.sent.get_or_init(send)[place].clone();
        tensor
    }
}
