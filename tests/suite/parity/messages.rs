//! Edge rows, attention and relations against their formulas, at sizes and in forms that the cases lack.

use anyhow::Result;
use burn::tensor::activation::relu;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::support::{floats, ids, lock_generators, read, refuses};
use crate::{Suite, tests};

const SENDERS: usize = 40;
const RECEIVERS: usize = 50;

type Inputs<'a> = &'a [Tensor<3>];
type Form<'a> = &'a dyn Fn(&Edges, Inputs) -> Result<Tensor<3>>;

pub fn add(suite: &mut Suite) {
    // The hubs of the first reach two levels of a GPU's tree, and the CPU's threads. On a GPU the last takes
    // more threads than a subgroup has.
    for [edges, heads, width] in [[9_000, 4, 8], [150, 5, 3], [30, 1, 100], [30, 1, 1_100]] {
        for score in ["dot", "dot_of_features", "additive_of_features", "gat"] {
            let name = format!("messages::attention::{score}::{heads}_heads_of_{width}");
            suite.test(name, move |_, device| attention(score, [edges, heads, width], device));
        }
    }
    for (combine, reduce) in
        [(Combine::AddRelu, Reduce::Mean), (Combine::Mul, Reduce::Max), (Combine::Add, Reduce::Min)]
    {
        suite.test(format!("messages::hubs::{combine:?}_{reduce:?}").to_lowercase(), move |_, device| {
            let formula = |edges: &Edges, inputs: Inputs| {
                let (sent, own) = (edges.senders().select(inputs[0].clone(), 0)?, inputs[1].clone());
                let messages = if combine == Combine::Mul { sent * own } else { sent + own };
                Ok(edges.receivers().reduce(
                    if combine == Combine::AddRelu { relu(messages) } else { messages },
                    0,
                    reduce,
                )?)
            };
            let ours = |edges: &Edges, inputs: Inputs| {
                Ok(edges.propagate_with(inputs[0].clone(), inputs[1].clone(), combine, reduce)?)
            };
            agree(9_000, &[[SENDERS, 2, 18], [9_000, 2, 18]], &ours, &formula, device)
        });
    }
    tests!(
        suite,
        relations_follow_their_formula,
        dropout_has_the_mask_of_the_weights,
        infinite_scores_follow_the_softmax,
        nan_reaches_its_receiver_alone,
        empty_tensors_give_zeros,
        misfits_are_refused,
    );
}

/// A half of the edges reach one node, and a half leave one. The last receivers have none.
fn graph(len: usize, device: &Device) -> Result<Edges> {
    let [senders, receivers] = [Random::new(1).slots(len, SENDERS, 50), Random::new(2).slots(len, RECEIVERS - 3, 50)];
    Ok(Edges::bipartite(ids(&senders, device), ids(&receivers, device), SENDERS, RECEIVERS)?)
}

/// The output, and each input's gradient. Sums of the inputs are exact, so every form has the same ties and zeros.
fn results(edges: usize, shapes: &[[usize; 3]], form: Form, dtype: DType, device: &Device) -> Result<Vec<Vec<f64>>> {
    let (tracked, mut random) = (device.clone().autodiff(), Random::new(3));
    let mut draw =
        |shape: [usize; 3]| floats(random.multiples(shape.iter().product(), 16, 0.0625), shape, dtype, &tracked);
    let inputs: Vec<_> = shapes.iter().map(|&shape| draw(shape).require_grad()).collect();
    let out = form(&graph(edges, device)?, &inputs)?;
    let gradients = (out.clone() * draw(out.dims())).backward();
    let gradients = inputs.iter().map(|input| input.grad(&gradients).expect("each input has a gradient"));
    Ok([out].into_iter().chain(gradients).map(read).collect())
}

fn assert_close(found: &[Vec<f64>], expected: &[Vec<f64>]) {
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let allowed = 1e-5 * (1.0 + expected.iter().fold(0.0, |most, value| value.abs().max(most)));
        assert_eq!(found.len(), expected.len());
        let fault = found.iter().zip(expected).find(|(a, b)| (*a - *b).abs() > allowed || a.is_nan());
        assert_eq!(fault, None, "in result {at}");
    }
}

fn agree(edges: usize, shapes: &[[usize; 3]], ours: Form, formula: Form, device: &Device) -> Result<()> {
    let expected = results(edges, shapes, formula, DType::F64, &Device::flex())?;
    assert_close(&results(edges, shapes, ours, DType::F32, device)?, &expected);
    Ok(())
}

fn matrix(tensor: &Tensor<3>) -> Tensor<2> {
    tensor.clone().squeeze_dim(0)
}

fn weigh(edges: &Edges, scores: Tensor<3>, messages: Tensor<3>, probability: f64) -> Result<Tensor<3>> {
    let weights = dropout(edges.receivers().softmax(scores.sum_dim(2), 0)?, probability)?;
    Ok(edges.receivers().reduce(messages * weights, 0, Reduce::Sum)?)
}

/// The query, key and value of each edge.
fn on_edges(edges: &Edges, inputs: Inputs) -> Result<[Tensor<3>; 3]> {
    let of = |ends: &Segments, at: usize| ends.select(inputs[at].clone(), 0);
    Ok([of(edges.receivers(), 0)?, of(edges.senders(), 1)?, of(edges.senders(), 2)?])
}

fn attention(score: &str, [len, heads, width]: [usize; 3], device: &Device) -> Result<()> {
    let (keys, columns) = (if score == "gat" { 1 } else { width }, if width == 8 { 4 } else { 2 });
    let mut shapes = vec![[RECEIVERS, heads, keys], [SENDERS, heads, keys], [SENDERS, heads, width]];
    match score {
        "dot" | "gat" => shapes.push([len, heads, keys]),
        _ => shapes.extend([[1, len, columns], [1, columns, heads * keys]]),
    }
    shapes.extend((score == "additive_of_features").then_some([1, heads, keys]));
    let ours = |edges: &Edges, inputs: Inputs| {
        let options = match score {
            "dot" | "dot_of_features" => Attention::dot(0.3),
            "gat" => Attention::gat(0.25),
            _ => Attention::additive(matrix(&inputs[5]), 0.25),
        };
        let options = match inputs.get(4) {
            Some(weight) => options.with_edge_features(matrix(&inputs[3]), matrix(weight)),
            None => options.with_edge_rows(inputs[3].clone()),
        };
        Ok(edges.attend(inputs[0].clone(), inputs[1].clone(), inputs[2].clone(), options)?)
    };
    let formula = |edges: &Edges, inputs: Inputs| {
        let [query, key, value] = on_edges(edges, inputs)?;
        let own =
            inputs.get(4).into_iter().cloned().fold(inputs[3].clone(), Tensor::matmul).reshape([len, heads, keys]);
        if score.starts_with("dot") {
            return weigh(edges, query * (key + own.clone()) * 0.3, value + own, 0.0);
        }
        let sums = query + key + own;
        let scores = relu(sums.clone()) * 0.75 + sums * 0.25;
        weigh(edges, inputs.get(5).into_iter().cloned().fold(scores, Tensor::mul), value, 0.0)
    };
    agree(len, &shapes, &ours, &formula, device)
}

fn relations_follow_their_formula(_: Target, device: &Device) -> Result<()> {
    // The first relation has no edges.
    let kinds: Vec<_> = Random::new(4).slots(300, 3, 0).into_iter().map(|kind| kind + 1).collect();
    for reduce in [Reduce::Sum, Reduce::Mean] {
        let ours = |edges: &Edges, inputs: Inputs| {
            let relations = Relations::new(edges, ids(&kinds, &edges.device()), 4)?;
            Ok(relations.propagate(matrix(&inputs[0]), inputs[1].clone(), reduce)?.unsqueeze())
        };
        let formula = |edges: &Edges, inputs: Inputs| {
            let pairs = Segments::new(edges.receivers().index() * 4 + ids(&kinds, &edges.device()), RECEIVERS * 4)?;
            let reduced = pairs.reduce(edges.senders().select(matrix(&inputs[0]), 0)?, 0, reduce)?;
            Ok(reduced.reshape([1, RECEIVERS, 4 * 5]).matmul(inputs[1].clone().reshape([1, 4 * 5, 3])))
        };
        agree(300, &[[1, SENDERS, 5], [4, 5, 3]], &ours, &formula, device)?;
    }
    Ok(())
}

fn dropout_has_the_mask_of_the_weights(_: Target, device: &Device) -> Result<()> {
    let _turn = lock_generators();
    let attend = |edges: &Edges, inputs: Inputs, probability| {
        let options = Attention::dot(1.0).with_edge_rows(inputs[3].clone()).with_dropout(probability);
        Ok(edges.attend(inputs[0].clone(), inputs[1].clone(), inputs[2].clone(), options)?)
    };
    let formula = |edges: &Edges, inputs: Inputs| {
        let [query, key, value] = on_edges(edges, inputs)?;
        weigh(edges, query * (key + inputs[3].clone()), value + inputs[3].clone(), 0.4)
    };
    let shapes = [RECEIVERS, SENDERS, SENDERS, 200].map(|rows| [rows, 3, 4]);
    let seeded = |form: Form| {
        device.seed(5);
        results(200, &shapes, form, DType::F32, device)
    };
    assert_close(&seeded(&|edges, inputs| attend(edges, inputs, 0.4))?, &seeded(&formula)?);
    assert!(seeded(&|edges, inputs| attend(edges, inputs, 1.0))?.concat().iter().all(|&value| value == 0.0));

    let (edges, plain) = (graph(200, device)?, shapes.map(|shape| Tensor::ones(shape, device)));
    assert_eq!(read(attend(&edges, &plain, 0.4)?), read(attend(&edges, &plain, 0.0)?));
    Ok(())
}

/// Two edges for each of three receivers, with the values 1 to 6.
fn attend_to(scores: [f64; 6], device: &Device) -> Result<Vec<f64>> {
    let edges = Edges::bipartite(ids(&[0, 1, 2, 3, 4, 5], device), ids(&[0, 0, 1, 1, 2, 2], device), 6, 3)?;
    let column = |values: &[f64]| floats(values.to_vec(), [values.len(), 1, 1], DType::F32, device);
    let values = column(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    Ok(read(edges.attend(column(&[1.0; 3]), column(&scores), values, Attention::dot(1.0))?))
}

fn infinite_scores_follow_the_softmax(_: Target, device: &Device) -> Result<()> {
    let (low, high) = (f64::NEG_INFINITY, f64::INFINITY);
    assert_eq!(attend_to([low, low, low, -1e30, high, high], device)?, [0.0, 4.0, 5.5]);
    Ok(())
}

fn nan_reaches_its_receiver_alone(_: Target, device: &Device) -> Result<()> {
    let is_nan = |values: Vec<f64>| Vec::from_iter(values.into_iter().map(f64::is_nan));
    assert_eq!(is_nan(attend_to([f64::NAN, 0.0, 0.0, f64::NAN, 0.0, 0.0], device)?), [true, true, false]);
    let edges = Edges::bipartite(ids(&[0; 5], device), ids(&[0, 0, 1, 1, 2], device), 1, 3)?;
    let rows = floats(vec![f64::NAN, 1.0, 1.0, f64::NAN, f64::NEG_INFINITY], [5, 1], DType::F32, device);
    for reduce in [Reduce::Sum, Reduce::Min, Reduce::Max] {
        let out = edges.propagate_with(Tensor::ones([1, 1], device), rows.clone(), Combine::AddRelu, reduce)?;
        assert_eq!(is_nan(read(out)), [true, true, false]);
    }
    Ok(())
}

fn empty_tensors_give_zeros(_: Target, device: &Device) -> Result<()> {
    let tracked = device.clone().autodiff();
    for [len, heads, width] in [[0, 2, 4], [3, 0, 4], [3, 2, 0]] {
        let ones =
            |rows| floats(vec![1.0; rows * heads * width], [rows, heads, width], DType::F32, &tracked).require_grad();
        let flat = |rows, columns| floats(vec![1.0; rows * columns], [rows, columns], DType::F32, &tracked);
        let (edges, x) = (graph(len, device)?, ones(SENDERS));
        let attend = |options| edges.attend(ones(RECEIVERS), x.clone(), x.clone(), options);
        for out in [
            edges.propagate_with(x.clone(), ones(len), Combine::Mul, Reduce::Max)?,
            attend(Attention::additive(flat(heads, width).require_grad(), 0.2).with_edge_rows(ones(len)))?,
            attend(Attention::dot(1.0).with_edge_features(flat(len, 2), flat(2, heads * width)))?,
        ] {
            assert_eq!(
                (out.dims(), read(out.clone())),
                ([RECEIVERS, heads, width], vec![0.0; RECEIVERS * heads * width])
            );
            assert_eq!(x.grad(&out.backward()).map(read), Some(vec![0.0; SENDERS * heads * width]));
        }
        let scores = edges.additive_score(x, ones(RECEIVERS), flat(heads, width), 0.2, None)?;
        assert_eq!(read(scores), vec![0.0; len * heads]);
    }
    let relations = Relations::new(&graph(0, device)?, ids(&[], device), 2)?;
    let out = relations.propagate(Tensor::ones([SENDERS, 3], device), Tensor::ones([2, 3, 1], device), Reduce::Mean)?;
    assert_eq!(read(out), [0.0; RECEIVERS]);
    Ok(())
}

fn misfits_are_refused(_: Target, device: &Device) -> Result<()> {
    let (edges, ones) = (graph(7, device)?, |rows, width| Tensor::<3>::ones([rows, 2, width], device));
    let attend = |value, options| edges.attend(ones(RECEIVERS, 4), ones(SENDERS, 4), value, options);
    let dot = |options: fn(Attention, Tensor<3>) -> Attention, rows| options(Attention::dot(1.0), ones(rows, 4));
    refuses(
        attend(ones(SENDERS, 4), dot(Attention::with_edge_rows, 6)),
        "`rows` has shape [6, 2, 4]; expected [7, 2, 4]",
    );
    refuses(attend(ones(SENDERS, 5), dot(Attention::with_edge_rows, 7)), "`value` has shape [40, 2, 5]");
    refuses(attend(ones(SENDERS, 4), Attention::gat(0.2)), "`query` has shape [50, 2, 4]; expected [50, 2, 1]");
    refuses(attend(ones(SENDERS, 4), Attention::dot(f64::NAN)), "`scale` is NaN; expected a finite number");
    refuses(attend(ones(SENDERS, 4), Attention::dot(1.0).with_dropout(1.5)), "`dropout` is 1.5");
    refuses(
        attend(floats(vec![0.0; 80], [SENDERS, 2, 1], DType::F64, device), Attention::dot(1.0)),
        "`value` has dtype f64",
    );
    refuses(edges.propagate_with(ones(SENDERS, 4), ones(7, 4), Combine::Add, Reduce::Prod), "`reduce` is Prod");
    refuses(Relations::new(&edges, ids(&[0, 0, 0, 2, 0, 0, 0], device), 2), "`relations` holds 2 at position 3");
    let relations = Relations::new(&edges, ids(&[0; 7], device), 3)?;
    refuses(relations.propagate(Tensor::ones([SENDERS, 2], device), ones(2, 4), Reduce::Sum), "expected [3, 2, 4]");
    refuses(relations.propagate(Tensor::ones([SENDERS, 2], device), ones(3, 4), Reduce::Max), "`reduce` is Max");
    Ok(())
}
