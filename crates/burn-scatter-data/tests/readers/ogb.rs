//! OGB's folders, and TU folders with numbers as labels.

use burn_scatter_data::{Dataset, Error, FolderKind, LabelKind, Labels, ReadOptions, TuEncoding};

use crate::{assert_error, assert_notes, edge_features, ends, features, folder, gzipped, options, parts};

const TOY: [(&str, &str); 9] = [
    ("raw/num-node-list", "2\n1\n3"),
    ("raw/num-edge-list", "1\n0\n1"),
    ("raw/edge", "0,1\n2,0"),
    ("raw/node-feat", "5\n7\n5\n5\n5\n7"),
    ("raw/edge-feat", "0.5\n2.0"),
    ("raw/graph-label", "1.5\nnan\n-2"),
    ("split/scaffold/train", "2"),
    ("split/scaffold/valid", "1"),
    ("split/scaffold/test", "0"),
];

fn read(
    files: &[(&str, &str)],
    options: ReadOptions,
    trained: Option<&TuEncoding>,
) -> Result<(Dataset, TuEncoding), Error> {
    let files: Vec<_> = files.iter().map(|(name, text)| (format!("{name}.csv.gz"), gzipped(text))).collect();
    let dir = folder(&files.iter().map(|(name, bytes)| (name.as_str(), bytes)).collect::<Vec<_>>());
    assert_eq!(FolderKind::of(dir.path()).unwrap(), FolderKind::Ogb);
    Dataset::read_ogb(dir.path(), options, trained)
}

fn toy(changes: &[(&str, &str)]) -> Result<(Dataset, TuEncoding), Error> {
    read(&[&TOY, changes].concat(), options(Some(LabelKind::Numbers)), None)
}

#[test]
fn graphs_have_categories_numbers_and_their_own_split() {
    let (data, encoding) = toy(&[]).unwrap();
    assert_eq!(data.node_offsets, Some(vec![0, 2, 3, 6]));
    assert_eq!(ends(&data), [[1, 0, 5, 3], [0, 1, 3, 5]]);
    assert_eq!(features(&data)[..4], [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(edge_features(&data), [0.5, 0.5, 2.0, 2.0]);
    let last = Dataset::from(data.graphs().unwrap().last().unwrap());
    assert_eq!((ends(&last), edge_features(&last)), ([vec![2, 0], vec![0, 2]], vec![2.0, 2.0]));
    assert!(last.graphs().is_none() && last.labels == Labels::None && data.labels.class_names().is_empty());
    assert_eq!(data.labels, Labels::Numbers(vec![Some(1.5), None, Some(-2.0)]));
    assert_eq!(parts(&data), [&[2][..], &[], &[0]]);

    let other = [&TOY[..3], &[("raw/node-feat", "7\n9\n7\n7\n7\n7"), ("raw/edge-feat", "1\n2")]].concat();
    let (new, _) = read(&other, options(None), Some(&encoding)).unwrap();
    assert_eq!(features(&new)[..4], [0.0, 1.0, 0.0, 0.0]);
    assert_eq!(edge_features(&new), [1.0, 1.0, 2.0, 2.0]);
    assert_notes(&new.notes, &["line 2: a label that the model has not seen"]);
}

#[test]
fn one_graph_has_labels_for_its_nodes() {
    let files = [
        ("raw/num-node-list", "2"),
        ("raw/num-edge-list", "1"),
        ("raw/edge", "0,1"),
        ("raw/node-feat", "3\n4"),
        ("raw/node-label", "10\n9"),
    ];
    let (data, _) = read(&files, options(Some(LabelKind::Classes)), None).unwrap();
    assert_eq!((&data.node_offsets, features(&data)), (&None, vec![3.0, 4.0]));
    assert_eq!(data.labels, Labels::Classes { names: vec!["9".into(), "10".into()], classes: vec![Some(1), Some(0)] });
}

#[test]
fn all_columns_of_labels_are_read_unless_some_are_chosen_by_number() {
    let change = ("raw/graph-label", "1,,\n,0,1\n0,1,");
    let (mut data, _) = toy(&[change]).unwrap();
    assert_eq!(data.labels.targets()[2], ("3", &Labels::Numbers(vec![None, Some(1.0), None])));
    assert_error(data.choose_targets(&[1, 4]), "columns from 1 to 3");
    data.choose_targets(&[3, 2]).unwrap();
    assert_eq!((data.labels.targets().len(), parts(&data)), (2, [&[2][..], &[1], &[]]));
    let mut options = options(Some(LabelKind::Numbers));
    options.label = Some(2);
    assert_eq!(
        read(&[&TOY[..], &[change]].concat(), options, None).unwrap().0.labels,
        Labels::Numbers(vec![None, Some(0.0), Some(1.0)])
    );
}

#[test]
fn files_that_disagree_are_refused() {
    for (change, expected) in [
        (("raw/edge", "0,2\n2,0"), "line 1: unknown node 2: its graph has 2 nodes"),
        (("raw/edge", "0,1"), "it has 1 edges, but num-edge-list.csv.gz has 2"),
        (("raw/num-edge-list", "1\n1"), "it has 2 graphs"),
        (("raw/num-node-list", "2\n-1\n3"), "line 2: a count is negative"),
        (("raw/num-node-list", "2\n1\n4000000000"), "it has 6 nodes"),
        (("raw/graph-label", "1\n2"), "it has 2 graphs"),
        (("raw/graph-label", "1\n2\ninf"), "line 3: \"inf\" is not a finite"),
        (("split/scaffold/test", "2"), "item 2 twice"),
        (("split/scaffold/test", "3"), "there are only 3"),
        (("split/random/test", "0"), "it holds 2 splits"),
    ] {
        assert_error(toy(&[change]), expected);
    }
}

#[test]
fn a_tu_set_has_classes_and_numbers_and_may_lie_in_raw() {
    let files = [
        ("raw/T_A.txt", "1, 2"),
        ("raw/T_graph_indicator.txt", "1\n1\n2"),
        ("raw/T_graph_labels.txt", "1;;\n;;\n-1.0e+00;;"),
        ("raw/T_graph_attributes.txt", "0.5\n7"),
    ];
    let dir = folder(&files);
    assert_eq!(FolderKind::of(dir.path()).unwrap(), FolderKind::Tu);
    let read = |kind| Dataset::read_tu(dir.path(), options(Some(kind)), None).unwrap().0;
    assert_eq!(read(LabelKind::Numbers).labels, Labels::Numbers(vec![Some(0.5), Some(7.0)]));
    assert_notes(&read(LabelKind::Numbers).notes, &["degree", "T_graph_labels.txt: this file is not used"]);
    assert_eq!(
        read(LabelKind::Classes).labels,
        Labels::Classes { names: vec!["-1".into(), "1".into()], classes: vec![Some(1), Some(0)] }
    );
}

#[test]
fn a_graph_of_links_has_its_weights_and_says_what_is_left_out() {
    let files = [
        ("raw/num-node-list", "3"),
        ("raw/num-edge-list", "3"),
        ("raw/edge", "0,1\n1,2\n0,1"),
        ("raw/edge_weight", "1\n5\n2"),
        ("raw/edge_year", "2001\n2002\n2003"),
        ("split/time/train", ""),
    ];
    let (data, _) = read(&files, options(None), None).unwrap();
    assert_eq!((data.graph.edges().weights().unwrap(), data.graph.features().width()), (vec![3.0, 3.0, 5.0, 5.0], 0));
    assert_notes(&data.notes, &["are added up", "this split is not used", "not used: \"edge_year.csv.gz\""]);
}

/// Its lines cross the pieces that are read at a time, and so do its line breaks.
#[test]
fn a_long_file_of_features_is_streamed_into_a_dense_table() {
    let rows: String = (0..200_000).map(|row| format!("{row},0.5\r\n")).collect();
    let files =
        |rows| [("raw/num-node-list", "200000"), ("raw/num-edge-list", "0"), ("raw/edge", ""), ("raw/node-feat", rows)];
    let (data, _) = read(&files(&rows), options(None), None).unwrap();
    assert!(data.graph.features().stored().unwrap().iter().copied().eq((0..200_000).flat_map(|row| [row as f32, 0.5])));
    let wrong = rows.clone() + "x,1";
    assert_error(read(&files(&wrong), options(None), None), "line 200001");
    let mut small = options(None);
    small.memory = Some(1_000_000);
    assert_error(read(&files(&rows), small, None), "raise the limit with the option `memory`");
}

#[test]
fn large_attributes_keep_their_differences() {
    let (data, _) = toy(&[("raw/edge-feat", "1700000000.0\n1700000010.0")]).unwrap();
    assert_eq!((edge_features(&data), &data.origins[1]), (vec![0.0, 0.0, 10.0, 10.0], &vec![1.7e9]));
}
