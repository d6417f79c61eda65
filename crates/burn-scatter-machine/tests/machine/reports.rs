use burn_scatter_machine::{Dtype, Machine, OperationKind};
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
        machine.start("sort", &[]).leave_to_host();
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
fn a_step_holds_what_ran_between_its_marks() {
    let machine = machine(1, 64);
    logarithm(&machine, "before", 1000);
    machine.begin_step();
    for len in [10, 100, 20] {
        logarithm(&machine, "within", len);
    }
    machine.start("host", &[]).leave_to_host();
    machine.end_step();
    logarithm(&machine, "after", 1000);

    let report = machine.report();
    let within = report.operations.iter().filter(|row| row.name == "within");
    let (step, cycles) = (&report.step, within.map(|row| row.cycles.total()).sum::<u64>());
    assert_eq!((step.cycles.total(), step.not_modelled, step.alive[3].end), (cycles, 0.25, cycles));
    assert!((step.milliseconds * 1.325e6 - cycles as f64).abs() < 1e-6);
    let kinds: Vec<_> = step.kinds.iter().map(|total| (total.kind, total.calls)).collect();
    assert_eq!(kinds, [(OperationKind::Elementwise, 3), (OperationKind::NotModelled, 1)]);
    assert_eq!(Vec::from_iter(step.alive.iter().map(|moment| moment.fullest_bytes)), [160, 1600, 320, 0]);
}

#[test]
fn a_long_step_keeps_its_peak_in_few_moments() {
    let machine = machine(1, 64);
    (0..5000).for_each(|at| logarithm(&machine, "log", if at == 777 { 100 } else { 1 }));
    let step = machine.report().step;
    assert_eq!((step.alive.len(), step.alive[624].end), (625, step.cycles.total()));
    assert_eq!(step.alive.iter().map(|moment| moment.fullest_bytes).max(), Some(1600));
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
    machine.start(text, &[]).leave_to_host();
    machine.zeros(text, &[1 << 20], Dtype::F32, None).unwrap_err();
    let page = machine.report().to_html(text);
    assert!(!page.contains("<script") && !page.contains("http"));
    // The title twice, the overflow, the advice, the step's peak and its two moments, the largest tensor, the
    // operation, and the host's work.
    assert_eq!(page.matches("&#60;script&#62;&#39;&#34;&#38;").count(), 10);
    assert_eq!(page.matches("title='tile ").count(), 7);
}
