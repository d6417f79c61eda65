//! The heterogeneous graph transformer.

use std::collections::BTreeMap;

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter::dense::{Epilogue, activate, add_linear, linear};
use burn_scatter::{Attention, Reduce, Result};

use super::Named;
use super::inputs::Inputs;
use crate::conv::heads::{check_heads, join_heads, split_heads};
use crate::dense::{self, sigmoid};
use crate::messages::masked;
use crate::precision::{working, working_copy};
use crate::{EdgeList, EdgeSets, Features, Relation};

/// The settings of an [`HgtConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct HgtConvConfig {
    /// Each kind of node, with the number of its input features.
    pub kinds: Vec<(String, usize)>,
    /// Each relation as `[senders, name, receivers]`. To load weights, list them in the order of PyTorch Geometric's
    /// `metadata()`. The file does not record that order, so another order loads without an error but gives wrong
    /// results.
    pub relations: Vec<[String; 3]>,
    /// The number of output features of each head.
    pub d_head: usize,
    /// The number of heads.
    #[config(default = 1)]
    pub heads: usize,
}

impl HgtConvConfig {
    /// Creates the settings from a graph's node sets, edge sets and feature widths.
    pub fn for_graph(graph: &crate::Graph, d_head: usize) -> Self {
        let kinds = graph.node_sets().iter().map(|nodes| (nodes.name().into(), nodes.features().width()));
        let relations = graph.edge_sets().iter().map(Relation::from).map(|it| [it.senders, it.name, it.receivers]);
        Self::new(kinds.collect(), relations.collect(), d_head)
    }

    /// Sets the input width of every kind to `d_input`. Use it for layers after the first.
    pub fn with_d_input(mut self, d_input: usize) -> Self {
        self.kinds.iter_mut().for_each(|kind| kind.1 = d_input);
        self
    }

    /// Makes the layer.
    ///
    /// # Panics
    ///
    /// If `heads` or `d_head` is 0, a kind or a relation is listed twice, or a relation has an unknown kind.
    pub fn init(&self, device: &Device) -> HgtConv {
        let Self { ref kinds, heads, d_head, .. } = *self;
        check_heads("HgtConvConfig::init", heads, d_head);
        for kind in self.relations.iter().flat_map(|[senders, _, receivers]| [senders, receivers]) {
            assert!(
                kinds.iter().any(|own| own.0 == *kind),
                "HgtConvConfig::init: a relation uses {kind:?}, which is not in `kinds`"
            );
        }
        let (width, bound) = (heads * d_head, (d_head as f64).sqrt().recip());
        let linear = |inputs, outputs| LinearConfig::new(inputs, outputs).init(device);
        let maps = || {
            Initializer::Uniform { min: -bound, max: bound }
                .init([heads * self.relations.len(), d_head, d_head], device)
        };
        let relations = self.relations.iter().map(|names| Relation::from(names.each_ref().map(String::as_str)));
        HgtConv {
            kqv_lin: kinds.iter().map(|(kind, d_input)| (kind, linear(*d_input, 3 * width))).collect(),
            out_lin: kinds.iter().map(|(kind, _)| (kind, linear(width, width))).collect(),
            k_rel: maps(),
            v_rel: maps(),
            skip: kinds.iter().map(|(kind, _)| (kind, Initializer::Ones.init([1], device))).collect(),
            p_rel: relations.map(|relation| (relation, Initializer::Ones.init([1, heads], device))).collect(),
            heads,
        }
    }
}

/// The heterogeneous graph transformer: each node attends to its neighbours of all relations in one softmax.
///
/// Each kind of node has its own keys, queries and values, and each relation maps those of its senders again, head by
/// head. The attended values pass through a GELU and a linear map. Where the input is as wide as the output, a learnt
/// gate mixes the two.
///
/// From Hu et al., "Heterogeneous Graph Transformer", WWW 2020, without its encoding of time. The fields are named as
/// in PyTorch Geometric.
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct HgtConv {
    /// For each kind: its keys, queries and values side by side.
    pub kqv_lin: Named<Linear>,
    /// For each kind: the map after attention.
    pub out_lin: Named<Linear>,
    /// `[heads · relations, d_head, d_head]`: the maps of the keys, by head and then by relation.
    pub k_rel: Param<Tensor<3>>,
    /// Like `k_rel`, for the values.
    pub v_rel: Param<Tensor<3>>,
    /// For each kind: the logit of the gate that mixes the attention's output with the input.
    pub skip: Named<Param<Tensor<1>>>,
    /// For each relation: `[1, heads]`, a factor on its scores.
    pub p_rel: Named<Param<Tensor<2>>>,
    /// The number of heads.
    pub heads: usize,
}

/// The thirds of a `kqv_lin`.
#[derive(Clone, Copy)]
enum Part {
    Key,
    Query,
    Value,
}

impl HgtConv {
    /// Maps the features of each kind to `heads · d_head` new features for each kind that is the receiver of some
    /// relation. It uses the edges' masks.
    ///
    /// # Errors
    ///
    /// Relations in `edges` that differ from the layer's, or features that are missing or have the wrong shape, dtype
    /// or device.
    pub fn forward(
        &self,
        features: &BTreeMap<String, impl Clone + Into<Features>>,
        edges: &EdgeSets,
    ) -> Result<BTreeMap<String, Tensor<2>>> {
        let mut inputs = Inputs::new("HgtConv::forward", features);
        inputs.check_relations(&self.p_rel, edges)?;
        let Some(dtype) = inputs.features.values().next().map(Features::dtype) else { return self.run(&inputs, edges) };
        let is_uniform = inputs.features.values().all(|features| features.dtype() == dtype);
        let Some(layer) = working_copy(self, dtype).filter(|_| is_uniform) else { return self.run(&inputs, edges) };
        inputs.features.values_mut().for_each(|features| *features = features.clone().cast(working(dtype)));
        Ok(layer.run(&inputs, edges)?.into_iter().map(|(kind, rows)| (kind, rows.cast(dtype))).collect())
    }

    fn run(&self, inputs: &Inputs, edges: &EdgeSets) -> Result<BTreeMap<String, Tensor<2>>> {
        let (heads, like) = (self.heads, self.k_rel.val());
        let eye = (0..heads * heads).map(|at| f32::from(at / heads == at % heads)).collect();
        let eye = Tensor::from_data(TensorData::new(eye, [heads, 1, heads, 1]), (&like.device(), like.dtype()));
        edges.receiving().map(|kind| Ok((kind.into(), self.receive(inputs, kind, edges, &eye)?))).collect()
    }

    fn receive(&self, inputs: &Inputs, kind: &str, edges: &EdgeSets, eye: &Tensor<4>) -> Result<Tensor<2>> {
        let (relation, first) = edges.reaching(kind).next().expect("some relation reaches the kind");
        let own = inputs.receivers(relation, first)?;
        let query = self.map(inputs, kind, own.clone(), Part::Query, None)?;
        let [count, width] = query.dims();
        if count == 0 {
            return Ok(query);
        }
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (relation, list) in edges.reaching(kind) {
            let (senders, [count, _]) = (inputs.of(&relation.senders)?, list.node_counts());
            let reason = format!("with a row for each node of the kind {:?}", relation.senders);
            inputs.argument("features").check_shape(senders.dims(), [count, senders.dims()[1]], &reason)?;
            if count > 0 {
                let [of_keys, of_values] = self.relation_maps(relation, eye);
                keys.push(self.map(inputs, &relation.senders, senders.clone(), Part::Key, Some(of_keys))?);
                values.push(self.map(inputs, &relation.senders, senders, Part::Value, Some(of_values))?);
            }
        }
        let attended = match keys.is_empty() {
            true => query.zeros_like(),
            false => self.attend(edges, kind, [query, Tensor::cat(keys, 0), Tensor::cat(values, 0)])?,
        };
        let rows = dense::linear(&self.out_lin[kind], activate(attended, Epilogue::GELU)?, Epilogue::NONE)?;
        if own.dims()[1] != width {
            return Ok(rows);
        }
        let (own, share) = (own.into_dense()?, sigmoid(self.skip[kind].val().unsqueeze())?);
        Ok((rows - own.clone()) * share + own)
    }

    /// A relation's map is folded into the weight, so that the nodes' rows are multiplied once.
    fn map(
        &self,
        inputs: &Inputs,
        kind: &str,
        rows: Features,
        part: Part,
        then: Option<Tensor<2>>,
    ) -> Result<Tensor<2>> {
        let Linear { weight, bias, .. } = &self.kqv_lin[kind];
        let width = weight.dims()[1] / 3;
        let third = |all: Tensor<2>| {
            let own = all.narrow(1, part as usize * width, width);
            then.iter().try_fold(own, |own, then| linear(own, then.clone(), None, Epilogue::NONE))
        };
        let bias = bias.as_ref().map(|bias| third(bias.val().unsqueeze())).transpose()?;
        let count = rows.dims()[0];
        add_linear(
            rows.project(inputs.argument("features"), count, third(weight.val())?)?,
            None,
            bias.map(|it| it.flatten(0, 1)),
        )
    }

    /// For keys and for values, the matrix that has each head's map on its diagonal. `eye` is the heads' identity
    /// matrix.
    fn relation_maps(&self, relation: &Relation, eye: &Tensor<4>) -> [Tensor<2>; 2] {
        let (name, [_, d_head, _], heads) = (relation.to_string(), self.k_rel.dims(), self.heads);
        let at = self.p_rel.iter().position(|(own, _)| own == name).expect("the relations were checked");
        let own = |maps: &Param<Tensor<3>>| {
            maps.val()
                .reshape([heads, self.p_rel.iter().len(), d_head, d_head])
                .narrow(1, at, 1)
                .reshape([heads, d_head, 1, d_head])
        };
        let (keys, values) =
            (own(&self.k_rel) * self.p_rel[name.as_str()].val().reshape([heads, 1, 1, 1]), own(&self.v_rel));
        [keys, values].map(|maps| (maps * eye.clone()).reshape([heads * d_head; 2]))
    }

    fn attend(&self, edges: &EdgeSets, kind: &str, rows: [Tensor<2>; 3]) -> Result<Tensor<2>> {
        let (joined, [query, key, value]) = (edges.joined(kind)?, rows.map(|rows| split_heads(rows, self.heads)));
        let (scale, lists) = ((key.dims()[2] as f64).sqrt().recip(), edges.reaching(kind).map(|(_, list)| list));
        let Some(like) = lists.clone().find_map(EdgeList::mask) else {
            return Ok(join_heads(joined.attend(query, key, value, Attention::dot(scale))?, true));
        };
        // `attend` keeps no weights that a mask could change.
        let ones = |list: &EdgeList| Tensor::ones([list.edges().len()], (&like.device(), like.dtype()));
        let masks = lists.filter(|list| !list.edges().is_empty()).map(|list| list.mask().unwrap_or_else(|| ones(list)));
        let weights = joined.receivers().softmax(joined.edge_dot::<3, 2>(key, query)? * scale, 0)?;
        let weights = masked(weights, Some(Tensor::cat(masks.collect(), 0)));
        Ok(join_heads(joined.propagate_weighted(value, weights, Reduce::Sum)?, true))
    }
}
