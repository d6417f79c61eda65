//! This process's resident memory, as Linux reports it.

use std::fs;

/// What the process held once its inputs were made. They must be made without large temporaries, which would count
/// toward the peak.
pub struct Baseline(Option<f64>);

impl Baseline {
    pub fn now() -> Self {
        Self(megabytes("VmRSS:"))
    }

    pub fn print_peak(&self, output_bytes: usize) {
        let (Some(inputs), Some(peak)) = (self.0, megabytes("VmHWM:")) else {
            return println!("  peak memory: unknown on this system");
        };
        let (beyond, outputs) = (peak - inputs, output_bytes as f64 / 1e6);
        println!(
            "  peak memory: {peak:.0} MB, or {beyond:.0} MB beyond the inputs, of which outputs are {outputs:.0} MB"
        );
    }
}

fn megabytes(field: &str) -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    let kibibytes: f64 = value.trim().strip_suffix(" kB")?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}
