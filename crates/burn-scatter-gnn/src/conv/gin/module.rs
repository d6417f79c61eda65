//! What `derive(Module)` would write, but that `unfreeze` cannot reach a fixed `ε`.

use std::fmt;

use burn::module::{Content, Devices, Module, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor};
use burn::tensor::Device;

use super::GinConv;

const CONTAINER: &str = "Struct:GinConv";

impl<N> GinConv<N> {
    /// Asking for the gradient of `eps` itself counts too.
    fn learns_eps(&self) -> bool {
        self.train_eps || self.eps.is_require_grad()
    }
}

impl<N> Module for GinConv<N>
where
    N: Module + ModuleDisplay,
{
    fn map<Mapper: ModuleMapper>(self, mapper: &mut Mapper) -> Self {
        let train_eps = self.learns_eps();
        mapper.enter_module("nn", CONTAINER);
        let nn = self.nn.map(mapper);
        mapper.exit_module("nn", CONTAINER);
        mapper.enter_module("eps", CONTAINER);
        let eps = Module::map(self.eps, mapper);
        mapper.exit_module("eps", CONTAINER);
        Self { nn, eps: if train_eps { eps } else { eps.set_require_grad(false) }, train_eps }
    }

    fn visit<Visitor: ModuleVisitor>(&self, visitor: &mut Visitor) {
        visitor.enter_module("nn", CONTAINER);
        self.nn.visit(visitor);
        visitor.exit_module("nn", CONTAINER);
        visitor.enter_module("eps", CONTAINER);
        self.eps.visit(visitor);
        visitor.exit_module("eps", CONTAINER);
    }

    fn num_params(&self) -> usize {
        Module::num_params(&self.nn) + Module::num_params(&self.eps)
    }

    fn collect_devices(&self, devices: Devices) -> Devices {
        self.eps.collect_devices(self.nn.collect_devices(devices))
    }

    fn to_device(self, device: &Device) -> Self {
        Self { nn: self.nn.to_device(device), eps: self.eps.to_device(device), ..self }
    }

    fn fork(self, device: &Device) -> Self {
        Self { nn: self.nn.fork(device), eps: self.eps.fork(device), ..self }
    }

    fn valid(&self) -> Self {
        Self { nn: self.nn.valid(), eps: self.eps.valid(), train_eps: self.learns_eps() }
    }

    fn train(self) -> Self {
        Self { nn: self.nn.train(), eps: self.eps.train(), ..self }
    }

    fn materialize(self) -> Self {
        Self { nn: self.nn.materialize(), eps: self.eps.materialize(), ..self }
    }
}

impl<N> Clone for GinConv<N>
where
    N: Module + ModuleDisplay,
{
    fn clone(&self) -> Self {
        Self { nn: self.nn.clone(), eps: self.eps.clone(), ..*self }
    }
}

impl<N> ModuleDisplayDefault for GinConv<N>
where
    N: Module + ModuleDisplay,
{
    fn content(&self, content: Content) -> Option<Content> {
        content.set_top_level_type("GinConv").add("nn", &self.nn).add("eps", &self.eps).optional()
    }

    fn num_params(&self) -> usize {
        Module::num_params(self)
    }
}

impl<N> ModuleDisplay for GinConv<N> where N: Module + ModuleDisplay {}

impl<N> fmt::Display for GinConv<N>
where
    N: Module + ModuleDisplay,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format(Default::default()))
    }
}
