//! Tables with two kinds of node, with times, and with labels on edges.

use burn_scatter_data::{Error, LabelKind, Labels, ReadOptions, Repeats, TableDataset, TableEncoding, Tables};

use crate::{assert_error, folder};

const ORDERS: &str = "buyer,item\n1,1\n2,1\n2,3";

/// `edges.csv` is read with its first two columns as the ends, and with whichever tables of nodes are there.
fn read(
    files: &[(&str, &str)],
    trained: Option<&TableEncoding>,
    change: impl Fn(&mut Tables, &mut ReadOptions),
) -> Result<TableDataset, Error> {
    let (dir, mut options) = (folder(files), ReadOptions::default());
    let present = |name| Some(dir.path().join(name)).filter(|path| path.exists());
    let (mut tables, mut names) =
        (Tables::new(present("nodes.csv"), dir.path().join("edges.csv")), files[0].1.split([',', '\n']));
    (tables.source_nodes, tables.target_nodes) = (present("sources.csv"), present("targets.csv"));
    (tables.format.source, tables.format.target) = (names.next().map(String::from), names.next().map(String::from));
    options.infers_kinds = true;
    change(&mut tables, &mut options);
    tables.read(options, trained)
}

fn edges(text: &str, change: impl Fn(&mut Tables, &mut ReadOptions)) -> Result<TableDataset, Error> {
    read(&[("edges.csv", text)], None, change)
}

fn kinds(names: [&'static str; 2]) -> impl Fn(&mut Tables, &mut ReadOptions) {
    move |tables, _| tables.format.kinds = Some(names.map(String::from))
}

fn sizes(read: Result<TableDataset, Error>) -> Vec<(String, usize)> {
    read.unwrap().data.graph.node_sets().iter().map(|nodes| (nodes.name().into(), nodes.count())).collect()
}

#[test]
fn kinds_are_stated_or_told_by_the_ids_and_never_guessed() {
    assert_error(edges(ORDERS, |_, _| ()), "the id \"1\" is in both \"buyer\" and \"item\"");
    assert_error(edges(ORDERS, |_, _| ()), "`kinds`");
    let (one, two) = (|count| [("nodes".to_owned(), count)], |a: &str, b: &str| [(a.to_owned(), 2), (b.to_owned(), 2)]);
    assert_eq!(sizes(edges(ORDERS, kinds(["user", "film"]))), two("user", "film"));
    assert_eq!(sizes(edges(ORDERS, kinds(["user", "user"]))), one(3));
    assert_eq!(sizes(edges(&ORDERS.replace("buyer,item", "src,dst"), |_, _| ())), one(3));
    assert_eq!(sizes(edges(ORDERS, |_, options| options.infers_kinds = false)), one(3));
    assert_eq!(sizes(read(&[("edges.csv", ORDERS), ("nodes.csv", "id\n1\n2\n3")], None, |_, _| ())), one(3));
    assert_eq!(sizes(edges("buyer,item\na,x\nb,x\nb,y", |_, _| ())), two("buyer", "item"));
    assert_error(
        read(&[("edges.csv", ORDERS), ("nodes.csv", "id\n1\n2\n3")], None, kinds(["a", "b"])),
        "`source_nodes`",
    );
}

#[test]
fn a_split_that_only_the_edges_have_is_refused() {
    let read = edges("a,b,part\nx,y,train", |tables, _| tables.format.split = Some("part".into()));
    assert_error(read, "no table of nodes, so there is no split column to name. Leave out the option `split`");
}

#[test]
fn buyer_1_is_not_item_1() {
    let TableDataset { data, ids, .. } = edges(ORDERS, kinds(["buyer", "item"])).unwrap();
    let set = &data.graph.edge_sets()[0];
    assert_eq!(
        (set.senders(), set.receivers(), ids),
        (vec![0, 1, 1], vec![0, 0, 1], ["1", "2", "1", "3"].map(String::from).into())
    );
}

#[test]
fn one_table_of_two_kinds_is_cut_in_two() {
    let files = [("edges.csv", "a,b\nann,x\nbob,y"), ("nodes.csv", "id,size\ny,4\nbob,2\nidle,9\nx,3\nann,1")];
    let TableDataset { data, ids, encoding, .. } = read(&files, None, |_, _| ()).unwrap();
    let features = Vec::from_iter(data.graph.node_sets().iter().map(|nodes| nodes.features().to_dense()));
    assert_eq!(
        (ids.join(" "), features),
        ("bob ann y x".into(), vec![vec![2.0, 1.0], vec![4.0, 1.0, 0.0, 3.0, 0.0, 1.0]])
    );
    assert!(data.notes.iter().any(|note| note.contains("line 4: a node without edges")));
    assert_eq!(read(&files, Some(&encoding), |_, _| ()).unwrap().data.graph, data.graph);
}

#[test]
fn each_kind_has_its_own_table_in_which_a_cell_may_hold_a_set() {
    let items = "item,genres\n3,Action|Comedy\n1,comedy | Drama\n4,Drama|Drama\n5,\n6,Action\n7,Action\n8,Action";
    let TableDataset { data, encoding, .. } =
        read(&[("edges.csv", ORDERS), ("targets.csv", items)], None, |_, _| ()).unwrap();
    let genres = |data: burn_scatter_data::Dataset| {
        let features = data.graph.node_sets()[1].features().clone();
        Vec::from_iter(features.to_dense().chunks(features.width()).take(4).map(|row| row[..4].to_vec()))
    };
    assert_eq!(genres(data), [[1.0, 1.0, 0.0, 0.0], [0.0, 1.0, 1.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]]);

    let later = [("edges.csv", ORDERS), ("targets.csv", "id,genres\n1,Drama|Western\n3,Action")];
    let data = read(&later, Some(&encoding), |_, _| ()).unwrap().data;
    assert!(data.notes.iter().any(|note| note.contains("line 2: a new category")));
    assert_eq!(genres(data), [[0.0, 0.0, 1.0, 0.0], [1.0, 0.0, 0.0, 0.0]]);
    assert_error(read(&later[..1], Some(&encoding), |_, _| ()), "`target_nodes`");
}

#[test]
fn numbers_are_a_set_too_and_so_are_many_categories_in_few_rows() {
    let read =
        read(&[("edges.csv", ORDERS), ("targets.csv", "id,tags\n1,1|2|3\n2,3|2|1\n3,2")], None, |_, _| ()).unwrap();
    assert!(read.columns.iter().any(|it| it.contains("sets of 3 categories")), "{:?}", read.columns);
}

#[test]
fn the_labels_and_the_split_of_the_targets_follow_the_sources() {
    let files = [("edges.csv", ORDERS), ("targets.csv", "item,label,split\n3,a,train\n1,b,test")];
    let data = read(&files, None, |_, options| options.labels = Some(LabelKind::Classes)).unwrap().data;
    assert_eq!(
        (data.labels.class_ids(), &data.splits[0].train, &data.splits[0].test),
        (vec![-1, -1, 0, 1], &vec![2], &vec![3])
    );
}

fn timed(cells: &[&str], until: Option<&'static str>) -> Result<TableDataset, Error> {
    let text =
        (0..).zip(cells).fold("from,to,when".to_owned(), |text, (at, cell)| format!("{text}\n0,{},\"{cell}\"", at + 1));
    edges(&text, |tables, _| (tables.format.time, tables.until) = (Some("when".into()), until.map(String::from)))
}

fn times(read: Result<TableDataset, Error>) -> Vec<i64> {
    read.unwrap().data.graph.edge_sets()[0].times().unwrap()
}

#[test]
fn dates_and_unix_times_in_any_unit_are_the_same_times() {
    let expected = [1_375_228_800_000_000, 1_375_315_199_500_000];
    for cells in [
        ["2013-07-31", "2013-07-31T23:59:59.5"],
        ["31.07.2013", "2013-07-31 23:59:59.5 UTC"],
        ["Jul 31, 2013", "2013-08-01 01:59:59.5+02:00"],
        ["1375228800", "1375315199.5"],
        ["1375228800000", "1375315199500"],
        ["1375228800000000000", "1375315199500000001"],
    ] {
        let cells = [
            cells[0],
            cells[1],
            if cells[0].starts_with("137") { &"1375315200000000000"[..cells[0].len()] } else { "2013-08-01" },
        ];
        for until in ["2013-07-31", "1375315199.5", "1375315199999"] {
            assert_eq!(times(timed(&cells, Some(until))), expected, "{cells:?} until {until}");
        }
        assert_eq!(times(timed(&cells, Some("2013-07-31 12:00"))), expected[..1]);
    }
    for cells in [["20130731", "20130801"], ["201307310000", "201308010000"], ["2013-07-31", "2013-08-01"]] {
        for until in ["2013-07-31", "20130731"] {
            assert_eq!(times(timed(&cells, Some(until))), expected[..1], "{cells:?} until {until}");
        }
    }
    assert_eq!(times(timed(&["1999", "2000", "2001"], Some("2000"))).len(), 2);
}

#[test]
fn times_that_cannot_be_compared_are_refused() {
    assert_error(timed(&["2013-07-31", "01/02/2013"], None), "line 3: \"01/02/2013\" in column \"when\" is not a time");
    assert_error(timed(&["2013-07-31", ""], None), "line 3");
    assert_error(timed(&["2013-07-31", "1375228800"], None), "is a number, but the first time is a date");
    assert_error(
        timed(&["1375228800", "1375228800000"], None),
        "line 3: this time has 3 more digits than the time on line 2",
    );
    assert_error(timed(&["1999"], Some("2013-07-31")), "numbers too small to be Unix times");
    assert_error(timed(&["2013-07-31"], Some("2013")), "holds dates or Unix times");
    assert_error(timed(&["2013-07-31"], Some("2012-01-01")), "every edge is later");
    assert_error(timed(&["2013-07-31"], Some("soon")), "\"soon\" is not a time");
}

#[test]
fn what_is_too_late_leaves_no_trace() {
    let past = [
        "source,target,day,kind\na,b,2020-01-01,x\nb,a,2020-01-02,x\nb,c,2020-01-02,y\na,c,2020-01-02,y",
        "id,day\na,2019-01-01\nb,2019-01-02\nc,2019-01-03",
    ];
    let whole =
        [past[0].replace("kind\n", "kind\nd,a,2021-01-01,z\n"), past[1].replace("day\n", "day\nd,2020-12-31\n")];
    let read = |[edges, nodes]: [&str; 2]| {
        let mut read = read(&[("edges.csv", edges), ("nodes.csv", nodes)], None, |tables, options| {
            (tables.until, tables.format.repeats, options.edge_features) =
                (Some("2020-06-30".into()), Some(Repeats::Keep), true);
        });
        read.iter_mut().for_each(|read| read.data.notes.clear());
        read.map(|read| (read.data, read.ids, read.encoding)).unwrap()
    };
    assert_eq!(read([&whole[0], &whole[1]]), read(past));
}

#[test]
fn a_column_that_looks_like_times_is_pointed_out() {
    let found = |name, cell| edges(&format!("a,b,{name}\nx,y,{cell}"), |_, _| ()).unwrap().unused_times.is_some();
    assert!(found("paid", "2013-07-31") && found("timestamp", "1375228800") && found("created_at", "1375228800123"));
    assert!(!found("amount", "1375228800") && !found("travel_time", "35"));
    assert_error(edges("a,b,n\nx,y,1", |tables, _| tables.until = Some("2013-07-31".into())), "`time`");
}

#[test]
fn each_row_with_a_label_stays_an_edge() {
    let labelled = |repeats| {
        edges("src,dst,stars\n1,2,5\n2,3,\n1,2,3", |tables, options| {
            (tables.format.edge_label, tables.format.repeats) = (Some("Stars".into()), repeats);
            options.labels = Some(LabelKind::Numbers);
        })
    };
    let data = labelled(None).unwrap().data;
    assert_eq!(data.edge_labels, Labels::Numbers(vec![Some(5.0), Some(3.0), Some(5.0), Some(3.0), None, None]));
    assert_eq!((data.labels, data.graph.edges().senders()), (Labels::None, vec![1, 1, 0, 0, 2, 1]));
    assert_error(labelled(Some(Repeats::Mean)), "repeated edges cannot be merged");
}
