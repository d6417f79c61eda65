//! A row for each edge that is computed where it is needed, and never stored.

use serde::{Deserialize, Serialize};

/// With `z = sent[sender] + edge + received[receiver]`, the term of an edge is
/// `leaky_relu(z) · vector · factor[receiver]`, or another [`Part`] in the place of `z`.
///
/// Every operand's rows are `[heads, width]`. An absent one plays no part.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Terms<T> {
    /// All that is no tensor.
    pub rule: Rule,
    /// A row for each sender.
    pub sent: Option<T>,
    /// A row for each edge.
    pub edge: Option<T>,
    /// A row for each receiver.
    pub received: Option<T>,
    /// One row.
    pub vector: Option<T>,
    /// A row for each receiver.
    pub factor: Option<T>,
    /// A row for each receiver. The term is 0 wherever `leaky_relu(z)` differs from it.
    pub extrema: Option<T>,
}

/// The settings of [`Terms`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// The heads of a row.
    pub heads: usize,
    /// The columns of a head.
    pub width: usize,
    /// Whether `edge` has one head, which serves all.
    pub shares_edge: bool,
    /// Whether `sent` and `edge` are multiplied, and not added.
    pub multiplies: bool,
    /// The factor where `z` is not positive. 0 gives 0 for any value.
    pub slope: f64,
    /// What the slope and the factors multiply.
    pub part: Part,
}

/// A function of `z`. With the slope, the last three are derivatives of `leaky_relu(z)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    /// `z`
    Value,
    /// `z² / 2`
    HalfSquare,
    /// 1
    One,
    /// `sent`
    Sent,
    /// `edge`
    Edge,
}

/// What [`Terms`] can be differentiated by.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Sent,
    Edge,
    Received,
    Vector,
    Factor,
}

impl Rule {
    /// The plain sum of the operands.
    pub fn sum(heads: usize, width: usize) -> Self {
        Self { heads, width, shares_edge: false, multiplies: false, slope: 1.0, part: Part::Value }
    }

    /// The elements of a row.
    pub fn row(self) -> usize {
        self.heads * self.width
    }

    /// Whether the derivatives by the parts of `z` depend on none of them.
    pub fn is_linear(self) -> bool {
        self.slope == 1.0 && !self.multiplies && self.part == Part::Value
    }
}

impl<T> Terms<T> {
    /// No operands yet.
    pub fn new(rule: Rule) -> Self {
        Self { rule, sent: None, edge: None, received: None, vector: None, factor: None, extrema: None }
    }

    /// Converts each operand, or drops it.
    pub fn filter_map<U>(self, mut convert: impl FnMut(T) -> Option<U>) -> Terms<U> {
        let operands = [self.sent, self.edge, self.received, self.vector, self.factor, self.extrema];
        let [sent, edge, received, vector, factor, extrema] = operands.map(|operand| operand.and_then(&mut convert));
        Terms { rule: self.rule, sent, edge, received, vector, factor, extrema }
    }

    /// Converts each operand.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Terms<U> {
        self.filter_map(|operand| Some(convert(operand)))
    }

    /// Lends each operand.
    pub fn as_ref(&self) -> Terms<&T> {
        let [sent, edge, received, vector, factor, extrema] = self.operands();
        Terms { rule: self.rule, sent, edge, received, vector, factor, extrema }
    }

    /// The operands, in the order of the fields.
    pub fn operands(&self) -> [Option<&T>; 6] {
        [&self.sent, &self.edge, &self.received, &self.vector, &self.factor, &self.extrema].map(Option::as_ref)
    }

    /// An operand, for its dtype or its device.
    pub fn any(&self) -> &T {
        self.operands().into_iter().flatten().next().expect("terms have an operand")
    }

    /// The derivative of each element of a [`Part::Value`] or [`Part::HalfSquare`], by that of an operand.
    pub fn derivative(self, by: Operand) -> Self {
        let part = match by {
            Operand::Vector => return Self { vector: None, ..self },
            Operand::Factor => return Self { factor: None, ..self },
            _ if self.rule.part == Part::HalfSquare => Part::Value,
            Operand::Sent if self.rule.multiplies => Part::Edge,
            Operand::Edge if self.rule.multiplies => Part::Sent,
            _ => Part::One,
        };
        let rule = Rule { part, ..self.rule };
        match self.rule.is_linear() && self.extrema.is_none() {
            true => Self { vector: self.vector, factor: self.factor, ..Self::new(Rule { shares_edge: false, ..rule }) },
            false => Self { rule, ..self },
        }
    }
}
