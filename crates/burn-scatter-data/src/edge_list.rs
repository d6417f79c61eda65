//! From edges as a file lists them to edges as a data set holds them.

use crate::Error;
use crate::dataset::Edge;
use crate::text::TextFile;

/// What an edge in a file stands for.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    /// An edge each way. Listing the reverse as well changes nothing.
    #[default]
    Undirected,
    /// One edge, from the first node to the second.
    Directed,
}

#[derive(Clone, Copy)]
pub(crate) struct ListedEdge {
    pub edge: Edge,
    pub weight: f32,
    pub line: usize,
}

/// Sorted by receiver and then by sender, with no repeats or self-loops.
pub(crate) struct EdgeList {
    pub senders: Vec<u32>,
    pub receivers: Vec<u32>,
    pub weights: Vec<f32>,
}

impl EdgeList {
    pub fn merge(
        mut listed: Vec<ListedEdge>,
        direction: Direction,
        file: &TextFile,
        notes: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let is_loop = |listed: &mut ListedEdge| listed.edge.sender == listed.edge.receiver;
        let loops: Vec<_> = listed.extract_if(.., is_loop).map(|listed| listed.line).collect();
        notes.extend(file.note_lines(&loops, "an edge from a node to itself is left out"));

        let repeats = remove_repeats(&mut listed, file, "remove one, or add them up")?;
        notes.extend(file.note_lines(&repeats, "a repeated edge counts once"));
        if direction == Direction::Undirected {
            let forward = listed.len();
            listed.extend_from_within(..);
            listed[forward..].iter_mut().for_each(|listed| listed.edge = listed.edge.reversed());
            remove_repeats(&mut listed, file, "make them equal, or read the edges as directed")?;
        }
        Ok(Self {
            senders: listed.iter().map(|listed| listed.edge.sender).collect(),
            receivers: listed.iter().map(|listed| listed.edge.receiver).collect(),
            weights: listed.iter().map(|listed| listed.weight).collect(),
        })
    }
}

/// Sorts the edges, and returns the lines of those it removed.
fn remove_repeats(listed: &mut Vec<ListedEdge>, file: &TextFile, remedy: &str) -> Result<Vec<usize>, Error> {
    listed.sort_unstable_by_key(|listed| (listed.edge, listed.line));
    let mut lines = Vec::new();
    for [first, again] in listed.array_windows().filter(|[a, b]| a.edge == b.edge) {
        if first.weight != again.weight {
            let (here, there, line) = (again.weight, first.weight, first.line);
            let cause = format!("this edge has weight {here} here but {there} on line {line}: {remedy}");
            return Err(file.error(again.line, cause));
        }
        lines.push(again.line);
    }
    listed.dedup_by_key(|listed| listed.edge);
    Ok(lines)
}
