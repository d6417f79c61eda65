//! Databases: keys, times, labels, and what is refused.

use burn_scatter_data::{
    Database, DatabaseDataset, Error, LabelKind, Labels, RowExamples, TableFormat, suggest_description,
};
use tempfile::TempDir;

use crate::{assert_error, folder, options, parts};

const DAY: i64 = 86_400_000_000;
const SHOP: [(&str, &str); 5] = [
    (
        "shop.toml",
        r#"
        [tables.customers]
        file = "customers.csv"
        key = "id"
        [tables.lines]
        file = "lines.csv"
        references = { order_id = "orders" }
        [tables.orders]
        file = "orders.csv"
        key = "id"
        time = "placed"
        references = { customer_id = "customers" }
        "#,
    ),
    ("customers.csv", "id,age\nann,30\nbob,40\n"),
    ("orders.csv", "id,customer_id,placed\n1,ann,1970-01-02\n2,bob,1970-01-04\n3,ann,1970-01-06\n"),
    ("lines.csv", "order_id,price\n3,30\n1,10\n2,20\n"),
    ("labels.csv", "id,time,label\nann,1970-01-05,a\nbob,1970-01-07,b\nann,1970-01-09,b\n"),
];

/// The shop, with these files in place of its own.
fn shop(changes: &[(&str, &str)]) -> TempDir {
    folder(&[&SHOP, changes].concat())
}

fn described(from: &str, to: &str) -> TempDir {
    assert!(SHOP[0].1.contains(from));
    shop(&[("shop.toml", &SHOP[0].1.replace(from, to))])
}

fn read_with(dir: &TempDir, change: impl FnOnce(&mut Database)) -> Result<DatabaseDataset, Error> {
    let mut database = Database::new(dir.path().join("shop.toml"), "customers");
    database.labels = Some(dir.path().join("labels.csv"));
    change(&mut database);
    database.read(options(Some(LabelKind::Classes)))
}

fn read(dir: &TempDir) -> Result<DatabaseDataset, Error> {
    read_with(dir, |_| ())
}

fn column_of(dir: &TempDir, table: &str, column: &str) -> Result<DatabaseDataset, Error> {
    read_with(dir, |it| (it.table, it.labels, it.format.label) = (table.into(), None, Some(column.into())))
}

fn rows(read: &DatabaseDataset) -> &RowExamples {
    read.data.rows.as_ref().unwrap()
}

fn days(times: &[i64]) -> Vec<i64> {
    times.iter().map(|&time| if time == RowExamples::NO_TIME { -1 } else { time / DAY }).collect()
}

fn days_of(read: &DatabaseDataset, table: usize) -> Vec<i64> {
    days(rows(read).row_times[table].as_ref().unwrap())
}

#[track_caller]
fn assert_says(lines: &[String], part: &str) {
    assert!(lines.iter().any(|line| line.contains(part)), "{part:?} is not in {lines:#?}");
}

#[test]
fn a_row_is_a_node_and_a_reference_is_an_edge_each_way() {
    let read = read(&shop(&[])).unwrap();
    let (graph, examples) = (&read.data.graph, rows(&read));
    let [up, down] = ["lines(order_id) to orders", "orders to lines(order_id)"].map(|it| graph.edge_set(it).unwrap());
    assert_eq!([up.senders(), up.receivers()], [[0, 1, 2], [2, 0, 1]]);
    assert_eq!([down.receivers(), down.senders()], [up.senders(), up.receivers()]);
    assert_eq!((days(&up.times().unwrap()), down.times()), (vec![5, 1, 3], None));
    assert_eq!(graph.node_set("lines").unwrap().features().to_dense(), [30.0, 10.0, 20.0]);
    assert_eq!(read.encoding.feature_names(), [vec!["customers.age"], vec!["lines.price"], vec![]]);
    assert_eq!((examples.table, &examples.rows[..], days(&examples.times)), (0, &[0, 1, 0][..], vec![4, 6, 8]));
    assert_eq!(parts(&read.data), [[0], [1], [2]]);
    assert_says(
        &read.columns,
        r#""lines": 3 rows; key none; "order_id" references "orders"; times from 1970-01-02 to 1970-01-06, by its"#,
    );
}

#[test]
fn files_as_people_save_them_give_the_same_data() {
    let saved = shop(&[
        (
            "orders.csv",
            "Orders of 1970\r\n\r\nID;Customer ID;Placed\r\n1;ann;02.01.1970\r\n;;\r\n2; bob;4 Jan 1970\r\n3;ann;1970/01/06\r\n",
        ),
        ("lines.csv", "\u{feff}price\torder_id\n30\t3.0\n10\t1.0\n20\t2.0\n"),
    ]);
    let [clean, saved] = [shop(&[]), saved].map(|dir| read(&dir).unwrap().data);
    assert_eq!((&saved.rows, saved.graph.node_sets()), (&clean.rows, clean.graph.node_sets()));
    assert!(saved.graph.edge_sets().iter().zip(clean.graph.edge_sets()).all(|(a, b)| a.csr() == b.csr()));
}

#[test]
fn no_row_is_older_than_one_that_it_references_even_in_a_circle() {
    let description =
        SHOP[0].1.replace(r#"customer_id = "customers""#, r#"customer_id = "customers", after = "orders""#);
    // Orders 1 to 3 form a chain against the order of the rows, and orders 4 and 5 a circle.
    let orders = "id,customer_id,placed,after\n1,ann,1970-01-02,2\n2,ann,,3\n3,ann,1970-01-04,\n4,bob,1970-01-03,5\n5,bob,1970-01-08,4\n6,bob,,\n";
    let read = read(&shop(&[
        ("shop.toml", &description),
        ("orders.csv", orders),
        ("lines.csv", "order_id,price\n1,1\n4,1\n6,1\n"),
    ]))
    .unwrap();
    assert_eq!([days_of(&read, 2), days_of(&read, 1)], [vec![3, 3, 3, 7, 7, -1], vec![3, 7, -1]]);
    // The order without a time could be from any day.
    assert_eq!(read.data.graph.edge_set("orders(customer_id) to customers").unwrap().times().unwrap()[5], i64::MAX);
    assert_says(&read.data.notes, "\"orders\": 1 rows have no time");
}

#[test]
fn keys_that_are_empty_or_point_at_nothing_are_counted() {
    let lines = "order_id,price\n3,30\n9,1\n,1\nNULL,1\n03,1\n";
    let read = read(&shop(&[("lines.csv", lines), ("customers.csv", "id,age\nann,30\n,1\n,2\nbob,40\n")])).unwrap();
    assert_eq!(read.data.graph.edge_sets()[0].count(), 1);
    assert_says(&read.data.notes, r#""lines", line 4 and 1 more: 2 of 5 keys in "order_id" are empty"#);
    assert_says(
        &read.data.notes,
        r#""lines", line 3 and 1 more: 2 of 5 keys in "order_id" point at no row of "orders""#,
    );
    assert_says(&read.data.notes, r#""customers", line 3 and 1 more: the key is empty"#);
}

#[test]
fn a_reference_may_name_another_column_than_the_key() {
    let description = SHOP[0].1.replace(r#"= "customers" }"#, r#"= { table = "customers", key = "code" } }"#);
    let orders = "id,customer_id,placed\n1,NA,1970-01-02\n2,NO,1970-01-04\n3,NA,1970-01-06\n";
    let dir =
        shop(&[("shop.toml", &description), ("orders.csv", orders), ("customers.csv", "id,code\nann,NO\nbob,NA\n")]);
    assert_eq!(read(&dir).unwrap().data.graph.edge_sets()[2].receivers(), [1, 0, 1]);
}

#[test]
fn bad_tables_are_refused_by_their_name_and_row() {
    for (file, text, place, cause) in [
        (
            "customers.csv",
            "id,age\nann,1\nbob,2\nann,3\n",
            "line 4",
            "repeated key: \"ann\" in \"id\" is also in line 2",
        ),
        ("orders.csv", "id,customer_id,placed\n1,ann,1970-01-02\n1.0,ann,1970-01-02\n", "line 3", "repeated key"),
        (
            "orders.csv",
            "id,customer_id,placed\n1,ann,1970-01-02\n2,ann,soon\n",
            "line 3",
            "\"soon\" in column \"placed\" is not a time",
        ),
        (
            "orders.csv",
            "id,customer_id,placed\n1,ann,01/02/1970\n",
            "line 2",
            "\"01/02/1970\" in column \"placed\" is not a time, or is ambiguous",
        ),
        ("orders.csv", "id,buyer,placed\n1,ann,1970-01-02\n", "line 1", "there is no column \"customer_id\""),
        ("lines.csv", "order_id,price\n1,10\n2,$5\n", "line 3", "\"$5\" in column \"price\" is not a number"),
    ] {
        let dir = shop(&[(file, text)]);
        let path = dir.path().join(file);
        assert_error(
            read(&dir),
            &format!("table {:?}: {}, {place}: {cause}", file.trim_end_matches(".csv"), path.display()),
        );
    }
}

#[test]
fn bad_descriptions_are_refused() {
    for (from, to, expected) in [
        (
            "= \"orders\" }",
            "= \"order\" }",
            "table \"lines\": the reference in \"order_id\" cannot be resolved: there is no table \"order\"",
        ),
        ("= \"orders\" }", "= { table = \"orders\", key = \"no\" } }", "there is no column \"no\""),
        ("order_id =", "\"order_id,price\" =", "a reference needs as many columns as the key"),
        ("time =", "times =", "line 11: unknown field `times`"),
        ("\"lines.csv\"", "\"absent.csv\"", "table \"lines\": cannot read"),
        ("time = \"placed\"", "", "the labels have times but no table does"),
        (
            "time = \"placed\"",
            "time = \"id\"",
            "its times are dates or Unix times, but the times of the database are numbers",
        ),
    ] {
        assert_error(read(&described(from, to)), expected);
    }
    assert_error(
        read_with(&shop(&[]), |it| it.table = "users".into()),
        "there is no table \"users\". The tables are \"customers\"",
    );
    assert_error(
        read_with(&shop(&[]), |it| it.format.ignore = vec!["lines.age".into()]),
        "no table has a column \"lines.age\"",
    );
}

#[test]
fn bad_labels_are_refused_or_counted() {
    let labels = |text| read(&shop(&[("labels.csv", text)]));
    assert_error(labels("id,date,label\nann,1970-01-05,a\n"), "no column `time`");
    assert_error(
        labels("id,time,label\nann,1970-01-05,a\nann,1970-01-05,b\n"),
        "line 3: \"ann\" already has a label at this time",
    );
    assert_error(labels("id,time,label\neve,1970-01-05,a\n"), "no label to train on: 1 of 1 labels name no row");
    let read =
        labels("id,time,label\neve,1970-01-05,c\nbob,1970-01-05,a\nann,1970-01-05,\nann,1970-01-06,b\n").unwrap();
    assert_eq!(
        (&rows(&read).rows[..], read.data.labels.class_names()),
        (&[1, 0][..], &["a".to_owned(), "b".to_owned()][..])
    );
    assert_says(&read.data.notes, "1 of 4 labels name no row of \"customers\"");

    let dir = shop(&[("labels.csv", "id,time,label\n1,1970-01-02,a\n2,1970-01-03,a\n3,1970-01-07,b\n")]);
    let read = read_with(&dir, |it| it.table = "orders".into()).unwrap();
    assert_eq!(rows(&read).rows, [0, 2]);
    assert_says(&read.data.notes, "line 3: 1 of 3 labels belong to a row of \"orders\" that is later than the label");
}

#[test]
fn a_limit_drops_later_rows_and_all_later_labels_but_those_that_test() {
    let labels = "id,time,label,split\nann,1970-01-03,a,train\nbob,1970-01-06,b,train\nann,1970-01-07,b,test\n";
    let read = read_with(&shop(&[("labels.csv", labels)]), |it| it.until = Some("1970-01-04".into())).unwrap();
    let graph = &read.data.graph;
    assert_eq!(
        (graph.node_set("lines").unwrap().features().to_dense(), graph.edge_sets()[0].receivers()),
        (vec![10.0, 20.0], vec![0, 1])
    );
    assert_eq!([days(&rows(&read).times), days(&rows(&read).lags)], [[2, 4], [0, 2]]);
    assert_error(read_with(&shop(&[]), |it| it.until = Some("7".into())), "cannot be compared");
}

#[test]
fn rows_that_training_cannot_see_decide_no_feature() {
    let with = |last: &str| {
        read(&shop(&[("lines.csv", &format!("order_id,price,kind\n1,10,a\n1,,a\n2,20,b\n2,30,b\n{last}"))])).unwrap()
    };
    let (without, with) = (with(""), with("3,1000,c\n3,2000,c\n"));
    assert_eq!(with.encoding, without.encoding);
    assert_eq!(
        with.data.graph.node_sets()[1].features().gather(&[0, 1, 2, 3]).unwrap(),
        **without.data.graph.node_sets()[1].features()
    );
}

#[test]
fn a_predicted_column_is_no_feature_and_no_edge() {
    let dir = shop(&[]);
    let read = column_of(&dir, "orders", "customer_id").unwrap();
    assert!(read.has_named_classes && read.data.graph.edge_sets().iter().all(|it| !it.name().contains("customer")));
    assert!(read.encoding.feature_names()[2].is_empty());
    assert_eq!(
        read.data.labels,
        Labels::Classes { names: vec!["ann".into(), "bob".into()], classes: vec![Some(0), Some(1), Some(0)] }
    );
    let read = column_of(&dir, "lines", "price").unwrap();
    assert_eq!((days(&rows(&read).times), parts(&read.data)), (vec![5, 1, 3], [&[1][..], &[2], &[0]]));
    assert!(read.encoding.feature_names()[1].is_empty());
    assert_error(column_of(&dir, "orders", "placed"), "is the table's time");
    assert_error(column_of(&dir, "orders", "id"), "is the table's key");
    assert_error(column_of(&dir, "orders", "churn.csv"), "or a file. See the options `label` and `labels`");
    assert_says(&column_of(&dir, "customers", "age").unwrap().data.notes, "the labels have no times");
}

#[test]
fn postcodes_are_categories_though_most_are_digits() {
    let codes = ["10115", "10115", "75002", "75002", "75002", "N1 5LH", "H2G 1A7", "00-358"].repeat(2);
    let lines: String = codes.iter().map(|code| format!("1,{code}\n")).collect();
    assert_says(
        &read(&shop(&[("lines.csv", &format!("order_id,code\n{lines}"))])).unwrap().columns,
        "\"lines\": 5 categories",
    );
}

#[test]
fn prediction_takes_new_rows_and_names_every_difference() {
    let trained = read(&shop(&[])).unwrap().encoding;
    let again =
        |dir: TempDir, at| Database::new(dir.path().join("shop.toml"), "").read_for(&trained, at, options(None));
    let read =
        again(shop(&[("customers.csv", "age,town,id\n50,Oslo,eve\n30,Oslo,ann\n")]), Some("1970-01-04")).unwrap();
    assert_eq!(read.keys, [("id".to_owned(), vec!["eve".to_owned(), "ann".to_owned()])]);
    assert_eq!(
        (&rows(&read).times[..], read.data.graph.node_sets()[0].features().to_dense()),
        (&[3 * DAY; 2][..], vec![50.0, 30.0])
    );
    assert_says(&read.data.notes, "unused columns: \"town\"");
    assert_eq!(rows(&again(shop(&[]), None).unwrap()).times, [5 * DAY + 1; 2]);

    assert_error(again(shop(&[("customers.csv", "id\nann\n")]), None), "table \"customers\" lacks the column \"age\"");
    for (from, to, expected) in [
        ("tables.lines", "tables.items", "it lacks the tables \"lines\""),
        ("time = \"placed\"", "", "table \"orders\" has none as its time, but had \"placed\" in training"),
        (
            "references = { order_id = \"orders\" }",
            "",
            "table \"lines\" lacks the reference from \"order_id\" to \"orders\"",
        ),
        ("order_id = \"orders\"", "order_id = \"orders\", price = \"orders\"", "has a new reference from \"price\""),
    ] {
        assert_error(again(described(from, to), None), expected);
    }
}

#[test]
fn the_description_of_a_folder_gives_the_same_data_and_leaves_out_the_labels() {
    let dir = shop(&[("customers.csv", "Our customers\nid,age,birthday\nann,30,1940-01-01\nbob,40,1930-01-01\n")]);
    let (by_hand, suggested) = (read(&dir).unwrap(), suggest_description(dir.path(), &TableFormat::default()).unwrap());
    assert!(
        suggested.contains("# time = \"birthday\"") && suggested.contains("# \"labels\" is left out"),
        "{suggested}"
    );
    std::fs::write(dir.path().join("shop.toml"), suggested).unwrap();
    assert_eq!(read(&dir).unwrap().data, by_hand.data);
}
