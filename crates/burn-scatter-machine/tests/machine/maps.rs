//! The maps agree with the CPU kernels.

use burn_scatter_core::{Blend, Centring, Curve, Descent, Form, IndexLayout, Moments, NO_SLOT, Touched, Weight};
use burn_scatter_cpu as cpu;
use burn_scatter_machine::{Dtype, Geometry};

use crate::support::{Both, FLOATS, Host, Trial, WIDE_FLOATS, machine, on_every_machine};

fn position(found: Option<usize>) -> f64 {
    found.map_or(-1.0, |at| at as f64)
}

#[test]
fn labels() {
    on_every_machine(|trial| {
        let (rows, classes, dtype) = (trial.len(12), trial.len(30), trial.one_of(&FLOATS));
        let choices: Vec<_> = (-2..=classes as i32).map(f64::from).collect();
        let (raw, mut program) = (trial.drawn(Dtype::I64, rows, &choices), trial.program());
        let host = Host::made(Dtype::I32, rows, |out| cpu::normalize_labels(raw.values(), classes, out.cast()));
        let tiles = program.normalize_labels(&raw.tiles, classes).unwrap();
        trial.assert_same(&tiles, &host);

        let (labels, [mut x, values]) =
            (host.values().cast(), [rows * classes, rows].map(|len| trial.numbers(dtype, len)));
        let selected = Host::made(dtype, rows, |out| cpu::select_from_rows(x.values(), labels, out));
        trial.assert_same(&program.select_from_rows(&x.tiles, &tiles).unwrap(), &selected);
        let placed = Host::made(dtype, rows * classes, |out| cpu::place_in_rows(values.values(), labels, out));
        trial.assert_same(&program.place_in_rows(&values.tiles, &tiles, classes).unwrap(), &placed);
        cpu::update_in_rows(x.host.values_mut(), labels);
        trial.assert_same(&program.update_in_rows(x.tiles, &tiles).unwrap(), &x.host);
    });
}

#[test]
fn dropout() {
    on_every_machine(|trial| {
        let (len, dtype) = (trial.len(300), trial.one_of(&FLOATS));
        let (x, key) = (trial.numbers(dtype, len), trial.slots(4, 1 << 16));
        let expected = Host::made(dtype, len, |out| cpu::dropout(x.values(), key.ids(), 0.5, out));
        trial.assert_same(&trial.program().dropout(&x.tiles, &key.tiles, 0.5).unwrap(), &expected);
    });
}

#[test]
fn checks() {
    on_every_machine(|trial| {
        let (len, size, mut program) = (trial.len(150), trial.len(100), trial.program());
        let index = trial.slots(len, 100);
        let bad = Host::of(Dtype::I32, vec![position(cpu::first_bad_index(index.values(), size, false))]);
        trial.assert_same(&program.first_bad_index(&index.tiles, size, false).unwrap(), &bad);

        let mut values = index.ids().to_vec();
        values[..trial.below(len + 1).max(len * trial.below(2))].sort_unstable();
        let (batch, mut starts) = (trial.positions(values), Host::zeros(Dtype::I32, len));
        let (runs, descent) = cpu::find_runs(batch.values(), starts.values_mut().cast());
        let actual = program.find_runs(&batch.tiles).unwrap();
        trial.assert_same(&actual[0], &Host::of(Dtype::I32, vec![runs as f64, position(descent)]));
        trial.assert_same(&actual[1], &starts);
    });
}

#[test]
fn index_to_slots() {
    on_every_machine(|trial| {
        let (rows, dim) = ([0; 4].map(|_| 1 + trial.below(4)), trial.below(4));
        let lens = [0, 1, 2, 3].map(|at| if at == dim || at == 3 { rows[at] } else { trial.one_of(&[1, rows[at]]) });
        let index = trial.drawn(Dtype::I64, lens.iter().product(), &[-3.0, -1.0, 0.0, 1.0, 2.0]);
        let layout = IndexLayout { rows: &rows, index: &lens, dim, size: 3 };
        let expected = Host::made(Dtype::I32, rows.iter().product(), |out| {
            cpu::index_to_slots(index.values(), layout, out.cast());
        });
        trial.assert_same(&trial.program().index_to_slots(&index.tiles, layout).unwrap(), &expected);
    });
}

#[test]
fn centre() {
    on_every_machine(|trial| {
        let (geometry, dtype) = (trial.geometry(), trial.one_of(&WIDE_FLOATS));
        let Geometry { planes, rows, slots, width } = geometry;
        let (src, index) = (trial.numbers(dtype, planes * rows * width), trial.slots(rows, slots));
        let table = || trial.numbers(dtype, planes * slots * width);
        let (centres, [shifts, factors]) = (table(), [(); 2].map(|()| (trial.below(2) == 0).then(table)));
        let curve = trial.one_of(&[Curve::Identity, Curve::Square, Curve::Exp]);
        let expected = Host::made(dtype, planes * rows * width, |out| {
            let centring = Centring { curve, centres: centres.values(), shifts: shifts.as_ref().map(Both::values) };
            cpu::centre(geometry, src.values(), index.ids(), centring, factors.as_ref().map(Both::values), out.into());
        });
        let [shifts, factors] = [&shifts, &factors].map(|table| table.as_ref().map(|table| &table.tiles));
        let centring = Centring { curve, centres: &centres.tiles, shifts };
        let actual = trial.program().centre(geometry, [&src.tiles, &index.tiles], centring, factors).unwrap();
        trial.assert_same(&actual, &expected);
    });
}

/// The lengths of a state and its update, and half of the time the rows that this touches.
fn update(trial: &Trial) -> ([usize; 2], Option<Touched<Both>>) {
    let geometry = trial.geometry();
    let Geometry { planes, rows, slots, width } = geometry;
    if trial.below(2) == 0 {
        return ([planes * slots * width; 2], None);
    }
    let listed = (0..slots as u32).filter(|_| trial.below(2) == 0).chain(std::iter::repeat(NO_SLOT));
    let touched = Touched { geometry, slots: trial.positions(listed.take(rows)) };
    ([slots, rows].map(|rows| planes * rows * width), Some(touched))
}

fn lend<'a, P>(touched: &'a Option<Touched<Both>>, side: fn(&'a Both) -> P) -> Option<Touched<P>> {
    touched.as_ref().map(|touched| Touched { geometry: touched.geometry, slots: side(&touched.slots) })
}

const DECAY: Blend = Blend { form: Form::Sum, weights: [Weight::Factor, Weight::One] };

#[test]
fn accumulate() {
    on_every_machine(|trial| {
        let ((lens, touched), dtype) = (update(trial), trial.one_of(&FLOATS));
        let [mut state, update, factor] = [lens[0], lens[1], 1].map(|len| trial.numbers(dtype, len));
        let value = cpu::first_as_f64(factor.values());
        cpu::accumulate(DECAY, value, state.host.values_mut(), Some(update.values()), lend(&touched, Both::ids));
        let (factor, touched) =
            (trial.one_of(&[(Some(&factor.tiles), 9.0), (None, value)]), lend(&touched, |at| &at.tiles));
        let actual = trial.program().accumulate(DECAY, factor, state.tiles, Some(&update.tiles), touched).unwrap();
        trial.assert_same(&actual, &state.host);
    });
}

#[test]
fn touched_rows_that_do_not_fit_at_once_come_in_passes() {
    let (machine, geometry) = (machine(8, 4), Geometry { planes: 1, rows: 100, slots: 200, width: 16 });
    let state = machine.zeros("state", &[200, 16], Dtype::F32, None).unwrap();
    let rows: Vec<_> = (0..1600).map(|at| at as f32).collect();
    let update = machine.upload("update", &[100, 16], Dtype::F32, &rows).unwrap();
    let slots = &machine.upload("slots", &[100], Dtype::I32, &(0..200).step_by(2).collect::<Vec<i32>>()).unwrap();
    let touched = Some(Touched { geometry, slots });
    let state = machine.start("add", &[]).accumulate(DECAY, (None, 1.0), state, Some(&update), touched).unwrap();
    assert_eq!(state.read::<f32>(), rows.chunks(16).flat_map(|row| [row, &[0.0; 16]].concat()).collect::<Vec<_>>());
    assert!(machine.report().operations[0].steps > 1);
}

#[test]
fn descend() {
    let descent = Descent {
        penalty: 0.1,
        first_rate: 0.2,
        second_keep: 0.9,
        second_rate: 0.1,
        shrink: 0.99,
        opposed_shrink: 1.0,
        is_first: true,
        size: 0.3,
        root_scale: 1.1,
        epsilon: 1e-3,
    };
    on_every_machine(|trial| {
        let ((lens, touched), dtype, optional) =
            (update(trial), trial.one_of(&[Dtype::F16, Dtype::F32]), trial.below(3));
        let [mut parameter, gradient] = lens.map(|len| trial.numbers(dtype, len));
        let moment = || trial.drawn(Dtype::F32, lens[0], &[0.0, 0.5, 3.0]);
        let mut moments =
            Moments { second: moment(), first: (optional > 0).then(moment), peak: (optional > 1).then(moment) };
        let on_host = moments.as_mut().map(|moment| moment.host.values_mut());
        cpu::descend(descent, parameter.host.values_mut(), gradient.values(), on_host, lend(&touched, Both::ids));

        let (on_tiles, touched) = (moments.as_ref().map(|moment| moment.tiles.clone()), lend(&touched, |at| &at.tiles));
        let (stepped, after) =
            trial.program().descend(descent, parameter.tiles, &gradient.tiles, on_tiles, touched).unwrap();
        trial.assert_same(&stepped, &parameter.host);
        after
            .present()
            .zip(moments.present())
            .for_each(|(actual, expected)| trial.assert_same(&actual, &expected.host));
    });
}
