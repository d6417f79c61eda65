//! Features that stay in a file.

use std::fs::File;
use std::io::Seek;
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;
use npyz::{NpyHeader, Order};

use crate::error::Operation;
use crate::{Error, Table};

const NATIVE_F32: &str = if cfg!(target_endian = "little") { "'<f4'" } else { "'>f4'" };

/// The bytes are aligned for `f32`.
struct Mapped(Mmap, Range<usize>);

impl AsRef<[f32]> for Mapped {
    fn as_ref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.0[self.1.clone()])
    }
}

impl Table {
    /// Memory-maps a `.npy` file that contains a `float32` matrix, so that only the rows in use are read from disk. The
    /// operating system caches as many pages as it has room for. Needs the cargo feature `npy`.
    ///
    /// # Errors
    ///
    /// The file cannot be read, is truncated, or does not contain a two-dimensional `float32` array in C order.
    ///
    /// # Safety
    ///
    /// Nothing may write to the file or shorten it while this table or a clone of it lives.
    #[expect(unsafe_code, reason = "no program can keep others from changing a file")]
    pub unsafe fn map_npy(path: &Path) -> Result<Self, Error> {
        let map = || -> Result<Self, Box<dyn std::error::Error>> {
            let mut file = File::open(path)?;
            let header = NpyHeader::from_reader(&mut file)?;
            let (dtype, shape, start) = (header.dtype().descr(), header.shape(), file.stream_position()?);
            let (&[rows, width @ (1..)], NATIVE_F32, Order::C) = (shape, dtype.as_str(), header.order()) else {
                let advice = "Save a two-dimensional array with numpy.ascontiguousarray(x, numpy.float32)";
                return Err(
                    format!("it holds {dtype} of shape {shape:?} in {:?} order. {advice}", header.order()).into()
                );
            };
            // SAFETY: the caller promises that the file does not change.
            let [in_order, scattered] = unsafe { [Mmap::map(&file)?, Mmap::map(&file)?] };
            // Reading ahead serves a pass over the table, but for a row of a sample it reads a hundred times its size.
            #[cfg(unix)]
            scattered.advise(memmap2::Advice::Random)?;
            let end = rows.saturating_mul(width).saturating_mul(4).saturating_add(start);
            if end > in_order.len() as u64 || !start.is_multiple_of(4) {
                return Err("it is cut short, or its header is not padded".into());
            }
            Ok(Self::shared([in_order, scattered].map(|map| Mapped(map, start as usize..end as usize)), width as usize))
        };
        map().map_err(|cause| Operation("Table::map_npy").error(format!("cannot use {}: {cause}", path.display())))
    }
}
