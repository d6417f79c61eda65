//! Random machines, and tensors that live both on one and on the host.

use std::cell::RefCell;
use std::sync::Mutex;

use burn_scatter_cpu::number::Holds;
use burn_scatter_cpu::{OutBuffer, Values, ValuesMut, with_type};
use burn_scatter_machine::internal::{Axes, Split};
use burn_scatter_machine::{Dtype, Geometry, Machine, MachineSpec, Mapping, Program, Tensor};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub const FLOATS: [Dtype; 4] = [Dtype::F16, Dtype::Bf16, Dtype::F32, Dtype::F64];
pub const WIDE_FLOATS: [Dtype; 2] = [Dtype::F32, Dtype::F64];

pub fn machine(tiles: usize, kib: usize) -> Machine {
    Machine::new(MachineSpec::custom(tiles, kib).unwrap())
}

/// Runs `property` on 1, 4, 7 and 1,472 tiles, with linear and with random mappings, under the planner's
/// splits and under every combination of cut axes and passes.
pub fn on_every_machine(property: impl Fn(&Trial)) {
    let planned = [None; 16];
    let forced = (0..64).map(Some);
    for (number, cuts) in planned.into_iter().chain(forced).enumerate() {
        for (tiles, is_scrambled) in [1, 4, 7, 1472].into_iter().flat_map(|tiles| [(tiles, false), (tiles, true)]) {
            let seed = [number, tiles, is_scrambled.into(), 0].map(|word| (word as u64).to_le_bytes());
            let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, seed.as_flattened());
            let mut machine = machine(tiles, 624);
            if is_scrambled {
                let (spec, random) = (*machine.spec(), Mutex::new(random.clone()));
                machine = machine.with_mapper(move |len, _| scrambled(len, &spec, &mut random.lock().unwrap()));
            }
            if let Some(cuts) = cuts {
                let counts =
                    [0, 1, 2, 3, 4, 5].map(|bit| if cuts >> bit & 1 == 1 { random.random_range(2..5) } else { 1 });
                let [groups, lookups, sources, targets, columns, passes] = counts;
                machine =
                    machine.with_split(Split { parts: Axes { groups, lookups, sources, targets, columns }, passes });
            }
            let name = format!("trial {number} on {tiles} tiles, scrambled: {is_scrambled}");
            property(&Trial { machine, random: RefCell::new(random), name });
        }
    }
}

fn scrambled(len: usize, machine: &MachineSpec, random: &mut TestRng) -> Mapping {
    let mut cuts: Vec<_> = (0..random.random_range(0..20)).map(|_| random.random_range(0..=len)).collect();
    cuts.extend([0, len]);
    cuts.sort_unstable();
    let intervals = cuts.windows(2).map(|cut| (cut[0]..cut[1], random.random_range(0..machine.tiles())));
    Mapping::explicit(len, intervals, machine).unwrap()
}

pub struct Trial {
    pub machine: Machine,
    random: RefCell<TestRng>,
    name: String,
}

/// Elements on the host, for the CPU kernels.
#[derive(Clone)]
pub struct Host {
    dtype: Dtype,
    len: usize,
    words: Vec<u64>,
}

/// The same elements twice.
pub struct Both {
    pub host: Host,
    pub tiles: Tensor,
}

impl Trial {
    pub fn program(&self) -> Program<'_> {
        self.machine.start("test", &[])
    }

    /// Up to `most`, and now and then 0.
    pub fn len(&self, most: usize) -> usize {
        if self.below(25) == 0 { 0 } else { 1 + self.below(most) }
    }

    pub fn below(&self, end: usize) -> usize {
        self.random.borrow_mut().random_range(0..end)
    }

    pub fn one_of<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn geometry(&self) -> Geometry {
        Geometry { planes: self.len(3), rows: self.len(40), slots: 1 + self.below(9), width: self.len(7) }
    }

    /// Few values, so that there are ties, and such that sums and products are exact in any order.
    pub fn numbers(&self, dtype: Dtype, len: usize) -> Both {
        self.drawn(dtype, len, &[-2.0, -1.0, -1.0, 0.0, 1.0, 1.0, 1.0, 2.0])
    }

    pub fn drawn(&self, dtype: Dtype, len: usize, choices: &[f64]) -> Both {
        self.upload(Host::of(dtype, (0..len).map(|_| self.one_of(choices)).collect()))
    }

    pub fn slots(&self, len: usize, count: usize) -> Both {
        self.positions((0..len).map(|_| self.below(count) as u32))
    }

    pub fn positions(&self, positions: impl IntoIterator<Item = u32>) -> Both {
        self.upload(Host::of(Dtype::I32, positions.into_iter().map(|at| f64::from(at as i32)).collect()))
    }

    pub fn upload(&self, host: Host) -> Both {
        Both { tiles: self.machine.upload("input", &[host.len], host.dtype, host.values().bytes).unwrap(), host }
    }

    #[track_caller]
    pub fn assert_same(&self, actual: &Tensor, expected: &Host) {
        let mut read = Host::zeros(actual.dtype(), actual.mapping().elements());
        with_type!([F16 u16, Bf16 u16, F32 u32, I32 u32, F64 u64, I64 u64] Bits = read.dtype => {
            read.values_mut().cast::<Bits>().copy_from_slice(&actual.read());
        });
        let (actual, wanted) = (read.to_f64(), expected.to_f64());
        let agree = actual.iter().zip(&wanted).all(|(a, b)| a == b || (a.is_nan() && b.is_nan()));
        let is_same = agree && (read.dtype, read.len) == (expected.dtype, expected.len);
        assert!(is_same, "{}: {actual:?} is not {wanted:?}\n{:?}", self.name, self.machine.report().operations);
    }
}

impl Host {
    pub fn zeros(dtype: Dtype, len: usize) -> Self {
        Self { dtype, len, words: vec![0; len] }
    }

    pub fn of(dtype: Dtype, values: Vec<f64>) -> Self {
        Self::made(dtype, values.len(), |out| match dtype {
            Dtype::I32 | Dtype::I64 => with_type!(integer I = dtype => {
                out.cast::<I>().iter_mut().zip(values).for_each(|(out, value)| *out = value as I)
            }),
            _ => with_type!(float T = dtype => {
                out.cast::<T>().iter_mut().zip(values).for_each(|(out, value)| *out = Holds::<T>::store(value))
            }),
        })
    }

    pub fn made(dtype: Dtype, len: usize, kernel: impl FnOnce(ValuesMut)) -> Self {
        let mut host = Self::zeros(dtype, len);
        kernel(host.values_mut());
        host
    }

    pub fn to_f64(&self) -> Vec<f64> {
        let (size, bytes) = (self.size(), self.values().bytes);
        bytes.chunks(size).map(|bytes| burn_scatter_cpu::first_as_f64(Values { dtype: self.dtype, bytes })).collect()
    }

    fn size(&self) -> usize {
        with_type!(value T = self.dtype => size_of::<T>())
    }

    pub fn values(&self) -> Values<'_> {
        Values { dtype: self.dtype, bytes: &bytemuck::cast_slice(&self.words)[..self.len * self.size()] }
    }

    pub fn values_mut(&mut self) -> ValuesMut<'_> {
        let bytes = self.len * self.size();
        ValuesMut { dtype: self.dtype, bytes: &mut bytemuck::cast_slice_mut(&mut self.words)[..bytes] }
    }

    pub fn out_buffer(&mut self) -> OutBuffer<'_> {
        self.values_mut().bytes.into()
    }
}

impl Both {
    pub fn shaped(&self, shape: &[usize]) -> Tensor {
        self.tiles.clone().reshape(shape).unwrap()
    }

    pub fn values(&self) -> Values<'_> {
        self.host.values()
    }

    pub fn ids(&self) -> &[u32] {
        self.values().cast()
    }
}
