//! Attention, and its gradient, in [`Terms`].

use serde::{Deserialize, Serialize};

use crate::{Operand, Rule, Terms};

/// How an edge's ends give its score, for each head.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Score {
    /// This scale times `⟨query, key + edge⟩`. The message is `value + edge`.
    Dot(f64),
    /// `⟨vector, leaky_relu(key + edge + query)⟩`, with this slope. The message is `value`.
    Additive(f64),
}

/// Each receiver sums its messages, weighted by the softmax of their scores after dropout.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Attention<T> {
    /// The kind of score.
    pub score: Score,
    /// The probability of dropout. It applies only if the kernel is also given a random key.
    pub dropout: f64,
    /// The number of heads.
    pub heads: usize,
    /// The columns of a head of `key`, of `value` and of `edge_query`.
    pub widths: [usize; 3],
    /// A row for each receiver.
    pub query: T,
    /// A row for each sender.
    pub key: T,
    /// A row for each sender.
    pub value: T,
    /// Without one, an additive score is a plain sum.
    pub vector: Option<T>,
    /// A row for each edge.
    pub edge: Option<T>,
    /// If this is given, `edge` has one head and is added to neither key nor value. The dot product of `edge` and this
    /// query is added to a [`Score::Dot`], and `edge` becomes a second message.
    pub edge_query: Option<T>,
}

/// The terms that make up the gradient. Each is weighted by the gradient of the scores, unless it says otherwise.
pub struct AttentionBackward<T> {
    /// Summed over each head and together, without weights: the gradient of the kept weights.
    pub products: Vec<Terms<T>>,
    /// Summed by receiver.
    pub query: Terms<T>,
    /// Summed by receiver: the gradient of `edge_query`, or each receiver's part of the gradient of `vector`.
    pub table: Option<Terms<T>>,
    /// Summed by sender.
    pub key: Terms<T>,
    /// Summed by sender, with the kept weights.
    pub value: Terms<T>,
    /// The part of the gradient of `edge` that comes through the score.
    pub edge_in_score: Terms<T>,
    /// The part of the gradient of `edge` that comes through the message, with the kept weights.
    pub edge_in_message: Option<Terms<T>>,
}

impl<T> Attention<T> {
    /// Converts each tensor.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Attention<U> {
        let Self { score, dropout, heads, widths, .. } = self;
        let [query, key, value] = [self.query, self.key, self.value].map(&mut convert);
        let [vector, edge, edge_query] = [self.vector, self.edge, self.edge_query].map(|it| it.map(&mut convert));
        Attention { score, dropout, heads, widths, query, key, value, vector, edge, edge_query }
    }

    /// Lends each tensor.
    pub fn as_ref(&self) -> Attention<&T> {
        let Self { score, dropout, heads, widths, ref query, ref key, ref value, .. } = *self;
        let [vector, edge, edge_query] = [&self.vector, &self.edge, &self.edge_query].map(Option::as_ref);
        Attention { score, dropout, heads, widths, query, key, value, vector, edge, edge_query }
    }

    /// What the sum of the [`scores`](Self::scores) is multiplied by.
    pub fn scale(&self) -> f64 {
        match self.score {
            Score::Dot(scale) => scale,
            Score::Additive(_) => 1.0,
        }
    }
}

impl<T: Clone> Attention<T> {
    /// The terms whose sums over each head add up to the score.
    pub fn scores(&self) -> Vec<Terms<T>> {
        let (keys, query) = (self.joined(&self.key, self.widths[0]), Some(self.query.clone()));
        let first = match self.score {
            Score::Dot(_) => Terms { factor: query, ..keys },
            Score::Additive(slope) => {
                Terms { rule: Rule { slope, ..keys.rule }, received: query, vector: self.vector.clone(), ..keys }
            }
        };
        let second = self.shared_edge().map(|edge| Terms { factor: self.edge_query.clone(), ..edge });
        [first].into_iter().chain(second).collect()
    }

    /// The message for each output.
    pub fn messages(&self) -> Vec<Terms<T>> {
        let values = self.joined(&self.value, self.widths[1]);
        let edge = values.edge.filter(|_| matches!(self.score, Score::Dot(_)));
        [Terms { edge, ..values }].into_iter().chain(self.shared_edge()).collect()
    }

    /// The terms of the backward pass, given the gradient of each output.
    pub fn backward(&self, upstream: impl IntoIterator<Item = T>) -> AttentionBackward<T> {
        let product = |(message, factor)| Terms { factor: Some(factor), ..message };
        let (scores, products) =
            (self.scores(), Vec::from_iter(self.messages().into_iter().zip(upstream).map(product)));
        let by = |terms: &Terms<T>, operand| terms.clone().derivative(operand);
        let (is_dot, last) = (matches!(self.score, Score::Dot(_)), scores.len() - 1);
        AttentionBackward {
            query: by(&scores[0], if is_dot { Operand::Factor } else { Operand::Received }),
            table: match is_dot {
                true => scores.get(1).map(|second| by(second, Operand::Factor)),
                false => self.vector.as_ref().map(|_| by(&scores[0], Operand::Vector)),
            },
            key: by(&scores[0], Operand::Sent),
            value: by(&products[0], Operand::Sent),
            edge_in_score: by(&scores[last], Operand::Edge),
            edge_in_message: is_dot.then(|| by(&products[last], Operand::Edge)),
            products,
        }
    }

    fn joined(&self, sent: &T, width: usize) -> Terms<T> {
        let edge = self.edge.clone().filter(|_| self.edge_query.is_none());
        Terms { sent: Some(sent.clone()), edge, ..Terms::new(Rule::sum(self.heads, width)) }
    }

    fn shared_edge(&self) -> Option<Terms<T>> {
        let rule = Rule { shares_edge: true, ..Rule::sum(self.heads, self.widths[2]) };
        self.edge_query.as_ref().map(|_| Terms { edge: self.edge.clone(), ..Terms::new(rule) })
    }
}
