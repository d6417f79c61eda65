//! The data sets and their names.

/// A citation graph (Sen et al. 2008) with the public split of Yang, Cohen and Salakhutdinov 2016.
///
/// Nodes are papers, features are bags of words and classes are topics. The split has 20 training nodes per class, 500
/// validation nodes and 1,000 test nodes.
///
/// A data set is eight files, `ind.NAME.{x,y,allx,ally,tx,ty,graph,test.index}`. Their names
/// differ between data sets, so one folder can hold them all.
///
/// ```no_run
/// use burn_scatter_data::{Planetoid, Table, cache_dir};
///
/// let dir = cache_dir()?.join("planetoid");
/// Planetoid::Cora.download_missing(&dir)?;
/// let cora = Planetoid::Cora.read(&dir)?;
/// let graph = cora.graph.map_features(Table::normalize_rows)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Planetoid {
    /// 2,708 nodes, 10,556 directed edges, 1,433 features and 7 classes.
    Cora,
    /// 3,327 nodes, 9,104 directed edges, 3,703 features and 6 classes.
    ///
    /// The files describe 15 of the nodes by their edges only. These get a zero row and no label,
    /// where PyTorch Geometric gives them class 0, and are in no split.
    Citeseer,
}

impl Planetoid {
    /// The name as the files spell it: `cora` or `citeseer`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cora => "cora",
            Self::Citeseer => "citeseer",
        }
    }
}
