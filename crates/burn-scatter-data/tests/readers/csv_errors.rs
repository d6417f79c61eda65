//! What is wrong or ambiguous is refused with its file, line and cause.

use burn_scatter_data::TableEncoding;

use crate::{assert_error, csv_folder, ends, folder, read_csv, read_folder};

const NODES: &str = "id,label,x\na,c,1\nb,c,2\n";
const NO_EDGES: &str = "source,target\n";

#[test]
fn wrong_nodes_are_refused() {
    for (nodes, expected) in [
        ("", ": it is empty"),
        ("a,c,1", ", line 1: found no header that names `id`"),
        ("id,label", ", line 1: there are no nodes"),
        ("id,x\na,1", ", line 1: the header has no column `label`"),
        ("id,label,ID\na,c,1", ", line 1: columns 1 and 3 are both named \"ID\""),
        ("id,label,x,x\na,c,1,2", ", line 1: columns 3 and 4 are both named \"x\""),
        (",id,label\nb,a,c", ", line 2: column 1 holds \"b\" but has no name"),
        ("id,label\n,c", ", line 2: the id is empty"),
        ("id,label\na,c\na,d", ", line 3: repeated id: \"a\" is also on line 2"),
        ("id,label\na,c\nid,label", ", line 3: the header is repeated"),
        ("id,label\na,\"c\nb,c", ", line 2: a quote is never closed"),
        ("id,label\na,\"c\nb,\"c\nd,c", ", line 2: a quote is never closed"),
        ("id,label\na,", ": every label is empty"),
        ("id,label,split\na,c,test", ": no labelled node has the split `train`"),
        ("id,label,split\na,c,dev", ", line 2: the split \"dev\" is not"),
        ("id,x,label\na,1", ", line 2: the header has 3 columns, but this row has 2"),
        ("id,label,x\na,c,0,5", ", line 2: the header has 3 columns, but this row has 4"),
        ("id,label,x\na,c,1e39", ", line 2: \"1e39\" in column \"x\" is not a finite"),
        ("id;label;x\na;c;1.234,5", ", line 2: \"1.234,5\" in column \"x\" is not a number"),
        ("id;label;x\na;c;1.234", ", line 2: \"1.234\" in column \"x\" is ambiguous"),
        ("id,label,x\na,c,\"1,234\"", ", line 2: \"1,234\" in column \"x\" is ambiguous"),
        ("id;label;x\na;c;1,234\nb;c;0.5", ", line 2: \"1,234\" in column \"x\" is ambiguous"),
        ("id\tlabel\tx\na\tc\t0,5\nb\tc\t1.234", ", line 3: \"1.234\" in column \"x\" is ambiguous"),
        ("Title\r\n\r\nid,label,x\r\n\r\n\"a\r\nb\",c,1\r\n\r\n\r\nd,c,many", ", line 9: \"many\" in column \"x\""),
    ] {
        assert_error(read_csv(nodes, NO_EDGES), &format!("nodes.csv{expected}"));
    }
}

#[test]
fn a_model_of_plain_numbers_refuses_a_missing_one() {
    let encoding = TableEncoding::of_numbers(vec!["x".into()]);
    let predict = |nodes| read_folder(csv_folder(nodes, NO_EDGES).path(), Some(&encoding));
    assert_error(predict("id,x\na,"), "nodes.csv, line 2: column \"x\" is empty");
    assert_error(predict("id,x\na,NaN"), "nodes.csv, line 2: \"NaN\" in column \"x\" is not a finite");
}

#[test]
fn wrong_edges_are_refused() {
    for (edges, expected) in [
        ("from,to\na,b", "line 1: found no header that names `source` and `target`"),
        ("source,target\na,b\nA,b", "line 3: unknown id: the source \"A\" is not in nodes.csv"),
        ("source,target\na,", "line 2: the target is empty"),
        ("source,target,weight\na,b,", "line 2: column \"weight\" is empty"),
        ("source,target,weight\na,b,-1", "line 2: the weight -1 is negative"),
        ("source;target;weight\na;b;1.500", "line 2: \"1.500\" in column \"weight\" is ambiguous"),
        ("source,target,weight\na,b,1\na,b,2", "line 3: this edge has weight 2 here but 1 on line 2: remove one"),
        ("source,target,weight\na,b,1\nb,a,2", "line 3: this edge has weight 2 here but 1 on line 2: make them equal"),
    ] {
        assert_error(read_csv(NODES, edges), &format!("edges.csv, {expected}"));
    }
}

#[test]
fn other_encodings_and_missing_files_are_refused() {
    assert_error(read_csv(b"id,label\nZo\xeb,c", NO_EDGES), "nodes.csv, line 2: this is not UTF-8");
    assert_error(read_csv(b"i\0d\0", NO_EDGES), "nodes.csv, line 1: this is not UTF-8");
    let dir = folder(&[("nodes.csv", NODES)]);
    assert_error(read_folder(dir.path(), None), "edges.csv: ");
    std::fs::create_dir(dir.path().join("edges.csv")).unwrap();
    assert_error(read_folder(dir.path(), None), "edges.csv: it is not a regular file");
}

#[test]
fn any_inserted_character_is_refused_by_file_or_leaves_a_well_formed_graph() {
    let nodes = "T\nid;label;é\n\"a\";ç;1,250\nb;;−2\n";
    for (at, _) in nodes.char_indices() {
        for inserted in ["\"", ";", ",", ".", "\n", "\t", " ", "é", "\u{feff}"] {
            match read_csv([&nodes[..at], inserted, &nodes[at..]].concat(), "source,target\na,b") {
                Ok(read) => assert_eq!((read.data.graph.num_nodes(), ends(&read.data)), (2, [vec![1, 0], vec![0, 1]])),
                refusal => assert_error(refusal, ".csv"),
            }
        }
    }
}
