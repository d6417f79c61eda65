//! Lists the public API in rustdoc's JSON files, one item to a line. `scripts/check-public-api` runs it.

use std::collections::BTreeSet;

fn main() -> anyhow::Result<()> {
    let mut lines = BTreeSet::new();
    for path in std::env::args_os().skip(1) {
        let api = public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build()?;
        lines.extend(api.items().map(ToString::to_string));
    }
    lines.iter().for_each(|line| println!("{line}"));
    Ok(())
}
