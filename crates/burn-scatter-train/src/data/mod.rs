//! From a data set as it was read to what a network takes.

mod checks;
mod database;
mod extras;
mod groups;
mod kinds;
mod own;
mod preparation;
mod scaling;
mod source;
mod statistics;
mod trial;
mod votes;

pub use checks::{check_graph, check_labels, check_times, drop_weights, is_symmetric};
pub use extras::degrees_width;
pub use groups::Groups;
pub use own::OwnFeatures;
pub use preparation::{Encoding, Preparation};
pub use source::Data;
pub use trial::Trial;
pub use votes::{Votes, fingerprint};
