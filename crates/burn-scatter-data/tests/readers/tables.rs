//! Tables with named columns of any kind.

use burn_scatter_data::{
    Direction, Error, LabelKind, Labels, Repeats, TableDataset, TableEncoding, TableFormat, Tables,
};

use crate::{assert_error, assert_notes, csv_folder, edge_features, features, folder, gzipped, options};

const NO_EDGES: &str = "source,target";
const NODES: &str = "id,x\na,1\nb,2\nc,3";

fn read_with(nodes: &str, edges: &str, change: impl Fn(&mut TableFormat)) -> Result<TableDataset, Error> {
    let dir = csv_folder(nodes, edges);
    let mut tables = Tables::in_folder(dir.path());
    change(&mut tables.format);
    tables.read(options(None), None)
}

fn with_column(cells: &[&str]) -> String {
    (0..).zip(cells).fold("id|x".to_owned(), |text, (id, cell)| format!("{text}\n{id}|{cell}"))
}

fn column(cells: &[&str]) -> Result<TableDataset, Error> {
    read_with(&with_column(cells), NO_EDGES, |_| ())
}

fn predict(nodes: &str, edges: &str, encoding: &TableEncoding) -> Result<TableDataset, Error> {
    Tables::in_folder(csv_folder(nodes, edges).path()).read(options(None), Some(encoding))
}

#[test]
fn each_kind_of_column_has_its_features() {
    for (cells, expected, described) in [
        (&["TRUE", "false"][..], &[1.0, 0.0][..], "true or false"),
        (&["1970-01-02", "1969-12-31T12:00", "1970-01-03 01:00:00+01:00"], &[1.0, -0.5, 2.0], "dates"),
        (&["1970/2/1", "1.2.1970", "1 Feb 1970", "February 1, 1970"], &[31.0; 4], "dates"),
        (&["b c", "É.", "Ｂ  c", "e\u{301}"], &[1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0], "2 categories"),
        (&["18-25", "60+", "18-25", "18-25"], &[1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0], "2 categories"),
        (
            &["0", "", "4,5", "NA", "1,5"],
            &[0.0, 0.0, 2.0, 1.0, 4.5, 0.0, 2.0, 1.0, 1.5, 0.0],
            "numbers, with missing cells filled in and marked by an extra feature",
        ),
        (&["true", "nan", "false"], &[1.0, 0.0, 0.5, 1.0, 0.0, 0.0], "true or false, with missing cells filled in"),
        (
            &["a", "", "a", "n/a"],
            &[1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0],
            "with an extra feature that marks missing cells",
        ),
    ] {
        let read = column(cells).unwrap();
        assert_eq!(features(&read.data), expected, "{cells:?}");
        assert!(read.columns.iter().any(|line| line.contains(described)), "{:?}", read.columns);
    }
}

#[test]
fn text_that_tells_nodes_nothing_is_left_out() {
    for (cells, reason) in
        [(["Ann", "Bo", "Ann"], "nearly unique"), (["x"; 3], "always the same"), (["", "NA", ""], "empty")]
    {
        assert_notes(&column(&cells).unwrap().data.notes, &[reason, "each node's id is its feature", "no edges"]);
    }
}

#[test]
fn stray_cells_are_shown_and_never_become_categories() {
    for (cells, expected) in [
        (
            &["1", "2", "1", "many", "2"][..],
            "line 5: \"many\" in column \"x\" is not a number. To skip the column or read it as categories, use",
        ),
        (&["unknown", "unknown", "unknown", "7"], "line 2: \"unknown\" in column \"x\" is not a number"),
        (&["$5", "$5", "$5"], "without units"),
        (&["1,234.5", "1,234.5"], "thousands separators"),
        (&["1", "inf"], "not a finite"),
        (&["2024-01-02", "2024-02-30"], "line 3: \"2024-02-30\" in column \"x\" is not a date"),
        (&["01/02/2024", "01/02/2024"], "ambiguous as a date"),
        (&["25.10.20"], "ambiguous as a date"),
        (&["2024-01-02", "soon", "2024-01-02"], "\"soon\""),
    ] {
        assert_error(column(cells), expected);
    }
    let named = read_with(&with_column(&["1", "3+"]), NO_EDGES, |format| format.categorical = vec!["X".into()]);
    assert_eq!(features(&named.unwrap().data), [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn missing_cells_are_filled_from_the_rows_that_train_and_so_in_prediction() {
    let mut read = read_with("id,x,y\na,2,1\nb,,2\nc,0,6\nd,99,99", NO_EDGES, |_| ()).unwrap();
    let graph = read.data.graph.map_features(|features| read.encoding.fill_from(features, &[0, 1, 2])).unwrap();
    assert_eq!(graph.features().to_dense()[3..6], [1.0, 1.0, 2.0]);
    let new = predict("id,y,x\nz,,NA", NO_EDGES, &read.encoding).unwrap();
    assert_eq!(features(&new.data), [1.0, 1.0, 3.0]);
    assert_notes(&new.data.notes, &["line 2: column \"y\" has a missing value, but had none in training", "no edges"]);
}

#[test]
fn a_stored_encoding_keeps_its_meaning() {
    let stored = r#"{"nodes":{"fields":[{"name":"x","kind":{"categories":["a","b"]},"fill":0.0,"has_flag":true}]},
        "edges":[{"name":"on","kind":"date","fill":5.0,"has_flag":false}]}"#;
    let new = predict("id,x\n1,B\n2,c\n3,", "source,target,on\n1,2,", &serde_json::from_str(stored).unwrap()).unwrap();
    assert_eq!(features(&new.data), [0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    assert_eq!(edge_features(&new.data), [5.0, 5.0]);
    assert_notes(&new.data.notes, &["line 3: a new category, such as \"c\"", "had none in training"]);
}

#[test]
fn a_filled_cell_is_stored_even_as_a_zero_of_either_sign() {
    let read = read_with("id,x\na,0\nb,\nc,0", "source,target,y\na,b,\nb,c,-1e-45\na,c,0\na,a,0", |_| ()).unwrap();
    let entries = read.data.graph.features().as_sparse().unwrap();
    assert_eq!((&entries.offsets[..], &entries.values[..]), (&[0, 0, 2, 2][..], &[0.0, 1.0][..]));
    assert_eq!(edge_features(&read.data)[0].to_bits(), (-0.0_f32).to_bits());
}

#[test]
fn repeats_merge_as_asked() {
    let edges = "id,source,target,amount,on\n1,a,b,1,1970-01-02\n2,b,a,5,1970-01-04\n3,c,c,9,1970-01-01";
    let values = |repeats| read_with(NODES, edges, |format| format.repeats = repeats).map(|it| edge_features(&it.data));
    assert_eq!(values(Some(Repeats::Sum)).unwrap(), [6.0, 2.0, 6.0, 2.0]);
    assert_eq!(values(Some(Repeats::Mean)).unwrap(), [3.0, 2.0, 3.0, 2.0]);
    assert_eq!(values(Some(Repeats::Max)).unwrap(), [5.0, 3.0, 5.0, 3.0]);
    assert_eq!(values(Some(Repeats::Keep)).unwrap(), [5.0, 3.0, 1.0, 1.0, 1.0, 1.0, 5.0, 3.0]);
    assert_error(values(None), "line 3: this edge has a different value in column \"amount\" here than on line 2");

    let sum = |edges| read_with(NODES, edges, |format| format.repeats = Some(Repeats::Sum));
    assert_eq!(
        sum("source,target\na,b\na,b\nb,c").unwrap().data.graph.edges().weights().unwrap(),
        [2.0, 2.0, 1.0, 1.0]
    );
    assert_error(sum("source,target,weight\na,b,3e38\na,b,3e38"), "not a finite");
}

#[test]
fn names_that_are_given_win_over_the_usual_ones() {
    let dir = csv_folder("Key,label,split,weight\na,7,1.5,0\nb,8,NA,0", "to,from,weight\na,b,x");
    let mut tables = Tables::in_folder(dir.path());
    let TableFormat { id, label, source, target, ignore, .. } = &mut tables.format;
    [*id, *label, *source, *target] = ["key", "split", "from", "to"].map(|name| Some(name.into()));
    *ignore = vec!["weight".into()];
    let mut options = options(Some(LabelKind::Numbers));
    options.direction = Direction::Directed;
    let data = tables.read(options, None).unwrap().data;
    assert_eq!((&data.labels, features(&data)), (&Labels::Numbers(vec![Some(1.5), None]), vec![7.0, 8.0]));
    let edges = data.graph.edges();
    assert_eq!((edges.senders(), edges.weights(), edges.features(), data.splits), (vec![1], None, None, vec![]));
    tables.format.target = Some("FROM".into());
    assert_error(tables.read(options, None), "\"from\" is named for two roles");
}

#[test]
fn a_missing_column_lists_the_header_below_a_title() {
    let refusal = read_with(NODES, "My roads\nsource;dst;km\na;b;1", |_| ());
    assert_error(refusal, "line 2: found no header that names `source` and `target`");
    assert_error(
        read_with(NODES, "My roads\nsource;dst;km", |_| ()),
        r#""source", "dst", "km". Name the column to use with the option `target`"#,
    );
}

#[test]
fn edges_alone_may_be_gzipped_and_in_another_encoding() {
    let packed = gzipped("source,target\nb,a\na,c");
    let dir = folder(&[
        ("a.CSV.GZ", &packed[..]),
        ("cut.gz", &packed[..packed.len() - 9]),
        ("b.txt", b"source,target\nZo\xeb,\x80"),
    ]);
    let read = |name, encoding: Option<&str>| {
        let mut tables = Tables::new(None, dir.path().join(name));
        tables.format.encoding = encoding.map(String::from);
        tables.read(options(None), None)
    };
    assert_eq!(read("a.CSV.GZ", None).unwrap().ids, ["b", "a", "c"]);
    assert_eq!(read("b.txt", Some("Latin1")).unwrap().ids, ["Zoë", "€"]);
    assert_error(read("cut.gz", None), "cannot read");
    assert_error(read("b.txt", None), "with the option `encoding`");
    assert_error(read("b.txt", Some("ansi")), "\"ansi\" is not a known encoding");
}

#[test]
fn sizes_past_a_limit_are_refused() {
    let names: Vec<_> = (0..20_002).map(|row| format!("c{}", row / 2)).collect();
    assert_error(
        column(&names.iter().map(String::as_str).collect::<Vec<_>>()),
        "10001 categories, past the limit of 10000",
    );
    assert_error(read_with(&format!("id{}", ",x".repeat(1_000_000)), NO_EDGES, |_| ()), "past the limit of 1000000");
}
