//! The sizes of the processor's caches, which decide how work is cut.

use std::sync::LazyLock;

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub struct Cache {
    /// A core's first-level cache for data.
    pub first: usize,
    /// The last level, whole, however many cores share it.
    pub last: usize,
}

impl Cache {
    /// Only x86 processors are asked for their sizes. These are about those of Apple's and Amazon's ARM cores.
    const USUAL: Self = Self { first: 64 << 10, last: 16 << 20 };

    #[inline]
    pub fn get() -> Self {
        static CACHE: LazyLock<Cache> = LazyLock::new(|| Cache::ask().unwrap_or(Cache::USUAL));
        *CACHE
    }

    #[cfg(target_arch = "x86_64")]
    fn ask() -> Option<Self> {
        /// A virtual machine is told of a server's whole cache, and gets a part.
        const MOST: usize = 64 << 20;
        let levels = raw_cpuid::CpuId::new().get_cache_parameters()?;
        let mut sizes = levels
            .filter(|it| it.cache_type() != raw_cpuid::CacheType::Instruction)
            .map(|it| it.associativity() * it.physical_line_partitions() * it.coherency_line_size() * it.sets());
        Some(Self { first: sizes.next()?, last: sizes.last()?.min(MOST) })
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn ask() -> Option<Self> {
        None
    }

    /// Whether a core keeps many loads in flight, as those with a first level of over 32 KiB do.
    #[inline]
    fn is_deep(self) -> bool {
        self.first > 32 << 10
    }

    /// How many rows ahead of the one being read to prefetch, where they are read at random from a table. The larger
    /// that is, the longer they take to come.
    #[inline]
    pub fn lookahead(self, table_bytes: usize, row_bytes: usize) -> usize {
        let bytes = (table_bytes >> 10).clamp(4 << 10, if self.is_deep() { 16 << 10 } else { 4 << 10 });
        (bytes / row_bytes.max(if table_bytes > 4 << 20 { 128 } else { 256 })).max(8)
    }

    /// Whether rows are read at random as fast from a table of this size as from a small one. The output takes a part
    /// of the cache too, but a deep core hides the misses that follow from that.
    #[inline]
    pub fn holds(self, bytes: usize) -> bool {
        bytes <= if self.is_deep() { self.last } else { self.last / 2 }
    }
}
