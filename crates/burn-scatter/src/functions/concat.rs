//! Joins sorted segments end to end, which keeps them sorted.

use burn::tensor::{Int, Tensor};

use super::call::Call;
use super::positions::{Sorted, upload};
use super::segments::Segments;
use crate::Result;

/// Numbers each part's rows and slots after those of the parts before it.
pub fn concat(call: &Call, parts: &[&Segments]) -> Result<Segments> {
    let total = |len: fn(&Segments) -> usize| parts.iter().fold(0usize, |sum, part| sum.saturating_add(len(part)));
    let rows = call.check_positions(&"the list of all edges", &[total(Segments::len)])?;
    let count = call.check_positions(&"the set of all nodes", &[total(Segments::num_slots)])?;

    let slots = shifted(call, parts, Segments::num_slots, |part| (part.slots(), part.len()));
    let order = shifted(call, parts, Segments::len, |part| (&part.sorted().order, part.len()));
    let starts = shifted(call, parts, Segments::len, |part| (&part.sorted().offsets, part.num_slots()));
    let end = upload([rows].into_iter(), &call.site);
    let offsets = if count == 0 { end } else { Tensor::cat(vec![starts, end], 0) };
    Ok(Segments::from_parts(call.site.clone(), slots, count, Some(Sorted { order, offsets })))
}

/// Joins a prefix of one tensor of each part, after adding the `step`s of the earlier parts.
fn shifted(
    call: &Call,
    parts: &[&Segments],
    step: fn(&Segments) -> usize,
    prefix: fn(&Segments) -> (&Tensor<1, Int>, usize),
) -> Tensor<1, Int> {
    let (mut pieces, mut shifts, mut shift) = (Vec::new(), Vec::new(), 0);
    for part in parts {
        let (tensor, len) = prefix(part);
        if len > 0 {
            pieces.push(tensor.clone().narrow(0, 0, len));
            shifts.resize(shifts.len() + len, shift);
        }
        shift += step(part);
    }
    let shifts = upload(shifts.into_iter(), &call.site);
    if pieces.is_empty() { shifts } else { Tensor::cat(pieces, 0) + shifts }
}
