//! What a pickle holds.

use crate::error::excerpt;

/// The only Python names that a file may mention.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Global {
    CsrMatrix,
    Reconstruct,
    Ndarray,
    Dtype,
    DefaultDict,
    List,
}

impl Global {
    pub fn named(module: &[u8], name: &[u8]) -> Result<Self, String> {
        match (module, name) {
            (b"scipy.sparse.csr", b"csr_matrix") => Ok(Self::CsrMatrix),
            (b"numpy.core.multiarray", b"_reconstruct") => Ok(Self::Reconstruct),
            (b"numpy", b"ndarray") => Ok(Self::Ndarray),
            (b"numpy", b"dtype") => Ok(Self::Dtype),
            (b"collections", b"defaultdict") => Ok(Self::DefaultDict),
            (b"__builtin__", b"list") => Ok(Self::List),
            _ => Err(format!("the global `{}.{}` is not allowed", excerpt(module), excerpt(name))),
        }
    }
}

/// An item on the stack or in a container.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Value {
    None,
    Bool(bool),
    Int(i32),
    Global(Global),
    /// An index into [`Pickle::objects`].
    Object(u32),
}

impl Value {
    /// The value as an id or a size.
    pub fn unsigned(self, what: &str) -> Result<u32, String> {
        match self {
            Self::Int(int) => u32::try_from(int).map_err(|_| format!("{what} is negative ({int})")),
            _ => Err(format!("{what} is not an integer")),
        }
    }
}

pub(super) enum Object<'a> {
    Bytes(&'a [u8]),
    Tuple(Vec<Value>),
    List(Vec<Value>),
    Dict(Vec<[Value; 2]>),
    Instance(Instance),
}

/// What Python would have built by calling `constructor` and then `__setstate__`.
#[derive(Clone, Copy)]
pub(super) struct Instance {
    pub constructor: Global,
    pub arguments: Value,
    pub state: Value,
}

/// A parsed file, which borrows its strings from the file's bytes.
pub(crate) struct Pickle<'a> {
    pub(super) objects: Vec<Object<'a>>,
    pub root: Value,
}

impl<'a> Pickle<'a> {
    pub fn list(&self, value: Value, what: &str) -> Result<&[Value], String> {
        match self.object(value) {
            Some(Object::List(items)) => Ok(items),
            _ => Err(format!("{what} is not a list")),
        }
    }

    /// The keys and values in file order, repeated keys included.
    pub fn dict(&self, value: Value, what: &str) -> Result<&[[Value; 2]], String> {
        match self.object(value) {
            Some(Object::Dict(pairs)) => Ok(pairs),
            _ => Err(format!("{what} is not a dict")),
        }
    }

    pub(super) fn tuple<const N: usize>(&self, value: Value, what: &str) -> Result<[Value; N], String> {
        match self.object(value) {
            Some(Object::Tuple(items)) => {
                items.as_slice().try_into().map_err(|_| format!("{what} has {} items, not {N}", items.len()))
            }
            _ => Err(format!("{what} is not a tuple")),
        }
    }

    pub(super) fn bytes(&self, value: Value, what: &str) -> Result<&'a [u8], String> {
        match self.object(value) {
            Some(Object::Bytes(bytes)) => Ok(bytes),
            _ => Err(format!("{what} is not a string")),
        }
    }

    pub(super) fn instance(&self, value: Value, constructor: Global) -> Option<Instance> {
        match self.object(value)? {
            Object::Instance(instance) if instance.constructor == constructor => Some(*instance),
            _ => None,
        }
    }

    fn object(&self, value: Value) -> Option<&Object<'a>> {
        match value {
            Value::Object(index) => self.objects.get(index as usize),
            _ => None,
        }
    }
}
