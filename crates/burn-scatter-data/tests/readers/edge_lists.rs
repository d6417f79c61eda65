//! Edge lists as SNAP and papers give them.

use burn_scatter_data::{Error, ReadOptions, TableDataset, Tables};

use crate::{assert_error, assert_notes, ends, folder};

/// With these names for its columns, and for its sources and targets.
fn read(text: &str, header: &str, roles: Option<[&str; 2]>) -> Result<TableDataset, Error> {
    let dir = folder(&[("edges.txt", text)]);
    let mut tables = Tables::new(None, dir.path().join("edges.txt"));
    tables.format.edge_header = header.split_terminator(',').map(String::from).collect();
    (tables.format.source, tables.format.target) = roles.map(|[from, to]| (from.into(), to.into())).unzip();
    tables.read(ReadOptions::default(), None)
}

#[test]
fn spaces_and_comments_change_nothing() {
    for (text, header) in [
        ("7 8\n8 9", "source,target"),
        ("# Nodes: 3, \"Edges\n#FromNodeId\tToNodeId\n7\t8\n# halfway\n8\t9\n", "source,target"),
        ("% sym unweighted\r\n  7   8 \r\n\r\n8 \t9\r\n", "source,target"),
        ("7,8\n8,9", "source,target"),
        ("7;8;0,5\n8;9;1", "source,target,other"),
        ("Source Target\n7 8\n8 9", "source,target"),
        ("A list of source and target ids\nsource target\n7 8\n8 9", ""),
        ("# made by hand\nsource,target\n7,8\n# one, two, three\n8,9", ""),
        ("#5 6\n7 8 # the first\n#6 7\n8 9", "source,target"),
    ] {
        let read = read(text, header, None).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(
            (read.ids.concat(), ends(&read.data)),
            ("789".into(), [vec![1, 0, 2, 1], vec![0, 1, 1, 2]]),
            "{text:?}"
        );
    }
}

#[test]
fn an_id_may_begin_as_a_comment_does() {
    for (text, header) in
        [("# tags\n#rust ann\nbob #go\n#go ann", "source,target"), ("source,target\n#rust,ann\nbob,#go\n#go,ann", "")]
    {
        assert_eq!(read(text, header, None).unwrap().ids, ["#rust", "ann", "bob", "#go"]);
    }
    let read = read("source,target\n% off,b\n# note\n#,b", "", None).unwrap();
    assert_eq!(read.ids, ["% off", "b", "#"]);
    assert_notes(&read.data.notes, &["line 3: a comment is skipped", "id"]);
}

#[test]
fn no_edge_is_taken_for_a_header_and_no_header_for_an_edge() {
    for text in ["# A graph\n0 22\n0 89", "ann,bob\nann,cem", "ann bob\nann cem", "New York, Lima\nOslo, New York"] {
        assert_error(read(text, "", None), "name its columns in order with the option `edge_header`");
    }
    assert_error(read("buyer,item,stock\nann,tea,in stock", "", None), "with the options `source` and `target`");
    assert_error(read("5 22\n6 89", "", Some(["5", "22"])), "is an edge, not a header");
    assert_error(read("ann,bob\nbob,cem\ncem,ann", "", Some(["ann", "bob"])), "is an edge, not a header");
    assert_notes(&read("0,1\n5,6", "", Some(["0", "1"])).unwrap().data.notes, &["read as the header", "id"]);
    assert_error(read("src dst\n1 2\n2 3", "source,target", None), "line 1: this looks like a header");
    assert_error(read("1 2 3\n2 3 4", "source,target", None), "this row has 3 columns, but 2 are named");
    assert_error(read("1 2", "from,to", None), "no column `source`");
}

#[test]
fn pairs_may_have_the_apostrophes_that_were_printed() {
    let dir = folder(&[("pairs.csv", "source,target\n'@ann,'bob\n@ann,@ann")]);
    let pairs = |ids: &[&str]| {
        let ids: Vec<_> = ids.iter().map(ToString::to_string).collect();
        Tables::new(None, "".into()).read_pairs(&dir.path().join("pairs.csv"), &ids)
    };
    assert_eq!(pairs(&["'bob", "@ann"]).unwrap(), [[1, 0], [1, 1]]);
    assert_error(pairs(&["'bob", "@ann", "'@ann"]), "both with and without its apostrophe");
}
