//! The way of a batch's blocks to a device.
//!
//! A form of a block is uploaded when a layer first needs it. The other layers and relations mostly need the same
//! form of theirs, so on a GPU those travel along.

use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::{Device, Tensor};
use burn_scatter::internal::{Pending, Uploads, is_gpu};
use burn_scatter::{Edges, Result};
use burn_scatter_sample::Block;

use super::block::{HostBlock, Norm};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BlockForm {
    /// With its sampling weights, if it has any.
    Drawn,
    /// With a self-loop at each receiver.
    Looped,
    /// With a GCN's coefficients.
    Normalized(Norm),
}

/// A form's edges, and its factor for each if it has any.
type Uploaded = (Edges, Option<Tensor<1>>);

/// One of some blocks that are uploaded together.
#[derive(Clone, Debug)]
pub struct Sibling {
    family: Arc<Family>,
    at: usize,
}

#[derive(Debug)]
struct Family {
    blocks: Vec<Arc<HostBlock>>,
    device: Device,
    /// The forms that have travelled along and are not asked for yet, each with its block's position.
    waiting: Mutex<Vec<(usize, BlockForm, Uploaded)>>,
}

impl Sibling {
    pub fn all(blocks: &[Block], device: &Device) -> Vec<Self> {
        let family = |blocks: &[Block]| {
            let (blocks, device) =
                (Vec::from_iter(blocks.iter().map(HostBlock::new)), device.clone().without_autodiff());
            let family = Arc::new(Family { blocks, device, waiting: Mutex::default() });
            (0..family.blocks.len()).map(move |at| Self { family: family.clone(), at })
        };
        blocks.chunks(if is_gpu(device) { usize::MAX } else { 1 }).flat_map(family).collect()
    }

    pub fn host(&self) -> &Arc<HostBlock> {
        &self.family.blocks[self.at]
    }

    /// The edges as they were drawn.
    pub fn drawn(&self) -> Result<Edges> {
        let (edges, weights) = self.on_device(BlockForm::Drawn)?;
        weights.into_iter().try_fold(edges, Edges::with_sampling_weights)
    }

    /// The caller keeps what it gets.
    pub fn on_device(&self, form: BlockForm) -> Result<Uploaded> {
        let Family { blocks, device, waiting } = &*self.family;
        let mut waiting = waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let is_own = |(at, of, _): &(usize, BlockForm, Uploaded)| (*at, *of) == (self.at, form);
        if !waiting.iter().any(is_own) {
            // Loops and degrees differ between one set of nodes and two.
            let suits = |block: &HostBlock| form == BlockForm::Drawn || block.has_one_set == self.host().has_one_set;
            let (uploads, suited) = (Uploads::new(device), blocks.iter().enumerate().filter(|(_, block)| suits(block)));
            let staged: Vec<_> =
                suited.map(|(at, block)| Ok((at, form.stage(block, &uploads)?))).collect::<Result<_>>()?;
            waiting.extend(staged.into_iter().map(|(at, pending)| (at, form, pending())));
        }
        let place = waiting.iter().position(is_own).expect("the form was uploaded");
        Ok(waiting.swap_remove(place).2)
    }
}

impl BlockForm {
    fn stage(self, block: &HostBlock, uploads: &Uploads) -> Result<Pending<Uploaded>> {
        let (is_looped, factors) = match self {
            Self::Drawn => (false, block.sampling_weights.clone()),
            Self::Looped => (true, None),
            Self::Normalized(norm) => (norm.loop_weight().is_some(), Some(block.coefficients(norm))),
        };
        let edges = if is_looped { block.with_self_loops(uploads)? } else { block.as_drawn(uploads)? };
        let factors = factors.map(|factors| uploads.factors(factors));
        Ok(Box::new(move || (edges(), factors.map(|factors| factors()))))
    }
}
