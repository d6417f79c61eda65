//! A relational database as a graph: a row is a node, and a foreign key is an edge each way.

mod cells;
mod dating;
mod description;
mod encoding;
mod examples;
mod features;
mod joined;
mod keys;
mod labels;
mod links;
#[cfg(feature = "parquet")]
mod parquet;
mod prediction;
mod read;
mod schema;
mod source;
#[cfg(feature = "sqlite")]
mod sqlite;
mod suggest;
mod summary;
mod table;

pub use encoding::DatabaseEncoding;
pub use read::{Database, DatabaseDataset};
pub use suggest::suggest_description;
