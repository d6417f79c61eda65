//! The largest tensor that a device can be asked for.

use burn::tensor::Device;

/// Smaller requests are not worth asking the allocator about.
const PROBED_BYTES: usize = 1 << 30;

/// The limit, in words, that a tensor of this shape would pass. It `is_packed` if a GPU kernel may need it in one
/// buffer with other inputs.
#[cfg_attr(not(feature = "_cube"), allow(unused_variables))]
pub fn passed_limit(device: &Device, shape: &[usize], element_bytes: usize, is_packed: bool) -> Option<String> {
    // Strides are computed for empty tensors too, so their other dims must not overflow either.
    let span = shape.iter().try_fold(element_bytes, |bytes, &len| bytes.checked_mul(len.max(1)));
    let bytes = match span.filter(|&bytes| isize::try_from(bytes).is_ok()) {
        None => return Some(format!("{} bytes in one tensor", isize::MAX)),
        Some(_) if shape.contains(&0) => return None,
        Some(bytes) => bytes,
    };
    match device.as_dispatch() {
        #[cfg(feature = "_cube")]
        burn::backend::DispatchDevice::Cube(device) => {
            super::cube::passed_limit(device, bytes / element_bytes, bytes, is_packed)
        }
        // Only the server knows its memory.
        #[cfg(feature = "remote")]
        burn::backend::DispatchDevice::Remote(_) => None,
        // A failed allocation in a kernel would abort the process. Reserving touches no memory.
        _ => (bytes >= PROBED_BYTES && Vec::<u8>::new().try_reserve_exact(bytes).is_err())
            .then(|| format!("this machine's memory, with {bytes} bytes")),
    }
}

/// The limit, in words, that points of this many coordinates would pass.
#[cfg_attr(not(feature = "_cube"), allow(unused_variables))]
pub fn passed_width_limit(device: &Device, width: usize) -> Option<String> {
    #[cfg(feature = "_cube")]
    if matches!(device.as_dispatch(), burn::backend::DispatchDevice::Cube(_)) && width > burn_scatter_cube::MAX_WIDTH {
        return Some(format!("{} coordinates in one point on a GPU", burn_scatter_cube::MAX_WIDTH));
    }
    None
}
