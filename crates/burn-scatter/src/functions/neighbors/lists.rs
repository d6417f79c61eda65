//! Lists each query's neighbours within a radius, in memory that follows what is found.

use super::clouds::Clouds;
use super::found::search_rows;
use crate::functions::call::Call;
use crate::functions::positions::{gather, upload};
use crate::ops::Search;
use crate::{Edges, Result, Segments};

/// How many neighbours the first round looks for.
pub const FIRST_ROUND: usize = 64;

/// A query that fills its list is searched again with one this many times as long.
const GROWTH: usize = 4;

/// The edges of a search, and how many queries it gave fewer than they have.
pub fn list_edges(call: &Call, x: &Clouds, y: &Clouds, search: &Search) -> Result<(Edges, usize)> {
    // A query's own row means nothing once only some are searched, so it is found and dropped here.
    let most = search.k.saturating_add(1 + usize::from(search.skips_self)).min(y.sizes().max().unwrap_or(0));
    let [queries, points] = [x, y].map(|clouds| clouds.coordinates.clone().without_autodiff());
    let (mut lists, mut pending, mut k) = (vec![Vec::new(); x.len()], Vec::from_iter(0..x.len()), FIRST_ROUND);
    while !pending.is_empty() {
        k = k.min(most);
        let asking = gather(queries.clone(), upload(pending.iter().copied(), &call.site));
        let x_offsets = x.offsets.iter().map(|&start| pending.partition_point(|&query| query < start as usize) as u32);
        let round = Search { x_offsets: x_offsets.collect(), k, skips_self: false, ..search.clone() };
        let found = call.read(search_rows(call, &asking, &points, round)?)?;
        let found: &[i32] = bytemuck::cast_slice(found.as_bytes());

        let mut unfinished = Vec::new();
        for (&query, row) in pending.iter().zip(found.chunks_exact(k)) {
            if k < most && row[k - 1] >= 0 {
                unfinished.push(query);
                continue;
            }
            let row = &row[..row.partition_point(|&point| point >= 0)];
            lists[query] = row.to_vec();
            lists[query].retain(|&point| !(search.skips_self && point as usize == query));
        }
        (pending, k) = (unfinished, k.saturating_mul(GROWTH));
    }
    let capped = lists.iter().filter(|list| list.len() > search.k).count();
    lists.iter_mut().for_each(|list| list.truncate(search.k));
    call.check_positions(&"the list of edges", &[lists.iter().map(Vec::len).sum()])?;

    let receivers = lists.iter().enumerate().flat_map(|(query, list)| std::iter::repeat_n(query, list.len()));
    let receivers = upload(receivers, &call.site);
    let senders = upload(lists.into_iter().flatten().map(|point| point as usize), &call.site);
    let end = |nodes, count| Segments::from_parts(call.site.clone(), nodes, count, None);
    Ok((Edges::from_ends(end(senders, y.len()), end(receivers, x.len())), capped))
}
