//! From a data set as it was read to what a network takes.

mod checks;
mod preparation;
mod scaling;
mod source;
mod trial;

pub use checks::{check_graph, check_labels, drop_weights, is_symmetric};
pub use preparation::{Encoding, Preparation};
pub use source::Data;
pub use trial::Trial;
