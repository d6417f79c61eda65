//! Segments and edges from offsets in main memory. They are checked and sorted there.

use burn::tensor::Device;

use super::uploads::{Pending, Uploads};
use crate::Result;
use crate::backends::portable::{Site, is_gpu};
use crate::functions::call::Call;
use crate::functions::edges::Edges;
use crate::functions::positions::Sorted;
use crate::functions::runs::Runs;
use crate::functions::segments::Segments;

impl Segments {
    /// Assigns the rows `offsets[s]..offsets[s + 1]` to segment `s`, without sorting or reading back.
    ///
    /// # Errors
    ///
    /// Offsets that do not start with 0, or are not sorted.
    pub fn from_offsets(offsets: &[usize], device: &Device) -> Result<Self> {
        Ok(Self::stage_offsets(offsets, &Uploads::new(device))?())
    }

    /// [`from_offsets`](Self::from_offsets) among other uploads.
    #[doc(hidden)]
    pub fn stage_offsets(offsets: &[usize], uploads: &Uploads) -> Result<Pending<Self>> {
        let call = Call::new("Segments::from_offsets", uploads.device())?;
        Self::check_offsets(&call, offsets)?;
        let runs = Runs::in_order(offsets.iter().map(|&offset| offset as u32).collect());
        let segments = Self::stage_in_order(offsets, call.site, uploads);
        Ok(Box::new(move || segments().with_runs(runs)))
    }

    /// Returns the number of rows.
    fn check_offsets(call: &Call, offsets: &[usize]) -> Result<usize> {
        let (Some(0), Some(&rows)) = (offsets.first(), offsets.last()) else {
            let found = format!("a list that starts {:?}", &offsets[..offsets.len().min(1)]);
            return Err(call.value_error("offsets", found, "a first entry of 0"));
        };
        if let Some(at) = offsets.windows(2).position(|pair| pair[0] > pair[1]) {
            let found = format_args!("{} at position {}, after {}", offsets[at + 1], at + 1, offsets[at]);
            return Err(call.value_error("offsets", found, "a sorted list"));
        }
        call.check_positions(&"the last offset", &[rows])?;
        call.check_positions(&"`offsets`", &[offsets.len()])?;
        Ok(rows)
    }

    /// From offsets that are checked.
    pub(crate) fn in_order(offsets: &[usize], site: Site) -> Self {
        Self::stage_in_order(offsets, site.clone(), &Uploads::new(&site.worker))()
    }

    fn stage_in_order(offsets: &[usize], site: Site, uploads: &Uploads) -> Pending<Self> {
        let rows = offsets[offsets.len() - 1];
        let (mut slots, mut order) = (burn_scatter_cpu::zeros(0, rows), burn_scatter_cpu::zeros(0, rows));
        offsets.windows(2).zip(0..).for_each(|(bounds, slot)| slots[bounds[0]..bounds[1]].fill(slot));
        order.iter_mut().enumerate().for_each(|(row, position)| *position = row as i32);
        Self::stage_sorted([slots, order, offsets.iter().map(|&offset| offset as i32).collect()], site, uploads)
    }

    /// From the slot of each row, the rows by slot, and where each slot starts among those.
    fn stage_sorted(lists: [Vec<i32>; 3], site: Site, uploads: &Uploads) -> Pending<Self> {
        let count = lists[2].len() - 1;
        let [slots, order, offsets] = lists.map(|list| uploads.positions(list, &site.worker));
        Box::new(move || Self::from_parts(site, slots(), count, Some(Sorted { order: order(), offsets: offsets() })))
    }
}

impl Edges {
    /// Makes edges from lists in main memory, in compressed sparse row (CSR) form. The senders of receiver `r` are
    /// `senders[offsets[r]..offsets[r + 1]]`.
    ///
    /// Everything is prepared in main memory. The device sorts nothing and nothing is read back, even in a backward
    /// pass.
    ///
    /// # Errors
    ///
    /// Offsets that do not ascend from 0 to the number of senders, a sender outside `0..num_senders`, or a size that
    /// exceeds the device's limits.
    pub fn from_offsets(offsets: &[usize], senders: &[u32], num_senders: usize, device: &Device) -> Result<Self> {
        Ok(Self::stage_offsets(offsets, senders, num_senders, &Uploads::new(device))?())
    }

    /// [`from_offsets`](Self::from_offsets) among other uploads.
    #[doc(hidden)]
    pub fn stage_offsets(
        offsets: &[usize],
        senders: &[u32],
        num_senders: usize,
        uploads: &Uploads,
    ) -> Result<Pending<Self>> {
        let call = Call::new("Edges::from_offsets", uploads.device())?;
        call.check_shape(
            "senders",
            &[senders.len()],
            &[Segments::check_offsets(&call, offsets)?],
            "a length equal to the last offset",
        )?;
        call.check_positions(&"the set of senders", &[num_senders])?;
        call.check_host_list("senders", senders, num_senders)?;
        let loops = (is_gpu(uploads.device()) && num_senders == offsets.len() - 1).then(|| {
            let own = |(bounds, node): (&[usize], u32)| {
                senders[bounds[0]..bounds[1]].iter().filter(|&&sender| sender == node).count()
            };
            offsets.windows(2).zip(0..).map(own).sum()
        });
        let (order, starts) = burn_scatter_cpu::sort(senders, num_senders);
        let by_sender = [senders, &order, &starts].map(|list| list.iter().map(|&at| at as i32).collect());
        let receivers = Segments::stage_in_order(offsets, call.site.clone(), uploads);
        let senders = Segments::stage_sorted(by_sender, call.site, uploads);
        Ok(Box::new(move || Self::in_order(senders(), receivers()).with_loops(loops)))
    }
}
