//! Modules by name.

use std::ops::Index;

use burn::module::{Content, Devices, Module, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor};
use burn::tensor::Device;

const CONTAINER: &str = "Named";

/// A collection of named modules, like PyTorch's `ModuleDict`: for example a `Linear` for each kind of node. Create it
/// with `collect()` from pairs of a name and a module, and index it by name. The names become part of the parameters'
/// paths.
#[derive(Clone, Debug)]
pub struct Named<M>(Vec<(String, M)>);

impl<M> Named<M> {
    /// The module with this name.
    pub fn get(&self, name: &str) -> Option<&M> {
        self.iter().find(|(own, _)| *own == name).map(|(_, module)| module)
    }

    /// Each name with its module, in the order in which they were given.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &M)> {
        self.0.iter().map(|(name, module)| (name.as_str(), module))
    }

    fn each(self, mut change: impl FnMut(&str, M) -> M) -> Self {
        let changed = |(name, module): (String, M)| {
            let module = change(&name, module);
            (name, module)
        };
        Self(self.0.into_iter().map(changed).collect())
    }
}

/// Panics on a duplicate name.
impl<N: ToString, M> FromIterator<(N, M)> for Named<M> {
    fn from_iter<I: IntoIterator<Item = (N, M)>>(modules: I) -> Self {
        let mut named = Self(Vec::new());
        for (name, module) in modules {
            let name = name.to_string();
            assert!(named.get(&name).is_none(), "Named::from_iter: the name {name:?} is listed twice");
            named.0.push((name, module));
        }
        named
    }
}

/// It panics on an unknown name.
impl<M> Index<&str> for Named<M> {
    type Output = M;

    #[track_caller]
    fn index(&self, name: &str) -> &M {
        let names = || Vec::from_iter(self.iter().map(|(name, _)| name));
        self.get(name).unwrap_or_else(|| panic!("no module is named {name:?}; there are {:?}", names()))
    }
}

impl<M: Module> Module for Named<M> {
    fn visit<Visitor: ModuleVisitor>(&self, visitor: &mut Visitor) {
        for (name, module) in self.iter() {
            visitor.enter_module(name, CONTAINER);
            module.visit(visitor);
            visitor.exit_module(name, CONTAINER);
        }
    }

    fn map<Mapper: ModuleMapper>(self, mapper: &mut Mapper) -> Self {
        self.each(|name, module| {
            mapper.enter_module(name, CONTAINER);
            let module = module.map(mapper);
            mapper.exit_module(name, CONTAINER);
            module
        })
    }

    fn collect_devices(&self, devices: Devices) -> Devices {
        self.iter().fold(devices, |devices, (_, module)| module.collect_devices(devices))
    }

    fn to_device(self, device: &Device) -> Self {
        self.each(|_, module| module.to_device(device))
    }

    fn fork(self, device: &Device) -> Self {
        self.each(|_, module| module.fork(device))
    }

    fn valid(&self) -> Self {
        Self(self.0.iter().map(|(name, module)| (name.clone(), module.valid())).collect())
    }

    fn train(self) -> Self {
        self.each(|_, module| module.train())
    }

    fn materialize(self) -> Self {
        self.each(|_, module| module.materialize())
    }
}

impl<M: ModuleDisplay> ModuleDisplayDefault for Named<M> {
    fn content(&self, content: Content) -> Option<Content> {
        self.iter()
            .fold(content, |content, (name, module)| content.add(name, module))
            .set_top_level_type(CONTAINER)
            .optional()
    }
}

impl<M: ModuleDisplay> ModuleDisplay for Named<M> {}
