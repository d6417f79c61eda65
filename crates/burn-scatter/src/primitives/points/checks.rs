use crate::primitives::define::prelude::*;

primitive! {
    /// The position of the first NaN or infinity, or else −1.
    pub struct FirstNonFinite {
        inputs { points: Float }
        output { Index }
    }
}

impl Primitive for FirstNonFinite {
    fn outputs(_: &FirstNonFinite<Shapes>) -> Meta {
        Meta::positions(1)
    }
}

primitive! {
    /// Finds the runs of equal values in a batch vector.
    pub struct FindRuns {
        inputs { batch: Int }
        output { Runs }
    }
}

tensors! {
    pub struct Runs {
        /// Their number, and the first position whose value is below the one before, or −1.
        summary: Index,
        /// As long as the batch vector. It begins with the start of each run.
        starts: Index,
    }
}

impl Primitive for FindRuns {
    fn outputs(op: &FindRuns<Shapes>) -> Runs<Shapes> {
        Runs { summary: Meta::positions(2), starts: Meta::positions(op.batch.len()) }
    }
}
