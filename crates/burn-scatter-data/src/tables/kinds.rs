//! Whether sources and targets are one kind of node or two.

use super::edges::{EdgeRows, EdgeTable};
use super::encoding::{KindEncoding, NodeEncoding};
use super::ids::Ids;
use super::nodes::Nodes;
use super::reading::Reading;
use crate::error::{quoted, unfit};
use crate::text::TextFile;
use crate::{Error, Labels, NodeSet, Split};

/// What the sources are, and what the targets.
type KindNames = [String; 2];

/// The options that give the sources and the targets a table each.
pub(super) const OWN_TABLES: [&str; 2] = ["source_nodes", "target_nodes"];

/// Words that tell the two ends of an edge apart, and say nothing of what they are.
const END_WORDS: [&str; 27] = [
    "source",
    "src",
    "from",
    "start",
    "head",
    "origin",
    "sender",
    "target",
    "tgt",
    "dst",
    "dest",
    "destination",
    "to",
    "end",
    "tail",
    "receiver",
    "node",
    "vertex",
    "id",
    "u",
    "v",
    "a",
    "b",
    "i",
    "j",
    "x",
    "y",
];

/// What is known of the kinds before the rows are read.
pub(super) enum Kinds {
    One,
    Two(KindNames),
    /// The ids are to tell.
    Open,
}

/// All nodes, or those of one kind.
pub(super) struct Part<'a> {
    pub ids: Ids,
    pub nodes: Nodes,
    /// Where the ids are from.
    pub file: &'a TextFile,
}

/// The nodes of a data set.
pub(super) struct Assembled {
    pub sets: Vec<NodeSet>,
    pub ids: Vec<String>,
    pub encoding: NodeEncoding,
    pub labels: Labels,
    pub split: Option<Split>,
}

impl Kinds {
    pub fn stated(
        edges: &EdgeTable,
        has_shared_table: bool,
        has_own_tables: bool,
        reading: &Reading,
    ) -> Result<Self, Error> {
        let refusal = |cause: &str, remedy, options: &[_]| {
            Err(Error::Argument { operation: "reading tables", cause: cause.into() }.or_set(remedy, options))
        };
        let kinds = match (reading.trained.map(|trained| &trained.nodes), &reading.format.kinds) {
            (Some(NodeEncoding::Kinds(_)), Some([a, b])) if a == b => {
                return refusal("the model was trained on two kinds of node", "Leave out", &["kinds"]);
            }
            (Some(NodeEncoding::Kinds(kinds)), _) => Self::Two(kinds.each_ref().map(|kind| kind.name.clone())),
            (Some(_), Some([a, b])) if a != b => {
                return refusal("the model was trained on one kind of node", "Leave out", &["kinds"]);
            }
            (Some(_), _) => Self::One,
            (None, Some([a, b])) if a == b => Self::One,
            (None, Some(names)) => Self::Two(names.clone()),
            (None, None) if has_own_tables => Self::Two(edges.end_names().map(String::from)),
            (None, None) if reading.options.infers_kinds => Self::Open,
            (None, None) => Self::One,
        };
        match kinds {
            Self::One if has_own_tables => {
                refusal("sources and targets are one kind of node", "Give a single table of nodes with", &["nodes"])
            }
            _ if has_own_tables && has_shared_table => refusal(
                "a table of all nodes cannot be combined with a table of sources or of targets",
                "Leave out",
                &["nodes"],
            ),
            Self::Two(_) if has_shared_table && reading.node_labels().is_some() => refusal(
                "with two kinds of node, labels need a separate table for their kind",
                "Name the tables with",
                &OWN_TABLES,
            ),
            kinds => Ok(kinds),
        }
    }

    /// The names of two kinds, if there are two, with a part for each and the rows numbered within those.
    pub fn settle<'a>(
        self,
        mut parts: Vec<Part<'a>>,
        mut rows: EdgeRows,
        edges: &EdgeTable,
        has_table: bool,
        reading: &mut Reading,
    ) -> Result<(Option<KindNames>, Vec<Part<'a>>, EdgeRows), Error> {
        let names = match self {
            Self::One => return Ok((None, parts, rows)),
            Self::Two(names) if parts.len() == 2 => return Ok((Some(names), parts, rows)),
            Self::Two(names) => Some(names),
            Self::Open => None,
        };
        let (file, columns @ [sources, targets]) = (edges.table.file, edges.end_names());
        let mut roles = vec![[false; 2]; parts[0].ids.texts.len()];
        rows.ends.iter().for_each(|ends| (0..2).for_each(|end| roles[ends[end] as usize][end] = true));
        if let Some(node) = roles.iter().position(|&roles| roles == [true; 2]) {
            let id = quoted(&parts[0].ids.texts[node]);
            let found = format!("the id {id} is in both {} and {}", quoted(sources), quoted(targets));
            return match names {
                Some(_) => Err(file
                    .invalid(format!("{found}, so one table cannot hold both kinds"))
                    .or_set("Give each kind its own table with", &OWN_TABLES)),
                None if has_table || name_one_kind(sources, targets) => Ok((None, parts, rows)),
                None => Err(file
                    .invalid(format!("{found}, so it is unclear whether they are one kind of node or two"))
                    .or_set("Name the kinds, such as user,movie for two or user,user for one, with", &["kinds"])),
            };
        }
        if rows.ends.is_empty() {
            return Ok((None, parts, rows));
        }
        if names.is_none() {
            reading.notes.push(
                file.note("no id is both a source and a target, so sources and targets are read as two kinds of node"),
            );
        }
        let (all, mut numbers) = (parts.remove(0), vec![0; roles.len()]);
        let idle = roles.iter().zip(&all.ids.lines).filter(|(roles, _)| **roles == [false; 2]).map(|(_, &line)| line);
        reading.notes.extend(all.file.note_lines(idle, "a node without edges is of neither kind, and is left out"));
        for end in 0..2 {
            let own: Vec<_> = (0..roles.len() as u32).filter(|&node| roles[node as usize][end]).collect();
            own.iter().zip(0..).for_each(|(&node, number)| numbers[node as usize] = number);
            parts.push(Part { ids: all.ids.select(&own), nodes: all.nodes.select(&own), file: all.file });
        }
        rows.ends.as_flattened_mut().iter_mut().for_each(|node| *node = numbers[*node as usize]);
        Ok((Some(names.unwrap_or(columns.map(String::from))), parts, rows))
    }
}

/// Whether the names of two columns differ only in which end they are.
fn name_one_kind(sources: &str, targets: &str) -> bool {
    // Logs call a user and an item so.
    let are_initials = sources.eq_ignore_ascii_case("u") && targets.eq_ignore_ascii_case("i");
    subject(sources) == subject(targets) && !are_initials
}

/// The words of a column's name that say what it holds: `user` for `fromUserId` and `user_2`, and none for `src`.
fn subject(name: &str) -> Vec<String> {
    let (mut words, mut is_in_word) = (Vec::<String>::new(), false);
    for (letter, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        let goes_on = is_in_word && !(letter.is_uppercase() && before.is_lowercase());
        is_in_word = letter.is_alphabetic();
        words.extend((is_in_word && !goes_on).then(String::new));
        words.last_mut().into_iter().filter(|_| is_in_word).for_each(|word| word.extend(letter.to_lowercase()));
    }
    // A single letter before `id` is an initial, as in `uid` and `iid`.
    let is_plain =
        |word: &str| word.len() > 3 && END_WORDS.contains(&word.trim_end_matches("id").trim_end_matches("node"));
    words.retain(|word| !END_WORDS.contains(&word.as_str()) && !is_plain(word));
    words
}

/// Gives the nodes their features. `names` are those of two kinds.
pub(super) fn assemble(
    names: Option<KindNames>,
    mut parts: Vec<Part>,
    reading: &mut Reading,
) -> Result<Assembled, Error> {
    let (mut sets, mut kinds, mut labelled) = (Vec::new(), Vec::new(), None);
    for (end, Part { ids, nodes, file }) in parts.iter_mut().enumerate() {
        if ids.texts.is_empty() {
            return Err(file.invalid("it lists no edges, and so no nodes"));
        }
        let known = match reading.trained.map(|trained| &trained.nodes) {
            Some(NodeEncoding::Fields(_)) => Vec::new(),
            Some(NodeEncoding::Ids(known)) => known.clone(),
            Some(NodeEncoding::Kinds(kinds)) => kinds[end].ids.clone(),
            None if needs_ids(names.as_ref().and(Some(end)), nodes, file, reading) => ids.texts.clone(),
            None => Vec::new(),
        };
        let name = names.as_ref().map_or("nodes", |names| &names[end]);
        let features = nodes.features_with(&known, ids, file, &mut reading.notes)?;
        let first = sets.iter().map(NodeSet::count).sum::<usize>();
        labelled = labelled.or(nodes.labels.take().map(|labels| (first, labels, nodes.split.take())));
        sets.push(NodeSet::new(name, ids.texts.len()).with_features(features).map_err(unfit(&file.path))?);
        kinds.push(KindEncoding { name: name.into(), fields: std::mem::take(&mut nodes.fields), ids: known });
    }
    let encoding = match <[_; 2]>::try_from(kinds) {
        Ok(kinds) => NodeEncoding::Kinds(kinds),
        Err(mut only) => match only.remove(0) {
            KindEncoding { fields, ids, .. } if fields.is_empty() => NodeEncoding::Ids(ids),
            KindEncoding { fields, .. } => NodeEncoding::Fields(fields),
        },
    };
    let ids: Vec<_> = parts.into_iter().flat_map(|part| part.ids.texts).collect();
    // A model may be given data without labels.
    let unlabelled = reading.node_labels().map_or(Labels::None, |kind| Labels::of_numbers([].into_iter(), kind));
    let (first, labels, mut split) = labelled.unwrap_or((0, unlabelled, None));
    if let Some(Split { train, validation, test }) = &mut split {
        [train, validation, test].into_iter().flatten().for_each(|node| *node += first as u32);
    }
    let labels = labels.select((0..ids.len()).map(|node| node.checked_sub(first)));
    Ok(Assembled { sets, ids, encoding, labels, split })
}

/// Whether each node's id is to be a feature. `end` is that of its kind, if there are two.
fn needs_ids(end: Option<usize>, nodes: &Nodes, file: &TextFile, reading: &mut Reading) -> bool {
    match (end, reading.options.labels, reading.node_labels()) {
        // For links a source is known by its targets, so that a new one needs no training.
        (Some(end), None, _) => end == 1,
        (Some(_), Some(_), None) => true,
        _ if !nodes.fields.is_empty() => false,
        _ => {
            reading.notes.push(file.note("there are no feature columns, so each node's id is its feature"));
            true
        }
    }
}

#[cfg(test)]
mod tests {
    use super::name_one_kind;

    #[test]
    fn names_that_only_tell_the_ends_apart_have_one_subject() {
        let same = "src dst, node_1 node_2, ~from ~to, FromNodeId ToNodeId, SOURCE TARGET, u v, :START_ID :END_ID, \
                    sourceid targetid, user1 user2, from_user toUser";
        for (pairs, are_same) in
            [(same, true), ("userId movieId, buyer seller, from_user to_item, uid iid, u i", false)]
        {
            for (a, b) in pairs.split(", ").filter_map(|pair| pair.split_once(' ')) {
                assert_eq!(name_one_kind(a, b), are_same, "{a} and {b}");
            }
        }
    }
}
