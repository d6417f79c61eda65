//! What pandas, R and databases write, and what a trainer asks of the reader.

use burn_scatter_data::{Direction, Error, Labels, ReadOptions, Repeats, TableDataset, TableFormat, Tables};

use crate::{assert_error, assert_notes, classes, csv_folder, features, read_csv};

const EDGES: &str = "source,target\na,b";

fn read_with(
    nodes: &str,
    edges: &str,
    change: impl Fn(&mut TableFormat, &mut ReadOptions),
) -> Result<TableDataset, Error> {
    let (dir, mut options) = (csv_folder(nodes, edges), classes(Direction::Undirected));
    let mut tables = Tables::in_folder(dir.path());
    change(&mut tables.format, &mut options);
    tables.read(options, None)
}

#[test]
fn row_numbers_are_no_features_and_na_is_no_numeric_class() {
    let clean = read_csv("id,seen,label\na,2024-04-06 10:00,1\nb,2025-01-01,\nc,2020-01-01,2", EDGES).unwrap().data;
    for (first, numbers) in
        [("", ["0", "1", "5"]), ("\"\"", ["\"1\"", "\"2\"", "\"3\""]), ("Unnamed: 0", ["0", "1", "2"])]
    {
        let [a, b, c] = numbers;
        let nodes =
            format!("{first},id,seen,label\n{a},a,2024-04-06 10:00:00 UTC,1\n{b},b,2025-01-01,NA\n{c},c,2020-01-01,2");
        let data = read_csv(nodes, EDGES).unwrap().data;
        assert_eq!((&data.graph, &data.labels), (&clean.graph, &clean.labels));
        assert_notes(&data.notes, &["row numbers"]);
    }
    assert_eq!(read_csv("id,x,label\na,1,EU\nb,2,NA", EDGES).unwrap().data.labels.class_names(), ["EU", "NA"]);
    assert_notes(
        &read_csv("id,x,label\na,1,0\nb,2,1\nc,3,#REF!", EDGES).unwrap().data.notes,
        &["the other labels are numbers"],
    );
}

#[test]
fn quantities_are_refused_and_names_with_numbers_are_categories() {
    let nodes = |[a, b]: [&str; 2]| format!("id,label,x\na,p,{a}\nb,q,{b}\nc,p,{a}\nd,q,{b}");
    for cells in
        [["50 kg", "7.5 kg"], ["USD 50.50", "EUR 3"], ["50kg", "3g"], ["36 months", "60 months"], ["5 EUR", "-6 EUR"]]
    {
        assert_error(read_csv(nodes(cells), EDGES), &format!("line 2: {:?} in column \"x\" is not a number", cells[0]));
        assert!(read_with(&nodes(cells), EDGES, |format, _| format.categorical = vec!["x".into()]).is_ok());
    }
    for cells in [
        ["Room 12", "Room 13"],
        ["Q3", "Q4"],
        ["3G", "4G"],
        ["1980s", "1990s"],
        ["1st", "2nd"],
        ["10 Downing Street", "5 Main Road"],
    ] {
        assert_eq!(read_csv(nodes(cells), EDGES).unwrap().data.graph.features().width(), 2, "{cells:?}");
    }
}

#[test]
fn other_formats_are_named() {
    for (start, name) in [
        (&b"SQLite format 3\0\x10"[..], "an SQLite database"),
        (b"PAR1\x15\x04", "a Parquet file"),
        (b"PK\x03\x04\x14\0[Content_Types].xml", "a workbook"),
        (b"Creator \"someone\"\ngraph\n[\n  node\n  [\n id 0", "a GML file"),
        (b"<?xml version=\"1.0\"?>\n<graphml>", "a GraphML file"),
        (b"\x1f\x8b\x08", "packed with gzip"),
    ] {
        assert_error(read_csv("id,label\na,p", start), &format!("edges.csv: it is {name}"));
    }
}

#[test]
fn large_numbers_and_dates_keep_their_differences() {
    let nodes =
        "id,label,unix,date,plain\na,p,1700000012,2024-01-01 00:00:00,7\nb,q,1700000013,2024-01-01 00:00:27,1000000";
    let read = read_csv(nodes, EDGES).unwrap();
    assert_eq!(features(&read.data), [0.0, 0.0, 7.0, 1.0, 27.0 / 86_400.0, 1e6]);
    let later = csv_folder("id,unix,date,plain\na,1700000052,2024-01-02,0\nb,0,2024-01-01,0", EDGES);
    let later = Tables::in_folder(later.path()).read(ReadOptions::default(), Some(&read.encoding)).unwrap();
    assert_eq!(features(&later.data)[..2], [40.0, 1.0]);
}

#[test]
fn labels_may_be_several_columns_or_sets() {
    let nodes = "id,rock,\"x,y\",tags\na,1,p,g3|g7\nb,,q,\nc,0,,g7";
    let read =
        |label: &str| read_with(nodes, EDGES, |format, _| format.label = Some(label.into())).map(|it| it.data.labels);
    let ids = |labels: &Labels| {
        Vec::from_iter(labels.targets().into_iter().map(|(name, labels)| (name.to_owned(), labels.class_ids())))
    };
    let sets = read("tags").unwrap();
    assert!(matches!(sets, Labels::Sets(_)) && sets.strata() == [Some(0), None, Some(0)]);
    assert_eq!(ids(&sets), [("g3".into(), vec![1, -1, 0]), ("g7".into(), vec![1, -1, 1])]);
    assert_eq!(ids(&read("tags, ROCK").unwrap()), [("tags".into(), vec![0, -1, 1]), ("rock".into(), vec![1, -1, 0])]);
    assert_eq!(read("x,y").unwrap().class_names(), ["p", "q"]);
    assert_error(read("rock,jazz"), "no column `jazz`");
}

#[test]
fn many_categories_of_edges_take_one_entry_each_however_they_merge() {
    let rows: String =
        (0..400).map(|row| format!("a,{},k{},{}\n", ["b", "c"][row % 2], row % 100, row as i32 - 400)).collect();
    let read = |repeats| {
        let change = |format: &mut TableFormat, options: &mut ReadOptions| {
            (format.repeats, options.edge_features) = (Some(repeats), true)
        };
        let read = read_with("id,label\na,p\nb,q\nc,q", &format!("source,target,kind,amount\n{rows}"), change).unwrap();
        read.data.graph.edges().features().unwrap().clone()
    };
    assert_eq!(read(Repeats::Keep).as_sparse().unwrap().values.len(), 2 * 800);
    for (repeats, ends) in
        [(Repeats::Sum, [4.0, -40_200.0]), (Repeats::Mean, [0.02, -201.0]), (Repeats::Max, [1.0, -2.0])]
    {
        let values: Vec<_> = read(repeats).row(0).map(|entry| entry.1).collect();
        assert_eq!((values.len(), [values[0], values[50]]), (51, ends));
    }
}

#[test]
fn repeats_are_kept_on_request_unless_they_only_list_the_reverse() {
    for (edges, count) in [("a,b,1\nb,a,1", 2), ("a,b,1\nb,a,2", 4), ("a,b,1\na,b,1", 4)] {
        let edges = format!("source,target,weight\n{edges}");
        let read = read_with("id,label\na,p\nb,q", &edges, |_, options| options.keeps_repeats = true).unwrap();
        assert_eq!((read.data.graph.num_edges(), read.repeats), (count, (count == 4).then_some(Repeats::Keep)));
    }
}
