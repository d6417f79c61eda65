//! The settings of PNA.

use burn::config::Config;
use burn::module::RunningState;
use burn::nn::LinearConfig;
use burn::tensor::{Device, Tensor};

use super::{PnaAggregator, PnaConv, PnaScaler};
use crate::{MlpConfig, Nonlinearity};

/// The settings of a [`PnaConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct PnaConvConfig {
    /// The number of input features.
    pub d_input: usize,
    /// The number of output features.
    pub d_output: usize,
    /// Entry `d` is the number of nodes in the training graphs that have `d` incoming edges.
    pub degree_histogram: Vec<usize>,
    /// The statistics of the messages: by default, the paper's mean, min, max and deviation.
    #[config(default = "vec![PnaAggregator::Mean, PnaAggregator::Min, PnaAggregator::Max, PnaAggregator::Std]")]
    pub aggregators: Vec<PnaAggregator>,
    /// The factors that each statistic is multiplied by: by default, the paper's identity, amplification and
    /// attenuation.
    #[config(default = "vec![PnaScaler::Identity, PnaScaler::Amplification, PnaScaler::Attenuation]")]
    pub scalers: Vec<PnaScaler>,
    /// The number of edge features, if there are any.
    pub d_edge: Option<usize>,
    /// The number of towers. A tower is an independent copy of the layer that computes a part of the output.
    #[config(default = 1)]
    pub towers: usize,
    /// Whether each tower also takes only a part of the input.
    #[config(default = false)]
    pub divide_input: bool,
    /// The number of linear layers that compute a message.
    #[config(default = 1)]
    pub pre_layers: usize,
    /// The number of linear layers after the statistics.
    #[config(default = 1)]
    pub post_layers: usize,
    /// The activation between those linear layers.
    #[config(default = "Nonlinearity::Relu")]
    pub activation: Nonlinearity,
}

impl PnaConvConfig {
    /// Makes the layer, from Burn's `Linear` layers with their defaults.
    ///
    /// # Panics
    ///
    /// If a size or a number of layers is 0, there is no aggregator or no scaler, the towers do not divide the
    /// features that they share, or no node of the histogram has an edge.
    pub fn init(&self, device: &Device) -> PnaConv {
        let Self { d_input, d_output, towers, pre_layers, post_layers, .. } = *self;
        let (statistics, parts) =
            (self.aggregators.len() * self.scalers.len(), if self.divide_input { towers } else { 1 });
        assert!(
            ![d_input, d_output, towers, pre_layers, post_layers, statistics].contains(&0),
            "PnaConvConfig::init: expected at least one of each size, tower, layer, aggregator and scaler, in {self:?}"
        );
        assert!(
            d_input.is_multiple_of(parts) && d_output.is_multiple_of(towers),
            "PnaConvConfig::init: {d_input} inputs and {d_output} outputs cannot be split among {towers} towers"
        );
        assert!(
            self.degree_histogram.iter().skip(1).any(|&nodes| nodes > 0),
            "PnaConvConfig::init: no node of `degree_histogram` has an edge, so the scalers would divide by 0"
        );
        let average = |of: fn(f64) -> f64| {
            let sum: f64 =
                self.degree_histogram.iter().zip(0..).map(|(&nodes, degree)| nodes as f64 * of(degree.into())).sum();
            RunningState::new(Tensor::from_data([sum / self.degree_histogram.iter().sum::<usize>() as f64], device))
        };
        let networks = |inputs: usize, outputs, layers| {
            let sizes = [inputs].into_iter().chain(std::iter::repeat_n(outputs, layers)).collect();
            let config = MlpConfig::new(sizes).with_activation(Some(self.activation));
            (0..towers).map(|_| config.init(device)).collect()
        };
        let width = d_input / parts;
        PnaConv {
            edge_encoder: self.d_edge.map(|d_edge| LinearConfig::new(d_edge, width).init(device)),
            pre_nns: networks((2 + usize::from(self.d_edge.is_some())) * width, width, pre_layers),
            post_nns: networks((statistics + 1) * width, d_output / towers, post_layers),
            lin: LinearConfig::new(d_output, d_output).init(device),
            avg_deg_lin: average(|degree| degree),
            avg_deg_log: average(f64::ln_1p),
            aggregators: self.aggregators.clone(),
            scalers: self.scalers.clone(),
            divide_input: self.divide_input,
        }
    }
}
