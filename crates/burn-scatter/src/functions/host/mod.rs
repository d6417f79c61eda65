//! What is prepared in main memory, and its way to a device.

mod offsets;
pub mod uploads;
