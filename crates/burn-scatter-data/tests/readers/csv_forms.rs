//! Files as people save them give the same result as clean ones.

use crate::{assert_notes, ends, features, parts, read_csv};

const NODES: &str = "id,label,split,age,score\nZoë,café,train,31,0.5\n007,dog,val,0,-1.125\n7,,,2,3\n";
const EDGES: &str = "source,target,weight\nZoë,007,2.5\n7,007,1\n";

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn the_clean_files_give_these_values() {
    let read = read_csv(NODES, EDGES).unwrap();
    assert_eq!(read.ids, ["Zoë", "007", "7"]);
    assert_eq!(read.data.labels.class_names(), ["café", "dog"]);
    assert_eq!(read.header, ["id", "label", "split", "age", "score"]);
    assert_notes(&read.data.notes, &[]);
    let data = read.data;
    assert_eq!(data.labels.strata(), [Some(0), Some(1), None]);
    assert_eq!(features(&data), [31.0, 0.5, 0.0, -1.125, 2.0, 3.0]);
    assert_eq!(parts(&data), [vec![0], vec![1], vec![]]);
    assert_eq!(ends(&data), [[1, 0, 2, 1], [0, 1, 1, 2]]);
    assert_eq!(data.graph.edges().weights().unwrap(), [2.5, 2.5, 1.0, 1.0]);
}

#[test]
fn other_forms_give_the_same_values() {
    let forms: [fn(&str) -> Vec<u8>; _] = [
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(text, u16::to_be_bytes),
        |text| utf16(&text.replace(',', "\t").replace('\n', "\r\n"), u16::to_le_bytes),
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().into(),
        |text| text.replace(',', ";").into(),
        |text| text.replace(',', ";").replace('.', ",").into(),
        |text| text.replace(',', "\t").replace('.', ",").into(),
        |text| text.replace(',', " | ").into(),
        |text| text.replace('-', "\u{2212}").into(),
        |text| text.replace("0.5", "\"0,5\"").replace("-1.125", "\"-1,125\"").into(),
        |text| each_line(text, |line| format!("\"{}\"", line.replace(',', "\",\""))).into(),
        |text| each_line(text, |line| format!("\"{}\"", line.replace(',', "\", \""))).into(),
        |text| each_line(text, |line| format!(",{line},,")).into(),
        |text| each_line(text, |line| format!("\n,,\n \n{line}")).into(),
        |text| text.replace("id,label", " ID , Label").replace("source", "SOURCE ").replace("train", "Train").into(),
        |text| format!("sep=;\n\"My graph, 2024\n\n{}", text.replace(',', ";")).into(),
    ];
    let clean = read_csv(NODES, EDGES).unwrap();
    for (at, form) in forms.iter().enumerate() {
        let mut read = read_csv(form(NODES), form(EDGES)).unwrap_or_else(|error| panic!("form {at}: {error}"));
        read.data.notes.retain(|note| !note.contains("text above the header is skipped"));
        assert_eq!((&read.data, &read.ids, &read.encoding), (&clean.data, &clean.ids, &clean.encoding), "form {at}");
    }
}

#[test]
fn accents_match_however_they_are_saved_and_ids_stay_as_written() {
    let read = read_csv("id,label,x\ne\u{308},é,1\nb,e\u{301},1", "source,target\në,b").unwrap();
    assert_eq!(read.ids, ["e\u{308}", "b"]);
    assert_eq!(read.data.labels.class_names(), ["é"]);
    assert_eq!(ends(&read.data)[0], [1, 0]);
}

#[test]
fn quoted_cells_hold_any_text() {
    let read = read_csv("Title\nid,label,\"x\ny\"\n\"a, \"\"b\"\"\nc\",5\" nail,1", "source,target").unwrap();
    assert_eq!(
        [&read.ids, read.data.labels.class_names(), &read.header[2..]],
        [["a, \"b\"\nc"], ["5\" nail"], ["x\ny"]]
    );
    assert_notes(&read.data.notes, &["nodes.csv, line 1: text above the header", "edges.csv: there are no edges"]);
}

#[test]
fn three_decimals_are_read_when_the_file_settles_the_mark() {
    for row in [",x,y\na,c,1.250,2", ";x;y\na;c;1,250;2", ";x;y\na;c;1.250;2.0", "\tx\ty\na\tc\t1,250\t2,0"] {
        let nodes = format!("id{}label{row}", &row[..1]);
        assert_eq!(features(&read_csv(nodes, "source,target").unwrap().data), [1.25, 2.0], "{row}");
    }
}
