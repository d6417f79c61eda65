//! A user's own graph, as a table of nodes and one of edges.

mod cells;
mod edges;
mod encoder;
mod encoding;
mod format;
mod ids;
mod kinds;
mod labels;
mod nodes;
mod read;
mod reading;
mod survey;
mod times;

pub(crate) use cells::is_missing;
pub(crate) use encoder::Encoder;
pub use encoding::TableEncoding;
pub(crate) use encoding::{Field, Kind, fill_with_medians};
pub use format::TableFormat;
pub(crate) use format::role;
pub(crate) use labels::{LabelColumns, check as check_labels};
pub(crate) use nodes::part_of_split;
pub use read::{TableDataset, Tables};
pub(crate) use reading::Reading;
pub(crate) use survey::fields as survey;
pub(crate) use times::{Clock, DAY, NO_TIME, Times, Until, likely_columns};
