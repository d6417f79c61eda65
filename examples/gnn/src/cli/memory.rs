//! How much memory this process may take.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Threads and the allocator reserve addresses that they never fill, so a run gets only this share of a limit on those.
#[cfg(unix)]
const USABLE_ADDRESSES: f64 = 0.75;

/// In bytes: the least of the machine's memory, a container's limit, and what `ulimit` allows.
pub fn allowed() -> Option<u64> {
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
    let limits = [system.total_memory()].into_iter().chain(system.cgroup_limits().map(|it| it.total_memory));
    #[cfg(unix)]
    let limits = limits.chain(
        [rlimit::Resource::AS, rlimit::Resource::DATA]
            .into_iter()
            .filter_map(|resource| Some((resource.get().ok()?.0 as f64 * USABLE_ADDRESSES) as u64)),
    );
    limits.filter(|&bytes| bytes > 0).min()
}
