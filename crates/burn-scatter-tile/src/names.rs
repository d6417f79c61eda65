//! What the report calls operations.

use std::fmt::{self, Debug, Write};

use burn_ir::OperationIr;
use burn_scatter::internal::backend::{Bare, Basic};

pub const FROM_DATA: &str = "burn::FromData";
pub const INTO_DATA: &str = "burn::IntoData";
pub const REMAP: &str = "Remap";

pub fn of_primitive(op: &Basic<Bare>) -> String {
    match op {
        Basic::SegmentReduce(op) => format!("Reduce {:?}", op.scatter.reduce),
        Basic::Propagate(op) => format!("Propagate {:?}", op.reduce),
        _ => op.name().to_owned(),
    }
}

pub fn of_burn(operation: &OperationIr) -> String {
    match operation {
        OperationIr::Custom(custom) => custom.id.clone(),
        _ => format!("burn::{}", variant(operation, 2)),
    }
}

/// The name of the enum variant at this depth: `Add` at depth 2 of `NumericFloat(F32, Add(..))`. Burn has
/// hundreds, and names them only in its `Debug` output.
fn variant(value: &dyn Debug, depth: usize) -> String {
    struct Prefix {
        text: String,
        brackets_left: usize,
    }

    impl Write for Prefix {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.brackets_left = self.brackets_left.saturating_sub(text.matches(['(', '{']).count());
            // Failing spares the formatting of the rest.
            if self.brackets_left == 0 { Err(fmt::Error) } else { self.text.write_str(text) }
        }
    }

    let mut prefix = Prefix { text: String::new(), brackets_left: depth };
    write!(prefix, "{value:?}").ok();
    prefix.text.rsplit(['(', ' ']).next().unwrap_or_default().to_owned()
}
