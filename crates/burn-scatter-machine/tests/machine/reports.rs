use burn_scatter_machine::{Dtype, Machine};
use serde_json::{Value, json};

use crate::support::machine;

fn logarithm(machine: &Machine, name: &str, len: usize) {
    let x = machine.zeros(name, &[len], Dtype::F64, None).unwrap();
    machine.start(name, &[&x]).logarithm(&x).unwrap();
}

#[test]
fn repeated_steps_are_merged() {
    let machine = machine(4, 64);
    logarithm(&machine, "log", 8);
    let once = machine.report().cycles.total();
    for _ in 1..100 {
        logarithm(&machine, "log", 8);
        machine.record_host_work("sort");
    }
    let report = machine.report();
    let rows: Vec<_> =
        report.operations.iter().map(|row| (&*row.name, &*row.inputs, row.calls, row.modelled)).collect();
    assert_eq!(rows, [("log", "f64[8]", 100, true), ("sort", "", 99, false)]);
    assert_eq!(report.cycles.total(), 100 * once);
}

#[test]
fn ever_new_shapes_share_a_row() {
    let machine = machine(4, 64);
    (1..=500).for_each(|len| logarithm(&machine, "log", len));
    let operations = machine.report().operations;
    assert_eq!((operations.len(), &*operations[16].inputs, operations[16].calls), (17, "other shapes", 484));
}

#[test]
fn json_has_the_figures() {
    let machine = machine(2, 1);
    logarithm(&machine, "log", 8);
    let report: Value = serde_json::from_str(&machine.report().to_json()).unwrap();
    assert_eq!((&report["peak_bytes"], &report["machine"]["tile_bytes"]), (&json!([128, 0]), &json!(1024)));
    assert_eq!((&report["imbalance"], &report["operations"][0]["cycles"]["sync"]), (&json!(2.0), &json!(150)));
    assert_eq!(report["largest"][0], json!({"tensor": "log f64[8]", "bytes": 64}));
}

#[test]
fn the_page_escapes_all_text_and_draws_every_tile() {
    let (machine, text) = (machine(7, 1), "<script>'\"&");
    logarithm(&machine, text, 8);
    machine.record_host_work(text);
    machine.zeros(text, &[1 << 20], Dtype::F32, None).unwrap_err();
    let page = machine.report().to_html(text);
    assert!(!page.contains("<script") && !page.contains("http"));
    // The title twice, the overflow, the largest tensor, the operation, and the host's work.
    assert_eq!(page.matches("&#60;script&#62;&#39;&#34;&#38;").count(), 6);
    assert_eq!(page.matches("title='tile ").count(), 7);
}
